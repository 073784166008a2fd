"""Figures of what survives forgetting."""

from matplotlib.figure import Figure

from learndyn.base.style import BLACK, BLUE, GREY, ORANGE, RED, SKY, bars, curve, level
from learndyn.lab.experiment import Run
from learndyn.papers.anatomy.drawing import OLD_ACCURACY, by_stage, network_rows
from learndyn.papers.anatomy.pair import TaskPair
from learndyn.papers.anatomy.survival.experiments import (
    AFTER,
    BEFORE,
    HeadfirstSettings,
    Outcome,
    Probing,
    Retraining,
    RetrainSettings,
    WidthSettings,
)


def probes(run: Run[TaskPair, Probing]) -> Figure:
    """The network's own accuracy against a probe's, and where the probe's weights lie."""
    figure, rows = network_rows(run, "What can be read out", "Where the probe looks")
    for result, (left, right) in rows:
        readers = {"own head": (result.own, SKY), "probe": (result.probe, BLUE)}
        bars(left, ["untrained", "after task 1", "after task 2"], readers)
        left.set(ylabel=OLD_ACCURACY, ylim=(0, 112), yticks=range(0, 101, 20))
        left.legend(loc="upper left", ncols=2)
        by_stage(right, result.shares[:, BEFORE], color=BLACK, label="after task 1")
        by_stage(right, result.shares[:, AFTER], color=RED, label="after task 2")
        right.set(ylabel="share of squared weights", ylim=(0, None))
        right.legend(loc="upper left")
    return figure


def retraining(run: Run[RetrainSettings, Retraining]) -> Figure:
    """Accuracy after retraining, against the number of bottom stages that were kept."""
    figure, rows = network_rows(run, "Retraining on task 1")
    for result, (panel,) in rows:
        for source, (label, colour) in enumerate({"θ₁, the control": BLACK, "θ₂": RED}.items()):
            curve(panel, run.settings.frozen, result.above[..., source], color=colour, label=label)
        level(panel, result.start[:, 1].mean(), "θ₂ with no retraining")
        panel.set(xticks=run.settings.frozen, xlabel="bottom stages kept", ylabel=OLD_ACCURACY)
        panel.legend(title="they come from", loc="center left")
    return figure


def headfirst(run: Run[HeadfirstSettings, Outcome]) -> Figure:
    """Both accuracies, and the distance moved, against the epochs that the head has alone."""
    figure, rows = network_rows(run, "Accuracy after task 2", "How far the weights moved")
    epochs = run.settings.head_epochs
    for result, (left, right) in rows:
        curve(left, epochs, result.old.T, color=BLUE, label="task 1")
        curve(left, epochs, result.new.T, color=ORANGE, label="task 2")
        curve(right, epochs, result.distance.T, color=BLACK)
        left.set_ylabel("accuracy (%)")
        right.set(ylabel="distance from θ₁", ylim=(0, 1.15 * result.distance.max()))
        left.legend(loc="center right")
        for panel in (left, right):
            panel.set(xticks=epochs, xlabel="epochs for the head alone")
    return figure


def widths(run: Run[WidthSettings, Outcome]) -> Figure:
    """The first task's accuracy before and after, and the share lost, against the width."""
    figure, rows = network_rows(run, "Task 1", "The share forgotten")
    labels = [f"×{width:g}" for width in run.settings.widths]
    for result, (left, right) in rows:
        curve(left, labels, result.before.T, color=GREY, label="before task 2")
        curve(left, labels, result.old.T, color=BLUE, label="after")
        curve(right, labels, 100 * (1 - result.old / result.before).T, color=BLACK)
        left.set(xlabel="width", ylabel="accuracy (%)")
        right.set(xlabel="width", ylabel="drop / accuracy before (%)")
        right.axhline(0, color=GREY, linewidth=0.8)
        left.legend()
    return figure
