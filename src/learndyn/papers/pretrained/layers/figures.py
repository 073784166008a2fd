"""Figures of similarity and resets."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure

from learndyn.base.numbers import typeset
from learndyn.base.style import BLACK, BLUE, GREY, RED, bars, curve, legend_below, panels
from learndyn.lab.experiment import Run
from learndyn.papers.pretrained.drawing import fine_tunes
from learndyn.papers.pretrained.layers.experiments import Dissection
from learndyn.papers.pretrained.setup import Setup

LayersRun = Run[Setup, Dissection]


def overview(runs: Sequence[LayersRun]) -> str:
    """Return a table of what each fine-tune took, gained and forgot, as means over seeds."""
    headings = "model", "fine-tune", "steps", "gain", "rise", "old accuracy (%)"
    rows = ""
    for run in runs:
        means = run.result.mean(axis=2)
        for name, index in zip(
            fine_tunes(run.settings, ", "), np.ndindex(means.rise.shape), strict=True
        ):
            each = means[index]
            accuracy = "{:.0f} → {:.0f}".format(*100 * each.accuracy)
            losses = (typeset(loss, ".2f") for loss in (each.gain, each.rise))
            cells = run.settings.title, name, f"{each.steps:.0f}", *losses, accuracy
            rows += "<tr>" + "".join(f"<td>{cell}</td>" for cell in cells) + "</tr>"
    head = "".join(f"<th>{heading}</th>" for heading in headings)
    return f'<table class="dataframe"><thead><tr>{head}</tr></thead><tbody>{rows}</tbody></table>'


def by_block(run: LayersRun, index: int) -> Figure:
    """One fine-tune's CKA at each block, beside what resetting each stage alone undoes."""
    result = run.result[np.unravel_index(index, run.result.rise.shape[:2])]
    figure, (left, right) = panels("What changed", "What did the harm")
    blocks = 1 + np.arange(result.cka.shape[-1])
    curve(left, blocks, result.cka, color=BLACK)
    left.set(xticks=blocks, xlabel="block", ylabel="CKA, before against after")
    mean, spread = run.result.cka.mean(axis=2), np.ptp(run.result.cka, axis=2) / np.sqrt(2)
    left.set_ylim((mean - spread).min() - 0.01, (mean + spread).max() + 0.01)  # For every frame.
    bars(right, ["emb.", *map(str, blocks)], {"undone": (result.stage_cure, GREY)})
    cures = run.result.stage_cure
    right.set_ylim(min(cures.min(), 0) - 0.02, cures.max() + 0.02)
    right.set(xlabel="the one stage that is reset", ylabel="rise undone (nats)")
    return figure


def resets(runs: Sequence[LayersRun], parts: Mapping[str, int]) -> Figure:
    """For two parts of each model: what a reset undoes of the harm, and of the gain."""
    titles = [*(run.settings.title for run in runs), *[""] * len(runs)]
    figure, axes = panels(*titles, columns=len(runs), height=2.5, sharex="col")
    for run, upper, lower in zip(runs, axes, axes[len(runs) :], strict=False):
        result = run.result
        rows = (upper, result.part_cure, result.rise), (lower, result.part_cost, result.gain)
        for panel, change, whole in rows:
            named = {
                label: (change[..., part].reshape(-1, whole.shape[-1]).T, colour)
                for (label, part), colour in zip(parts.items(), (RED, BLUE), strict=True)
            }
            bars(panel, fine_tunes(run.settings), named)
            means = whole.mean(axis=-1).ravel()
            places = np.arange(len(means))
            panel.hlines(
                means, places - 0.4, places + 0.4, GREY, ":", label="all of it, on average"
            )
    axes[0].set_ylabel("old task: rise\nundone (nats)")
    axes[len(runs)].set_ylabel("new task: gain\nlost (nats)")
    legend_below(figure, axes[0])
    return figure
