"""Forgetting along a path of second tasks that mixup draws from the first task to another."""

from dataclasses import dataclass, replace
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt, model_validator
from torch import Tensor, nn

from learndyn.base.checks import Array
from learndyn.continual import Task, mixed_task, train
from learndyn.lab.experiment import Experiment
from learndyn.lab.results import Result
from learndyn.papers.anatomy.networks import FirstTask, accuracy, features
from learndyn.papers.anatomy.sizes import IN_THE_VGG, stored
from learndyn.probes import feature_overlap
from learndyn.theory.frozen import train_readout


class MixupSettings(FirstTask):
    """The first classes of ``old`` are mixed with as many ``new`` ones, under a new head.

    Attributes:
        shares: The values of λ, the new classes' share of each image and label.
        new_examples: Images of each class. The first task has not seen them.
        steps: Full-batch steps of the frozen-feature model.
        tests: Test images of each class; None is all of them.
    """

    old: tuple[str, ...] = ("deer", "dog", "ship", "truck")
    new: tuple[str, ...] = ("airplane", "automobile")
    shares: tuple[Annotated[float, Field(ge=0, le=1)], ...] = (0.0, 0.2, 0.4, 0.6, 0.8, 1.0)
    old_examples: PositiveInt = 2500
    new_examples: PositiveInt = 750
    old_epochs: PositiveInt = 6
    new_epochs: PositiveInt = 9
    old_rate: PositiveFloat = 0.05
    new_rate: PositiveFloat = 0.05
    steps: PositiveInt = 1000
    tests: PositiveInt | None = None
    runs: PositiveInt = 5

    @model_validator(mode="after")
    def _heads_fit(self) -> Self:
        if not 2 <= len(self.new) <= min(len(self.old), self.outputs - len(self.old)):
            raise ValueError(
                "new needs two classes or more, no more than old has or outputs leaves"
            )
        return self

    def class_fields(self) -> tuple[str, ...]:
        return ("old", "new")


@dataclass(frozen=True)
class Mixup(Result):
    """For each λ, the drop in accuracy on the classes that were mixed, in points.

    Attributes:
        stored: With BatchNorm's statistics as training left them.
        redone: With them measured afresh on the first task, before and after.
        frozen: In the frozen-feature model, with those classes' rows of the old head.
        overlap: Of the mixed images' last-layer features with the unmixed ones', at θ₁.
    """

    stored: Array
    redone: Array
    frozen: Array
    overlap: Array


def mix(settings: MixupSettings, network: str) -> Mixup:
    """Learn the first task, and from there each mixed one."""
    settings = settings.only(networks=network)
    before = settings.first_network()
    count = len(settings.new)
    unseen = slice(settings.old_examples, settings.old_examples + settings.new_examples)
    source = settings.task(settings.old[:count], examples=unseen, tests=settings.tests)
    target = settings.task(settings.new, first_output=len(settings.old), examples=unseen, tests=1)
    x = source.x_test[:]
    y = source.y_test
    old = Task(x, y, x, y, classes=[i for i, name in enumerate(settings.old) if "+" not in name])
    seen = settings.task(settings.old, examples=min(settings.old_examples, 750), tests=1).x_train

    def scores(model: nn.Module) -> Array:
        redone = accuracy(model, old, batchnorm="average", calibration=seen)
        return np.array([accuracy(model, old), redone])

    start = scores(before)
    old_features = features(before, x)
    rows = []
    readout = before[-1].weight[:count].T  # type: ignore[index]
    for share in settings.shares:
        new = mixed_task(source, target, share, seed=settings.seed)
        sgd = settings.sgd(settings.new_rate, settings.new_epochs)
        after = train(before, [new], test="none", **sgd).model
        new_features = features(before, new.x_train[:])
        labels = new.y_train - len(settings.old)
        frozen = _frozen_drop(old_features, y, new_features, labels, readout, settings.steps)
        rows.append((*(start - scores(after)), frozen, feature_overlap(old_features, new_features)))
    return Mixup(*np.transpose(rows))


def _frozen_drop(
    old: Tensor, y: Tensor, new: Tensor, labels: Tensor, readout: Tensor, steps: int
) -> float:
    ends = (train_readout(old, new, labels, readout, steps=count) for count in (0, steps))
    before, after = (np.mean(end.old_logits.argmax(axis=1) == y.cpu().numpy()) for end in ends)
    return 100 * (before - after)


def _stored(name: str, **changes: Any) -> Experiment[MixupSettings, Mixup]:
    def seconds(s: MixupSettings) -> float:
        second = s.seconds(len(s.new), s.new_examples, s.new_epochs + 3)
        return s.first_seconds() + len(s.shares) * second

    halves = IN_THE_VGG | {"old_examples": 2500, "new_examples": 2500}
    small = {"shares": (0, 0.5, 1)}
    experiment = stored(name, mix, MixupSettings(**changes), seconds, gpu=halves, small=small)
    return replace(experiment, full_size=None)  # Even at the gpu size, a task has half the images.


_TWO = {
    "new": ("cat", "horse"),
    "shares": (0, 0.25, 0.5, 0.75, 1),
    "old_examples": 750,
    "old_epochs": 9,
}

MIXUP = _stored("mixup")
TWO_CLASS_MIXUP = _stored("mixup_two", old=("ship", "truck"), **_TWO)
OTHER_MIXUP = _stored("mixup_other", old=("ship", "truck", "bird+deer+dog+frog"), **_TWO)
