"""The tuning behind the comparison on equal terms.

Every method has the paper's network, tasks and way of testing, and all of the training data. Each
starts from its authors' recipe, and gets the same number of runs on held-out training images.
"""

from learndyn.papers.connectivity.protocol import Protocol, under_protocol
from learndyn.papers.connectivity.search import tuning
from learndyn.papers.connectivity.table.experiments import CIFAR_EARLIER, TABLE
from learndyn.papers.connectivity.table.published import PROTOCOLS

BUDGET = 12

_LADDERS = {
    "position": (0.02, 0.05, 0.1, 0.15, 0.25, 0.4, 0.6),
    "strength": (0.7, 2.0, 7.0, 20.0, 60.0, 200.0, 600.0),
    "line_rate": (3e-5, 1e-4, 3e-4, 1e-3, 3e-3, 0.01, 0.02, 0.05, 0.1, 0.2),
    "decay": (0.4, 0.55, 0.7, 0.8, 0.9, 1.0),
    "learning_rate": (1e-4, 3e-4, 1e-3, 3e-3, 0.01, 0.03, 0.1, 0.3),
    "dropout": (0.0, 0.1, 0.25, 0.5),
}

# What each method may tune, in turn. Naive SGD with a decay and dropout would be Stable SGD.
_PACE = ("decay", "learning_rate", "dropout")
TUNED = {
    "naive": ("learning_rate",),
    "ewc": ("strength", *_PACE),
    "agem": _PACE,
    "replay": _PACE,
    "stable": _PACE,
    "averaging": ("position", *_PACE),
    "mc-sgd": ("position", "line_rate", *_PACE),
    "multitask": ("learning_rate", "dropout"),
}


def _starts(column: str) -> dict[str, Protocol]:
    recipes = {row: each.cpu for row, each in TABLE[column].items()}
    if column == "cifar":
        recipes["mc-sgd"] = CIFAR_EARLIER
    found = {row: under_protocol(recipe, examples=None, runs=5) for row, recipe in recipes.items()}
    stable = PROTOCOLS[column]["stable"]
    return found | {
        "stable": found["stable"].changed(
            learning_rate=stable.learning_rate, options=stable.options
        ),
        # With no search, MC-SGD is a moving average of its plain solutions, and uses no memory.
        "averaging": found["mc-sgd"].with_options(line_rate=0.0),
        "multitask": found["multitask"].changed(options={"start": -1}),
    }


STARTS = {column: _starts(column) for column in TABLE}
STARTS["fifty"] = {
    row: STARTS["permuted"][row].changed(tasks=50, width=512) for row in ("stable", "mc-sgd")
}

SEARCHES = {
    column: {
        row: tuning(
            f"tuning_{column}_{row}",
            starts[row],
            {name: _LADDERS[name] for name in TUNED[row]},
            BUDGET,
        )
        for row in TUNED
        if row in starts
    }
    for column, starts in STARTS.items()
}
