"""Training on a GPU: against the CPU, and against itself."""

import pytest
import torch
from torch import nn

from learndyn.base.devices import repeatable
from learndyn.continual import AGEM, EWC, MCSGD, Replay, Task, train
from learndyn.nets import VGG, DenseNet, ResNet

pytestmark = pytest.mark.cuda

NETWORKS = {
    "vgg": lambda: VGG(4, width=0.25, hidden=16, seed=0),
    "resnet": lambda: ResNet(4, width=0.25, blocks=1, dropout=0.2, seed=0),
    "densenet": lambda: DenseNet(4, width=0.5, layers=1, seed=0),
}
METHODS = [
    "naive",
    EWC(fisher="running"),
    AGEM(memory=4),
    Replay(capacity=8),
    MCSGD(memory=4, sample=16),
]


def trained(model, method="naive", device="cuda", **options):
    x = torch.randn(2, 54, 3, 16, 16, generator=torch.Generator().manual_seed(0))
    y = torch.arange(54) % 2
    tasks = [Task(x[t], y + 2 * t, x[t], y + 2 * t, classes=(2 * t, 2 * t + 1)) for t in (0, 1)]
    sgd = {"learning_rate": 0.01, "momentum": 0.8, "batch_size": 8, "epochs": 2}
    with repeatable(device):
        return train(model, tasks, method, device=device, **sgd | options)


@pytest.mark.parametrize("precision", ["full", "bfloat16"])
@pytest.mark.parametrize("network", NETWORKS)
@pytest.mark.parametrize("method", METHODS, ids=repr)
def test_a_second_run_gives_the_very_same_weights(method, network, precision):
    a, b = (trained(NETWORKS[network](), method, precision=precision).model for _ in range(2))
    torch.testing.assert_close(a.state_dict(), b.state_dict(), rtol=0, atol=0)


def test_float32_on_a_gpu_is_not_rounded_to_tf32():
    layer = nn.Conv2d(64, 64, 3)
    x = torch.randn(16, 64, 16, 16, generator=torch.Generator().manual_seed(0))
    truth = layer.double()(x.double())
    before = torch.backends.cudnn.allow_tf32
    with repeatable("cuda"):
        found = layer.to("cuda", torch.float32)(x.cuda()).cpu()
    assert (found - truth).norm() < 1e-5 * truth.norm()  # TF32's error is about 3e-4.
    assert torch.backends.cudnn.allow_tf32 == before


@pytest.mark.parametrize("network", ["vgg", "densenet"])
def test_a_gpu_gives_the_cpus_weights(network):
    cpu, gpu = (trained(NETWORKS[network]().double(), device=d).model for d in ("cpu", "cuda"))
    torch.testing.assert_close(gpu.cpu().state_dict(), cpu.state_dict())
