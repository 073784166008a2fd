"""The searches, and the table that they lead to."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from learndyn.base.numbers import typeset
from learndyn.base.style import BLUE, GREY, legend_below, panels
from learndyn.lab.experiment import Run
from learndyn.papers.connectivity.drawing import METHOD_COLOURS, by_task
from learndyn.papers.connectivity.equal.experiments import METHODS
from learndyn.papers.connectivity.equal.leads import CONFIDENCE, lead
from learndyn.papers.connectivity.protocol import Outcome, Protocol
from learndyn.papers.connectivity.search import Search, SearchSettings, tunable
from learndyn.papers.connectivity.table.experiments import COLUMNS
from learndyn.papers.connectivity.tabulating import html_row, html_table, setting, with_spread

Table = Mapping[str, Mapping[str, Run[Protocol, Outcome]]]  # By column, then by row.


def small_search(run: Run[SearchSettings, Search]) -> Figure:
    """The path of a search over a decay and a rate, with each run's number and score."""
    figure, (panel,) = panels("", columns=1, height=3.0)
    ladders = list(run.settings.ladders.values())[:2]
    scores = run.result.accuracy[0]
    for i in np.flatnonzero(~np.isnan(scores)):
        x, y = (
            np.abs(np.subtract(rungs, value)).argmin()
            for rungs, value in zip(ladders, run.result.values[0, i], strict=False)
        )
        is_best = i == np.nanargmax(scores)
        box = {"boxstyle": "round", "fc": BLUE if is_best else "#EEEEEE", "ec": "none"}
        colour = "white" if is_best else "black"
        text = f"run {i + 1}: {scores[i]:.1f}%"
        panel.text(x, y, text, ha="center", va="center", bbox=box, color=colour)
        panel.plot(x, y, ".", color=GREY)
    for axis, name, rungs in zip(
        (panel.xaxis, panel.yaxis), run.settings.ladders, ladders, strict=False
    ):
        axis.set_ticks(range(len(rungs)), [f"{rung:g}" for rung in rungs])
        axis.set_label_text(name.replace("_", " "))
    panel.set(xlim=(-0.5, len(ladders[0]) - 0.5), ylim=(-0.5, len(ladders[1]) - 0.5))
    return figure


def searches(runs: Mapping[str, Mapping[str, Run[SearchSettings, Search]]]) -> Figure:
    """The best held-out accuracy so far, run by run."""
    figure, axes = panels(*(COLUMNS[c] for c in runs), height=3.8, sharey=True)
    for panel, rows in zip(axes, runs.values(), strict=True):
        _best_so_far(panel, rows)
    axes[0].set_ylabel("best held-out accuracy (%)")
    legend_below(figure, axes[0], columns=4)
    return figure


def _best_so_far(panel: Axes, rows: Mapping[str, Run[SearchSettings, Search]]) -> None:
    for row, run in rows.items():
        best = np.maximum.accumulate(run.result.accuracy[0])
        style: dict[str, Any] = {"color": METHOD_COLOURS[row], "label": METHODS[row], "ms": 3}
        panel.plot(1 + np.arange(len(best)), best, "o-", **style)
    panel.set_xlabel("runs spent")
    panel.locator_params(axis="x", integer=True)


def profiles(table: Table, row: str) -> Figure:
    """Each task's accuracy at the end, for one method beside MC-SGD."""
    figure, axes = panels(*(COLUMNS[c] for c in table), height=3.2, sharey=True)
    for panel, cells in zip(axes, table.values(), strict=True):
        for name in ("mc-sgd", row):
            accuracy = cells[name].result.accuracy[:, -1]
            by_task(panel, accuracy, color=METHOD_COLOURS[name], label=METHODS[name])
    axes[0].set(ylabel="accuracy at the end (%)", ylim=(0, 100))
    legend_below(figure, axes[0])
    return figure


def search_and_tasks(
    searched: Mapping[str, Run[SearchSettings, Search]], runs: Mapping[str, Run[Protocol, Outcome]]
) -> Figure:
    """One benchmark's searches, and each task's accuracy at the end with the best recipes."""
    figure, (left, right) = panels("The searches", "Each task, at the end", height=3.8)
    _best_so_far(left, searched)
    for row, run in runs.items():
        by_task(right, run.result.accuracy[:, -1], color=METHOD_COLOURS[row])
    left.set_ylabel("best held-out accuracy (%)")
    right.set_ylabel("test accuracy (%)")
    legend_below(figure, left, columns=4)
    return figure


def accuracies(table: Table) -> str:
    """Return the table of accuracies, with MC-SGD's lead over each method."""

    def cells(column: str, row: str) -> list[str]:
        scores = table[column][row].result
        ahead = lead(table[column]["mc-sgd"].result, scores)
        gap = typeset(ahead.mean, "+.1f")
        if np.isfinite(ahead.margin):
            gap += " ({} to {})".format(*(typeset(end, "+.1f") for end in ahead.interval))
        return [with_spread(scores.average), "" if row == "mc-sgd" else gap.replace(" ", "&nbsp;")]

    titles = html_row("", (COLUMNS[c] for c in table), 'th colspan="2"')
    headings = html_row("", ["accuracy", f"MC-SGD's lead ({CONFIDENCE:.0%})"] * len(table), "th")
    rows = (
        html_row(name, (text for column in table for text in cells(column, row)))
        for row, name in METHODS.items()
    )
    return html_table(titles + headings, rows)


def recipes(table: Table, tuned: Mapping[str, Iterable[str]]) -> str:
    """Return a table of the values with which each method was run."""

    def cell(settings: Protocol, names: Iterable[str]) -> str:
        values = tunable(settings)
        return ", ".join(f"{setting(name)}&nbsp;{values[name]:g}" for name in names)

    rows = (
        html_row(name, (cell(cells[row].settings, tuned[row]) for cells in table.values()))
        for row, name in METHODS.items()
    )
    return html_table(html_row("", (COLUMNS[c] for c in table), "th"), rows)
