"""Figures of the ladder of texts, the head's scale, and the features' spectrum."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from learndyn.base.style import BLACK, BLUE, GREEN, GREY, RED, curve, dots, legend_below, panels
from learndyn.lab.experiment import Run
from learndyn.papers.pretrained.drawing import RISE
from learndyn.papers.pretrained.setup import Setup
from learndyn.papers.pretrained.tasks.experiments import HeadSettings, Outcome
from learndyn.papers.pretrained.tasks.spectrum import Spectrum, SpectrumSettings


def ladder(run: Run[Setup, Outcome]) -> Figure:
    """The rise and the gain for each text, from the most like the old one to the least."""
    overlaps = run.result.similarity.mean(axis=1)
    order = np.argsort(-overlaps)
    labels = [f"{run.settings.new[i]}\n{overlaps[i]:.2f}" for i in order]
    figure, (panel,) = panels(run.settings.title)
    curve(panel, labels, run.result.rise[order].T, color=RED, label="rise of the old loss")
    curve(panel, labels, run.result.gain[order].T, color=GREY, label="gain on the new text")
    panel.axhline(0, color=GREY, linewidth=0.8)
    panel.set(xlabel="new text, and its overlap in words with the old one", ylabel="nats")
    legend_below(figure, panel)
    return figure


def heads(run: Run[HeadSettings, Outcome]) -> Figure:
    """The steps taken, the distance moved and the rise, against the new head's scale."""
    figure, axes = panels("Time", "Movement", "Forgetting", columns=3, height=2.7)
    result = run.result
    shown = {"steps": result.steps, "distance of the body": result.distance, RISE: result.rise}
    scales = [f"×{scale:g}" for scale in run.settings.head_scales]
    for panel, (label, values) in zip(axes, shown.items(), strict=True):
        curve(panel, scales, values.T, color=BLACK)
        panel.axhline(0, color=GREY, linewidth=0.8)
        panel.set(xlabel="scale of the head", ylabel=label)
    return figure


def spectra(runs: Sequence[Run[SpectrumSettings, Spectrum]]) -> Figure:
    """Each model's spectrum, and the probe's predicted and measured error."""
    figure, (left, right) = panels("The spectrum", "The learning curve", height=3.2)
    for run, colour in zip(runs, (BLUE, GREEN), strict=False):
        result = run.result
        eigenvalues = result.eigenvalues.mean(axis=0)
        ranks = 1 + np.arange(len(eigenvalues))
        left.loglog(ranks, eigenvalues, ".", color=colour, label=run.settings.title)
        steps = run.settings.checkpoints()
        right.semilogx(steps, result.predicted.mean(axis=0), color=colour)
        dots(right, steps, result.measured, color=colour)
    left.set(xlabel="rank", ylabel="share of the variance")
    right.set(xlabel="steps of SGD", ylabel="squared error / first error")
    legend_below(figure, left)
    return figure
