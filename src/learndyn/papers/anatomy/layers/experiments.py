"""Where forgetting happens: similarity by stage, resets, and freezing."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from learndyn.base.checks import Array
from learndyn.continual import train_frozen
from learndyn.data.sources import CIFAR10
from learndyn.lab.experiment import Experiment
from learndyn.lab.results import Result
from learndyn.papers.anatomy.networks import STAGES, accuracy, top
from learndyn.papers.anatomy.pair import SHIFT, TaskPair, recovered
from learndyn.papers.anatomy.sizes import IN_THE_VGG, live, paper_size, stored
from learndyn.probes import cka_by_layer, distance, reset_layers

COUNTS = range(1, len(STAGES) + 1)


@dataclass(frozen=True)
class Dissection(Result):
    """Test accuracies in percent, on the first task but for ``new``.

    Attributes:
        before: At θ₁.
        after: At θ₂.
        new: The second task's, at θ₂.
        recalibrated: At θ₂, with BatchNorm's statistics measured afresh on the first task.
        cka: (stage,): between θ₁ and θ₂, on the first task.
        top: (k − 1,): at θ₂, with its top k stages reset to θ₁.
        bottom: The same, for the bottom k.
    """

    before: Array
    after: Array
    new: Array
    recalibrated: Array
    cka: Array
    top: Array
    bottom: Array

    def recovered(self, accuracy: Array) -> Array:
        """Return the share of the drop that an accuracy makes up."""
        return recovered(self.before, self.after, accuracy)


def dissect(settings: TaskPair, network: str) -> Dissection:
    """Compare the network before and after the second task, stage by stage."""
    settings = settings.only(networks=network)
    (old, new) = settings.tasks()
    before = settings.first_network()
    after = settings.second_network()
    similar = cka_by_layer(before, after, old.x_test[: settings.similarity_examples], STAGES)
    return Dissection(
        before=np.array(accuracy(before, old)),
        after=np.array(accuracy(after, old)),
        new=np.array(accuracy(after, new)),
        recalibrated=np.array(accuracy(after, old, batchnorm="average", calibration=old.x_train)),
        cka=np.array(list(similar.values())),
        top=np.array([accuracy(reset_layers(after, before, top(after, k)), old) for k in COUNTS]),
        bottom=np.array([accuracy(reset_layers(after, before, STAGES[:k]), old) for k in COUNTS]),
    )


@dataclass(frozen=True)
class Freezing(Result):
    """Both tasks' test accuracy and the distance from θ₁, with 0 to 5 bottom stages frozen."""

    old: Array
    new: Array
    distance: Array


def freeze(settings: TaskPair, network: str) -> Freezing:
    """Learn the second task with more and more of the network frozen."""
    settings = settings.only(networks=network)
    (old, new) = settings.tasks()
    before = settings.first_network()
    models = [
        settings.second_network(),
        *(train_frozen(before, new, STAGES[:k], **settings.new_sgd()) for k in COUNTS),
    ]
    rows = [
        (accuracy(model, old), accuracy(model, new), distance(before, model)) for model in models
    ]
    return Freezing(*np.transpose(rows))


def _dissection(name: str, cpu: TaskPair, **gpu: Any) -> Experiment[TaskPair, Dissection]:
    return stored(
        name, dissect, cpu, lambda s: s.first_seconds() + 1.4 * s.second_seconds(), gpu=gpu
    )


def _freezing(name: str, cpu: TaskPair) -> Experiment[TaskPair, Freezing]:
    return stored(name, freeze, cpu, lambda s: 2.5 * s.second_seconds(), gpu=IN_THE_VGG)


def _random_split(seed: int) -> TaskPair:
    order = np.random.default_rng(seed).permutation(CIFAR10.classes).tolist()
    return TaskPair(old=sorted(order[:5]), new=sorted(order[5:]))


_VGG = TaskPair(networks=("vgg",), old_epochs=8, new_epochs=14, new_rate=0.09)

RESNET = _dissection("resnet", TaskPair())
VGG = _dissection("vgg", _VGG)
DENSENET = _dissection("densenet", TaskPair(networks=("densenet",)))
_FLOAT32: dict[str, Any] = {"precision": "full"}
_ONE_RUN = paper_size(_VGG, runs=1, similarity_examples=2000, **_FLOAT32)
PAPER_VGG = replace(_dissection("paper_vgg", _ONE_RUN, **_FLOAT32), full_size="cpu")
_BFLOAT16: dict[str, Any] = {"precision": "bfloat16"}
VGG_BFLOAT16 = _dissection("vgg_bfloat16", _VGG.changed(**_BFLOAT16), **_BFLOAT16)
SHIFTED = _dissection("shift", TaskPair(**SHIFT), **IN_THE_VGG)
SPLITS = tuple(_dissection(f"split_{n}", _random_split(n), **IN_THE_VGG) for n in (1, 2))

FREEZING = _freezing("freezing", TaskPair())
SHIFTED_FREEZING = _freezing("shift_freezing", TaskPair(**SHIFT))

DIGITS = live("digit_layers", RESNET)
