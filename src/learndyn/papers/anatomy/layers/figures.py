"""Figures of similarity, resets and freezing, stage by stage."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from learndyn.base.style import BLACK, BLUE, GREY, ORANGE, RED, bars, curve, legend_below, panels
from learndyn.lab.experiment import Run
from learndyn.papers.anatomy.drawing import OLD_ACCURACY, by_stage, network_rows
from learndyn.papers.anatomy.layers.experiments import Dissection, Freezing
from learndyn.papers.anatomy.layers.statistics import Separation
from learndyn.papers.anatomy.networks import STAGES
from learndyn.papers.anatomy.pair import TaskPair

_COUNTS = np.arange(len(STAGES) + 1)


def dissection(run: Run[TaskPair, Dissection]) -> Figure:
    """CKA by stage, and the first task's accuracy as stages are reset."""
    figure, rows = network_rows(run, "How much each stage changed", "Putting stages back")
    for result, (left, right) in rows:
        by_stage(left, result.cka, color=BLACK)
        _resets(right, result)
        left.set(ylabel="CKA, before against after", ylim=(None, 1.01))
        right.set_ylabel(OLD_ACCURACY)
    legend_below(figure, right)
    return figure


def dissections(runs: Mapping[str, Run[TaskPair, Dissection]]) -> Figure:
    """The same two plots in a column for each run, of its first network."""
    titles = [*runs, *[""] * len(runs)]
    figure, axes = panels(*titles, columns=len(runs), height=2.4, sharey="row")
    for run, upper, lower in zip(runs.values(), axes, axes[len(runs) :], strict=False):
        by_stage(upper, run.result[0].cka, color=BLACK)
        _resets(lower, run.result[0])
    axes[0].set_ylabel("CKA")
    axes[len(runs)].set_ylabel(OLD_ACCURACY)
    legend_below(figure, axes[-1])
    return figure


def _resets(panel: Axes, result: Dissection | Separation) -> None:
    for label, reset, colour in (("top", result.top, RED), ("bottom", result.bottom, BLUE)):
        accuracy = np.column_stack([result.after, reset])
        curve(panel, _COUNTS, accuracy, color=colour, label=f"from the {label}")
    panel.axhline(result.before.mean(), color=GREY, linestyle=":", label="before task 2")
    panel.set(xticks=_COUNTS, xlabel="stages reset")


def separation(run: Run[TaskPair, Separation]) -> Figure:
    """The drop that the statistics and the weights each give, and the resets again."""
    figure, rows = network_rows(run, "what forgets", "resets, redone", height=2.6)
    for result, (left, right) in rows:
        drops = (result.crossed[:, :1, :1] - result.crossed).reshape(-1, 4)[:, 1:]
        bars(left, ["statistics\nalone", "weights\nalone", "both"], {"drop": (drops, GREY)})
        left.set_ylabel("drop on task 1 (points)")
        _resets(right, result)
        right.set_ylabel(OLD_ACCURACY)
    legend_below(figure, right)
    return figure


def freezing(run: Run[TaskPair, Freezing]) -> Figure:
    """Both tasks' accuracy against the number of frozen stages."""
    figure, rows = network_rows(run, "Task 1, the old one", "Task 2, the new one", sharey=True)
    for result, axes in rows:
        for panel, accuracy, colour in zip(
            axes, (result.old, result.new), (BLUE, ORANGE), strict=True
        ):
            curve(panel, _COUNTS, accuracy, color=colour)
            panel.set(xticks=_COUNTS, xlabel="stages frozen, from the bottom")
        axes[0].set_ylabel("accuracy after task 2 (%)")
    return figure
