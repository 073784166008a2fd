"""Figures of what replay and EWC protect."""

from collections.abc import Mapping, Sequence
from typing import Any

from matplotlib.figure import Figure

from learndyn.base.style import (
    BLACK,
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    RED,
    curve,
    legend_below,
    panels,
    shades,
)
from learndyn.lab.experiment import Run
from learndyn.papers.anatomy.drawing import by_network, by_stage, network_rows
from learndyn.papers.anatomy.remedies.experiments import Protection, ReplaySettings
from learndyn.papers.anatomy.remedies.fisher import PARTS, Importance

RemedyRun = Run[Any, Protection]

_SUBSPACES = {
    "kept": ("task 1, before and after", BLUE),
    "reused": ("task 1 before, task 2 after", GREEN),
    "shared": ("tasks 1 and 2, after", RED),
}


def _doses(run: RemedyRun) -> tuple[str, str, list[str]]:
    """Return the name of the remedy's dose, its symbol, and its values."""
    if isinstance(run.settings, ReplaySettings):
        return "replayed share", "ρ", [f"{value:g}" for value in run.settings.fractions]
    return "strength", "λ", [f"{value:g}" for value in run.settings.strengths]


def protection(run: RemedyRun) -> Figure:
    """Both accuracies against the dose, and CKA by stage at each dose."""
    name, symbol, doses = _doses(run)
    figure, rows = network_rows(run, "What it buys", "Where it acts")
    for result, (left, right) in rows:
        curve(left, doses, result.old.T, color=BLUE, label="task 1")
        curve(left, doses, result.new.T, color=ORANGE, label="task 2")
        left.set(xlabel=f"{name}, {symbol}", ylabel="accuracy after task 2 (%)")
        low, high = left.get_ylim()
        left.set_ylim(low - 0.12 * (high - low), high)  # Room for the legend, below the bars.
        left.legend(loc="lower center", ncols=2)
        for dose, cka, colour in zip(
            doses, result.cka, [BLACK, *shades(len(doses))[1:]], strict=True
        ):
            by_stage(right, cka, color=colour, label=f"{symbol} = {dose}")
        right.set_ylabel("CKA, before against after")
        right.legend(loc="lower left")
    return figure


def _title(run: RemedyRun) -> str:
    """Name the remedy and the run's first network."""
    remedy = "Replay" if isinstance(run.settings, ReplaySettings) else "EWC"
    first = run.settings.only(networks=run.settings.networks[0])
    return f"{remedy}, {first.network_names()}"


def subspaces(*runs: RemedyRun) -> Figure:
    """Three similarities between subspaces against each remedy's dose, in the first network."""
    titles = {_title(run): run for run in runs}  # The same run may be given twice.
    figure, axes = panels(*titles, height=2.7, sharey=True)
    for panel, run in zip(axes, titles.values(), strict=True):
        name, symbol, doses = _doses(run)
        for field, (label, colour) in _SUBSPACES.items():
            curve(panel, doses, getattr(run.result[0], field).T, color=colour, label=label)
        panel.set(xlabel=f"{name}, {symbol}", ylim=(0, 1.03))
    for panel in axes[::2]:
        panel.set_ylabel("subspace similarity, S")
    legend_below(figure, axes[0])
    return figure


def importance(tasks: Mapping[str, Sequence[Run[Any, Importance]]]) -> Figure:
    """The median Fisher information of each part: a panel for each task, a line for each seed."""
    figure, axes = panels(*tasks, height=3.3, sharey=True)
    parts = [part.removeprefix("stage") for part in PARTS]
    for panel, runs in zip(axes, tasks.values(), strict=True):
        for (name, run), colour in zip(by_network(*runs).items(), (BLUE, GREY), strict=False):
            lines = panel.plot(parts, run.result.median[0].T, "o-", color=colour, ms=3, lw=1)
            lines[0].set_label(name)
        panel.set(xlabel="stage", yscale="log")
    axes[0].set_ylabel("median Fisher information, F")
    legend_below(figure, axes[0])
    return figure
