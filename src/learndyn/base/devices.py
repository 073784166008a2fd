"""The choice of the device that torch computes on, and of the precision that it trains in."""

import os
import platform
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Literal, get_args

from learndyn.base.checks import choose
from learndyn.base.errors import InputError

Precision = Literal["full", "bfloat16", "auto"]


def device_name(name: str) -> str:
    """Check that a name has the form of a device's, which may be another machine's."""
    if not isinstance(name, str) or not re.fullmatch(r"auto|cpu|cuda(:\d+)?", name):
        raise InputError(f"Unknown device {name!r}. Choose from: auto, cpu, cuda, cuda:N.")
    return name


def resolve_device(name: str) -> str:
    """Check that a device is here; ``auto`` is ``cuda`` if there is a GPU, and else ``cpu``."""
    if device_name(name) == "cpu":
        return name
    import torch  # Slow to load, and most runs never need it.

    count = torch.cuda.device_count() if torch.cuda.is_available() else 0
    if name == "auto":
        return "cuda" if count else "cpu"
    if (torch.device(name).index or 0) >= count:
        raise InputError(
            f"device is {name!r}, but torch finds {count or 'no'} CUDA GPU(s). "
            "Set device to cpu, or use a machine with a GPU and a CUDA build of torch."
        )
    return name


def resolve_precision(name: str, device: str) -> str:
    """Check a precision; ``auto`` is ``bfloat16`` where it is native, and else ``full``.

    A processor without bfloat16 instructions emulates them, which is far slower than float32.
    """
    if choose("precision", name, {each: each for each in get_args(Precision)}) != "auto":
        return name
    if device.startswith("cuda"):
        import torch

        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        from llvmlite.binding import get_host_cpu_features

        native = device == "cpu" and get_host_cpu_features().get("avx512bf16", False)
    return "bfloat16" if native else "full"


@contextmanager
def repeatable(device: str) -> Iterator[str]:
    """Have a GPU compute float32 in full, and alike in every run. Yield a note of its settings.

    By default cuDNN rounds a convolution's inputs to TF32's 10 bits, and may choose kernels that
    add in any order.
    """
    if device == "cpu":
        yield hardware(device)
        return
    import torch

    products = torch.get_float32_matmul_precision()
    torch.set_float32_matmul_precision("highest")
    try:
        with torch.backends.cudnn.flags(
            enabled=True, benchmark=False, deterministic=True, allow_tf32=False
        ):
            yield f"{hardware(device)}, torch {torch.__version__}, no TF32, deterministic cuDNN"
    finally:
        torch.set_float32_matmul_precision(products)


@cache
def hardware(device: str) -> str:
    """Describe this machine's processor, or one of its GPUs."""
    if device != "cpu":
        import torch

        return torch.cuda.get_device_name(device)
    from llvmlite.binding import get_host_cpu_name

    return f"{platform.machine()} CPU ({get_host_cpu_name()}), {os.cpu_count()} cores"
