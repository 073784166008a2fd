"""Winograd's convolutions against torch's own."""

from contextlib import nullcontext

import numpy as np
import pytest
import torch
from torch import nn
from torch.utils.checkpoint import checkpoint

from learndyn import nets
from learndyn.continual import Task, loop, train
from learndyn.continual.winograd import Winograd
from learndyn.nets.parts import seeded


def output_and_gradients(layer, images, context):
    with context:
        out = layer(images)
    errors = torch.randn(out.shape, generator=torch.Generator().manual_seed(0), dtype=out.dtype)
    free = [tensor for tensor in (images, *layer.parameters()) if tensor.requires_grad]
    return out, *torch.autograd.grad(out, free, errors)


def compare(layer, images, limit):
    """Return whether the algorithm was used."""
    ours, theirs = (output_and_gradients(layer, images, c) for c in (Winograd(), nullcontext()))
    for a, b in zip(ours, theirs, strict=True):
        assert a.shape == b.shape
        assert (a - b).norm() <= limit * b.norm()
    node = ours[0].grad_fn
    while node.name().startswith(("Clone", "Slice")):
        node = node.next_functions[0][0]
    return node.name() == "_ConvolutionBackward"


@pytest.mark.parametrize(("dtype", "limit"), [(torch.float32, 5e-5), (torch.float64, 1e-13)])
@pytest.mark.parametrize("shape", [(1, 1), (2, 2), (1, 3), (4, 4), (5, 7), (16, 9), (32, 32)])
def test_the_output_and_every_gradient_are_torchs(shape, dtype, limit):
    rng = np.random.default_rng(shape)
    inputs, outputs = (16 * rng.integers(1, 4, 2)).tolist()
    with seeded(0):
        layer = nn.Conv2d(inputs, outputs, 3, padding=1, bias=shape[1] % 2 == 0).to(dtype)
    images = torch.tensor(rng.normal(size=(rng.integers(1, 70), inputs, *shape)), dtype=dtype)
    assert compare(layer, images.requires_grad_(), limit)


@pytest.mark.parametrize("bias", [True, False])
@pytest.mark.parametrize("outputs", [12, 15, 28])
def test_a_few_outputs_short_of_a_multiple_are_made_up_and_dropped_again(outputs, bias):
    with seeded(0):
        layer = nn.Conv2d(48, outputs, 3, padding=1, bias=bias).double()
        images = torch.randn(3, 48, 6, 5).double()
    assert compare(layer, images.requires_grad_(), 1e-13)


@pytest.mark.parametrize("frozen", [["weight"], ["bias"], ["weight", "bias"]])
def test_a_frozen_parameter_still_passes_the_gradient_on(frozen):
    with seeded(0):
        layer, images = nn.Conv2d(16, 16, 3, padding=1), torch.randn(3, 16, 6, 6)
    for name in frozen:
        getattr(layer, name).requires_grad_(False)
    assert compare(layer, images.requires_grad_(), 1e-5)


@pytest.mark.parametrize(
    "change",
    [
        {"stride": 2},
        {"padding": 0},
        {"padding": "same"},
        {"padding_mode": "circular"},
        {"dilation": 2},
        {"groups": 2},
        {"kernel_size": (3, 1)},
        {"out_channels": 11},
        {"in_channels": 28},
        {"dtype": torch.bfloat16},
    ],
)
def test_any_other_convolution_is_left_to_torch(change):
    options = {"in_channels": 32, "out_channels": 32, "kernel_size": 3, "padding": 1} | change
    with seeded(0):
        layer, images = nn.Conv2d(**options), torch.randn(2, options["in_channels"], 6, 6)
    assert not compare(layer, images.to(layer.weight.dtype), 0)


def test_a_mismatch_of_channels_gets_torchs_error():
    with Winograd(), pytest.raises(RuntimeError, match="to have 32 channels"):
        nn.Conv2d(32, 16, 3, padding=1)(torch.ones(2, 16, 4, 4))


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize(
    ("kind", "size"),
    [(nets.VGG, {"width": 0.25}), (nets.ResNet, {"width": 0.25}), (nets.DenseNet, {"layers": 1})],
)
def test_auto_takes_the_same_steps_and_uses_it_only_on_one_thread(kind, size, threads, monkeypatch):
    monkeypatch.setattr(loop, "resolve_precision", lambda *_: "full")
    monkeypatch.setattr(torch, "get_num_threads", lambda: threads)
    with seeded(0):
        x, y = torch.randn(12, 3, 8, 8), torch.arange(12) % 3
    model = kind(3, seed=0, **size).double()
    sgd = {"learning_rate": 0.01, "momentum": 0.9, "batch_size": 6, "test": "none"}
    full, auto = (
        nn.utils.parameters_to_vector(p.contiguous() for p in run.model.parameters()).detach()
        for run in (train(model, [Task(x, y, x, y)], precision=p, **sgd) for p in ("full", "auto"))
    )
    torch.testing.assert_close(auto, full, rtol=0, atol=1e-10)
    assert torch.equal(auto, full) == (threads > 1)


class Checkpointed(nn.Sequential):
    def forward(self, x):
        return checkpoint(super().forward, x, use_reentrant=False)


def test_auto_leaves_a_users_own_module_to_torch(monkeypatch):
    monkeypatch.setattr(loop, "resolve_precision", lambda *_: "full")
    monkeypatch.setattr(torch, "get_num_threads", lambda: 1)
    with seeded(0):
        x, y = torch.randn(6, 16, 4, 4), torch.arange(6) % 2
        model = Checkpointed(nn.Conv2d(16, 16, 3, padding=1), nn.Flatten(), nn.Linear(256, 2))
    sgd = {"learning_rate": 0.1, "batch_size": 3}
    full, auto = (train(model, [Task(x, y, x, y)], precision=p, **sgd) for p in ("full", "auto"))
    assert torch.equal(full.model[0].weight, auto.model[0].weight)
