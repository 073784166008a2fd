"""How the error falls after the plateau: exponentially, or as a power of time."""

from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt

from learndyn.base.checks import Array
from learndyn.lab.experiment import Experiment
from learndyn.lab.results import Result
from learndyn.lab.settings import Repeated
from learndyn.lab.tolerance import Tolerance
from learndyn.papers.scaling.curves import Curves, stored_curves
from learndyn.papers.scaling.settings import (
    TOLERANCE,
    Activation,
    Beta,
    BinRatio,
    Committee,
    Several,
    Solvable,
)
from learndyn.theory.scaling import binned, ideal_overlaps, late_error
from learndyn.theory.teacher_student import Training, simulate_ensemble, solve

HeadRate = Literal["fixed", "slow", "fast"]


class Late(Committee):
    beta: Beta = 1.0
    distinct_counts: tuple[PositiveInt, ...]
    dimension: PositiveInt = 1024
    units: Several = 2
    bin_ratio: BinRatio = 1.2


@dataclass(frozen=True)
class Tail(Result):
    """An ideal teacher's curve by the ODE and by the late-time law, whose slowest rate is given."""

    times: Array
    scaled_times: Array
    ode: Array
    law: Array
    slowest_rate: Array


def approach_teacher(settings: Late, distinct: int) -> Tail:
    weights = settings.draw(distinct=distinct)
    rate = settings.learning_rate
    eigenvalues = weights.eigenvalues
    units = settings.units
    slowest = 2 * rate * 2 / np.pi * (3**-0.5 - 0.5) * eigenvalues[-1] / units
    times = np.geomspace(0.01, 22 / slowest, 241)
    start = binned(ideal_overlaps(weights), settings.bin_ratio)
    run = solve(start, times, settings.training, sgd_noise=False)
    law = late_error(
        eigenvalues, times, units=units, learning_rate=rate, initial_std=settings.initial_std
    )
    return Tail(times, rate * eigenvalues[0] * times, run.error, law, slowest)


def _over_spectra(name: str, settings: Late) -> Experiment[Late, Tail]:
    return Experiment(
        name=name,
        compute=approach_teacher,
        quick=settings.changed(bin_ratio=1.5),
        cpu=settings,
        gpu=settings,
        sweep={"distinct": "distinct_counts"},
        seconds=lambda s: 0.3 * np.log(1 + s.distinct_counts[0]),
        tolerance=Tolerance(relative=2e-3, absolute=1e-4),  # Errors of 10⁻¹⁰ keep three digits.
    )


CROSSOVER = _over_spectra("crossover", Late(distinct_counts=(4, 16, 256), initial_std=0.1))
NINE = _over_spectra("nine", Late(distinct_counts=(9,), dimension=1026, learning_rate=0.25))


class Wide(Committee, Repeated):
    """Gradient flow with L = N so large that the spectrum's end plays little part.

    The second layer is "fixed", or trained at the "slow" rate η or the "fast" rate η λ₊.
    """

    activations: tuple[Solvable, ...] = ("scaled_erf",)
    head_rates: tuple[HeadRate, ...] = ("fixed",)
    betas: tuple[Beta, ...] = (1.0,)
    dimension: PositiveInt = 2**17
    units: PositiveInt = 2
    students: PositiveInt = 2
    initial_std: PositiveFloat = 0.1
    bin_ratio: BinRatio = 2.0
    runs: PositiveInt = 8


@dataclass(frozen=True)
class Scaled(Result):
    """Errors against s = η λ₊ t."""

    scaled_times: Array
    error: Array


def flow_widely(settings: Wide, activation: Solvable, head_rate: HeadRate, beta: float) -> Scaled:
    start = binned(settings.draw(beta=beta, activation=activation), settings.bin_ratio)
    rate = settings.learning_rate
    scaled = np.geomspace(0.1, 1e5, 61)
    fastest = rate * start.eigenvalues[0]
    training = Training(rate, {"fixed": 0, "slow": rate, "fast": fastest}[head_rate])
    run = solve(start, scaled / fastest, training, sgd_noise=False, max_evaluations=2 * 10**6)
    return Scaled(scaled, run.error)


def _wide(name: str, settings: Wide) -> Experiment[Wide, Scaled]:
    small = settings.changed(dimension=4096, bin_ratio=4, betas=settings.betas[-2:], runs=1)
    return Experiment(
        name=name,
        compute=flow_widely,
        quick=small,
        cpu=settings,
        gpu=settings.changed(runs=4 * settings.runs),
        sweep={"activation": "activations", "head_rate": "head_rates", "beta": "betas"},
        seconds=lambda s: 0.4 * s.students**2 / s.bin_ratio**2,
        sentinel=small.changed(betas=settings.betas[-1:], bin_ratio=8),
        tolerance=TOLERANCE,
    )


WIDE = _wide("wide", Wide(betas=(0.5, 0.75, 1, 1.5)))
SPARE_UNITS = _wide("spare_units", Wide(students=4, runs=4))
HEADS = _wide(
    "heads",
    Wide(activations=("scaled_erf", "relu"), head_rates=("fixed", "slow", "fast"), betas=(0.5, 1)),
)


class Activations(Committee, Repeated):
    activations: tuple[Activation, ...] = ("scaled_erf", "relu", "tanh", "softplus", "gelu")
    beta: Beta = 1.0
    dimension: PositiveInt = 1024
    units: PositiveInt = 2
    learning_rate: PositiveFloat = 0.2
    initial_std: PositiveFloat = 0.1
    last_scaled_time: Annotated[float, Field(ge=10)] = 3e4


def simulate_activations(settings: Activations) -> Scaled:
    """Train one student for each activation, on the same weights and inputs."""
    starts = [settings.draw(activation=activation) for activation in settings.activations]
    scaled = np.geomspace(settings.last_scaled_time / 1e4, settings.last_scaled_time, 21)
    times = scaled / (settings.learning_rate * starts[0].eigenvalues[0])
    runs = simulate_ensemble(starts, times, settings.training, seed=settings.seed)
    return Scaled(scaled, np.array([run.error for run in runs]))


ACTIVATIONS = Experiment(
    name="activations",
    compute=simulate_activations,
    quick=Activations(dimension=128, runs=2),
    cpu=Activations(runs=8),
    gpu=Activations(runs=32),
    seconds=lambda s: 1e-7 * s.last_scaled_time * s.dimension,
    sentinel=Activations(dimension=32, last_scaled_time=100),
    tolerance=TOLERANCE,
)

_MANY = Curves(
    betas=(0.5, 1, 1.5), unit_counts=(8,), distinct_counts=(256,), dimension=256, initial_std=1e-3,
    bin_ratio=2.5, sgd_noise=False, runs=4,
)  # fmt: skip
MANY_UNITS = stored_curves(
    "many_units",
    quick=_MANY.changed(unit_counts=3, distinct_counts=32, dimension=32, duration=2000, runs=2),
    cpu=_MANY,
    gpu=_MANY.changed(
        unit_counts=40, distinct_counts=512, dimension=512, learning_rate=0.01, initial_std=1e-6,
        duration=1e5, runs=10, solved=False,
    ),
)  # fmt: skip
