"""ONNX Runtime sessions, on the device that the user asked for."""

import os
import sys
import threading
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING

from gemsql.errors import GemsqlError
from gemsql.runtime.checks import checked_choice

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

DEVICES = ("auto", "cpu", "cuda")
CPU, CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"
SWAP_RUNTIME = 'pip uninstall -y onnxruntime onnxruntime-gpu && pip install "onnxruntime-gpu[cuda,cudnn]"'
# TF32, which is on by default, keeps only three digits of a product.
CUDA_OPTIONS = {"use_tf32": "0"}
_REDIRECTING = threading.Lock()


def check_device(device: str | None) -> str:
    return checked_choice("device", device or os.environ.get("GEMSQL_DEVICE") or "auto", DEVICES)


def open_session(model: Path | bytes, device: str = "auto", threads: int = 0) -> InferenceSession:
    """`threads` = 0 uses every core."""
    import onnxruntime

    has_cuda = CUDA in onnxruntime.get_available_providers()
    if check_device(device) == "cuda" and not has_cuda:
        raise GemsqlError(f"device='cuda' needs ONNX Runtime's GPU build, and this is the CPU one. Run: {SWAP_RUNTIME}")
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    # Spinning workers would take cores from DuckDB between calls.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    if not has_cuda or device == "cpu":
        return onnxruntime.InferenceSession(model, options, providers=[CPU], enable_fallback=False)
    # ONNX Runtime prints its troubles with CUDA to standard output, which carries results.
    with _REDIRECTING, redirect_stdout(sys.stderr):
        onnxruntime.preload_dlls()
        session = onnxruntime.InferenceSession(model, options, providers=[(CUDA, CUDA_OPTIONS), CPU])
    if device == "cuda" and CUDA not in session.get_providers():
        raise GemsqlError(
            "device='cuda' was asked for, but ONNX Runtime could not start CUDA: it found no GPU, or no "
            f"CUDA and cuDNN libraries. Check `nvidia-smi`, then run: {SWAP_RUNTIME}"
        )
    session.disable_fallback()
    return session
