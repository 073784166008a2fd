"""The one look of every figure: theory is a line, and simulation is points with error bars."""

import string
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from numpy.typing import ArrayLike

from learndyn.base.checks import Array
from learndyn.base.spread import deviation

# Okabe and Ito's palette, which stays distinct under the common kinds of colour blindness.
BLUE = "#0072B2"
RED = "#D55E00"
GREEN = "#009E73"
ORANGE = "#E69F00"
PURPLE = "#CC79A7"
SKY = "#56B4E9"
BLACK = "#222222"
GREY = "#777777"
COLOURS = (BLUE, RED, GREEN, ORANGE, PURPLE, SKY, BLACK)

WIDTH = 7.0  # Inches. Two panels side by side can still be read on a phone.

STYLE: dict[Any, Any] = {
    "axes.formatter.use_mathtext": True,
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 10.5,
    "errorbar.capsize": 0,
    "figure.constrained_layout.use": True,
    "figure.figsize": (WIDTH, 3.1),
    "font.size": 10.5,
    "image.cmap": "viridis",
    "legend.fontsize": 9.5,
    "legend.frameon": False,
    "legend.handlelength": 1.6,
    "legend.labelspacing": 0.3,
    "lines.linewidth": 1.8,
    "lines.markersize": 4.5,
    "xtick.labelsize": 9.5,
    "ytick.labelsize": 9.5,
}


def use_style() -> None:
    """Make the book's style matplotlib's default. Opening a ``Lab`` does this."""
    mpl.rcParams.update(STYLE)


def panels(
    *titles: str, columns: int = 2, height: float = 3.0, **options: Any
) -> tuple[Figure, Any]:
    """Return a figure and a flat list of axes, one for each title, lettered if there are several.

    ``height`` is that of one row, in inches. ``options`` go to ``Figure.subplots``.
    """
    columns = min(columns, len(titles))
    rows = -(-len(titles) // columns)
    figure = Figure(figsize=(WIDTH, height * rows), layout="constrained")
    axes = list(figure.subplots(rows, columns, squeeze=False, **options).flat)
    for letter, title, panel in zip(string.ascii_lowercase, titles, axes, strict=False):
        panel.set_title(rf"$\bf{{{letter}}}$  {title}" if len(titles) > 1 else title)
    for spare in axes[len(titles) :]:
        spare.remove()
    return figure, axes[: len(titles)]


def shades(count: int) -> list[Any]:
    """Return colours from dark to light, for curves that follow an ordered parameter."""
    return list(mpl.colormaps["viridis"](np.linspace(0.05, 0.85, count)))


def measured(axes: Axes, x: ArrayLike, mean: ArrayLike, error: ArrayLike, **options: Any) -> None:
    """Draw simulated values: open points with error bars."""
    options = {"fmt": "o", "mfc": "white", "elinewidth": 1, **options}
    axes.errorbar(x, mean, error, **options)


def band(axes: Axes, x: ArrayLike, runs: Array, **options: Any) -> None:
    """Draw the mean over seeds, the first axis, as a line, in a band of one standard deviation."""
    mean = runs.mean(axis=0)
    spread = deviation(runs)
    (line,) = axes.plot(x, mean, **options)
    axes.fill_between(x, mean - spread, mean + spread, color=line.get_color(), alpha=0.18, lw=0)


def dots(axes: Axes, x: ArrayLike, runs: Array, **options: Any) -> None:
    """Draw the mean over seeds as points, with bars of one standard deviation."""
    measured(axes, x, runs.mean(axis=0), deviation(runs), **options)


def curve(axes: Axes, x: ArrayLike, runs: Array, **options: Any) -> None:
    """Draw ``dots`` joined by a line, where there is no theory to draw."""
    dots(axes, x, runs, **{"fmt": "o-"} | options)


def bars(panel: Axes, groups: list[str], named: dict[str, tuple[Array, str]]) -> None:
    """Draw each name's (run, group) values in its colour: means as bars, and seeds as dots."""
    width = 0.76 / len(named)
    for index, (label, (runs, colour)) in enumerate(named.items()):
        x = np.arange(len(groups)) + (index - (len(named) - 1) / 2) * width
        panel.bar(x, runs.mean(axis=0), 0.92 * width, color=colour, label=label)
        panel.plot(np.tile(x, len(runs)), runs.ravel(), "o", color=BLACK, ms=2.2)
    panel.set_xticks(range(len(groups)), groups)
    panel.axhline(0, color=BLACK, linewidth=0.8)


def legend_below(figure: Figure, axes: Axes, columns: int = 3, **options: Any) -> None:
    """Give a figure one legend, from one of its panels."""
    entries = axes.get_legend_handles_labels()
    figure.legend(*entries, loc="outside lower center", ncols=columns, **options)


def level(axes: Axes, value: float, label: str, *, x: float = 0.02, **options: Any) -> None:
    """Mark a reference value with a dotted line, labelled at the fraction ``x`` of the width."""
    axes.axhline(value, color=GREY, linestyle=":", linewidth=1.1, zorder=0)
    options = {"color": "#555555", "fontsize": 9.5, "va": "bottom", **options}
    offset = (0, 2 if options["va"] == "bottom" else -3)
    place = axes.get_yaxis_transform()
    axes.annotate(label, (x, value), offset, place, "offset points", **options)
