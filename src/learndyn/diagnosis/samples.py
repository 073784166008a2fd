"""The examples of a task that a diagnosis uses, in parts that share no example."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, cast

import numpy as np
import torch
from torch import Tensor

from learndyn.base.errors import InputError
from learndyn.continual import Task
from learndyn.models.arrays import Inputs, each_tensor, real_positions, spans
from learndyn.models.data import Data, as_data
from learndyn.models.objectives import Classes, Objective, Tokens
from learndyn.models.problem import labelled
from learndyn.models.sources import is_source
from learndyn.nets.parts import seeded

FEWEST = 4  # Examples in a part.


class Origin(NamedTuple):
    """Where an example is in the user's data, and its text or its picture, as a PNG file."""

    place: str
    text: str | None = None
    picture: bytes | None = None


class Batch(NamedTuple):
    rows: Tensor
    x: Inputs
    y: Tensor


@dataclass(frozen=True, eq=False)
class Examples:
    """Inputs and labels. If they are ``ragged``, a batch may lose the padding on its right."""

    x: Inputs
    y: Tensor
    origins: Sequence[Origin]
    ragged: bool = False

    def __len__(self) -> int:
        return len(self.y)

    def __getitem__(self, rows: slice) -> "Examples":
        return Examples(self.x[rows], self.y[rows], self.origins[rows], self.ragged)

    def batches(self, size: int) -> Iterator[Batch]:
        """Go through the examples once. Ragged ones of like length share a batch."""
        real = real_positions(self.x) if self.ragged else None
        order = torch.arange(len(self)) if real is None else real.sum(1).argsort(stable=True)
        for cut in spans(len(self), size, pairs=size > 1):
            rows = order[cut]
            x = self.x[rows]
            y = self.y[rows]
            if real is not None:
                width = int(real[rows].any(0).nonzero().max()) + 1
                x = each_tensor(x, lambda tensor, width=width: tensor[:, :width])  # type: ignore[misc]
                y = y[:, :width] if y.ndim == 2 else y
            yield Batch(rows, x, y)


class Sizes(NamedTuple):
    """The most examples in each part of a sample."""

    fit: int
    choose: int
    test: int


@dataclass(frozen=True)
class Sample:
    """One task's examples.

    Attributes:
        fit: For whatever a repair or a probe learns from data.
        choose: For choosing among repairs.
        test: For the scores before and after.
        confirm: The test examples that score the repairs: all of them, unless some must choose.
        has_own_test: Whether the user set the test examples apart, as ones that no model saw.
        class_names: By output, where they are known.
    """

    fit: Examples
    choose: Examples
    test: Examples
    confirm: Examples
    has_own_test: bool
    classes: tuple[int, ...] | None = None
    objective: Objective | None = None
    class_names: Mapping[int, str] | None = None

    @property
    def unit(self) -> str:
        """What the task is scored in."""
        return "perplexity" if isinstance(self.objective, Tokens) else "accuracy"

    def choosing_on_test(self) -> "Sample":
        """Choose on one half of the test examples, and score the repairs on the other."""
        half = len(self.test) // 2
        return replace(self, choose=self.test[:half], confirm=self.test[half:])


def draw(
    name: str, task: Any, sizes: Sizes, rng: np.random.Generator, objective: Objective | None
) -> Sample:
    """Sample a task that is in tensors or loaders. With no test examples, a fifth are held out.

    ``objective`` is the model's own, if its kind is known.
    """
    if _holds_labels(task) or (objective and hasattr(task, "ndim")):
        task = task, None
    if not isinstance(task, Task) and not (isinstance(task, tuple | list) and len(task) in (2, 4)):
        raise InputError(
            f"{name} must be (x_train, y_train, x_test, y_test), or a Task, or (x, y), or a "
            f"loader, or a file, not {type(task).__name__}."
        )
    has_own_test = isinstance(task, Task) or len(task) == 4 or _holds_labels(task[1])
    classes = None
    try:
        if has_own_test:
            task = task if isinstance(task, Task) else Task(*task, objective=objective)
            train_data = task.train
            test_data = task.test
            classes = task.classes
            objective = task.objective or objective
            train, test = (rng.permutation(len(data)) for data in (train_data, test_data))
        else:
            x, y = cast(Any, task)
            data = as_data(x, y, ("x", "y"))
            train_data = test_data = labelled(data, objective or Classes(), "y")
            test, train = np.split(rng.permutation(len(data)), [len(data) // 5])
    except InputError as error:
        raise InputError(f"In {name}: {error}") from None
    if objective is not None and not isinstance(objective, Classes):
        raise InputError(
            f"diagnose needs a class label for each example or token; {name} has none."
        )
    if min(len(train), len(test)) < FEWEST:
        raise InputError(
            f"{name} needs at least {FEWEST} training and {FEWEST} test examples, but has "
            f"{len(train)} and {len(test)}."
        )
    choose, fit = np.split(train, [min(sizes.choose, len(train) // 2)])
    tested = _take(test_data, test[: sizes.test])
    return Sample(
        fit=_take(train_data, fit[: sizes.fit]),
        choose=_take(train_data, choose),
        test=tested,
        confirm=tested,
        has_own_test=has_own_test,
        classes=classes,
        objective=objective,
    )


def _holds_labels(value: Any) -> bool:
    return isinstance(value, Mapping) or is_source(value)


def _take(data: Data, rows: Any) -> Examples:
    with seeded(0):
        inputs, labels = data.take(torch.from_numpy(rows))
    assert labels is not None
    return Examples(inputs, labels, [Origin(f"row {row}") for row in rows])
