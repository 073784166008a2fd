"""Figures of the teacher-student tools, and of which students specialise."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from learndyn.base.checks import Array
from learndyn.base.spread import mean_and_error
from learndyn.base.style import (
    BLUE,
    COLOURS,
    GREY,
    RED,
    WIDTH,
    legend_below,
    level,
    measured,
    panels,
    shades,
)
from learndyn.lab.experiment import Run
from learndyn.papers.specialisation import labels
from learndyn.papers.specialisation.units import agreement, experiments

PhaseRun = Run[Any, experiments.Phases]

_TIME = "time $t$ (steps / $N$)"
_ENTROPY = "entropy $H_m$"


def limit(run: Run[agreement.LimitSettings, agreement.Limit]) -> Figure:
    """The ODE over SGD on two tasks, and their gap against N."""
    settings = run.settings
    middle = len(run.settings.dimensions) // 2
    title = f"{labels.ACTIVATIONS[settings.activations[0]]}, $N$ = {settings.dimensions[middle]:,}"
    figure, (curves, gaps) = panels(title, "The largest gap")
    result = run.result[0, middle]
    times = result.times[0] + [[0], [settings.duration]]
    for task, colour in enumerate((BLUE, RED)):
        theory = result.theory[..., task].mean(axis=0)
        curves.plot(times.ravel(), theory.ravel(), color=colour, label=f"task {task + 1}")
        simulated = result.simulation[:, :, 1::4, task].reshape(settings.runs, -1)
        measured(curves, times[:, 1::4].ravel(), *mean_and_error(simulated, 0), color=colour)
    curves.axvline(settings.duration, color=GREY, linestyle=":", linewidth=1.1)
    curves.set(xlabel=_TIME, ylabel="error $ε$", yscale="log")
    dimensions = np.array(settings.dimensions)
    gap = run.result.gap
    for activation, values, style in zip(settings.activations, gap, "os", strict=False):
        gaps.loglog(
            dimensions,
            values,
            style,
            color="black",
            mfc="white",
            label=labels.ACTIVATIONS[activation],
        )
    slope = np.exp(np.log(gap * dimensions**0.5).mean()) / dimensions**0.5
    gaps.loglog(dimensions, slope, color=GREY, label=r"$\propto 1/\sqrt{N}$")
    gaps.set(xlabel="inputs $N$", ylabel="|SGD − ODE|")
    curves.legend(loc="lower right")
    gaps.legend()
    return figure


def exactness(run: Run[agreement.ExactnessSettings, agreement.Exactness]) -> Figure:
    """The distributions that the two simulators give for three quantities."""
    names = {"error $ε$": 0, "$Q_{11}$": 1, "$R_{11}$": 3}
    figure, row = panels("", "", "", columns=3, height=2.5)
    for axes, (name, column) in zip(row, names.items(), strict=True):
        explicit = run.result.explicit[:, column]
        free = run.result.weight_free[:, column]
        edges = np.linspace(np.quantile(explicit, 0.002), np.quantile(explicit, 0.995), 25)
        axes.hist(explicit, edges, color=GREY, alpha=0.45, label="with weights")
        axes.hist(free, edges, color=BLUE, histtype="step", linewidth=1.5, label="without")
        axes.set(xlabel=name)
    row[0].set_ylabel("runs")
    legend_below(figure, row[0], columns=2)
    return figure


def _matrix(axes: Axes, matrix: Array, name: str, columns: str) -> Any:
    image = axes.imshow(np.abs(matrix), cmap="Blues", vmin=0, vmax=1)
    axes.set(xticks=[], yticks=[], xlabel=columns)
    axes.set_title(name, loc="center")
    axes.spines[:].set(visible=True, color=GREY)
    return image


def unit_use(run: Run[experiments.UnitSettings, experiments.Units]) -> Figure:
    """Learning curves, with the final Q and R of the first run, for each activation and head."""
    settings = run.settings
    cases = list(np.ndindex(len(settings.activations), len(settings.readouts)))
    figure = Figure(figsize=(WIDTH, 0.6 + 1.45 * len(cases)), layout="constrained")
    grid = figure.subplots(len(cases), 3, width_ratios=(3.2, 1, 0.55), squeeze=False)
    for (g, h), (curves, left, right) in zip(cases, grid, strict=True):
        result = run.result[g, h]
        readouts = ", ".join(f"{x:g}" for x in settings.readouts[h])
        curves.loglog(result.times.T, result.error.T, color=COLOURS[h % 7], linewidth=1, alpha=0.7)
        curves.set_title(f"{labels.ACTIVATIONS[settings.activations[g]]}, readouts ({readouts})")
        curves.set(ylabel="error $ε$", ylim=(1e-9, 3), yticks=[1e-8, 1e-4, 1])
        _matrix(left, result.student_overlaps[0], "$Q$", "student").axes.set_ylabel("student")
        image = _matrix(right, result.teacher_overlaps[0], "$R$", "teacher")
    grid[-1, 0].set_xlabel(_TIME)
    figure.colorbar(
        image, ax=grid[:, 2], label="size of the overlap", shrink=0.5, pad=0.2, extend="max"
    )
    return figure


def phase_diagrams(run: PhaseRun, entropy: str = "mixed") -> Figure:
    """One entropy ("mixed", "head" or "norm") over σ and r, for each activation and angle."""
    settings = run.settings
    values = run.result.arrays()[entropy][..., 0]
    if values.ndim == 5:
        values = values.mean(axis=2)  # Over the runs of a simulation.
    figure = Figure(figsize=(WIDTH, 0.7 + 1.7 * len(values)), layout="constrained")
    grid = figure.subplots(*values.shape[:2], sharex=True, sharey=True, squeeze=False)
    for (g, a), axes in np.ndenumerate(grid):
        corners = np.log10(settings.scales), np.log10(settings.radii)
        mesh = axes.pcolormesh(*corners, values[g, a], vmin=0, vmax=np.log(2))
        axes.set_xticks([-2, 0], ["0.01", "1"])
        axes.set_yticks([-2, -1, 0], ["0.01", "0.1", "1"])
        grid[0, a].set_title(f"θ = {labels.angle(settings.angles[a])}", loc="center")
        grid[g, 0].set_ylabel(f"{labels.ACTIVATIONS[settings.activations[g]]}\nreadout size $r$")
    figure.supxlabel("first-layer scale σ", fontsize="medium")
    symbol = {"mixed": "m", "head": "h", "norm": "Q"}[entropy]
    bar = figure.colorbar(mesh, ax=grid, label=f"entropy $H_{symbol}$", aspect=25)
    bar.set_ticks([0, np.log(2)], labels=["0", "ln 2"])
    return figure


def entropy_trends(theory: PhaseRun, simulation: PhaseRun, radii: PhaseRun) -> Figure:
    """The panels' mean entropy against the angle, and the entropy against the radius and time."""
    settings = radii.settings
    title = f"{labels.ACTIVATIONS[settings.activations[0]]}, θ = {labels.angle(settings.angles[0])}"
    figure, (by_angle, by_radius) = panels("Mean over a panel", title, sharey=True)
    colours = dict(zip(labels.ACTIVATIONS, COLOURS, strict=False))
    for g, mixed in zip(theory.settings.activations, theory.result.mixed, strict=True):
        means = mixed[..., 0].mean(axis=(1, 2))
        by_angle.plot(theory.settings.angles, means, color=colours[g], label=labels.ACTIVATIONS[g])
    for g, mixed in zip(simulation.settings.activations, simulation.result.mixed, strict=True):
        spread = mean_and_error(mixed[..., 0].mean(axis=(2, 3)))
        measured(by_angle, simulation.settings.angles, *spread, color=colours[g])
    by_angle.set_xticks(theory.settings.angles, map(labels.angle, theory.settings.angles))
    by_angle.set(xlabel="readout angle θ", ylabel=_ENTROPY, ylim=(0, 0.78))
    level(by_angle, np.log(2), "both units alike")
    by_angle.legend(loc="lower right")
    for i, colour in enumerate(shades(len(settings.multiples))):
        label = f"$t$ = {settings.multiples[i] * settings.duration:,.0f}"
        by_radius.semilogx(
            settings.radii, radii.result.mixed[0, 0, :, 0, i], color=colour, label=label
        )
    by_radius.set(xlabel="readout size $r$")
    by_radius.legend()
    return figure
