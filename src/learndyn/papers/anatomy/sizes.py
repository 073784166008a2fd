"""The three sizes of an experiment, made from its published settings."""

from collections.abc import Callable, Mapping
from typing import Any

from learndyn.lab.experiment import Experiment, R
from learndyn.papers.anatomy.networks import F

NEEDS_CIFAR: dict[str, Any] = {"not_at_quick": "it is a claim about CIFAR"}
ON_SUBSETS = NEEDS_CIFAR | {"fresh_blocks": 0}
WITH_A_FRESH_BLOCK = NEEDS_CIFAR | {"fresh_blocks": 1}
# The cheapest of the paper's networks, and the one with no BatchNorm to confound a measurement.
IN_THE_VGG: dict[str, Any] = {"networks": ("vgg",)}


def _amounts(examples: int, epochs: int, tests: int) -> dict[str, Any]:
    counts = dict.fromkeys(("old_examples", "new_examples", "kept_examples"), examples)
    passes = dict.fromkeys(("old_epochs", "new_epochs", "retrain_epochs"), epochs)
    return counts | passes | {"tests": tests, "similarity_examples": 5 * tests, "steps": 20 * tests}


_SMALL = {"size": "narrow", "shrink": 2, "width": 0.5, "batch_size": 20, "runs": 1}
_QUICK = _SMALL | _amounts(20, 2, 10)
_TINY = _SMALL | _amounts(8, 1, 4) | {"dtype": "float64"}
# Autocast leaves float64 alone, so this takes the path of bfloat16 and is still exact.
_TINY_PAPER = _TINY | {"size": "paper", "shrink": 1, "width": 0.25, "precision": "bfloat16"}
_TINY_PAPER |= {"old_examples": 4, "new_examples": 4, "kept_examples": 4}
_LIVE = _SMALL | _amounts(60, 4, 30) | {"dtype": "float64", "new_rate": 0.03}
_PAPER = {
    "size": "paper",
    "shrink": 1,
    "batch_size": 128,
    "old_examples": None,
    "new_examples": None,
    "old_rate": 0.03,
    "new_rate": 0.03,
    "similarity_examples": 5000,
    "runs": 3,
    "precision": "auto",
}


def _changed(settings: F, changes: Mapping[str, Any]) -> F:
    return settings.changed(
        **{n: v for n, v in changes.items() if n in type(settings).model_fields}
    )


def _embedded(settings: F, changes: Mapping[str, Any]) -> F:
    stand_in = {"cifar10": "digits", "cifar100": "shapes"}[settings.dataset]
    return _changed(settings, {**changes, "dataset": stand_in})


def paper_size(settings: F, **changes: Any) -> F:
    """Return settings with the paper's networks, images and epochs."""
    epochs = 60 if getattr(settings, "shared_head", False) else 30
    return _changed(settings, _PAPER | {"old_epochs": epochs, "new_epochs": epochs} | changes)


def stored(
    name: str,
    compute: Callable[..., R],
    cpu: F,
    seconds: Callable[[F], float],
    *,
    sweep: Mapping[str, str] | None = None,
    gpu: Mapping[str, Any] | None = None,
    small: Mapping[str, Any] | None = None,
) -> Experiment[F, R]:
    """Make a stored experiment, whose result has a first axis for the network.

    ``gpu`` holds further changes for the paper's size, and ``small`` for the embedded data.
    """
    large = paper_size(cpu, **gpu or {})
    return Experiment(
        name=name,
        compute=compute,
        quick=_embedded(cpu, _QUICK | dict(small or {})),
        cpu=cpu,
        gpu=large,
        sweep={"network": "networks", **(sweep or {})},
        seconds=seconds,
        sentinel=_embedded(cpu, _TINY | dict(small or {})),
        gpu_sentinel=_embedded(large, _TINY_PAPER | dict(small or {})),
    )


def live(name: str, model: Experiment[F, R], **changes: Any) -> Experiment[F, R]:
    """Make a miniature of an experiment on the embedded digits, for every run of its page."""
    settings = _embedded(model.cpu, _LIVE | changes)
    return Experiment(
        name=name,
        compute=model.compute,
        quick=settings,
        cpu=settings,
        gpu=settings,
        sweep=model.sweep,
    )
