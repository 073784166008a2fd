"""Which weights EWC holds: the first task's Fisher information, layer by layer."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from pydantic import PositiveInt

from learndyn.base.checks import Array
from learndyn.lab.experiment import Experiment
from learndyn.lab.results import Result
from learndyn.papers.anatomy.networks import STAGES
from learndyn.papers.anatomy.pair import SHIFT, TaskPair
from learndyn.papers.anatomy.sizes import IN_THE_VGG, stored
from learndyn.probes import evaluate, fisher_diagonal

PARTS = (*STAGES, "dense")


class FisherSettings(TaskPair):
    """The Fisher information is averaged over ``fisher_examples`` training images."""

    fisher_examples: PositiveInt = 500


@dataclass(frozen=True)
class Importance(Result):
    """The first task at θ₁.

    Attributes:
        median: (part,): of F over each part's weights, or NaN if the network lacks that part.
            F is summed over all labels, and so is the mean of what EWC samples.
        loss: The mean cross-entropy on those images.
    """

    median: Array
    loss: Array


def importance(settings: FisherSettings, network: str) -> Importance:
    """Measure the Fisher information on the images that EWC uses."""
    settings = settings.only(networks=network)
    old, _ = settings.tasks()
    model = settings.first_network()
    x = old.x_train[: settings.fisher_examples]
    y = old.y_train[: settings.fisher_examples]
    fisher = fisher_diagonal(model, x, y, kind="exact", classes=old.classes)

    def median(part: str) -> float:
        own = [values.flatten() for name, values in fisher.items() if name.startswith(part)]
        return float(torch.cat(own).median()) if own else np.nan

    loss = evaluate(model, x, y, classes=old.classes).loss
    return Importance(np.array([median(part) for part in PARTS]), np.array(loss))


def _stored(name: str, **changes: Any) -> Experiment[FisherSettings, Importance]:
    def seconds(s: FisherSettings) -> float:
        return s.first_seconds() + s.seconds(len(s.old), s.fisher_examples, 10)

    cpu = FisherSettings(**changes)
    return stored(name, importance, cpu, seconds, gpu=IN_THE_VGG, small={"fisher_examples": 10})


FISHER = _stored("fisher")
SHIFTED_FISHER = _stored("shift_fisher", **SHIFT)
