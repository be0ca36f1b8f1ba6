"""How ONNX Runtime is started."""

import os
import subprocess
import sys
from unittest.mock import Mock

from gemsql.runtime.sessions import CPU, CUDA, open_session


def test_telemetry_is_off_before_onnx_runtime_is_imported():
    script = "import gemsql, os, sys; print(os.environ['ORT_DISABLE_TELEMETRY'], 'onnxruntime' in sys.modules)"
    environment = {name: value for name, value in os.environ.items() if name != "ORT_DISABLE_TELEMETRY"}
    assert subprocess.check_output([sys.executable, "-c", script], env=environment, text=True) == "1 False\n"


def test_cuda_starts_without_tf32_and_prints_nothing_among_the_results(monkeypatch, capsys):
    import onnxruntime

    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: [CUDA, CPU])
    monkeypatch.setattr(onnxruntime, "preload_dlls", lambda: print("Failed to load libcudnn"))
    monkeypatch.setattr(onnxruntime, "InferenceSession", opened := Mock())
    open_session(b"")
    assert opened.call_args.kwargs["providers"] == [(CUDA, {"use_tf32": "0"}), CPU]
    assert tuple(capsys.readouterr()) == ("", "Failed to load libcudnn\n")
