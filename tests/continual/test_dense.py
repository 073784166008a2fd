"""The DenseNet's hand-differentiated blocks against torch's own layers."""

import copy
from contextlib import nullcontext

import pytest
import torch
from torch import nn

from learndyn.continual import Task, loop, train
from learndyn.continual.dense import Block, by_blocks
from learndyn.nets import DenseNet, ResNet
from learndyn.nets.parts import seeded


@pytest.fixture
def blocks(monkeypatch):
    """Every block that is taken backwards."""
    seen, backward = [], Block.backward
    monkeypatch.setattr(Block, "backward", lambda b, errors: seen.append(b) or backward(b, errors))
    return seen


def network(growth=4, layers=2):
    """Its BatchNorm layers are as training might leave them, and scale by either sign."""
    model = DenseNet(3, width=growth / 12, layers=layers, seed=0).double()
    with seeded(1), torch.no_grad():
        for norm in (m for m in model.modules() if isinstance(m, nn.BatchNorm2d)):
            norm.weight.normal_(0.7, 0.7)[0] = 0
            norm.bias.normal_(0, 0.5)
            norm.running_mean.normal_()
    return model


def images(examples=3, height=16, width=16):
    with seeded(2):
        return torch.randn(examples, 3, height, width).double() + 1


def after_a_pass(model, x, context):
    model, x = copy.deepcopy(model), x.clone().requires_grad_()
    with context(model):
        out = model(x)
    assert "forward" not in vars(model)
    out.square().sum().backward()
    gradients = [p.grad.flatten() for p in model.parameters() if p.requires_grad]
    return out, x.grad, torch.cat(gradients), torch.cat([b.flatten() for b in model.buffers()])


def compare(model, x):
    ours, theirs = (after_a_pass(model, x, context) for context in (by_blocks, nullcontext))
    torch.testing.assert_close(ours, theirs, rtol=1e-9, atol=1e-11)


@pytest.mark.parametrize(
    ("growth", "layers", "shape"),
    [(12, 6, (5, 32, 32)), (4, 1, (1, 16, 16)), (8, 3, (19, 16, 16)), (20, 2, (7, 48, 16))],
)
def test_the_output_every_gradient_and_the_statistics_are_torchs(growth, layers, shape, blocks):
    compare(network(growth, layers), images(*shape))
    assert len(blocks) == 3


def test_float32_is_near_the_float64_truth(blocks):
    """With these biases no ReLU is near its corner, where rounding would open or shut it."""
    model, x = network(12, 3), images(9, 32, 32)
    with torch.no_grad():
        for norm in (m for m in model.modules() if isinstance(m, nn.BatchNorm2d)):
            norm.bias.copy_(8 * norm.weight.abs() * norm.bias.sign())
    truth = after_a_pass(model, x, nullcontext)
    ours = after_a_pass(model.float(), x.float(), by_blocks)
    for i in (0, 2, 3):  # The images' gradient nearly cancels, and torch's float32 is 1e-3 off too.
        assert (ours[i] - truth[i]).norm() <= 1e-5 * truth[i].norm()
    assert len(blocks) == 3


@pytest.mark.parametrize(
    "change",
    [
        lambda m: m.stage1.requires_grad_(False),
        lambda m: m.stage2[1].new[2].requires_grad_(False),
        lambda m: setattr(m, "head", nn.Sequential(m.head, nn.Tanh())),
    ],
)
def test_a_frozen_weight_or_another_head_is_no_obstacle(change, blocks):
    model = network()
    change(model)
    compare(model, images())
    assert len(blocks) == 3


@pytest.mark.parametrize(
    "change",
    [
        lambda m: m.stage2.eval(),
        lambda m: m.stage2[0].new.__setitem__(1, nn.GELU()),
        lambda m: m.stage3.__setitem__(2, nn.MaxPool2d(2)),
        lambda m: m.stage4[4].new.append(nn.Tanh()),
        lambda m: setattr(m.stage3[0], "momentum", None),
        lambda m: setattr(m.stage2[0].new[5], "padding_mode", "reflect"),
        lambda m: setattr(m.stage2[0].new[5], "weight", m.stage2[1].new[5].weight),
        lambda m: m.stage2[0].new[2].register_forward_hook(lambda _, x, out: out.sin()),
    ],
)
def test_an_altered_body_is_left_to_torch(change, blocks):
    model = network()
    change(model)
    compare(model, images())
    assert not blocks


def test_other_sizes_and_other_networks_are_left_to_torch(blocks):
    compare(network(growth=6), images())
    compare(network(), images(3, 16, 20))
    compare(ResNet(3, width=0.25, blocks=1, seed=0).double(), images())
    assert not blocks


def test_auto_takes_the_same_steps_by_blocks(blocks, monkeypatch):
    monkeypatch.setattr(loop, "resolve_precision", lambda *_: "full")
    monkeypatch.setattr(torch, "get_num_threads", lambda: 1)
    x, y = images(11), torch.arange(11) % 3
    sgd = {"learning_rate": 0.01, "momentum": 0.9, "batch_size": 6}
    full = train(network(), [Task(x, y, x, y)], precision="full", **sgd).model
    assert not blocks
    auto = train(network(), [Task(x, y, x, y)], precision="auto", **sgd).model
    assert len(blocks) == 2 * 3
    torch.testing.assert_close(auto.state_dict(), full.state_dict(), rtol=0, atol=1e-10)
