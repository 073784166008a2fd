"""Every experiment's ``gpu`` preset starts on the CPU, and every torch experiment runs on a GPU."""

import functools
import itertools
from contextlib import suppress

import numpy as np
import pytest
import torch
from torch.overrides import TorchFunctionMode

from learndyn import data
from learndyn.continual.fused import FusedLearner
from learndyn.data import sources
from learndyn.data.scenes import Scenes
from learndyn.lab.catalogue import contents, load_chapter
from learndyn.lab.tolerance import Tolerance
from learndyn.papers.pretrained import networks, setup
from learndyn.papers.specialisation.autoencoders import vae
from learndyn.theory.kernels.network import Network
from learndyn.theory.teacher_student.training import Recorder

EXPERIMENTS = {
    f"{chapter}/{name}": experiment
    for chapter in contents()
    for name, experiment in load_chapter(chapter).experiments.items()
}
# The book has run every point of the `cpu` size in full, and more seeds are no new kind of point.
LARGER = [
    name
    for name, each in EXPERIMENTS.items()
    if each.points(each.gpu)[0].settings != each.points(each.cpu)[0].settings
]
TORCH = [name for name, each in EXPERIMENTS.items() if hasattr(each.gpu, "device")]

# The calls that each engine makes once for a step, or for a block of work.
STEPS = [
    (torch.autograd, "backward"),
    (torch.autograd, "grad"),
    (FusedLearner, "_run"),
    (Recorder, "watch"),
    (Network, "at_two_times"),
]
PUBLISHED = {
    "mnist": (sources.MNIST, 60_000, (1, 28, 28)),
    "fashion-mnist": (sources.FASHION_MNIST, 60_000, (1, 28, 28)),
    "cifar10": (sources.CIFAR10, 50_000, (3, 32, 32)),
    "cifar100": (sources.CIFAR100, 50_000, (3, 32, 32)),
}


class EnoughError(Exception):
    pass


@functools.cache
def noise_like(name):
    source, count, shape = PUBLISHED[name]
    x = np.random.default_rng(0).integers(256, size=(count, *shape), dtype=np.uint8)
    y = np.arange(count) % len(source.classes)
    return data.Dataset(x, y, x[:10_000], y[:10_000], source.classes)


@pytest.fixture
def full_size_noise(monkeypatch, tmp_path):
    monkeypatch.setenv("LEARNDYN_DATA", str(tmp_path))  # So that no other test is served this.
    monkeypatch.setenv("LEARNDYN_CACHE", str(tmp_path))
    for name in PUBLISHED:
        monkeypatch.setitem(sources.LOADERS, name, lambda _, name=name: noise_like(name))
    monkeypatch.setitem(networks.FAMILIES["decoder"].tiny, "n_embd", 104)  # Room for 100 ranks.
    monkeypatch.setitem(networks.FAMILIES["encoder"].tiny, "hidden_size", 104)
    monkeypatch.setattr(networks, "downloaded", lambda kind: networks.tiny(kind, 2))
    monkeypatch.setattr(setup, "_drawn", lambda _, *rest, f=setup._drawn: f("babble", *rest))
    pixels = noise_like("cifar10").x_train[:2000].repeat(2, axis=2).repeat(2, axis=3)
    factors = np.random.default_rng(0).integers(4, size=(len(pixels), 6))
    monkeypatch.setattr(vae, "load_scenes", lambda _: Scenes(pixels, factors, tuple("abcdef")))


@pytest.mark.slow
@pytest.mark.parametrize("name", LARGER)
def test_a_gpu_preset_takes_its_first_steps_on_the_cpu(name, full_size_noise, monkeypatch):
    experiment, steps, finished = EXPERIMENTS[name], itertools.count(), None

    def counted(step):
        def call(*arguments, **options):
            if next(steps) == 2:
                raise EnoughError
            return step(*arguments, **options)

        return call

    for owner, attribute in STEPS:
        monkeypatch.setattr(owner, attribute, counted(getattr(owner, attribute)))
    with suppress(EnoughError):
        finished = experiment.points(experiment.gpu)[0].evaluate()
    assert next(steps) == 3 or any(np.isfinite(a).any() for a in finished.arrays.values())


@pytest.mark.parametrize("network", ["vgg", "resnet", "densenet"])
def test_a_large_sentinel_has_the_papers_layers_and_a_small_one_does_not(network):
    experiment = EXPERIMENTS[f"anatomy/{network}"]
    paper, large, small = (
        [name for name, _ in settings.untrained().named_modules()] + [settings.shrink]
        for settings in (experiment.gpu, experiment.gpu_sentinel, experiment.sentinel)
    )
    assert paper == large != small
    assert np.isfinite(experiment.evaluate(experiment.gpu_sentinel).cka).all()


def on_both_devices(experiment):
    settings = (experiment.sentinel or experiment.quick).changed(dtype="float64")
    if getattr(settings, "dropout", 0):  # A GPU draws other masks.
        settings = settings.changed(dropout=0)
    torch.cuda.reset_peak_memory_stats()
    idle = torch.cuda.memory_allocated()
    results = [experiment.evaluate(settings.changed(device=d)).arrays() for d in ("cpu", "cuda")]
    assert torch.cuda.max_memory_allocated() > idle
    return results


class DrawingOnTheCpu(TorchFunctionMode):
    """Gives tensors on a GPU the random numbers that the CPU's generators would."""

    def __init__(self):
        super().__init__()
        self.twins = {}

    def __torch_function__(self, func, types, args=(), kwargs=None):
        kwargs = dict(kwargs or {})
        generator = kwargs.get("generator")
        if generator is None or generator.device.type == "cpu":
            return func(*args, **kwargs)
        twin = torch.Generator().manual_seed(generator.initial_seed())
        kwargs["generator"] = self.twins.setdefault(id(generator), (generator, twin))[1]
        if "device" in kwargs:
            return func(*args, **kwargs | {"device": "cpu"}).to(kwargs["device"])
        return args[0].copy_(func(args[0].cpu(), *args[1:], **kwargs))


@pytest.mark.cuda
@pytest.mark.parametrize("name", TORCH)
def test_a_gpu_gives_the_cpus_values(name):
    with DrawingOnTheCpu():
        on_cpu, on_gpu = on_both_devices(EXPERIMENTS[name])
    assert Tolerance(1e-5, 1e-7).differences(on_cpu, on_gpu) == []
