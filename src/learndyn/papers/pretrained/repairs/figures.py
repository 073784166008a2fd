"""Figures of what brings the old task back."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from learndyn.base.style import BLUE, GREY, ORANGE, RED, bars, legend_below, panels
from learndyn.lab.experiment import Run
from learndyn.papers.pretrained.drawing import fine_tunes
from learndyn.papers.pretrained.repairs.experiments import (
    KINDS,
    Reminder,
    ReminderSettings,
    Repairs,
    RepairSettings,
)


def reminders(runs: Sequence[Run[ReminderSettings, Reminder]]) -> Figure:
    """What is forgotten and what is gained, before the reminder and after it."""
    titles = [*(run.settings.title for run in runs), *[""] * len(runs)]
    figure, axes = panels(*titles, columns=len(runs), height=2.4, sharex="col")
    for run, upper, lower in zip(runs, axes, axes[len(runs) :], strict=False):
        for panel, values in ((upper, run.result.excess), (lower, run.result.gain)):
            before, after = values.reshape(len(values), -1, 2).transpose(2, 0, 1)
            named = {"as fine-tuned": (before, GREY), "after the reminder": (after, RED)}
            bars(panel, fine_tunes(run.settings), named)
    axes[0].set_ylabel("old loss above\nθ₁'s (nats)")
    axes[len(runs)].set_ylabel("gain on the\nnew task (nats)")
    legend_below(figure, axes[0])
    return figure


def repairs(runs: Sequence[Run[RepairSettings, Repairs]]) -> Figure:
    """What the best repair of each kind recovers and keeps, for each model's first fine-tune."""
    figure, axes = panels(*(run.settings.title for run in runs), height=3.6, sharey=True)
    for panel, run in zip(axes, runs, strict=True):
        result = run.result[0, 0]
        shares = {
            "old task recovered": (result.recovered, BLUE),
            "gain kept": (result.kept, ORANGE),
        }
        bars(panel, list(KINDS), {k: (100 * x, colour) for k, (x, colour) in shares.items()})
        panel.set_xticks(np.arange(len(KINDS)), KINDS.values(), rotation=35, ha="right")
        panel.axhline(100, color=GREY, linestyle=":", linewidth=1)
    axes[0].set_ylabel("share (%)")
    legend_below(figure, axes[0])
    return figure
