"""The device and precision that training runs on."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import torch

from gemsql.errors import GemsqlError
from gemsql.runtime.sessions import check_device


def training_device(device: str) -> torch.device:
    if check_device(device) == "cuda" and not torch.cuda.is_available():
        cause = (
            f"torch {torch.__version__} is a CPU build. Install a CUDA build of torch"
            if torch.version.cuda is None
            else "torch finds no GPU. Check `nvidia-smi` and CUDA_VISIBLE_DEVICES"
        )
        raise GemsqlError(f"device='cuda' was asked for, but {cause}, or use device='cpu'.")
    return torch.device("cuda" if device != "cpu" and torch.cuda.is_available() else "cpu")


def mixed_precision(device: torch.device) -> torch.autocast:
    """bfloat16 where the hardware has it. Unlike float16 it needs no loss scaling."""
    if device.type == "cuda":
        is_native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        is_native = torch.cpu._is_avx512_bf16_supported()
    return torch.autocast(device.type, torch.bfloat16, enabled=is_native)


@contextmanager
def full_precision(device: torch.device) -> Iterator[None]:
    """float32 throughout, as the exported model has. A GPU would otherwise round an LSTM's products to TF32."""
    cudnn: Any = torch.backends.cudnn
    backends: list[Any] = [torch.backends.cuda.matmul, cudnn.rnn, cudnn.conv]
    before = [backend.fp32_precision for backend in backends]
    try:
        for backend in backends:
            backend.fp32_precision = "ieee"
        with torch.autocast(device.type, enabled=False):
            yield
    finally:
        for backend, precision in zip(backends, before, strict=True):
            backend.fp32_precision = precision


def own_random_state(device: torch.device) -> AbstractContextManager[None]:
    """Gives the caller's random state back afterwards. Left to choose, torch would start every GPU to save theirs."""
    return torch.random.fork_rng([torch.cuda.current_device()] if device.type == "cuda" else [], device_type="cuda")


def seed_device(device: torch.device, seed: int) -> None:
    """`torch.manual_seed` would also reseed the GPUs that training does not use."""
    torch.default_generator.manual_seed(seed)
    if device.type == "cuda":
        torch.cuda.manual_seed(seed)
