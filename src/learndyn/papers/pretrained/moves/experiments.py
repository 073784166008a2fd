"""The old task along the straight line that a fine-tune's change of weights defines."""

import itertools
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
import torch
from pydantic import Field, PositiveFloat, PositiveInt
from torch import Tensor, nn
from torch.func import functional_call
from torch.nn.functional import cross_entropy

from learndyn.base.checks import Array
from learndyn.continual import Task
from learndyn.lab.results import Result
from learndyn.papers.pretrained.finetuning import (
    ForSteps,
    fine_tune,
    first_model,
    learn,
    moved,
    second_model,
)
from learndyn.papers.pretrained.setup import Setup
from learndyn.papers.pretrained.sizes import MODELS, live, stored
from learndyn.probes import loss_along_line

_NUDGE = 0.1  # Of the move. Differences over less would drown in float32's rounding.


class LineSettings(Setup):
    """Adds the number of ``points`` on each line."""

    points: Annotated[int, Field(ge=3)] = 5


@dataclass(frozen=True)
class Lines(Result):
    """The old task's ``loss`` from θ₁ to a fine-tune. Axes: (plain, multitask), point."""

    steps: Array
    loss: Array


def trace_lines(settings: LineSettings, tuning: str, new: str) -> Lines:
    """Reach the same gain with the old task's examples and without, and walk to both."""
    settings = settings.only(tunings=tuning, new=new)
    old = settings.text(settings.old).task
    before = first_model(settings)
    ends = second_model(settings, before), fine_tune(settings, before, multitask=True)
    how = settings.objective(settings.old)
    how.update(points=settings.points, batch_size=32)
    lines = [loss_along_line(before, end, old.x_test, old.y_test, **how).loss for end, _ in ends]
    return Lines(np.array([steps for _, steps in ends]), np.array(lines))


class MoveSettings(Setup):
    """A fine-tune for each of ``factors`` on the learning rate, and each of ``durations``."""

    factors: tuple[PositiveFloat, ...] = (0.1, 0.3, 1.0)
    durations: tuple[PositiveInt, ...] = (2, 8)


@dataclass(frozen=True)
class Expansion(Result):
    """The old task under a move Δ. In a sweep, the last axes are the factor and the duration.

    Attributes:
        length: ‖Δ‖, without the encoder's heads.
        rise: Of the loss.
        slope: g·Δ.
        curvature: Δ·HΔ.
        linear_rise: The rise in the linearised model, whose logits are f + JΔ.
        error: The norm of that model's error in the logits, over the norm of their true change.
    """

    length: Array
    rise: Array
    slope: Array
    curvature: Array
    linear_rise: Array
    error: Array


@torch.no_grad()
def expand(before: nn.Module, after: nn.Module, task: Task, nudge: float = _NUDGE) -> Expansion:
    """Take the derivatives along a move by central differences, which need no backward pass."""
    ends = dict(after.named_parameters())
    labels = task.y_test.to(task.x_test.device)
    labels = labels - task.classes[0] if task.classes else labels[:, 1:].flatten()

    def logits(alpha: float) -> Tensor:
        weights = {name: start.lerp(ends[name], alpha) for name, start in before.named_parameters()}
        found = functional_call(before, weights, task.x_test).logits
        found = found[:, list(task.classes)] if task.classes else found[:, :-1].flatten(0, 1)
        return found.double() - found.double().mean(dim=1, keepdim=True)

    def loss(values: Tensor) -> float:
        return float(cross_entropy(values, labels))

    back, start, ahead, end = map(logits, (-nudge, 0, nudge, 1))
    linear = start + (ahead - back) / (2 * nudge)
    behind, here, further = map(loss, (back, start, ahead))
    return Expansion(
        length=np.array(moved(before, after)),
        rise=np.array(loss(end) - here),
        slope=np.array((further - behind) / (2 * nudge)),
        curvature=np.array((further - 2 * here + behind) / nudge**2),
        linear_rise=np.array(loss(linear) - here),
        error=np.array(float((end - linear).norm() / (end - start).norm())),
    )


def make_moves(settings: MoveSettings, tuning: Any) -> Expansion:
    """Fine-tune on the first new task at each rate, for each time."""
    old = settings.text(settings.old).task
    new = settings.text(settings.new[0]).task
    before = first_model(settings)
    found = []
    for factor, steps in itertools.product(settings.factors, settings.durations):
        rate = factor * settings.rate_of(tuning)
        after = learn(settings, before, [new], ForSteps(steps=steps), tuning, rate)
        found.append(expand(before, after, old))
    return Expansion.stack(found, (len(settings.factors), len(settings.durations)))


_FIRST = {"decoder": "scripture", "encoder": "eras"}
LINES = {
    model: stored(
        "lines",
        trace_lines,
        LineSettings,
        lambda s: 2 * s.points * s.tests + 2 * s.examples,
        model,
        sweep={"tuning": "tunings", "new": "new"},
        tunings="full",
        new=_FIRST[model],
    )
    for model in MODELS
}
_OWN: dict[str, dict[str, Any]] = {"decoder": {"tests": 16}, "encoder": {"durations": (4, 16)}}
MOVES = {
    model: stored(
        "moves",
        make_moves,
        MoveSettings,
        lambda s: len(s.factors) * sum(6 * s.tests + 4 * n * s.batch_size for n in s.durations),
        model,
        sweep={"tuning": "tunings"},
        small={"factors": (0.1, 1), "durations": (2, 4)},
        new=_FIRST[model],
        **_OWN[model],
    )
    for model in MODELS
}
TINY = live("tiny_moves", MOVES["decoder"], tunings="full", factors=(0.01, 0.1, 1), durations=4)
