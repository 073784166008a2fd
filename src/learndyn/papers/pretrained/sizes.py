"""The three sizes of an experiment, for each of the two models."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from learndyn.lab.experiment import Experiment, R
from learndyn.papers.pretrained.setup import Setup

S = TypeVar("S", bound=Setup)

MODELS: dict[str, dict[str, Any]] = {
    "decoder": {},
    "encoder": {
        "model": "encoder",
        "old": "books",
        "new": ("eras", "modules"),
        "batch_size": 16,
        "examples": 1600,
        "checks": 96,
        "interval": 10,
        "tests": 192,
        "old_rate": 2e-4,
        "gain": 0.25,
    },
}
_BABBLE = {
    "dataset": "babble",
    "dtype": "float64",
    "runs": 1,
    "length": 12,
    "batch_size": 32,
    "examples": 960,
    "checks": 64,
    "interval": 3,
    "tests": 64,
    "old_steps": 30,
    "old_rate": 0.01,
    "rate": 0.005,
    "lora_rate": 0.02,
    "rank": 2,
}
_TINY = _BABBLE | {"blocks": 2, "old_steps": 12, "examples": 192, "checks": 16, "tests": 24}


def stored(
    name: str,
    compute: Callable[..., R],
    kind: type[S],
    passes: Callable[[S], float],
    model: str,
    *,
    sweep: Mapping[str, str] | None = None,
    small: Mapping[str, Any] | None = None,
    **changes: Any,
) -> Experiment[S, R]:
    """Make a stored experiment on one model.

    ``passes`` counts the passages of a point, in forward passes. ``small`` holds further changes
    for the tiny model. The ``gpu`` size has more seeds, and more test passages.
    """
    cpu = kind().changed(**MODELS[model] | changes)
    return Experiment(
        name=f"{model}_{name}",
        compute=compute,
        quick=cpu.changed(**_BABBLE | dict(small or {})),
        cpu=cpu,
        gpu=cpu.changed(runs=10, tests=2 * cpu.tests),
        sweep=sweep or {},
        seconds=lambda settings: settings.pass_seconds(passes(settings)),
        sentinel=cpu.changed(**_TINY | {"new": cpu.new[-1:]} | dict(small or {})),
        full_size="cpu",
    )


def live(name: str, like: Experiment[S, R], **changes: Any) -> Experiment[S, R]:
    """Make an experiment's tiny form, which every run of its page computes."""
    settings = like.quick.changed(**changes)
    return Experiment(
        name=name,
        compute=like.compute,
        quick=settings,
        cpu=settings,
        gpu=settings,
        sweep=like.sweep,
    )
