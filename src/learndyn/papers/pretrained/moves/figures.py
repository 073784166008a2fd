"""Figures of the old task along a move."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

from learndyn.base.checks import Array
from learndyn.base.style import BLUE, GREY, RED, curve, legend_below, panels
from learndyn.lab.experiment import Run
from learndyn.papers.pretrained.drawing import RISE, TUNING_COLOURS
from learndyn.papers.pretrained.moves.experiments import (
    Expansion,
    Lines,
    LineSettings,
    MoveSettings,
)
from learndyn.papers.pretrained.setup import TUNINGS

MovesRun = Run[MoveSettings, Expansion]


def lines(runs: Sequence[Run[LineSettings, Lines]]) -> Figure:
    """The old loss on the way to each model's first plain and multitask fine-tunes."""
    figure, axes = panels(*(run.settings.title for run in runs))
    for panel, run in zip(axes, runs, strict=True):
        loss = run.result.loss[0, 0]
        alphas = np.linspace(0, 1, loss.shape[-1])
        for end, (label, colour) in enumerate({"plain": RED, "multitask": BLUE}.items()):
            curve(panel, alphas, loss[:, end] - loss[:, end, :1], color=colour, label=label)
        panel.axhline(0, color=GREY, linewidth=0.8)
        panel.set_xlabel(r"position on the line, $\alpha$")
    axes[0].set_ylabel(RISE)
    legend_below(figure, axes[0])
    return figure


def _scatter(panel: Axes, run: MovesRun, x: Array, y: Array) -> None:
    """Draw each move's mean over seeds, in the colour of its kind of fine-tune."""
    for tuning, *own in zip(run.settings.tunings, x, y, strict=True):
        points = (values.mean(axis=0).ravel() for values in own)
        panel.plot(*points, "o", color=TUNING_COLOURS[tuning], label=TUNINGS[tuning])


def _log_lengths(panel: Axes) -> None:
    panel.set(xscale="log", xlabel=r"length, $\|\Delta\|$")
    panel.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    panel.xaxis.set_major_formatter("{x:g}")
    panel.xaxis.set_minor_formatter(NullFormatter())


def predictors(runs: Sequence[MovesRun]) -> Figure:
    """The rise against each move's length and its curvature, in a row for each model."""
    titles = [title for run in runs for title in (run.settings.title, "")]
    figure, axes = panels(*titles, height=2.6, sharey="row")
    for run, left, right in zip(runs, axes[::2], axes[1::2], strict=True):
        result = run.result
        _scatter(left, run, result.length, result.rise)
        right.set_xscale("symlog", linthresh=1e-3)
        _scatter(right, run, result.curvature, result.rise)
        _log_lengths(left)
        right.set_xlabel(r"curvature, $\Delta^\top H \Delta$")
        left.set_ylabel(RISE.replace(" (", "\n("))
    legend_below(figure, axes[0])
    return figure


def linearisation(runs: Sequence[MovesRun]) -> Figure:
    """The linearised model's error against the length of the move."""
    figure, axes = panels(*(run.settings.title for run in runs), sharey=True)
    for panel, run in zip(axes, runs, strict=True):
        _scatter(panel, run, run.result.length, 100 * run.result.error)
        _log_lengths(panel)
    axes[0].set(ylabel="error / true change (%)", ylim=(0, None))
    legend_below(figure, axes[0])
    return figure
