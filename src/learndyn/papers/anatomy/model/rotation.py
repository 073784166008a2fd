"""The frozen-feature model on a trained network's features, turned away from the old task's."""

from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt, model_validator

from learndyn.base.checks import Array, as_array
from learndyn.lab.results import Result
from learndyn.papers.anatomy.networks import FirstTask, Network, features
from learndyn.papers.anatomy.sizes import stored
from learndyn.theory.frozen import Descent, train_rotated

FORMS = ("padded", "paired")
_SHOWN = 200


class RotationSettings(FirstTask):
    """Two tasks of two classes share the head, which alone trains, without its bias.

    Attributes:
        degrees: The angles by which the new task's features are turned.
        steps: Full-batch steps.
        tests: Test images of each class; None is all of them.
    """

    networks: tuple[Network, ...] = ("vgg",)
    old: tuple[str, ...] = ("automobile", "airplane")
    new: tuple[str, ...] = ("cat", "horse")
    degrees: tuple[Annotated[float, Field(ge=0, le=90)], ...] = tuple(11.25 * n for n in range(9))
    old_examples: PositiveInt | None = 750
    new_examples: PositiveInt | None = 750
    old_epochs: PositiveInt = 12
    old_rate: PositiveFloat = 0.06
    steps: PositiveInt = 1000
    tests: PositiveInt | None = None

    @model_validator(mode="after")
    def _two_classes(self) -> Self:
        if (len(self.old), len(self.new)) != (2, 2):
            raise ValueError("old and new need two classes each")
        return self

    def class_fields(self) -> tuple[str, ...]:
        return ("old", "new")


@dataclass(frozen=True)
class Rotation(Result):
    """What the new task does to the old one. Axes: form (padded, paired), angle, test image.

    Attributes:
        before: The old task's accuracy at the start, in percent.
        after: Its accuracy at the end.
        margins_before: The right logit less the wrong one at the start, for the first images.
        margins: Those at the end.
        change: The largest change of an old logit.
        moved: ‖ΔW‖ / ‖W‖.
        new_loss: The new task's training loss at the end.
    """

    before: Array
    after: Array
    margins_before: Array
    margins: Array
    change: Array
    moved: Array
    new_loss: Array


def rotate(settings: RotationSettings, network: str) -> Rotation:
    """Learn the first task in full, and the second with the head alone, at each angle."""
    settings = settings.only(networks=network)
    model = settings.first_network()
    old = settings.task(settings.old, examples=1, tests=settings.tests)
    new = settings.task(settings.new, examples=settings.new_examples, tests=1)
    g1, g2 = (as_array("features", features(model, x[:])) for x in (old.x_test, new.x_train))
    readout = as_array("readout", model[-1].weight[:2].T)  # type: ignore[index]

    def margins(logits: Array) -> Array:
        return (logits[:, 1] - logits[:, 0]) * (2 * old.y_test.numpy() - 1)

    def measured(end: Descent) -> Rotation:
        w = np.pad(readout, ((0, len(end.readout) - len(readout)), (0, 0)))
        was = margins(g1 @ readout)
        now = margins(end.old_logits)
        return Rotation(
            before=np.array(100 * np.mean(was > 0)),
            after=np.array(100 * np.mean(now > 0)),
            margins_before=was[:_SHOWN],
            margins=now[:_SHOWN],
            change=np.abs(end.old_logits - g1 @ readout).max(),
            moved=np.array(np.linalg.norm(end.readout - w) / np.linalg.norm(w)),
            new_loss=end.loss[-1],
        )

    task = g1, g2, new.y_train, readout, np.radians(settings.degrees)
    ends = [end for form in FORMS for end in train_rotated(*task, steps=settings.steps, form=form)]
    points = [measured(end) for end in ends]
    return Rotation.stack(points, (len(FORMS), len(settings.degrees)))


ROTATION = stored(
    "rotation",
    rotate,
    RotationSettings(),
    lambda s: s.first_seconds() + 1e-3 * s.steps * len(s.degrees),
    small={"degrees": (0, 45, 90), "steps": 50},
)
