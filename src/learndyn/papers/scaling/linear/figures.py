"""Figures of a linear student's learning curve."""

from matplotlib.figure import Figure

from learndyn.base import style
from learndyn.lab.experiment import Run
from learndyn.papers.scaling.drawing import ERROR, TIME, mean_points
from learndyn.papers.scaling.linear import experiments as e
from learndyn.theory.scaling import ScalingLaw, fit_power_law, linear_error, power_law


def time_law(noise: Run[e.Noise, e.WithNoise], run: Run[e.TimeLaw, e.Simulated]) -> Figure:
    """The paper's Fig. 2, with the sum that its integral stands for."""
    figure, (left, right) = style.panels("The ODE's noise term", "The law in time", height=3.3)
    left.loglog(noise.result.times, noise.result.exact, color=style.BLUE, label=r"exact in $\eta$")
    left.plot(noise.result.times, noise.result.flow, "--", color=style.RED, label=r"small $\eta$")
    settings = run.settings
    times = run.result.times[0]
    rate = settings.learning_rate
    spread = settings.initial_std
    law = ScalingLaw(settings.beta, settings.dimension, rate, spread)
    eigenvalues = power_law(settings.beta, settings.dimension)
    total = linear_error(
        eigenvalues, times, learning_rate=rate, distances=1 + spread**2, dynamics="flow"
    )
    right.axvspan(*law.window, color="#f0f0f0", zorder=0)
    right.loglog(times, law.in_time(times), ":", color=style.GREY, label="pure power")
    right.plot(times, total, color=style.BLUE, label="sum")
    right.plot(times, law.incomplete_gamma(times), "--", color=style.RED, label="integral")
    mean_points(right, times, run.result.sgd, color=style.BLACK, label="SGD")
    for panel in (left, right):
        panel.set(xlabel=TIME, ylabel=ERROR)
        panel.legend(loc="lower left")
    return figure


def offsets(run: Run[e.Window, e.Decay]) -> Figure:
    """Each curve and its fitted exponent, without and with the offset."""
    betas = run.settings.betas
    figure, axes = style.panels("As measured", "With the offset added", height=3.3, sharey=True)
    for index, colour in enumerate(style.shades(len(betas))):
        curve = run.result[index]
        for panel, error in zip(axes, (curve.error, curve.error + curve.offset), strict=True):
            fit = fit_power_law(curve.scaled_times, error, tuple(curve.window))
            label = rf"$\beta = {betas[index]:g}$: {fit.exponent:.3f}"
            panel.loglog(curve.scaled_times, error, color=colour, label=label)
            panel.plot(fit.window, fit(fit.window), "|--", color=style.BLACK, lw=0.8, ms=8)
    for panel in axes:
        panel.set(xlabel=r"$2 \eta \lambda_+ t$")
        panel.legend(title="fitted exponent", loc="lower left", alignment="left")
    axes[0].set(ylabel=ERROR, ylim=(1e-5, 1))
    return figure
