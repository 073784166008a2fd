"""Claims about similar and dissimilar classes. Each is judged on the mean over seeds."""

import numpy as np

from learndyn.base.checks import Array
from learndyn.base.spread import mean_and_error
from learndyn.lab.claims import Finding, claim, position
from learndyn.lab.experiment import Run
from learndyn.papers.anatomy.semantics.experiments import (
    ANIMALS,
    OBJECTS,
    REDONE,
    SEMANTICS,
    STORED,
    VARIANTS,
    Interference,
    SemanticSettings,
)
from learndyn.papers.anatomy.sizes import ON_SUBSETS

SemanticRun = Run[SemanticSettings, Interference]

_TWO_AND_OTHER = ("two", "other")
_OUR_TRAINING = "the length and the rates of training"
_OWN_GROUP = "After new animals the old animals drop more than the old objects, and conversely."


def _setup(run: SemanticRun, name: str) -> Interference:
    return run.result[:, position(run.settings.setups, name, "setups")]


def _gap(run: SemanticRun, statistics: int = STORED) -> Array:
    """How much more the objects drop after animals than after objects. Axes: network, run."""
    drop = _setup(run, "two").drop[..., statistics, OBJECTS]
    return drop[..., ANIMALS] - drop[..., OBJECTS]


def _excess(run: SemanticRun, statistics: int = STORED) -> Array:
    """How much more the group like each second task drops than the other. Axes: network, task."""
    drop = _setup(run, "four").drop.mean(axis=1)[:, :, statistics]
    return (drop[..., ANIMALS] - drop[..., OBJECTS]) * [1, -1]


@claim(
    "A10",
    "A network that knows two objects forgets less when it learns more objects than when it learns "
    "animals.",
    SEMANTICS,
    origin="paper",
    criterion="The drop after animals is the larger.",
    guessed=_OUR_TRAINING,
    **ON_SUBSETS,
)
def a10(run: SemanticRun) -> Finding:
    drop = _setup(run, "two").drop.mean(axis=1)[..., STORED, OBJECTS]
    gap, error = mean_and_error(_gap(run))
    return Finding(
        "it drops by {animals:.1f} after animals and {objects:.1f} after objects, a gap of "
        "{gap:.1f} ± {error:.1f}. With BatchNorm's statistics redone the gap is {redone:.1f}",
        np.all(gap > 0),
        animals=drop[:, ANIMALS],
        objects=drop[:, OBJECTS],
        gap=gap,
        error=error,
        redone=_gap(run, REDONE).mean(axis=1),
    )


def _own_group(run: SemanticRun, statistics: int) -> Finding:
    drop = _setup(run, "four").drop.mean(axis=1)[:, :, statistics]
    return Finding(
        "old animals and old objects drop by {animals:.0f} after new animals, and by {objects:.0f} "
        "after new objects",
        np.all(_excess(run, statistics) > 0),
        animals=drop[:, ANIMALS],
        objects=drop[:, OBJECTS],
    )


@claim(
    "A11a",
    "A network that knows both animals and objects forgets the group that is like the new task.",
    SEMANTICS,
    origin="paper",
    criterion=_OWN_GROUP,
    guessed=_OUR_TRAINING,
    **ON_SUBSETS,
)
def a11a(run: SemanticRun) -> Finding:
    return _own_group(run, STORED)


@claim(
    "A11b",
    "That effect is in the weights: it remains when BatchNorm's statistics are redone on the first "
    "task.",
    SEMANTICS,
    origin="ours",
    criterion=_OWN_GROUP,
    evidence="In this narrow ResNet, the statistics alone give the pattern.",
    **ON_SUBSETS,
)
def a11b(run: SemanticRun) -> Finding:
    return _own_group(run, REDONE)


_ELSEWHERE = "in a VGG, in a DenseNet, with other classes and on CIFAR-100."


def _recurs(met: list[bool]) -> Finding:
    misses = ", ".join(name for name, ok in zip(VARIANTS, met, strict=True) if not ok)
    return Finding(
        "it recurs in {met} of {count} (exceptions: {misses})",
        all(met),
        met=sum(met),
        count=len(met),
        misses=misses or "none",
    )


@claim(
    "A12",
    "The first effect holds across architectures, choices of classes and data sets.",
    *VARIANTS.values(),
    origin="paper",
    criterion=f"The sign of A10 recurs {_ELSEWHERE}",
    guessed="the further classes",
    evidence="The networks are narrow, too.",
    narrowed=True,
    **ON_SUBSETS,
)
def a12(*runs: SemanticRun) -> Finding:
    return _recurs([bool(np.all(_gap(run).mean(axis=1) > 0)) for run in runs])


@claim(
    "A12b",
    "The second effect holds across architectures, choices of classes and data sets.",
    *VARIANTS.values(),
    origin="paper",
    criterion=f"The signs of A11a recur {_ELSEWHERE}",
    guessed="the further classes",
    evidence="Our VGG has half the paper's channels, and sees 16-pixel images.",
    **ON_SUBSETS,
)
def a12b(*runs: SemanticRun) -> Finding:
    return _recurs([bool(np.all(_excess(run) > 0)) for run in runs])


@claim(
    "A13",
    "A third class of other things makes the features of animals unlike those of objects.",
    SEMANTICS,
    origin="paper",
    criterion="The features' overlap with the new animals falls by at least {least}.",
    guessed="the classes that are pooled, and the measure of overlap",
    **ON_SUBSETS,
)
def a13(run: SemanticRun, *, least: float = 0.15) -> Finding:
    overlap, less = (_setup(run, name).overlap.mean(axis=1)[:, ANIMALS] for name in _TWO_AND_OTHER)
    return Finding(
        "the overlap goes from {overlap:.2f} to {other_overlap:.2f}",
        np.all(overlap - less >= least),
        overlap=overlap,
        other_overlap=less,
    )


@claim(
    "A13b",
    "That third class reduces forgetting.",
    SEMANTICS,
    origin="paper",
    criterion="The drop after the new animals falls.",
    guessed="the classes that are pooled",
    **ON_SUBSETS,
)
def a13b(run: SemanticRun) -> Finding:
    drop, smaller = (
        _setup(run, name).drop.mean(axis=1)[:, ANIMALS, STORED, OBJECTS] for name in _TWO_AND_OTHER
    )
    return Finding(
        "the drop goes from {drop:.1f} to {other_drop:.1f}",
        np.all(smaller < drop),
        drop=drop,
        other_drop=smaller,
    )
