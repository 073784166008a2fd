"""What BatchNorm's running statistics forget, apart from what the weights forget."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from torch import nn

from learndyn.base.checks import Array
from learndyn.lab.results import Result
from learndyn.papers.anatomy.layers.experiments import COUNTS
from learndyn.papers.anatomy.networks import STAGES, accuracy, top
from learndyn.papers.anatomy.pair import TaskPair
from learndyn.papers.anatomy.sizes import stored
from learndyn.probes import cka_by_layer, interpolate, reset_layers


@dataclass(frozen=True)
class Separation(Result):
    """The first task's test accuracy, in percent, with the statistics always measured afresh.

    Attributes:
        crossed: (weights, statistics): θ₁'s or θ₂'s weights, with the statistics that they give
            on the first task's images or on the second's.
        cka: (stage,): between θ₁ and θ₂, each with its statistics on the first task.
        top: (k − 1,): at θ₂ with its top k stages reset, and its statistics on the first task.
        bottom: The same, for the bottom k.
    """

    crossed: Array
    cka: Array
    top: Array
    bottom: Array

    @property
    def before(self) -> Array:
        """At θ₁, with its statistics on the first task."""
        return self.crossed[..., 0, 0]

    @property
    def after(self) -> Array:
        """At θ₂, likewise."""
        return self.crossed[..., 1, 0]


def separate(settings: TaskPair, network: str) -> Separation:
    """Dissect the network again, with its statistics measured on images of our choice."""
    settings = settings.only(networks=network)
    (old, new) = settings.tasks()
    before = settings.first_network()
    after = settings.second_network()

    def redone(model: nn.Module, images: Any = old.x_train) -> nn.Module:
        return interpolate(model, model, 0, batchnorm="average", calibration=images)

    def with_reset(layers: Any) -> float:
        return accuracy(redone(reset_layers(after, before, layers)), old)

    sources = old.x_train, new.x_train[: len(old.x_train)]
    inputs = old.x_test[: settings.similarity_examples]
    return Separation(
        crossed=np.array([[accuracy(redone(m, x), old) for x in sources] for m in (before, after)]),
        cka=np.array(list(cka_by_layer(redone(before), redone(after), inputs, STAGES).values())),
        top=np.array([with_reset(top(after, k)) for k in COUNTS]),
        bottom=np.array([with_reset(STAGES[:k]) for k in COUNTS]),
    )


STATISTICS = stored(
    "statistics", separate, TaskPair(networks=("resnet", "densenet")), TaskPair.second_seconds
)
