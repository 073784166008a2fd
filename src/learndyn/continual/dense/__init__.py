"""Training a DenseNet on one CPU thread, with a whole dense block as one step of autograd."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.autograd.function import once_differentiable

from learndyn.continual.dense.block import Block, Layer
from learndyn.continual.hooks import is_intercepted
from learndyn.continual.winograd.vectors import LANES
from learndyn.nets.densenet import DenseNet


@contextmanager
def by_blocks(model: nn.Module) -> Iterator[None]:
    """A context in which a ``DenseNet`` that suits them takes our kernels, if its images do too.

    Its outputs can then be differentiated once. Any other model is left as it is.
    """
    if not _suits(model):
        yield
        return
    vars(model)["forward"] = partial(_forward, model)
    try:
        yield
    finally:
        del vars(model)["forward"]


def _suits(model: nn.Module) -> bool:
    """Whether its body is as it was built, is training, and has bottlenecks that fill the lanes."""
    if type(model) is not DenseNet or is_intercepted(model):
        return False
    stem, block = getattr(model, "stage1", None), getattr(model, "stage2", None)
    if not (isinstance(stem, nn.Conv2d) and isinstance(block, nn.Sequential) and len(block)):
        return False
    growth, body = stem.out_channels // 2, model[1:5]
    return (
        growth > 0
        and 4 * growth % LANES == 0
        and repr(body) == _as_built(growth, len(block))
        and all(module.training for stage in body for module in stage.modules())
        and len([*body.parameters()]) == len([*body.named_parameters(remove_duplicate=False)])
        and stem.weight.dtype in (torch.float32, torch.float64)
    )


@cache
def _as_built(growth: int, layers: int) -> str:
    return repr(DenseNet(1, width=growth / 12, layers=layers, seed=0)[1:5])


def _forward(model: Any, images: Tensor) -> Tensor:
    stem, first, *stages = model
    images = stem(images)
    if images.ndim != 4 or any(side % LANES for side in images.shape[2:]):
        return model[1:](images)
    layers = list(first)
    # A block ends in the next stage, which begins by pooling. The last is small, and stays torch's.
    for norm, _relu, _pool, mix, *later in stages[:3]:
        branches = [layer.new for layer in layers]
        block = Block([Layer(new[0], new[2], new[3], new[5]) for new in branches], norm, images)
        parameters = [p for module in (*layers, norm) for p in module.parameters()]
        images, layers = mix(_Step.apply(block, images, *parameters)), later
    return nn.Sequential(*layers, *stages[3:])(images)


class _Step(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, block: Block, images: Tensor, *parameters: Tensor) -> Tensor:
        ctx.block, ctx.parameters = block, parameters
        return block.forward(images)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, errors: Tensor) -> tuple[Tensor | None, ...]:
        by_images, gradients = ctx.block.backward(errors)
        del ctx.block  # Its arrays are large.
        return None, by_images, *(torch.from_numpy(gradients[p]).to(p) for p in ctx.parameters)
