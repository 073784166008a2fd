"""Claims about when the line breaks, judged on the mean over seeds."""

from typing import Any

import numpy as np

from learndyn.base.checks import Array
from learndyn.lab.claims import CannotJudgeError, Finding, claim, require
from learndyn.lab.experiment import Run
from learndyn.papers.connectivity.benchmark import NEEDS_DATA, ON_SUBSETS
from learndyn.papers.connectivity.breaking.experiments import (
    BREAKING,
    GENTLE_BREAKING,
    BreakingSettings,
    Breaks,
)
from learndyn.papers.connectivity.lines.claims import RISES, LinesRun, judge_rises
from learndyn.papers.connectivity.lines.experiments import (
    CIFAR_INCREMENTAL,
    CIFAR_LINES,
    INCREMENTAL,
    LINES,
)
from learndyn.probes.paths import barrier, rise

BreakingRun = Run[BreakingSettings, Breaks]

_TIMES = 2
_DOSES = (
    "On at least one task's line, the rise grows with the dose, and at the top dose is at least "
    f"{_TIMES} times the control's."
)
_NO_BARRIER = 0.05  # A line is low if its barrier is below this, and broken if not.
_DAMAGE: dict[str, Any] = {
    "origin": "paper",
    "criterion": _DOSES,
    "guessed": "the doses, and whether ŵ₂ sees the damaged data",
    "narrowed": True,
    "fresh_blocks": 1,
    **NEEDS_DATA,
}


def _doses(run: BreakingRun, name: str) -> Finding:
    order = np.argsort(doses := getattr(run.settings, name))
    controls = [rise(loss).mean() for loss in run.result.by_task("control")]
    rises = [rise(loss).mean(axis=0)[order] for loss in run.result.by_task(name)]
    require(len(rises) == 2, "the criterion needs the second task's line")
    return Finding(
        "at doses {doses:g}, task 1's line rises by {rises:.3f} (control {control:.3f}) and task "
        "2's by {second:.3f} (control {second_control:.3f})",
        any(
            (np.diff([control, *damaged]) > 0).all() and damaged[-1] >= _TIMES * control
            for control, damaged in zip(controls, rises, strict=True)
        ),
        doses=np.array(doses)[order],
        rises=rises[0],
        control=controls[0],
        second=rises[1],
        second_control=controls[1],
    )


def _scratch_barriers(run: LinesRun) -> Array:
    if not run.settings.other_starts:
        raise CannotJudgeError("the criterion needs other_starts")
    return barrier(run.result.scratch_loss).mean(axis=0)


@claim(
    "C4a",
    "The line needs a shared start: on CIFAR-100, a multitask solution from another "
    "initialisation lies behind a barrier.",
    CIFAR_LINES,
    origin="paper",
    criterion="From an independent initialisation, the barrier is {least} or more.",
    narrowed=True,
    fresh_blocks=2,
    **NEEDS_DATA,
)
def c4a(cifar: LinesRun, *, least: float = _NO_BARRIER) -> Finding:
    own, independent = _scratch_barriers(cifar)
    return Finding(
        "the barrier is {independent:.2f} from an independent initialisation, {own:.2f} from ŵ₁'s, "
        "and {shared:.3f} from ŵ₁ itself",
        independent >= least,
        shared=barrier(cifar.result.loss[:, 1, 0]).mean(),
        own=own,
        independent=independent,
    )


@claim(
    "C4g",
    "With Fashion-MNIST second, sharing ŵ₁'s initialisation is enough for a low line.",
    BREAKING,
    origin="ours",
    criterion=f"The barrier is below {_NO_BARRIER}.",
    evidence="It is {barrier}, which is far lower than from an independent start (C4e).",
    **ON_SUBSETS,
)
def c4g(run: BreakingRun) -> Finding:
    found = barrier(run.result.start[:, 0]).mean()
    return Finding("barrier {barrier:.3f}", found < _NO_BARRIER, barrier=found)


@claim("C4b", "Noise on the second task's pixels raises the line.", BREAKING, **_DAMAGE)
def c4b(run: BreakingRun) -> Finding:
    return _doses(run, "noise")


@claim("C4c", "Random labels in the second task break the line.", BREAKING, **_DAMAGE)
def c4c(run: BreakingRun) -> Finding:
    return _doses(run, "wrong_labels")


@claim("C4d", "Leaving classes out of the first task's data breaks the line.", BREAKING, **_DAMAGE)
def c4d(run: BreakingRun) -> Finding:
    return _doses(run, "removed")


@claim(
    "C4e",
    "On MNIST, the line survives even when the multitask solution starts from another "
    "initialisation.",
    BREAKING,
    LINES,
    origin="paper",
    criterion=f"From an independent initialisation, with Fashion-MNIST second, the barrier is "
    f"below {_NO_BARRIER}.",
    evidence="With the size and settings of the authors' code, the barrier is {independent}. In "
    "that code the second initialisation is a copy of the first. From such a copy we get {own}, "
    "which is lower but not flat; with Rotated MNIST second it is {rotated_own}.",
    **ON_SUBSETS,
)
def c4e(fashion: BreakingRun, rotated: LinesRun) -> Finding:
    own, independent = barrier(fashion.result.start).mean(axis=0)
    rotated_own, rotated_independent = _scratch_barriers(rotated)
    return Finding(
        "barrier {independent:.2f}, against {own:.3f} from ŵ₁'s own initialisation; with Rotated "
        "MNIST second, {rotated_independent:.2f} against {rotated_own:.3f}",
        independent < _NO_BARRIER,
        independent=independent,
        own=own,
        rotated_independent=rotated_independent,
        rotated_own=rotated_own,
    )


@claim(
    "C4f",
    "The same four tests, at a tenth of the multitask learning rate.",
    GENTLE_BREAKING,
    origin="ours",
)
def c4f(run: BreakingRun) -> Finding:
    result = run.result
    own, independent = barrier(result.start).mean(axis=0)
    require(result.second_control.size, "it needs the second task's line")
    kinds = [
        task + kind
        for task in ("", "second_")
        for kind in ("control", "noise", "wrong_labels", "removed")
    ]
    return Finding(
        "task 1's line rises by {control:.3f} for the control, {noise:.3f} with noise, "
        "{wrong_labels:.3f} with random labels and {removed:.2f} with missing classes; task 2's by "
        "{second_control:.3f} for the control, {second_noise:.3f} with noise, "
        "{second_wrong_labels:.2f} with random labels and {second_removed:.3f} with missing "
        "classes; barrier {own:.3f} from ŵ₁'s initialisation and {independent:.2f} "
        "from an independent one",
        own=own,
        independent=independent,
        **{kind: rise(getattr(result, kind)).mean(axis=0) for kind in kinds},
    )


c11 = claim(
    "C11",
    "The multitask line survives class-incremental learning: digits 0 to 4, then 5 to 9, on one "
    "head.",
    INCREMENTAL,
    origin="ours",
    criterion=RISES,
    **NEEDS_DATA,
)(judge_rises)


c11a = claim(
    "C11a",
    "It survives on CIFAR-100 with one head too.",
    CIFAR_INCREMENTAL,
    origin="ours",
    criterion=RISES,
    evidence="The multitask line rises by {multitask}, against {continual} for the continual one.",
    **ON_SUBSETS,
)(judge_rises)
