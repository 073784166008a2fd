"""The comparison on equal terms: each method at the best values of its search, on new seeds."""

from typing import Any

from learndyn.lab.experiment import Experiment
from learndyn.papers.connectivity.benchmark import live
from learndyn.papers.connectivity.equal.searches import STARTS
from learndyn.papers.connectivity.protocol import cell
from learndyn.papers.connectivity.search import SearchSettings, Values, search, with_values
from learndyn.papers.connectivity.table.experiments import COLUMNS, ROWS

METHODS = {
    row: (ROWS | {"averaging": "Averaging"})[row]
    for row in ("naive", "ewc", "agem", "replay", "stable", "averaging", "mc-sgd", "multitask")
}

# Where each search's best run differs from its start. A test holds these to the stored searches.
CHOSEN: dict[str, dict[str, Values]] = {
    "permuted": {
        "naive": {"learning_rate": 0.003},
        "ewc": {"decay": 0.9, "dropout": 0.5},
        "agem": {"decay": 0.8, "dropout": 0.25},
        "replay": {"decay": 0.9, "learning_rate": 0.3, "dropout": 0.25},
        "stable": {"learning_rate": 0.03},
        "averaging": {"decay": 0.55},
        "mc-sgd": {"line_rate": 0.001},
        "multitask": {"dropout": 0.0},
    },
    "rotated": {
        "naive": {"learning_rate": 0.003},
        "ewc": {"strength": 2.0, "decay": 0.55, "learning_rate": 0.3, "dropout": 0.1},
        "agem": {"decay": 0.7, "dropout": 0.5},
        "replay": {"decay": 0.8, "learning_rate": 0.3, "dropout": 0.5},
        "stable": {"learning_rate": 0.1},
        "averaging": {"decay": 0.9},
        "mc-sgd": {"decay": 0.9, "dropout": 0.1},
        "multitask": {"dropout": 0.0},
    },
    "cifar": {
        "naive": {"learning_rate": 0.003},
        "ewc": {"decay": 0.8, "dropout": 0.1},
        "agem": {"decay": 0.9, "learning_rate": 0.3},
        "replay": {"decay": 0.9, "learning_rate": 0.1},
        "stable": {"dropout": 0.0},
        "averaging": {"position": 0.15},
        "mc-sgd": {"position": 0.15},
        "multitask": {"learning_rate": 0.003},
    },
    "fifty": {
        "stable": {"decay": 0.9, "learning_rate": 0.01},
        "mc-sgd": {"position": 0.1, "decay": 0.8},
    },
}


def tuned(column: str, row: str, values: Values) -> Experiment[Any, Any]:
    """Make one cell of the table: its recipe with these values, trained on all the data."""
    return cell(f"equal_{column}_{row}", with_values(STARTS[column][row], values))


TUNED_RUNS = {
    column: {row: tuned(column, row, values) for row, values in rows.items()}
    for column, rows in CHOSEN.items()
}
EQUAL = {column: TUNED_RUNS[column] for column in COLUMNS}
MNIST = {column: EQUAL[column] for column in ("permuted", "rotated")}
CIFAR = TUNED_RUNS["cifar"]
FIFTY = TUNED_RUNS["fifty"]

SMALL_SEARCH = live(
    "small_search",
    search,
    SearchSettings(
        benchmark="permuted",
        tasks=5,
        width=32,
        held_out=1000,
        method="stable",
        options={"decay": 1.0},
        learning_rate=0.1,
        batch_size=32,
        ladders={"decay": (0.2, 0.4, 0.7, 1.0), "learning_rate": (0.01, 0.03, 0.1, 0.3)},
        budget=8,
    ),
)
