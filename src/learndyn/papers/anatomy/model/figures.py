"""Figures of the frozen-feature model, and of forgetting against similarity."""

from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure

from learndyn.base.style import BLACK, BLUE, GREEN, GREY, RED, curve, legend_below, panels
from learndyn.lab.experiment import Run
from learndyn.papers.anatomy.model.mixup import Mixup, MixupSettings
from learndyn.papers.anatomy.model.rotation import Rotation, RotationSettings
from learndyn.papers.anatomy.model.shifted import Shifts, ShiftSettings
from learndyn.theory.frozen import two_input_error

_DROP = "drop on task 1 (points)"
_SCORES = {
    "stored": ("the network", RED),
    "redone": ("with statistics redone", BLUE),
    "frozen": ("frozen features", GREEN),
}


def rotation(run: Run[RotationSettings, Rotation], index: int) -> Figure:
    """One angle's margins before and after, in the first run, and its place among the angles."""
    result = run.result[0]
    degrees = run.settings.degrees
    figure, (left, right) = panels("Old test images", "Over all the angles", height=3.1)
    was = result.margins_before[0, 0, index]
    every = result.margins[0, 0]
    now = every[index]
    lost = (was > 0) & (now <= 0)
    left.axline((0, 0), slope=1, color=GREY, linewidth=1)
    left.axhline(0, color=GREY, linewidth=0.8, linestyle=":")
    left.plot(was[~lost], now[~lost], ".", color=BLUE)
    left.plot(was[lost], now[lost], ".", color=RED, label=f"forgotten: {lost.sum()}")
    left.set(xlabel="margin before task 2", ylabel="margin after")
    left.set_ylim(every.min() - 1, every.max() + 1)
    left.legend(loc="upper left", handletextpad=0)
    for form, (label, colour) in enumerate({"padded": BLACK, "paired": GREEN}.items()):
        curve(right, degrees, result.change[:, form], color=colour, label=label)
    right.axvline(degrees[index], color=GREY, linewidth=1.2, zorder=0)
    right.set(xlabel="angle, φ (degrees)", ylabel="largest change of an old logit")
    right.set_xticks([0, 30, 60, 90])
    right.legend(loc="lower left", frameon=True, framealpha=1, edgecolor="none")
    return figure


def mixups(runs: Mapping[str, Run[MixupSettings, Mixup]]) -> Figure:
    """Each kind of drop against λ, over the features' overlap, in a column for each design."""
    titles = [*runs, *[""] * len(runs)]
    shape = {"columns": len(runs), "height": 2.3, "height_ratios": (2, 1)}
    figure, axes = panels(*titles, sharey="row", sharex=True, **shape)  # type: ignore[arg-type]
    for run, upper, lower in zip(runs.values(), axes, axes[len(runs) :], strict=False):
        shares = run.settings.shares
        result = run.result[0]
        for field, (label, colour) in _SCORES.items():
            if field != "redone" or run.settings.has_batchnorm():
                curve(upper, shares, getattr(result, field), color=colour, label=label)
        curve(lower, shares, result.overlap, color=BLACK)
        lower.set(xlabel="new classes' share, λ", ylim=(0, 1.08))
    axes[0].set_ylabel(_DROP)
    axes[len(runs)].set_ylabel("overlap")
    legend_below(figure, axes[0])
    return figure


def shifts(run: Run[ShiftSettings, Shifts]) -> Figure:
    """The two-input model's hump, beside the drop and the overlap against the digits' shift."""
    figure, (model, drop, overlap) = panels(
        "Two inputs", "Shifted digits", "Their overlap", columns=3, height=2.7
    )
    angles = np.linspace(0, 90, 91)
    model.plot(angles, two_input_error(np.radians(angles)), color=BLACK)
    model.set(xlabel="angle, φ (degrees)", ylabel="squared error / b²", xticks=[0, 45, 90])
    curve(drop, run.settings.shifts, run.result.drop, color=RED)
    curve(overlap, run.settings.shifts, run.result.overlap, color=BLACK)
    drop.set(xlabel="shift (pixels)", ylabel=_DROP)
    overlap.set(xlabel="shift (pixels)", ylabel="feature overlap", ylim=(0, 1.05))
    return figure
