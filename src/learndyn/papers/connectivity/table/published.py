"""Table 1 as published: each cell under the protocol that most likely made its printed number.

The protocols are read from the authors' code, and none was changed to come nearer to a printed
number. Naive and Stable SGD follow the PyTorch code of their Stable SGD paper. EWC, A-GEM, replay
and the multitask reference follow the TensorFlow code beside it. MC-SGD follows its own. For
CIFAR-100 that has a search but not its outcome, so the cell takes the best recipe of our search of
the same space, whatever its test score.
"""

from typing import Any

from learndyn.lab.experiment import Experiment
from learndyn.papers.connectivity.protocol import Protocol, cell, under_protocol
from learndyn.papers.connectivity.table.experiments import CIFAR_EARLIER, TABLE
from learndyn.papers.connectivity.table.space import BEST

SEEDS = 5
TENSORFLOW_ROWS = ("ewc", "agem", "replay")

_STABLE_CODE: dict[str, Any] = {"code": "stable-sgd", "runs": SEEDS}
_TENSORFLOW: dict[str, Any] = {"code": "tensorflow", "runs": SEEDS}

# That code sets three tasks aside for tuning, and on MNIST its subtraction is commented out.
_ON_MNIST = {
    "tasks": 23,
    "degrees": 180 / 23,
    "jitter": True,
    "dropout": 0.25,
    "test_dropout": True,
}
# On CIFAR-100 it does subtract them, but shares the classes among all 23: four each.
_ON_CIFAR = {"classes": 100 // 23, "skipped_classes": 3 * (100 // 23)}


def _mnist(column: str) -> dict[str, Protocol]:
    recipes = {row: each.cpu for row, each in TABLE[column].items()}
    stable_code = _STABLE_CODE | {"method": "unshuffled", "degrees": 10, "jitter": True}
    found = {
        row: under_protocol(recipes[row], **_TENSORFLOW | _ON_MNIST) for row in TENSORFLOW_ROWS
    }
    return found | {
        "naive": under_protocol(recipes["naive"], **stable_code, options={"decay": 1.0}),
        "agem": found["agem"].changed(method="agem-with-dropout"),
        "stable": under_protocol(recipes["stable"], **stable_code),
        # Its switch for joint training pools the tasks, and then keeps one task's worth of them.
        "multitask": found["ewc"].changed(method="pooled", options={"examples": 50_000}),
    }


def _cifar() -> dict[str, Protocol]:
    recipes = {row: each.cpu for row, each in TABLE["cifar"].items()}
    found = {
        row: under_protocol(recipes[row], **_TENSORFLOW | _ON_CIFAR) for row in TENSORFLOW_ROWS
    }
    # The script names a replay batch of 10 but does not pass it on, so all 80 are replayed.
    return found | {
        "naive": under_protocol(recipes["naive"], **_STABLE_CODE),
        "agem": found["agem"].with_options(memory=4, replay_batch_size=80),
        "replay": found["replay"].with_options(capacity=80, replay_batch_size=80),
        "stable": under_protocol(recipes["stable"], **_STABLE_CODE),
        "multitask": found["ewc"].changed(method="pooled", options={}, examples=40_000),
        "mc-sgd": under_protocol(CIFAR_EARLIER, runs=3),  # Hand-set, and not the table's cell.
    }


PROTOCOLS = {"permuted": _mnist("permuted"), "rotated": _mnist("rotated"), "cifar": _cifar()}

# The author corrected the script's dropout, and for Rotated MNIST its batch size. We saw no
# correction for Permuted MNIST, so this has both of those and the script's own decay.
PROTOCOLS["permuted"]["stable"] = (
    PROTOCOLS["permuted"]["stable"].changed(learning_rate=0.1 * 0.8).with_options(decay=0.8)
)

PUBLISHED: dict[str, dict[str, Experiment[Any, Any]]] = {
    column: {row: cell(f"published_{column}_{row}", settings) for row, settings in rows.items()}
    for column, rows in PROTOCOLS.items()
}

# On MNIST, MC-SGD's own protocol is that of its cell in ``TABLE``.
AS_PUBLISHED = {
    column: {row: PUBLISHED[column].get(row, each) for row, each in TABLE[column].items()}
    for column in TABLE
}
AS_PUBLISHED["cifar"]["mc-sgd"] = BEST
