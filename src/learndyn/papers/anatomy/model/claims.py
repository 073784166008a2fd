"""Claims about the frozen-feature model, and about intermediate similarity."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from learndyn.base.checks import Array
from learndyn.base.spread import mean_and_error
from learndyn.lab.claims import CannotJudgeError, Finding, claim, position, require
from learndyn.lab.experiment import Run
from learndyn.papers.anatomy.model import equations, mixup, rotation, shifted
from learndyn.papers.anatomy.sizes import ON_SUBSETS

MixupRun = Run[mixup.MixupSettings, mixup.Mixup]
RotationRun = Run[rotation.RotationSettings, rotation.Rotation]

_LEAD = 3
_ERRORS = 2
PEAK = (
    f"beats both ends by at least {_LEAD} points, and by {_ERRORS} standard errors of the paired "
    "difference"
)


class Peak(NamedTuple):
    """A point's place, its lead over the higher end, and whether it clearly beats both ends."""

    place: float
    lead: float
    clear: bool


def peak(places: Sequence[float], drops: Array, at: int | None = None) -> Peak:
    """Judge the point ``at``, or else the best interior one. ``drops`` has the axes run, place."""
    ends = [int(np.argmin(places)), int(np.argmax(places))]
    inner = [i for i in range(len(places)) if i not in ends and at in (None, i)]
    if not inner:
        raise CannotJudgeError("the criterion needs a point between the two ends")
    leads, errors = mean_and_error(drops[:, inner, None] - drops[:, None, ends], axis=0)
    clear = [row.all() for row in (leads >= _LEAD) & (leads > _ERRORS * errors)]
    best = max(range(len(inner)), key=lambda i: (clear[i], leads[i].min()))
    return Peak(places[inner[best]], leads[best].min(), bool(clear[best]))


def _peaks(run: MixupRun, measure: str) -> tuple[Array, Array, Array]:
    """Return the fields of ``Peak``, each with an entry for each network."""
    found = [peak(run.settings.shares, drops) for drops in getattr(run.result, measure)]
    places, leads, clear = np.transpose(found)
    return places, leads, clear


@claim(
    "A14a",
    "Along our mixup path between two tasks, forgetting is worst at intermediate similarity.",
    mixup.MIXUP,
    origin="ours",
    evidence="The drop levels off inside the path, and its lead of {lead} points is within the "
    "scatter between seeds. The path is our design, so this does not test the paper's own "
    "interpolation.",
    within_noise=True,
    criterion=f"With BatchNorm's statistics redone, the drop at some interior λ {PEAK}.",
    **ON_SUBSETS,
)
def a14a(run: MixupRun) -> Finding:
    (_, lead, clear) = _peaks(run, "redone")
    (place, stored, _) = _peaks(run, "stored")
    batchnorm = ". With the stored statistics it is {stored:.1f}"
    return Finding(
        "the largest interior drop, less that at the higher end, is {lead:.1f} points"
        + (batchnorm if run.settings.has_batchnorm() else "")
        + ", at λ = {place:g}, and in the frozen-feature model {frozen:.1f}",
        clear.all(),
        lead=lead,
        stored=stored,
        place=place,
        frozen=_peaks(run, "frozen")[1],
    )


@claim(
    "A14b",
    "When digits are moved sideways, forgetting is worst at an intermediate distance.",
    shifted.SHIFTS,
    origin="ours",
    criterion=f"The drop at {{pixels}} pixels {PEAK}.",
    fresh_blocks=0,
)
def a14b(run: Run[shifted.ShiftSettings, shifted.Shifts], *, pixels: int = 8) -> Finding:
    shifts = run.settings.shifts
    drop = run.result.drop.mean(axis=0)
    at = position(shifts, pixels, "shifts")
    return Finding(
        "it is {middle:.1f} points, against {near:.1f} and {far:.1f} at the ends",
        peak(shifts, run.result.drop, at).clear,
        middle=drop[at],
        near=drop[np.argmin(shifts)],
        far=drop[np.argmax(shifts)],
    )


@claim(
    "A14c",
    "Mixup from two objects to two animals has such a peak, with or without the class of other "
    "things.",
    mixup.TWO_CLASS_MIXUP,
    mixup.OTHER_MIXUP,
    origin="ours",
    evidence="The drop is largest at the far end of both paths, which are our design.",
    criterion=f"In either, with the stored statistics, the drop at some interior λ {PEAK}.",
    **ON_SUBSETS,
)
def a14c(two: MixupRun, other: MixupRun) -> Finding:
    (_, plain, first) = _peaks(two, "stored")
    (_, pooled, second) = _peaks(other, "stored")
    return Finding(
        "the largest interior drop, less that at the higher end, is {plain:.1f} points without "
        "that class, and {pooled:.1f} with it",
        first.all() or second.all(),
        plain=plain,
        pooled=pooled,
    )


@claim(
    "A15",
    "With frozen features, the old logits move only through the overlap kernel Θ.",
    equations.EQUATIONS,
    origin="paper",
    criterion="Each of the five formulas is within {limit:.0e} of autograd, and no change "
    "exceeds its bound.",
)
def a15(
    run: Run[equations.EquationSettings, equations.Agreement], *, limit: float = 1e-9
) -> Finding:
    result = run.result
    worst = np.max([result.step, result.whole_run, result.heads, result.relu, result.two_inputs])
    return Finding(
        "the largest error is {worst:.0e}, and no change is above {ratio:.2f} of its bound",
        worst < limit and result.ratio.max() <= 1,
        worst=worst,
        ratio=result.ratio.max(),
    )


@claim(
    "A16",
    "Rotating the new task's features away from the old task's removes forgetting.",
    rotation.ROTATION,
    origin="paper",
    criterion="The largest change of an old logit falls with every step in the angle.",
    guessed="the form of the rotation",
    **ON_SUBSETS,
)
def a16(run: RotationRun) -> Finding:
    angles, order = np.unique(run.settings.degrees, return_index=True)
    require(len(order) > 1, "the criterion needs two angles")
    result = run.result.mean(axis=1)[:, 0, order]
    ends = [0, -1]
    return Finding(
        "at angles of {angles:g} degrees it is {change:.1f}, and accuracy is {after:.1f}; it was "
        "{before:.1f} before the new task",
        np.all(np.diff(result.change) < 0),
        angles=angles[ends],
        change=result.change[:, ends],
        after=result.after[:, ends],
        before=result.before[:, 0],
    )


@claim(
    "A17",
    "How far the weights move at a right angle, where the old predictions cannot.",
    rotation.ROTATION,
    origin="paper",
)
def a17(run: RotationRun) -> Finding:
    padded, paired = (
        run.result[:, :, form, position(run.settings.degrees, 90, "degrees")] for form in (0, 1)
    )
    return Finding(
        "the readout moves by at least {moved:.2f} of its norm, and no logit by more than "
        "{change:.0e}; a logit moves by {paired:.2f} if the rotation pairs singular directions",
        moved=padded.moved.min(),
        change=padded.change.max(),
        paired=paired.change.max(),
    )
