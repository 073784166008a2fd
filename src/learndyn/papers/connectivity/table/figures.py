"""Table 1 and its figures."""

from collections.abc import Mapping
from html import escape

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from learndyn.base.numbers import typeset
from learndyn.base.spread import deviation
from learndyn.base.style import (
    BLACK,
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    curve,
    dots,
    legend_below,
    panels,
)
from learndyn.continual import average_forgetting
from learndyn.lab.experiment import Run
from learndyn.papers.connectivity.drawing import METHOD_COLOURS, by_row, by_task
from learndyn.papers.connectivity.recipe import Accuracies, Scores
from learndyn.papers.connectivity.search import Values
from learndyn.papers.connectivity.table.experiments import (
    BENCHMARKS,
    CLOSE,
    COLUMNS,
    PAPER,
    ROWS,
    is_close,
)
from learndyn.papers.connectivity.table.tuning import Trials, TuningSettings
from learndyn.papers.connectivity.tabulating import html_row, html_table, setting, with_spread

Table = Mapping[str, Mapping[str, Scores]]  # By column, then by row.


def against_paper(table: Table) -> Figure:
    """Each cell of Table 1, ours against the paper's."""
    figure, axes = panels(
        *(COLUMNS[c] for c in table), columns=3, height=3.2, sharex=True, sharey=True
    )
    places = np.arange(len(ROWS))
    for panel, (column, cells) in zip(axes, table.items(), strict=True):
        paper = np.array(list(PAPER[column].values()))
        target = np.array([3 if row == "mc-sgd" else 5 for row in ROWS])
        panel.barh(places, 2 * target, 0.55, paper - target, color="#E2E2E2", label="our target")
        panel.plot(paper, places, "|", color=BLACK, ms=13, mew=1.6, label="paper")
        by_row(panel, [cells[row].average for row in ROWS], label="ours")
        panel.use_sticky_edges = False
    axes[0].set_yticks(places, list(ROWS.values()))
    axes[0].invert_yaxis()
    legend_below(figure, axes[0])
    return figure


def as_published(one_protocol: Table, published: Mapping[str, Mapping[str, Accuracies]]) -> Figure:
    """Each cell's distance from the printed number, under one protocol and under its own."""
    figure, axes = panels(
        *(COLUMNS[c] for c in published), columns=3, height=3.3, sharex=True, sharey=True
    )
    places = np.arange(len(ROWS))
    for panel, column in zip(axes, published, strict=True):
        panel.axvspan(-CLOSE, CLOSE, color="#E2E2E2", lw=0, label=f"within {CLOSE} points")
        series = {
            "one protocol": (one_protocol[column], BLUE, -0.15),
            "its own code's": (published[column], ORANGE, 0.15),
        }
        for label, (cells, colour, shift) in series.items():
            gaps = [cells[row].average - PAPER[column][row] for row in ROWS]
            spreads = [deviation(each) for each in gaps]
            means = [each.mean() for each in gaps]
            panel.errorbar(means, places + shift, xerr=spreads, fmt="o", color=colour, label=label)
        panel.set_xlabel("ours − paper (points)")
    axes[0].set_yticks(places, list(ROWS.values()))
    axes[0].invert_yaxis()
    legend_below(figure, axes[0])
    return figure


def cells_within(table: Mapping[str, Mapping[str, Accuracies]]) -> int:
    """Count the cells whose mean is within ``CLOSE`` points of the printed one."""
    return sum(
        is_close(column, row, scores)
        for column, cells in table.items()
        for row, scores in cells.items()
    )


def progress(table: Table) -> Figure:
    """Mean accuracy over the tasks so far, against their number."""
    figure, axes = panels(*(COLUMNS[c] for c in table), columns=3, height=3.6, sharey=True)
    for panel, cells in zip(axes, table.values(), strict=True):
        for row, scores in cells.items():
            _progress(panel, scores, color=METHOD_COLOURS[row], label=ROWS[row])
    axes[0].set_ylabel("mean accuracy so far (%)")
    legend_below(figure, axes[0], columns=4)
    return figure


def fifty(runs: Mapping[str, Scores]) -> Figure:
    """The long sequence: accuracy so far, and each task's accuracy at the end."""
    styles = {
        "mc-sgd": {"color": GREEN, "label": "MC-SGD"},
        "stable": {"color": BLACK, "label": "Stable SGD"},
        "stretched": {"color": GREY, "label": "its decay stretched", "linestyle": "--"},
    }
    figure, (left, right) = panels("As tasks arrive", "Each task, at the end", sharey=True)
    for name, scores in runs.items():
        _progress(left, scores, **styles[name])
        by_task(right, scores.accuracy[:, -1], **styles[name])
    left.set_ylabel("accuracy (%)")
    left.legend(loc="lower left")
    return figure


def tuning(first: Run[TuningSettings, Trials], further: Run[TuningSettings, Trials]) -> Figure:
    """Held-out accuracy against the position, and the search's gain against its rate."""
    figure, (left, right) = panels("With no search", "What the search adds")
    curve(left, first.settings.positions, first.result.positions, color=BLUE)
    for run, colour, label in ((first, BLUE, "first chain"), (further, GREEN, "second chain")):
        gain = run.result.line_rates - run.result.positions.max(axis=1, keepdims=True)
        curve(right, run.settings.line_rates, gain, color=colour, label=label)
    right.axhline(0, color=GREY, linewidth=0.8)
    left.set(xlabel=r"position, $\rho$", ylabel="held-out accuracy (%)")
    right.set(xlabel=r"search rate, $\eta$", ylabel="gain (points)", xscale="log")
    right.legend(loc="lower left")
    return figure


def _progress(panel: Axes, scores: Scores, **options: str) -> None:
    count = scores.accuracy.shape[-1]
    if np.isnan(scores.accuracy[:, 0, 0]).any():  # It was tested only at the end.
        dots(panel, [count], scores.average[:, None], fmt="D", **options)
    else:
        by_task(panel, np.nanmean(scores.accuracy, axis=-1), **options)
    panel.set_xlabel("tasks learnt")


def matrices(named: Mapping[str, Scores]) -> Figure:
    """The first seed's accuracy on each task after each task."""
    figure, axes = panels(*named, height=3.0, sharey=True)
    for panel, scores in zip(axes, named.values(), strict=True):
        edge = scores.accuracy.shape[-1] + 0.5
        image = panel.imshow(
            100 * scores.accuracy[0], vmin=0, vmax=100, extent=(0.5, edge, edge, 0.5)
        )
        panel.set_xlabel("tested on task")
        panel.locator_params(integer=True)
    axes[0].set_ylabel("after task")
    figure.colorbar(image, ax=axes, label="accuracy (%)")
    return figure


def as_html(table: Mapping[str, Mapping[str, Accuracies]], datasets: Mapping[str, str]) -> str:
    """Return Table 1, with our accuracy, the paper's, and our forgetting or else our seeds.

    ``datasets`` names the data that each column was really run on.
    """
    has_forgetting = all(isinstance(s, Scores) for cells in table.values() for s in cells.values())
    headings = ["ours", "paper", "forgot" if has_forgetting else "seeds"]

    def cells(column: str, row: str) -> list[object]:
        scores = table[column][row]
        if not has_forgetting:
            last = str(len(scores.average))
        elif row == "multitask":
            last = ""
        else:
            last = typeset(np.mean([average_forgetting(a) for a in scores.accuracy]), ".2f")
        return [with_spread(scores.average), PAPER[column][row], last]

    def title(column: str) -> str:
        is_real = datasets[column] == BENCHMARKS[column].dataset
        note = "" if is_real else f"<br><small>“{escape(datasets[column])}” stands in</small>"
        return COLUMNS[column] + note

    titles = html_row("", map(title, table), f'th colspan="{len(headings)}"')
    rows = (
        html_row(name, (text for column in table for text in cells(column, row)))
        for row, name in ROWS.items()
    )
    return html_table(titles + html_row("", headings * len(table), "th"), rows)


def recipes(runs: Mapping[str, tuple[Values, float]]) -> str:
    """Return a table of recipes and their held-out accuracies, with the best in bold."""
    best = max(runs, key=lambda name: runs[name][1])

    def row(name: str, values: Values, accuracy: float) -> str:
        score = f"<b>{accuracy:.1f}</b>" if name == best else f"{accuracy:.1f}"
        return html_row(name.replace(" ", "&nbsp;"), [score, *(f"{v:g}" for v in values.values())])

    head = html_row("", ["accuracy", *map(setting, runs[best][0])], "th")
    return html_table(head, (row(name, *run) for name, run in runs.items()))
