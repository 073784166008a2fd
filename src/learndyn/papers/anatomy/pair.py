"""Two tasks in turn: Split CIFAR-10, and the distribution shift within CIFAR-100."""

from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt, model_validator
from torch import nn

from learndyn.base.checks import Array
from learndyn.continual import Task, train
from learndyn.data.sources import CIFAR10
from learndyn.papers.anatomy.networks import FirstTask, Weights
from learndyn.papers.anatomy.resuming import Resuming


class SecondTask(FirstTask):
    """Adds the second task. With ``shared_head``, its classes reuse the first task's outputs."""

    new: tuple[str, ...] = CIFAR10.classes[5:]
    new_examples: PositiveInt | None = 1000
    new_epochs: PositiveInt = 9
    new_rate: PositiveFloat = 0.1
    shared_head: bool = False

    @model_validator(mode="after")
    def _heads_fit(self) -> Self:
        if self.outputs < (need := max(len(self.old), self._first_output + len(self.new))):
            raise ValueError(f"these tasks need outputs of at least {need}")
        return self

    @property
    def _first_output(self) -> int:
        return 0 if self.shared_head else len(self.old)

    def class_fields(self) -> tuple[str, ...]:
        return ("old", "new")

    def new_task(self, tests: int | None) -> Task:
        """Make the second task."""
        options = {"first_output": self._first_output, "examples": self.new_examples}
        return self.task(self.new, tests=tests, **options)

    def new_sgd(self) -> dict[str, Any]:
        """Return the arguments of ``train`` for the second task."""
        return self.sgd(self.new_rate, self.new_epochs)

    def second_network(self) -> nn.Sequential:
        """Return θ₂, the network after plain training on the second task."""
        return self.trained(_learn_second, SecondTask)

    def second_seconds(self) -> float:
        """Estimate the cost of the second task."""
        return self.seconds(len(self.new), self.new_examples, self.new_epochs + 1)


def _learn_second(settings: SecondTask) -> Weights:
    task = settings.new_task(tests=1)
    before = settings.first_network()
    return Weights.of(train(before, [task], Resuming(), test="none", **settings.new_sgd()).model)


class TaskPair(SecondTask):
    """Adds how the two networks are measured.

    Attributes:
        tests: Test images of each class; None is all of them.
        kept_examples: The first task's training images, of each class, that a measurement or a
            remedy may use afterwards.
        similarity_examples: Test images on which representations are compared.
    """

    tests: PositiveInt | None = None
    kept_examples: PositiveInt = 1000
    similarity_examples: Annotated[int, Field(ge=8)] = 500

    def tasks(self) -> tuple[Task, Task]:
        """Return the first task, with only its kept training images, and the second."""
        kept = min(self.kept_examples, self.old_examples or self.kept_examples)
        return self.task(self.old, examples=kept, tests=self.tests), self.new_task(self.tests)


def recovered(before: Array, after: Array, repaired: Array) -> Array:
    """Return the share of a drop in accuracy that a repair makes up, or NaN if there was none."""
    return (repaired - after) / np.where(before > after, before - after, np.nan)


# Five superclasses of CIFAR-100 share one head, and each changes from one subclass to another.
SHIFT: dict[str, Any] = {
    "dataset": "cifar100",
    "old": ("dolphin", "apple", "lamp", "maple_tree", "bicycle"),
    "new": ("whale", "orange", "television", "willow_tree", "motorcycle"),
    "shared_head": True,
    "outputs": 5,
    "old_epochs": 12,
    "new_epochs": 12,
}


# Their released names.
Second = SecondTask
Pair = TaskPair
