"""Claims about similar and dissimilar classes. Each is judged on the mean over seeds."""

from collections.abc import Callable
from typing import Any

import numpy as np

from learndyn.base.checks import Array
from learndyn.base.spread import mean_and_error
from learndyn.lab.claims import Claim, Finding, claim, position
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


def _similar_harms_less(run: SemanticRun) -> Finding:
    drop = _setup(run, "two").drop.mean(axis=1)[..., STORED, OBJECTS]
    gap, error = mean_and_error(_gap(run))
    redone = ". With BatchNorm's statistics redone the gap is {redone:.1f}"
    return Finding(
        "it drops by {animals:.1f} after animals and {objects:.1f} after objects, a gap of "
        "{gap:.1f} ± {error:.1f}" + (redone if run.settings.has_batchnorm() else ""),
        np.all(gap > 0),
        animals=drop[:, ANIMALS],
        objects=drop[:, OBJECTS],
        gap=gap,
        error=error,
        redone=_gap(run, REDONE).mean(axis=1),
    )


def _own_group(run: SemanticRun, statistics: int = STORED) -> Finding:
    drop = _setup(run, "four").drop.mean(axis=1)[:, :, statistics]
    return Finding(
        "old animals and old objects drop by {animals:.0f} after new animals, and by {objects:.0f} "
        "after new objects",
        np.all(_excess(run, statistics) > 0),
        animals=drop[:, ANIMALS],
        objects=drop[:, OBJECTS],
    )


def _sets_apart(run: SemanticRun, *, least: float = 0.15) -> Finding:
    overlap, less = (_setup(run, name).overlap.mean(axis=1)[:, ANIMALS] for name in _TWO_AND_OTHER)
    return Finding(
        "the overlap goes from {overlap:.2f} to {other_overlap:.2f}",
        np.all(overlap - less >= least),
        overlap=overlap,
        other_overlap=less,
    )


def _forgets_less(run: SemanticRun) -> Finding:
    drop, smaller = (
        _setup(run, name).drop.mean(axis=1)[:, ANIMALS, STORED, OBJECTS] for name in _TWO_AND_OTHER
    )
    return Finding(
        "the drop goes from {drop:.1f} to {other_drop:.1f}",
        np.all(smaller < drop),
        drop=drop,
        other_drop=smaller,
    )


def _in_both(
    ids: tuple[str, str], statement: str, judge: Callable[..., Finding], **details: Any
) -> list[Claim]:
    """Make one claim of the ResNet, and the same claim of the VGG."""
    sources = {"ResNet": SEMANTICS, "VGG": VARIANTS["VGG"]}
    return [
        claim(id, statement.format(name), source, origin="paper", **ON_SUBSETS, **details)(judge)
        for id, (name, source) in zip(ids, sources.items(), strict=True)
    ]


a10, a10b = _in_both(
    ("A10", "A10b"),
    "A {} that knows two objects forgets less when it learns more objects than when it learns "
    "animals.",
    _similar_harms_less,
    criterion="The drop after animals is the larger.",
    guessed=_OUR_TRAINING,
)

a11a, a11c = _in_both(
    ("A11a", "A11c"),
    "A {} that knows both animals and objects forgets the group that is like the new task.",
    _own_group,
    criterion=_OWN_GROUP,
    guessed=_OUR_TRAINING,
)

a13, a13c = _in_both(
    ("A13", "A13c"),
    "In a {}, a third class of other things makes the features of animals unlike those of objects.",
    _sets_apart,
    criterion="The features' overlap with the new animals falls by at least {least}.",
    guessed="the classes that are pooled, and the measure of overlap",
)

a13b, a13d = _in_both(
    ("A13b", "A13d"),
    "In a {}, a third class of other things reduces forgetting.",
    _forgets_less,
    criterion="The drop after the new animals falls.",
    guessed="the classes that are pooled",
)


@claim(
    "A11b",
    "That effect is in the weights: it remains when BatchNorm's statistics are redone on the first "
    "task.",
    SEMANTICS,
    origin="ours",
    criterion=_OWN_GROUP,
    evidence="In this narrow ResNet, the pattern goes when the statistics are redone.",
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
    evidence="The networks are narrow, too. In the large VGG it fails on CIFAR-100 (A12c).",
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
    evidence="The VGG here is narrow. The large one has a part of the pattern (A11c, A12d).",
    **ON_SUBSETS,
)
def a12b(*runs: SemanticRun) -> Finding:
    return _recurs([bool(np.all(_excess(run) > 0)) for run in runs])


def _on_other_data(
    id: str, effect: str, signs: str, evidence: str
) -> Callable[[Callable[..., Finding]], Claim]:
    return claim(
        id,
        f"Within one architecture, the {effect} effect does not depend on the choice of classes.",
        VARIANTS["other classes"],
        VARIANTS["CIFAR-100"],
        origin="paper",
        criterion=f"{signs} with other classes of CIFAR-10, and on CIFAR-100.",
        evidence=evidence,
        guessed="the further classes",
        **ON_SUBSETS,
    )


@_on_other_data(
    "A12c",
    "first",
    "The sign of A10 recurs",
    "On CIFAR-100 the similar task does the more harm, in every seed.",
)
def a12c(*runs: SemanticRun) -> Finding:
    classes, cifar100 = (_gap(run).mean(axis=1) for run in runs)
    return Finding(
        "new animals cost {classes:.1f} points more than new objects with the other classes, and "
        "{cifar100:.1f} more on CIFAR-100",
        np.all(classes > 0) and np.all(cifar100 > 0),
        classes=classes,
        cifar100=cifar100,
    )


@_on_other_data(
    "A12d",
    "second",
    "The signs of A11a recur",
    "With the other classes, the old animals drop more after either task.",
)
def a12d(*runs: SemanticRun) -> Finding:
    classes, cifar100 = map(_excess, runs)
    return Finding(
        "after new animals and after new objects, their own kind drops {classes:.1f} points more "
        "than the other kind with the other classes, and {cifar100:.1f} more on CIFAR-100",
        np.all(classes > 0) and np.all(cifar100 > 0),
        classes=classes,
        cifar100=cifar100,
    )
