"""Figures of forgetting after similar and dissimilar classes. They show the first network."""

from collections.abc import Iterable, Mapping
from itertools import zip_longest

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from learndyn.base.checks import Array
from learndyn.base.style import BLUE, GREY, ORANGE, PURPLE, bars, legend_below, panels
from learndyn.lab.experiment import Run
from learndyn.papers.anatomy.semantics.experiments import (
    ANIMALS,
    OBJECTS,
    REDONE,
    STATISTICS_ONLY,
    STORED,
    Interference,
    SemanticSettings,
)

SemanticRun = Run[SemanticSettings, Interference]

_TITLES = {"two": "It knew objects", "other": "With other things", "four": "It knew both"}
_SECOND = ["new\nanimals", "new\nobjects"]
_DROP = "drop on task 1 (points)"


def _drops(panel: Axes, run: SemanticRun, setup: str, statistics: int = STORED) -> None:
    if setup not in run.settings.setups:
        panel.set_axis_off()
        return
    drop = run.result[0, run.settings.setups.index(setup)].drop[:, :, statistics]
    groups = {"old animals": (drop[..., ANIMALS], ORANGE)} if setup == "four" else {}
    bars(panel, _SECOND, groups | {"old objects": (drop[..., OBJECTS], BLUE)})


def puzzle(run: SemanticRun) -> Figure:
    """The drops after each second task, for a first task of objects and for one of both kinds."""
    setups = [setup for setup in run.settings.setups if setup != "other"] or run.settings.setups
    figure, axes = panels(*(_TITLES[setup] for setup in setups), height=3.1, sharey=True)
    for panel, setup in zip(axes, setups, strict=True):
        _drops(panel, run, setup)
    axes[0].set_ylabel(_DROP)
    legend_below(figure, axes[-1])
    return figure


def statistics(run: SemanticRun) -> Figure:
    """The four-class drops, with BatchNorm's statistics and the weights taken apart."""
    titles = {
        STORED: "As trained",
        STATISTICS_ONLY: "Statistics swapped",
        REDONE: "Statistics redone",
    }
    figure, axes = panels(*titles.values(), columns=3, height=3.1, sharey=True)
    for panel, kind in zip(axes, titles, strict=True):
        _drops(panel, run, "four", kind)
    axes[0].set_ylabel(_DROP)
    legend_below(figure, axes[-1])
    return figure


def variants(runs: Mapping[str, SemanticRun]) -> Figure:
    """The puzzle again, in a column for each variant."""
    titles = [*(name[0].upper() + name[1:] for name in runs), *[""] * len(runs)]
    figure, axes = panels(*titles, columns=len(runs), height=2.4, sharey="row", sharex=True)
    for run, upper, lower in zip(runs.values(), axes, axes[len(runs) :], strict=False):
        _drops(upper, run, "two")
        _drops(lower, run, "four")
    axes[0].set_ylabel("knew objects:\ndrop (points)")
    axes[len(runs)].set_ylabel("knew both:\ndrop (points)")
    legend_below(figure, axes[-1])
    return figure


def other_class(runs: Mapping[str, SemanticRun]) -> Figure:
    """Overlap with the new animals, and the drop after them, without and with the third class."""
    figure, (left, right) = panels("Overlap with the new animals", "Forgetting after them")
    labels = {"two": ("two classes", GREY), "other": ("with other things", PURPLE)}
    shown = {name: run for name, run in runs.items() if set(labels) <= set(run.settings.setups)}
    if shown:
        overlaps = {}
        drops = {}
        for setup, (label, colour) in labels.items():
            each = [run.result[0, run.settings.setups.index(setup)] for run in shown.values()]
            overlaps[label] = _columns(r.overlap[:, ANIMALS] for r in each), colour
            drops[label] = _columns(r.drop[:, ANIMALS, STORED, OBJECTS] for r in each), colour
        bars(left, list(shown), overlaps)
        bars(right, list(shown), drops)
        legend_below(figure, left)
    left.set_ylabel("feature overlap")
    right.set_ylabel(_DROP)
    return figure


def _columns(seeds: Iterable[Array]) -> Array:
    """Set runs side by side, though their numbers of seeds differ."""
    return np.ma.masked_invalid(list(zip_longest(*seeds, fillvalue=np.nan)))
