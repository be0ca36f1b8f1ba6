"""The device and precision that training runs on."""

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
