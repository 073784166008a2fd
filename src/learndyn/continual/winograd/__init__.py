"""Training's 3×3 convolutions by Winograd's algorithm, which torch lacks on an x86 CPU."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from torch.autograd.function import once_differentiable
from torch.nn.functional import pad
from torch.overrides import TorchFunctionMode

from learndyn.base.checks import Array
from learndyn.continual.winograd.tiles import convolve, filter_gradient
from learndyn.continual.winograd.vectors import LANES, SPREAD

_KNOWN = ("torch.nn.modules.", "learndyn.nets.")
_PLAIN = ((1, 1), (1, 1), (1, 1), 1)  # Stride, padding, dilation and groups.
_SPARE = 4  # The most output channels that are computed only to fill the lanes.


def can_use_winograd(model: nn.Module) -> bool:
    """Whether a model is made of known layers alone, and torch would run it on one CPU thread.

    Other code may do what the algorithm cannot, such as differentiating twice or checkpointing.
    """
    known = all(type(m).__module__.startswith(_KNOWN) for m in model.modules())
    return known and torch.get_num_threads() == 1 and all(p.is_cpu for p in model.parameters())


class Winograd(TorchFunctionMode):
    """A context in which the convolutions that suit the algorithm use it, on one thread.

    They are those of a 3×3 ``Conv2d`` that keeps the image's size, with a multiple of 16 channels
    on either side, or up to four fewer outputs. They can be differentiated once.
    """

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        if func is torch.conv2d and args[3:] == _PLAIN and _suits(*args[:2]):
            return _filled(*args[:3])
        return func(*args, **kwargs or {})


def _suits(images: Tensor, weight: Tensor) -> bool:
    outputs, inputs, *window = weight.shape
    return (
        window == [3, 3]
        and inputs % LANES == 0
        and -outputs % LANES <= _SPARE
        and images.ndim == 4
        and images.shape[1] == inputs
        and images.numel() > 0
        and images.is_cpu
        and images.dtype == weight.dtype in (torch.float32, torch.float64)
    )


def _filled(images: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    """Convolve, with filters of zeros to make up a whole number of lanes."""
    if not (spare := -len(weight) % LANES):
        return _Convolution.apply(images, weight, bias)
    bias = None if bias is None else pad(bias, (0, spare))
    out = _Convolution.apply(images, pad(weight, (0, 0, 0, 0, 0, 0, 0, spare)), bias)
    return out[:, : len(weight)].contiguous(memory_format=torch.channels_last)


class _Convolution(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, images: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        images = images.contiguous(memory_format=torch.channels_last)
        ctx.save_for_backward(images, weight)
        return _convolved(images, weight.permute(2, 3, 1, 0), bias)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, errors: Tensor) -> tuple[Tensor | None, ...]:
        images, weight = ctx.saved_tensors
        errors = errors.contiguous(memory_format=torch.channels_last)
        by_images = by_weight = by_bias = None
        if ctx.needs_input_grad[0]:
            by_images = _convolved(errors, weight.permute(2, 3, 0, 1).flip(0, 1), None)
        if any(ctx.needs_input_grad[1:]):
            side, spread = _tiling(images)
            gradients = filter_gradient(_pixels(images), _pixels(errors), side)
            wide, by_bias = map(torch.from_numpy, gradients)
            narrow = spread.T @ wide.view(len(spread), -1)
            by_weight = narrow.view(3, 3, *wide.shape[2:]).permute(3, 2, 0, 1)
        return by_images, by_weight, by_bias if ctx.needs_input_grad[2] else None


def _convolved(images: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    """The weight's axes are (row, column, input channel, output channel)."""
    side, spread = _tiling(images)
    inputs, outputs = weight.shape[2:]
    filters = (spread @ weight.reshape(9, -1)).view(side + 2, side + 2, inputs, outputs)
    bias = images.new_zeros(outputs) if bias is None else bias.detach()
    shape = len(images), outputs, *images.shape[2:]
    out = torch.empty(shape, dtype=images.dtype, memory_format=torch.channels_last)
    convolve(_pixels(images), filters.numpy(), bias.numpy(), _pixels(out))
    return out


def _tiling(images: Tensor) -> tuple[int, Tensor]:
    """Return the side of a tile, and the matrix that takes a flattened g to GgGᵀ."""
    side = 4 if max(images.shape[2:]) > 2 else 2
    return side, torch.tensor(SPREAD[side], dtype=images.dtype)


def _pixels(images: Tensor) -> Array:
    return images.detach().permute(0, 2, 3, 1).numpy()
