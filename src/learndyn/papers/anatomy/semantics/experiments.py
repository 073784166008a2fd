"""Whether a new task harms the old one more when their classes are alike."""

import copy
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
from pydantic import PositiveFloat, PositiveInt, model_validator
from torch import nn

from learndyn.base.checks import Array
from learndyn.continual import Task, train
from learndyn.lab.experiment import Experiment
from learndyn.lab.results import Result
from learndyn.papers.anatomy.networks import FirstTask, accuracy, features
from learndyn.papers.anatomy.sizes import IN_THE_VGG, live, stored
from learndyn.probes import feature_overlap, interpolate

Setup = Literal["two", "other", "four"]
# The order of the second tasks, and of the first task's groups.
ANIMALS = 0
OBJECTS = 1
STORED, REDONE, STATISTICS_ONLY = range(3)


class SemanticSettings(FirstTask):
    """A first task, followed either by new animals or by new objects, with a head of their own.

    Attributes:
        setups: The first task is the objects alone (``two``), those and one class that pools the
            ``others`` (``other``), or the animals and the objects (``four``).
        old: Its objects.
        animals: Its animals.
        tests: Test images of each class; None is all of them.
    """

    setups: tuple[Setup, ...] = ("two", "other", "four")
    old: tuple[str, ...] = ("ship", "truck")
    animals: tuple[str, ...] = ("deer", "dog")
    others: tuple[str, ...] = ("bird", "deer", "dog", "frog")
    new_animals: tuple[str, ...] = ("cat", "horse")
    new_objects: tuple[str, ...] = ("airplane", "automobile")
    old_examples: PositiveInt | None = 750
    new_examples: PositiveInt | None = 750
    old_epochs: PositiveInt = 9
    new_epochs: PositiveInt = 9
    old_rate: PositiveFloat = 0.05
    new_rate: PositiveFloat = 0.05
    tests: PositiveInt | None = None
    runs: PositiveInt = 5

    @model_validator(mode="after")
    def _heads_fit(self) -> Self:
        need = len(self.old + self.animals) + max(len(self.new_animals), len(self.new_objects))
        if self.outputs < need:
            raise ValueError(f"these tasks need outputs of at least {need}")
        return self

    def class_fields(self) -> tuple[str, ...]:
        return ("old", "animals", "others", "new_animals", "new_objects")


@dataclass(frozen=True)
class Interference(Result):
    """Accuracies in percent. A group that the first task lacks has NaN.

    Attributes:
        before: (statistics, group): on the first task's animals and on its objects, at θ₁. Its
            classes all compete, but for a pooled one.
        after: (second task, statistics, group): the same at θ₂. BatchNorm's statistics are the
            stored ones; or redone on the first task; or θ₂'s with θ₁'s weights.
        new: (second task,): its own accuracy.
        overlap: (second task,): of its last-layer features with the first task's, at θ₁.
    """

    before: Array
    after: Array
    new: Array
    overlap: Array

    @property
    def drop(self) -> Array:
        """``before`` less ``after``."""
        return self.before[..., None, :, :] - self.after


def interfere(settings: SemanticSettings, network: str, setup: Setup) -> Interference:
    """Learn the first task, and from there each of the two second tasks."""
    settings = settings.only(networks=network)
    animals = settings.animals if setup == "four" else ()
    pooled = ("+".join(settings.others),) if setup == "other" else ()
    first = settings.model_copy(update={"old": settings.old + animals + pooled})
    before = first.first_network()
    calibration = first.task(first.old, examples=first.old_examples, tests=1).x_train[:3000]
    old = settings.task(settings.old + animals, examples=1, tests=settings.tests)
    is_animal = old.y_test >= len(settings.old)

    def scores(model: nn.Module) -> list[list[float]]:
        redone = interpolate(model, model, 0, batchnorm="average", calibration=calibration)
        models = model, redone, _with_statistics(before, model)
        return [[_on_part(each, old, part) for part in (is_animal, ~is_animal)] for each in models]

    rows = []
    for classes in (settings.new_animals, settings.new_objects):
        options = {"examples": settings.new_examples, "tests": settings.tests}
        new = settings.task(classes, first_output=len(first.old), **options)
        sgd = settings.sgd(settings.new_rate, settings.new_epochs)
        after = train(before, [new], test="none", **sgd).model
        overlap = feature_overlap(*(features(before, task.x_test) for task in (old, new)))
        rows.append((scores(after), accuracy(after, new), overlap))
    return Interference(np.array(scores(before)), *map(np.array, zip(*rows, strict=True)))


def _on_part(model: nn.Module, task: Task, part: Any) -> float:
    if not part.any():
        return np.nan
    x = task.x_test[part]
    y = task.y_test[part]
    return accuracy(model, Task(x, y, x, y, classes=task.classes))


def _with_statistics(model: nn.Module, source: nn.Module) -> nn.Module:
    model = copy.deepcopy(model)
    model.load_state_dict(dict(source.named_buffers()), strict=False)
    return model


def _stored(
    name: str, large: dict[str, Any], **changes: Any
) -> Experiment[SemanticSettings, Interference]:
    return stored(
        name,
        interfere,
        SemanticSettings(**changes),
        lambda s: 4 * s.first_seconds(),
        sweep={"setup": "setups"},
        # The pooled class is to be no larger than the others.
        gpu={"old_examples": 5000} | large,
    )


_BOTH = ("two", "four")

SEMANTICS = _stored("semantics", {"networks": ("resnet", "vgg")})
VARIANTS = {
    "VGG": _stored(
        "semantics_vgg",
        IN_THE_VGG,
        networks=("vgg",),
        old_epochs=12,
        new_epochs=12,
        old_rate=0.06,
        new_rate=0.06,
    ),
    "DenseNet": _stored("semantics_densenet", {}, networks=("densenet",), setups=_BOTH),
    "other classes": _stored(
        "semantics_classes",
        IN_THE_VGG,
        setups=_BOTH,
        old=("airplane", "truck"),
        animals=("bird", "horse"),
        others=("cat", "frog"),
        new_animals=("deer", "dog"),
        new_objects=("automobile", "ship"),
    ),
    "CIFAR-100": _stored(
        "semantics_cifar100",
        IN_THE_VGG,
        dataset="cifar100",
        setups=_BOTH,
        old=("bus", "tractor"),
        animals=("leopard", "elephant"),
        others=("apple", "lamp"),
        new_animals=("wolf", "camel"),
        new_objects=("pickup_truck", "streetcar"),
    ),
}

DIGITS = live("digit_semantics", SEMANTICS, setups=("two",))
