"""Checks of the kernel against its definition and its two limits, and the kernel of real digits."""

from dataclasses import dataclass

import numpy as np
import torch
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt

from learndyn.base.checks import Array, require_memory
from learndyn.lab.experiment import Experiment
from learndyn.lab.results import Result
from learndyn.lab.settings import OnDevice, Repeated
from learndyn.papers.kernels.langevin import FiniteNetwork
from learndyn.papers.kernels.references import textbook_ntk
from learndyn.papers.kernels.settings import Activation, DatasetName, NetworkSettings
from learndyn.papers.kernels.tasks import image_task, require_images
from learndyn.theory.kernels import ndk, nngp
from learndyn.theory.kernels.network import Network

# Four inputs in general position, with unequal norms and overlaps of both signs.
INPUTS = np.array([[1, 0.5, -0.3], [-0.4, 1.2, 0.8], [0.9, 1.1, 0.6], [-1.3, -0.2, 1]])


@dataclass(frozen=True)
class TwoRoutes(Result):
    """One kernel matrix on ``INPUTS``, from the NDK's recursion and by another route."""

    recursion: Array
    other: Array


class NtkCheck(NetworkSettings):
    activations: tuple[Activation, ...] = ("relu", "erf")
    depths: tuple[PositiveInt, ...] = (1, 3)
    initial_variance: PositiveFloat = 0.5


def compare_with_ntk(settings: NtkCheck, activation: str, depth: int) -> TwoRoutes:
    network = settings.network(activation=activation, depth=depth, temperature=1.0)
    textbook = textbook_ntk(INPUTS, depth, activation, settings.initial_variance)
    return TwoRoutes(ndk(INPUTS, time=0, other_time=0, **network), textbook)


NTK_CHECK = Experiment(
    name="ntk_check",
    compute=compare_with_ntk,
    quick=NtkCheck(),
    cpu=NtkCheck(),
    gpu=NtkCheck(),
    sweep={"activation": "activations", "depth": "depths"},
)


class Gradients(NetworkSettings, Repeated, OnDevice):
    activations: tuple[Activation, ...] = ("relu", "erf")
    depth: PositiveInt = 2
    initial_variance: PositiveFloat = 0.5
    width: PositiveInt = 1000
    slow_times: tuple[NonNegativeFloat, NonNegativeFloat] = (0.7, 0.3)

    def memory(self) -> float:
        return 200 * self.width * (INPUTS.shape[1] + 1 + (self.depth - 1) * self.width)


def compare_with_gradients(settings: Gradients, activation: str) -> TwoRoutes:
    """Draw one network's weights at two times, and multiply its gradients by autograd."""
    options = settings.network(activation=activation, temperature=1.0)  # So that γt = t.
    prior = Network(**options)
    (t, s) = settings.slow_times
    network = FiniteNetwork(INPUTS.shape[1], settings.width, settings.depth, activation)
    count = sum(network.sizes)
    require_memory(settings.memory(), f"A network of width {settings.width:,}", "Lower width.")

    first, second = np.random.default_rng(settings.seed).standard_normal((2, count))
    shared = prior.covariance(t, s) / np.sqrt(prior.variance(s))
    fresh = np.sqrt(np.maximum(prior.variance(t) - shared**2, 0))
    at_t = shared * first + fresh * second
    at_s = np.sqrt(prior.variance(s)) * first
    x = torch.tensor(INPUTS, dtype=getattr(torch, settings.dtype), device=settings.device)
    later, earlier = (
        torch.autograd.functional.jacobian(lambda w: network(w, x), x.new_tensor(weights))
        for weights in (at_t, at_s)
    )
    sampled = np.exp(-abs(t - s)) * (later @ earlier.T).double().cpu().numpy()
    return TwoRoutes(ndk(INPUTS, time=t, other_time=s, **options), sampled)


GRADIENTS = Experiment(
    name="gradients",
    compute=compare_with_gradients,
    quick=Gradients(runs=8, dtype="float64"),
    cpu=Gradients(runs=8, dtype="float64"),
    gpu=Gradients(runs=32, width=4000),
    sweep={"activation": "activations"},
    seconds=lambda s: 1e-7 * s.depth * s.width**2,
)


class Identity(NetworkSettings):
    activations: tuple[Activation, ...] = ("linear", "relu", "erf")
    depths: tuple[PositiveInt, ...] = (1, 3)
    temperature: PositiveFloat = 1e-3


def integrate_over_lags(settings: Identity, activation: str, depth: int) -> TwoRoutes:
    """Compute γ ∫ NDK dΔ in equilibrium, with 64 Gauss points in √(γΔ) ≤ 6."""
    network = settings.network(activation=activation, depth=depth)
    points, weights = np.polynomial.legendre.leggauss(64)
    roots = 3 * (points + 1)
    kernels = [
        ndk(INPUTS, time=r**2 / settings.temperature, other_time=0, **network) for r in roots
    ]
    integral = np.tensordot(3 * weights * 2 * roots, kernels, 1)
    return TwoRoutes(integral, nngp(INPUTS, depth=depth, activation=activation))


IDENTITY = Experiment(
    name="identity",
    compute=integrate_over_lags,
    quick=Identity(),
    cpu=Identity(),
    gpu=Identity(),
    sweep={"activation": "activations", "depth": "depths"},
)


class Fading(NetworkSettings):
    dataset: DatasetName = "mnist"
    classes: tuple[str, str] = ("0", "1")
    points: PositiveInt = 100
    depth: PositiveInt = 1
    activation: Activation = "relu"
    slow_lags: tuple[NonNegativeFloat, ...] = (0, 0.5, 1, 2, 5)

    def require_data(self) -> None:
        require_images(self.dataset, self.classes, self.points, 2)


@dataclass(frozen=True)
class KernelMatrix(Result):
    """The NDK of the training images, in equilibrium."""

    matrix: Array


def kernel_at_lag(settings: Fading, slow_lag: float) -> KernelMatrix:
    x = image_task(settings.dataset, settings.classes, settings.points, 2).x
    return KernelMatrix(ndk(x, time=slow_lag, other_time=0, **settings.network(temperature=1.0)))


FADING = Experiment(
    name="fading",
    compute=kernel_at_lag,
    quick=Fading(dataset="digits"),
    cpu=Fading(),
    gpu=Fading(),
    sentinel=Fading(dataset="digits", points=6),
    sweep={"slow_lag": "slow_lags"},
    full_size=None,  # The main text does not give its number of images.
)
