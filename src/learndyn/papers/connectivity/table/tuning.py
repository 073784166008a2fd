"""The choice of MC-SGD's position and search rate for CIFAR-100, on held-out training images."""

from dataclasses import dataclass, replace
from typing import Annotated, Literal, cast

import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt

from learndyn.base.checks import Array
from learndyn.continual import MCSGD, Stable, train
from learndyn.lab.experiment import Experiment
from learndyn.lab.results import Result
from learndyn.papers.connectivity.benchmark import QUICK_SHAPES, TINY_SHAPES
from learndyn.papers.connectivity.chain import OnChain
from learndyn.papers.connectivity.recipe import Recipe
from learndyn.papers.connectivity.table.experiments import CIFAR_CHAIN


class TuningSettings(Recipe):
    """Each of ``positions`` is tried with no search, then each of ``line_rates`` at the best."""

    method: Literal["mc-sgd"] = "mc-sgd"
    held_out: PositiveInt = 5000
    positions: tuple[Annotated[float, Field(ge=0, le=1)], ...] = (0.1, 0.25, 0.5, 1.0)
    line_rates: tuple[PositiveFloat, ...] = (1e-4, 5e-4)


@dataclass(frozen=True)
class Trials(Result):
    """Mean held-out accuracy after the last task, in percent, for each value tried."""

    positions: Array
    line_rates: Array


def tune(settings: TuningSettings) -> Trials:
    """Train one chain, and try each value on it."""
    tasks = settings.sequence()
    base = cast(MCSGD, settings.build_method())
    model = settings.network(settings.dropout)
    options = settings.training()
    stable = Stable(decay=base.decay, floor=base.floor)
    chain = train(model, tasks, stable, test="none", snapshots=True, **options).snapshots

    def accuracy(position: float, rate: float) -> float:
        method = OnChain(replace(base, position=position, line_rate=rate), chain)
        return 100 * train(model, tasks, method, test="final", **options).average_accuracy

    averaged = np.array([accuracy(position, 0.0) for position in settings.positions])
    best = settings.positions[averaged.argmax()]
    return Trials(averaged, np.array([accuracy(best, rate) for rate in settings.line_rates]))


_CPU = TuningSettings().changed(**dict(CIFAR_CHAIN) | {"held_out": 5000, "runs": 1})

TUNING = Experiment(
    name="cifar_tuning",
    compute=tune,
    quick=_CPU.changed(**QUICK_SHAPES, held_out=1000, examples=1000),
    cpu=_CPU,
    gpu=_CPU.changed(runs=5),
    seconds=lambda s: s.pass_seconds() * s.tasks * (1.2 + 0.4 * len(s.line_rates)),
    sentinel=_CPU.changed(**TINY_SHAPES, held_out=1000, positions=(0.25, 1), line_rates=(1e-3,)),
)

# The best rate above is the largest that was tried, so the search goes on from there.
_FURTHER = {"positions": (0.25,), "line_rates": (1.5e-3, 4e-3)}
FURTHER_TUNING = replace(
    TUNING,
    name="cifar_tuning_further",
    **{
        size: getattr(TUNING, size).changed(**_FURTHER)
        for size in ("quick", "cpu", "gpu", "sentinel")
    },
)
