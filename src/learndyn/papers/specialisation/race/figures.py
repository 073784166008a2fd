"""Figures of the races between pathways."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch

from learndyn.base.spread import mean_and_error
from learndyn.base.style import BLACK, BLUE, GREY, RED, level, measured, panels, shades
from learndyn.lab.experiment import Run
from learndyn.papers.specialisation.race import experiments, skip
from learndyn.theory.race import pathway_weights

_POINTS = {"linestyle": "none", "marker": "o", "mfc": "white", "markersize": 3.5}
_ARROW: dict[str, Any] = {"arrowstyle": "-|>", "mutation_scale": 14, "shrinkA": 14, "shrinkB": 14}


def _draw_pathways(axes: Axes) -> None:
    places = {"$x$": (0, 0), "1": (1, 0.6), "2": (1, -0.6), "$f$": (2, 0)}
    for unit, colour, side in ("1", BLUE, 1), ("2", RED, -1):
        for name, ends, x in ("w", ("$x$", unit), 0.4), ("h", (unit, "$f$"), 1.6):
            tail = places[ends[0]]
            tip = places[ends[1]]
            axes.add_patch(FancyArrowPatch(tail, tip, color=colour, linewidth=1.8, **_ARROW))
            axes.text(x, 0.47 * side, f"${name}_{unit}$", color=colour, ha="center", va="center")
    for name, place in places.items():
        axes.plot(*place, "o", markersize=24, mfc="white", color=BLACK)
        axes.text(*place, name, ha="center", va="center")
    axes.set(xlim=(-0.3, 2.3), ylim=(-1, 1))
    axes.axis("off")


def two_pathways(run: Run[experiments.RaceSettings, experiments.Race]) -> Figure:
    """The network, and one race between its two pathways."""
    figure, (diagram, axes) = panels("Two pathways", "One race")
    _draw_pathways(diagram)
    index = min(1, len(run.settings.imbalances) - 1)
    result = run.result[index]
    imbalance = run.settings.imbalances[index]
    for column, colour, share in (1, BLUE, 1), (2, RED, run.settings.rival):
        label = rf"$\lambda_{column}$ = {imbalance * share:g}"
        axes.plot(result.times, result.exact[:, column], color=colour, label=label)
        axes.plot(result.times[::8], result.descended[::8, column], color=colour, **_POINTS)
    axes.plot(result.times, result.exact[:, 1:].sum(axis=1), "--", color=GREY, label="sum")
    axes.set(xlabel="time $t$", ylabel=r"strength $\omega_i = h_i w_i$")
    axes.legend(loc="center right")
    return figure


def lone_pathways(run: Run[experiments.RaceSettings, experiments.Race]) -> Figure:
    """A lone pathway's strength over time, and its path through the plane of its weights."""
    figure, (curves, plane) = panels("Strength", "Weights", height=3.4)
    settings = run.settings
    s = run.settings.singular_value
    for i, colour in enumerate(shades(len(settings.imbalances))):
        result = run.result[i]
        imbalance = settings.imbalances[i]
        curves.plot(result.times, result.exact[:, 0], color=colour, label=f"λ = {imbalance:g}")
        curves.plot(result.times[::8], result.descended[::8, 0], color=colour, **_POINTS)
        curves.vlines(result.escape, -0.12 * s, settings.threshold, colour, linewidth=1.2)
        curves.vlines(result.hit, s - settings.threshold, 1.12 * s, colour, linewidth=1.2)
        start = settings.start(np.array([imbalance]))
        h, w = pathway_weights(*start, result.times, singular_value=s)
        plane.plot(w, h, color=colour)
        plane.plot(result.input_weights[::4, 0], result.readouts[::4, 0], color=colour, **_POINTS)
    curves.set(xlabel="time $t$", ylabel=r"strength $\omega$")
    w, h = np.meshgrid(np.linspace(0, 1.3 * s**0.5, 80), np.linspace(0, plane.get_ylim()[1], 80))
    loss = (s - h * w) ** 2 / 2
    levels = np.linspace(0, s**2, 11)
    shading = plane.contourf(w, h, loss, levels, extend="max", cmap="Greys", alpha=0.45, zorder=0)
    plane.contour(w, h, h * w, [s], colors=BLACK, linestyles=":", linewidths=1)
    plane.set(xlabel="input weight $w$", ylabel="readout $h$", xlim=(0, w.max()), ylim=(0, h.max()))
    figure.colorbar(shading, ax=plane, label="loss")
    figure.legend(loc="outside lower center", ncols=5)
    return figure


def race_map(run: Run[experiments.RaceMapSettings, experiments.RaceMap]) -> Figure:
    """The paper's phase diagram of the race, beside the exact outcome."""
    figure, (timing, exact) = panels("By escaping times", "Exactly", height=4.0, sharey=True)
    settings = run.settings
    result = run.result
    grid = result.imbalances, result.imbalances
    escapes = np.where(result.remaining <= 0, 1, np.nan)
    timing.pcolormesh(*grid, escapes, cmap="Greys", vmin=0, vmax=3)
    left = timing.pcolormesh(*grid, result.remaining, norm=LogNorm(1e-3, 1), cmap="viridis_r")
    share = result.leftover / settings.singular_value
    right = exact.pcolormesh(*grid, share, norm=LogNorm(1e-5, 0.5))
    labels = "least time left before the slow one escapes", "slow pathway's final share"
    for axes, mesh, label in zip((timing, exact), (left, right), labels, strict=True):
        axes.contour(*grid, result.lead, [0], colors="white", linestyles="--", linewidths=1.5)
        axes.contour(*grid, result.leftover, [settings.threshold], colors=RED, linewidths=1.8)
        axes.set(xscale="log", yscale="log", xlabel=r"slow pathway's imbalance $\lambda_2$")
        figure.colorbar(mesh, ax=axes, label=label, location="bottom")
    timing.set_ylabel(r"fast pathway's imbalance $\lambda_1$")
    return figure


def modes(run: Run[experiments.ModeSettings, experiments.Modes]) -> Figure:
    """Several modes, each with its own race."""
    figure, (axes,) = panels("")
    result = run.result
    values = run.settings.singular_values
    for mode, colour in enumerate(shades(len(values))):
        lines = axes.plot(result.times, result.exact[:, mode], "--", color=colour)
        lines[0].set(linestyle="-", label=f"$s$ = {values[mode]:g}")
        axes.plot(result.times[::5], result.descended[::5, mode], color=colour, **_POINTS)
    axes.set(xlabel="time $t$", ylabel="each unit's strength")
    figure.legend(loc="outside right center")
    return figure


def skip_shares(run: Run[skip.SkipSettings, skip.Shares]) -> Figure:
    """The deep branch's share of the solution against its gain."""
    figure, (axes,) = panels("")
    gains = run.settings.deep_gains
    shares = run.result.share
    axes.plot(gains, shares, color=BLUE, alpha=0.3, linewidth=1)
    measured(axes, gains, *mean_and_error(shares), color=BLUE)
    level(axes, 0.9, "S14b's criterion at a gain of 0.5")
    axes.set(xlabel="gain of the deep branch", ylabel="deep branch's share")
    return figure
