"""Claims about what survives. Each is judged on the mean over seeds, in every network."""

import numpy as np

from learndyn.base.checks import Array
from learndyn.lab.claims import Finding, claim, position
from learndyn.lab.experiment import Run
from learndyn.papers.anatomy.pair import TaskPair, recovered
from learndyn.papers.anatomy.sizes import ON_SUBSETS, WITH_A_FRESH_BLOCK
from learndyn.papers.anatomy.survival import experiments
from learndyn.papers.anatomy.survival.experiments import (
    AFTER,
    BEFORE,
    UNTRAINED,
    HeadfirstSettings,
    Outcome,
    Probing,
    Retraining,
    RetrainSettings,
    SpecificSettings,
    WidthSettings,
)

RetrainRun = Run[RetrainSettings, Retraining]

_OUR_RETRAINING = "the length and the rate of the retraining"
_OUR_PROBE = "the probe's pooling and its ridge"


@claim(
    "A18",
    "A network's width hardly alters the share of its accuracy that it forgets.",
    experiments.WIDTHS,
    origin="paper",
    criterion="Over the widths, the drop as a share of the accuracy before it has a range of at "
    "most {most} percentage points.",
    guessed="the widths, and the learning rates",
    **ON_SUBSETS,
)
def a18(run: Run[WidthSettings, Outcome], *, most: float = 10) -> Finding:
    result = run.result.mean(axis=2)
    lost = 1 - result.old / result.before
    return Finding(
        "at widths {widths:g} it is {lost:.0%}",
        np.all(100 * np.ptp(lost, axis=1) <= most),
        widths=run.settings.widths,
        lost=lost,
    )


@claim(
    "A19",
    "Training the new head first helps the old task, and not at the new one's cost.",
    experiments.HEADFIRST,
    origin="paper",
    criterion="With {first} such epochs the first task gains, and the second loses at most {cost} "
    "points.",
    guessed="the learning rates",
    **ON_SUBSETS,
)
def a19(run: Run[HeadfirstSettings, Outcome], *, first: int = 5, cost: float = 2) -> Finding:
    result = run.result.mean(axis=2)
    epochs = run.settings.head_epochs
    plain, helped = (result[:, position(epochs, count, "head_epochs")] for count in (0, first))
    old = helped.old - plain.old
    new = helped.new - plain.new
    return Finding(
        "the first task changes by {old:+.1f} points, and the second by {new:+.1f}",
        np.all((old > 0) & (new >= -cost)),
        old=old,
        new=new,
    )


@claim(
    "A20",
    "How much of the forgetting is prevented by giving each task its own top two stages.",
    experiments.SPECIFIC,
    experiments.PROBES,
    origin="paper",
    **ON_SUBSETS,
)
def a20(run: Run[SpecificSettings, Outcome], plain: Run[TaskPair, Probing]) -> Finding:
    result = run.result.mean(axis=2)[:, position(run.settings.owned, 2, "owned")]
    own = plain.result.own.mean(axis=1)
    copied, fresh = (recovered(own[:, BEFORE], own[:, AFTER], old) for old in result.old.T)
    return Finding(
        "they recover {copied:.0%}, with {new:.1f} on the second task; fresh copies recover "
        "{fresh:.0%}, with {fresh_new:.1f}",
        copied=copied,
        new=result.new[:, 0],
        fresh=fresh,
        fresh_new=result.new[:, 1],
    )


def _retrained(run: RetrainRun, frozen: int) -> Array:
    """Return the accuracy on θ₁'s bottom stages, and on θ₂'s. The second axis is the network."""
    return run.result.above.mean(axis=1)[:, position(run.settings.frozen, frozen, "frozen")].T


@claim(
    "A21",
    "Retraining only the top stages nearly restores the first task.",
    experiments.RETRAINING,
    origin="paper",
    criterion="On θ₂'s bottom {frozen} stages, it comes within {most} points of θ₁'s accuracy.",
    guessed=_OUR_RETRAINING,
    narrowed=True,
    **WITH_A_FRESH_BLOCK,
)
def a21(run: RetrainRun, *, frozen: int = 3, most: float = 3) -> Finding:
    (_, retrained) = _retrained(run, frozen)
    before = run.result.start.mean(axis=1)[:, 0]
    return Finding(
        "it reaches {retrained:.1f}, against {before:.1f} before the second task",
        np.all(before - retrained <= most),
        retrained=retrained,
        before=before,
    )


@claim(
    "A21b",
    "The bottom stages serve that retraining about as well after the second task as before it.",
    experiments.RETRAINING,
    origin="ours",
    criterion="Retraining on θ₂'s bottom {frozen} stages comes within {most} points of retraining "
    "on θ₁'s.",
    **WITH_A_FRESH_BLOCK,
)
def a21b(run: RetrainRun, *, frozen: int = 3, most: float = 3) -> Finding:
    control, retrained = _retrained(run, frozen)
    return Finding(
        "it is {gap:.1f} points short of {control:.1f}",
        np.all(control - retrained <= most),
        gap=control - retrained,
        control=control,
    )


@claim(
    "A22",
    "Once the whole network is retrained, the second task turns out to have helped the first.",
    experiments.RETRAINING,
    origin="paper",
    criterion="Retrained θ₂ beats θ₁.",
    guessed=_OUR_RETRAINING,
    narrowed=True,
    narrowed_late=True,
    **WITH_A_FRESH_BLOCK,
)
def a22(run: RetrainRun) -> Finding:
    result = run.result.mean(axis=1)
    retrained = result.whole[:, 1]
    before = result.start[:, 0]
    return Finding(
        "it reaches {retrained:.1f}, against {before:.1f} before the second task",
        np.all(retrained > before),
        retrained=retrained,
        before=before,
    )


@claim(
    "A22b",
    "That gain is more than the retraining gives without any second task.",
    experiments.RETRAINING,
    origin="ours",
    criterion="Retrained θ₂ beats θ₁ after the same retraining.",
    evidence="Three more epochs at a lower rate help θ₁ too, and it ends the higher.",
    **WITH_A_FRESH_BLOCK,
)
def a22b(run: RetrainRun) -> Finding:
    (control, retrained) = run.result.whole.mean(axis=1).T
    return Finding(
        "it reaches {retrained:.1f}, against {control:.1f} for retrained θ₁",
        np.all(retrained > control),
        retrained=retrained,
        control=control,
    )


@claim(
    "A23",
    "A linear probe of the inner layers recovers most of what was forgotten.",
    experiments.PROBES,
    origin="paper",
    criterion="The probe's accuracy drops by at most {share:.0%} of the network's drop.",
    guessed=_OUR_PROBE,
    **ON_SUBSETS,
)
def a23(run: Run[TaskPair, Probing], *, share: float = 1 / 3) -> Finding:
    result = run.result.mean(axis=1)
    probe, own = (each[:, BEFORE] - each[:, AFTER] for each in (result.probe, result.own))
    return Finding(
        "the probe drops by {probe:.1f} points, to {after:.1f}, and the network by {own:.1f}. A "
        "probe of the untrained network gets {untrained:.1f}",
        np.all(probe <= share * own),
        probe=probe,
        after=result.probe[:, AFTER],
        own=own,
        untrained=result.probe[:, UNTRAINED],
    )


@claim(
    "A23b",
    "The probe itself loses next to nothing.",
    experiments.PROBES,
    origin="paper",
    criterion="Its accuracy drops by at most {most} points.",
    paper_value="about 1 point lost, where the network loses up to 40",
    guessed=_OUR_PROBE,
    **ON_SUBSETS,
)
def a23b(run: Run[TaskPair, Probing], *, most: float = 2) -> Finding:
    accuracy = run.result.probe.mean(axis=1)
    probe = accuracy[:, BEFORE] - accuracy[:, AFTER]
    return Finding("it drops by {probe:.1f} points", np.all(probe <= most), probe=probe)


@claim(
    "A24",
    "After forgetting, the probe relies more on the earlier stages.",
    experiments.PROBES,
    origin="paper",
    criterion="Stage 5's share of the probe's squared weights falls by at least {least}.",
    guessed=_OUR_PROBE,
    **ON_SUBSETS,
)
def a24(run: Run[TaskPair, Probing], *, least: float = 0.1) -> Finding:
    last = run.result.shares.mean(axis=1)[..., -1]
    before = last[:, BEFORE]
    after = last[:, AFTER]
    return Finding(
        "it goes from {before:.2f} to {after:.2f}",
        np.all(before - after >= least),
        before=before,
        after=after,
    )
