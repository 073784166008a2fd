"""Figures of the symmetric plateau."""

import numpy as np
from matplotlib.figure import Figure

from learndyn.base import style
from learndyn.lab.experiment import Run
from learndyn.papers.scaling.curves import Curves, LearningCurves
from learndyn.papers.scaling.drawing import ERROR, TIME, curve_family
from learndyn.papers.scaling.plateaus import drawn, ideal
from learndyn.theory.scaling import Plateau


def escapes(
    run: Run[ideal.Cases, ideal.Escape], lengths: Run[ideal.Lengths, ideal.Leaving]
) -> Figure:
    """Every case on the plateau's own scales, and the escape time and length against theory."""
    result = run.result
    cases = np.array(run.settings.cases)
    figure, axes = style.panels("Error", "Difference between units", "Escape time", "Length")
    measured = result.ratio * result.escape_time
    for members, colour, label in (
        (cases[:, 1] == 1, style.BLUE, "$L = 1$"),
        (cases[:, 1] > 1, style.RED, "$L > 1$"),
    ):
        part = result[members]
        line = {"color": colour, "lw": 1}
        axes[0].plot(ideal.ESCAPE_TIMES, part.error.T / part.height, **line)
        axes[0].plot([], [], label=label, **line)
        axes[1].semilogy(ideal.ESCAPE_TIMES, part.asymmetry.T, **line)
        axes[2].loglog(part.escape_time, measured[members], "o", color=colour, label=label)
    axes[0].set(xlabel=r"$t / \tau$", ylabel=r"$\varepsilon / \varepsilon^*$", ylim=(0, 1.5))
    axes[1].plot([2, 9], 1e-5 * np.exp([2, 9]), "--", color=style.BLACK, label=r"$e^{t/\tau}$")
    axes[1].set(xlabel=r"$t / \tau$", ylabel=r"$\Vert R - \bar R \Vert$")
    axes[2].plot(*[np.sort(result.escape_time)] * 2, color=style.GREY, lw=1, zorder=0)
    axes[2].set(xlabel=r"predicted $\tau$", ylabel="measured escape time")
    spreads = lengths.result.initial_stds
    leaving = lengths.result
    law = leaving.ode[0] - np.log(spreads / spreads[0])
    axes[3].semilogx(spreads, law, "--", color=style.BLACK, lw=1, label=r"const $-\ln \sigma$")
    axes[3].plot(spreads, leaving.ode, color=style.BLUE, label="ODE")
    axes[3].plot(spreads, leaving.sgd, "o", color=style.BLUE, mfc="white", label="SGD")
    axes[3].set(xlabel=r"initial spread $\sigma$", ylabel=r"time to $\varepsilon^*/2$, over $\tau$")
    for panel in axes:
        panel.legend()
    return figure


def order_parameters(run: Run[drawn.Levels, drawn.OrderParameters]) -> Figure:
    """The paper's Fig. 4, for the first draw, with a closer look at R."""
    draw = run.result[0]
    settings = run.settings
    plateau = Plateau(*draw.plateau)
    times = plateau.escape_time * ideal.ESCAPE_TIMES
    early = ideal.ESCAPE_TIMES <= 6
    figure, axes = style.panels("Student and teacher", "The same, close up", "Students", "Error")
    for teacher in range(settings.units):
        line = {"color": style.COLOURS[teacher % len(style.COLOURS)], "lw": 1}
        axes[0].plot(times, draw.teacher_overlaps[..., teacher], **line)
        axes[1].plot(times[early], draw.teacher_overlaps[early, :, teacher], **line)
    levels = draw.teacher_overlaps[np.searchsorted(ideal.ESCAPE_TIMES, 3)]
    axes[1].set(ylim=(levels.min() - np.ptp(levels), levels.max() + np.ptp(levels)))
    upper = np.triu_indices(settings.units)
    axes[2].plot(times, draw.student_overlaps[:, *upper], color=style.BLUE, lw=1)
    axes[3].semilogy(times, draw.error, color=style.BLUE)
    axes[3].axvline(
        plateau.length(settings.initial_std, settings.dimension), color=style.RED, ls="--"
    )
    marks = [("$R_{in}$", "$R^*$", plateau.teacher_overlap)] * 2 + [
        ("$Q_{ij}$", "$Q^*$", plateau.student_overlap),
        (ERROR, r"$\varepsilon^*$", plateau.error),
    ]
    for panel, (label, name, value) in zip(axes, marks, strict=True):
        style.level(panel, value, name, x=0.99, ha="right")
        panel.set(xlabel=TIME, ylabel=label)
    return figure


def sizes(units: Run[Curves, LearningCurves], distinct: Run[Curves, LearningCurves]) -> Figure:
    """The paper's Fig. 5."""
    figure, (left, right) = style.panels(
        f"$L = N = {units.settings.dimension}$",
        f"$K = M = {distinct.settings.unit_counts[0]}$",
        height=3.4,
    )
    labels = [f"$M = {count}$" for count in units.settings.unit_counts]
    curve_family(left, units.result[0, :, 0], labels, lowest=1e-5)
    labels = [f"$L = {count}$" for count in distinct.settings.distinct_counts]
    curve_family(right, distinct.result[0, 0], labels, lowest=1e-5)
    for panel in (left, right):
        panel.set_xlim(left=1)
    return figure
