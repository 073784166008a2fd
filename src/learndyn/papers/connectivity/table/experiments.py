"""Table 1: the recipe of each cell, and the accuracy that the paper prints in it.

MC-SGD's recipes are those of the paper's released code, and the baselines' come from the code of
the same authors' Stable SGD paper. That code's Stable SGD decays the rate before the first task
too, which is folded into ``learning_rate`` here. Its EWC penalty has no factor ½, so its λ = 10 is
a ``strength`` of 20.
"""

from dataclasses import replace
from typing import Any

from learndyn.papers.connectivity.benchmark import live
from learndyn.papers.connectivity.recipe import Accuracies, Recipe, entry, train_and_test

ROWS = {
    "naive": "Naive SGD",
    "ewc": "EWC",
    "agem": "A-GEM",
    "replay": "Replay",
    "stable": "Stable SGD",
    "mc-sgd": "MC-SGD",
    "multitask": "Multitask",
}
COLUMNS = {"permuted": "Permuted MNIST", "rotated": "Rotated MNIST", "cifar": "Split CIFAR-100"}

PAPER = {
    "permuted": dict(zip(ROWS, (44.4, 70.7, 65.7, 72.4, 80.1, 85.3, 89.5), strict=True)),
    "rotated": dict(zip(ROWS, (46.3, 48.5, 55.3, 69.2, 70.8, 82.3, 89.8), strict=True)),
    "cifar": dict(zip(ROWS, (40.4, 42.7, 50.7, 46.9, 59.9, 63.3, 68.8), strict=True)),
}
CLOSE = 3  # Points from a printed accuracy.

BENCHMARKS = {
    "permuted": Recipe(benchmark="permuted", runs=5),
    "rotated": Recipe(benchmark="rotated", runs=5),
    "cifar": Recipe(dataset="cifar100", benchmark="split", width=20, runs=3),
}


def is_close(column: str, row: str, scores: Accuracies, points: float = CLOSE) -> bool:
    """Whether a cell's mean accuracy is within so many points of the printed one."""
    return bool(abs(scores.average.mean() - PAPER[column][row]) <= points)


def _cell(rate: float, batch_size: int, dropout: float = 0.0, **options: Any) -> dict[str, Any]:
    return {"learning_rate": rate, "batch_size": batch_size, "dropout": dropout, "options": options}


_PLAIN = {"momentum": 0.0}
_SHORT = _PLAIN | {"examples": 50_000}
_MNIST = {
    "naive": _cell(0.01, 10),
    "ewc": _cell(0.1, 32, strength=20.0, fisher="running", interval=10) | _SHORT,
    "agem": _cell(0.1, 32, memory=10, replay_batch_size=64) | _SHORT,
    "replay": _cell(0.1, 32, capacity=200, replay_batch_size=64) | _SHORT,
    "multitask": _cell(0.05, 64, 0.1, examples=20_000, start=-1),
}
_CELLS = {
    "permuted": _MNIST
    | {
        "stable": _cell(0.065, 64, 0.25, decay=0.65, floor=5e-5),
        "mc-sgd": _cell(
            0.01,
            16,
            0.25,
            form="code",
            decay=0.7,
            floor=5e-4,
            position=0.25,
            line_rate=6e-4,
            points=6,
            memory=10,
            sample=2000,
        ),
    },
    "rotated": _MNIST
    | {
        "stable": _cell(0.055, 64, 0.25, decay=0.55, floor=5e-5),
        "mc-sgd": _cell(
            0.1,
            64,
            0.2,
            form="code-one-step",
            decay=0.8,
            floor=1e-3,
            position=0.1,
            line_rate=0.05,
            points=11,
            memory=10,
            sample=200,
        ),
    },
    "cifar": {
        "naive": _cell(0.01, 10),
        "ewc": _cell(0.03, 10, strength=20.0, fisher="running", interval=50) | _PLAIN,
        "agem": _cell(0.03, 10, memory=5, replay_batch_size=10) | _PLAIN,
        "replay": _cell(0.03, 10, capacity=100, replay_batch_size=10) | _PLAIN,
        "stable": _cell(0.1275, 10, 0.1, decay=0.85, floor=5e-5),
        "mc-sgd": _cell(
            0.1,
            64,
            form="code",
            decay=1.0,
            position=0.01,
            line_rate=0.005,
            points=6,
            memory=5,
            balanced=True,
            sample=500,
        ),
        # The same steps as the naive row, in another order.
        "multitask": _cell(0.01, 10, start=-1),
    },
}

TABLE = {
    column: {
        row: entry(
            f"{column}_{row}".replace("-", ""), base.changed(method=row, **_CELLS[column][row])
        )
        for row in ROWS
    }
    for column, base in BENCHMARKS.items()
}

# The baselines' CIFAR script names a replay batch of 10 but does not pass it on, so it replays the
# whole memory in every step. That costs four times as much, and is left to the `gpu` size.
for _row in ("agem", "replay"):
    _small = TABLE["cifar"][_row]
    TABLE["cifar"][_row] = replace(_small, gpu=_small.gpu.with_options(replay_batch_size=100))

# MC-SGD's released recipe ends below naive SGD on CIFAR-100, so Table 1 has one of ours. Its chain
# is the naive row's, with a rate that decays from twice that row's. The position and the search
# rate are the best in ``tuning``.
RELEASED_MCSGD = entry("cifar_mcsgd", TABLE["cifar"]["mc-sgd"].cpu.changed(runs=1))
CIFAR_EARLIER = RELEASED_MCSGD.cpu.changed(learning_rate=0.01, batch_size=32).with_options(
    position=0.1, line_rate=0.001, line_batch_size=16, floor=5e-4
)
CIFAR_CHAIN = (
    TABLE["cifar"]["naive"]
    .cpu.changed(method="mc-sgd", learning_rate=0.02)
    .with_options(
        form="code", decay=0.9, points=6, memory=5, balanced=True, sample=100, line_batch_size=50
    )
)
TABLE["cifar"]["mc-sgd"] = entry(
    "cifar_mcsgd_tuned", CIFAR_CHAIN.with_options(position=0.25, line_rate=5e-4)
)

# The baselines' code fixes a dropout of 0.25 in these three, which Table 1 here leaves out.
WITH_DROPOUT = {
    row: entry(
        f"dropout_{row}", TABLE["permuted"][row].cpu.changed(dropout=0.25, tests=2500, runs=2)
    )
    for row in ("ewc", "agem", "replay")
}

# Fifty permutations, with a wider network. The released recipe for MC-SGD is an untuned one. There
# is none for Stable SGD, so it runs as in Table 1, and with that decay stretched over fifty tasks.
_LONG = {"tasks": 50, "width": 512, "tests": 2500, "runs": 1}
_LONG_MCSGD = TABLE["permuted"]["mc-sgd"].cpu.changed(**_LONG, batch_size=64, dropout=0.2)
_LONG_STABLE = TABLE["permuted"]["stable"].cpu.changed(**_LONG)
FIFTY = {
    "mc-sgd": entry("fifty_mcsgd", _LONG_MCSGD.with_options(line_rate=5e-4, sample=5000), 6),
    "stable": entry("fifty_stable", _LONG_STABLE, 6),
    "stretched": entry("fifty_stretched", _LONG_STABLE.with_options(decay=0.84), 6),
}

# Digits 0 to 4 and then 5 to 9, on one head, by the recipes of Permuted MNIST.
CLASS_INCREMENTAL = {
    row: entry(
        f"incremental_{row}".replace("-", ""),
        TABLE["permuted"][row].cpu.changed(benchmark="incremental", tasks=2),
        2,
    )
    for row in ("naive", "replay", "mc-sgd", "multitask")
}

# Two cells of the Rotated column in miniature.
_MINIATURE = {"tasks": 10, "degrees": 18, "width": 48, "tests": 500}
SMALL_NAIVE = live(
    "small_naive", train_and_test, TABLE["rotated"]["naive"].cpu.changed(**_MINIATURE)
)
SMALL_MCSGD = live(
    "small_mcsgd",
    train_and_test,
    TABLE["rotated"]["mc-sgd"].cpu.changed(**_MINIATURE, batch_size=32),
)
