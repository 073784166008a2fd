"""A short reminder of the old task, and the repairs of ``diagnose``, which take no step."""

import itertools
import math
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt
from torch import nn

from learndyn.base.checks import Array
from learndyn.continual import Task
from learndyn.diagnosis import diagnose
from learndyn.lab.results import Result
from learndyn.papers.pretrained.finetuning import (
    ForSteps,
    first_model,
    learn,
    score,
    second_model,
    starting_loss,
)
from learndyn.papers.pretrained.setup import Setup
from learndyn.papers.pretrained.sizes import MODELS, live, stored

KINDS = {
    "reset": "Reset a part",
    "interpolate": "One α",
    "depth": "α by depth",
    "fisher": "Fisher-weighted",
    "input-weighted": "Input-weighted",
}


class ReminderSettings(Setup):
    """A reminder is this many steps on the old task, in full, at ``reminder_share`` of the rate."""

    reminder_steps: PositiveInt = 4
    reminder_share: PositiveFloat = 0.25


@dataclass(frozen=True)
class Reminder(Result):
    """Each fine-tune before its reminder and after. Axes: tuning, new task, (before, after).

    Attributes:
        steps: (tuning, new task): that the fine-tune took.
        excess: The old task's loss above θ₁'s. After the reminder, θ₁ has had one too.
        gain: On the new task.
    """

    steps: Array
    excess: Array
    gain: Array


def remind(settings: ReminderSettings) -> Reminder:
    """Give θ₁ and each of its fine-tunes the same few steps on the old task."""
    old = settings.text(settings.old).task
    method = ForSteps(steps=settings.reminder_steps)

    def both(model: nn.Module) -> list[nn.Module]:
        rate = settings.reminder_share * settings.rate
        return [model, learn(settings, model, [old], method, rate=rate)]

    def losses(models: list[nn.Module], task: Task) -> Array:
        return np.array([score(model, task).loss for model in models])

    before = first_model(settings)
    control = losses(both(before), old)
    found = []
    for tuning, name in itertools.product(settings.tunings, settings.new):
        after, steps = second_model(settings.only(tunings=tuning, new=name), before)
        models = both(after)
        new = settings.text(name).task
        gain = starting_loss(before, new) - losses(models, new)
        found.append(Reminder(np.array(steps), losses(models, old) - control, gain))
    return Reminder.stack(found, (len(settings.tunings), len(settings.new)))


class RepairSettings(Setup):
    """Repairs are scored on ``scored`` passages of each task, which no model has seen."""

    scored: Annotated[int, Field(ge=12)] = 32


@dataclass(frozen=True)
class Repairs(Result):
    """The best repair of each of ``KINDS``. NaN means that ``diagnose`` had no cause to try it.

    The shares are of a change in loss for the decoder, and in accuracy for the encoder.
    """

    steps: Array
    recovered: Array
    kept: Array

    @property
    def score(self) -> Array:
        """The smaller of the two shares."""
        return np.minimum(self.recovered, self.kept)


def repair(settings: RepairSettings, tuning: str, new: str) -> Repairs:
    """Diagnose a fine-tune as a user would."""
    settings = settings.only(tunings=tuning, new=new)
    before = first_model(settings)
    after, steps = second_model(settings, before)
    tasks = (
        settings.unseen(name, 2 * settings.scored, settings.scored) for name in (settings.old, new)
    )
    options = {"examples": settings.scored, "seed": settings.seed, "progress": False}
    report = diagnose(before, after, *tasks, shared_head=True, **options)  # type: ignore[arg-type]
    best = {each.kind.split()[0]: each for each in report.repairs}

    def shares(name: str) -> Array:
        found = (getattr(best.get(kind), name, None) for kind in KINDS)
        return np.array([math.nan if share is None else share.value for share in found])

    return Repairs(np.array(steps), shares("recovered"), shares("kept"))


REMINDERS = {
    model: stored(
        "reminder",
        remind,
        ReminderSettings,
        lambda s: 5 * (5 * s.tests + 5 * s.reminder_steps * s.batch_size),
        model,
        small={"tunings": "full"},
    )
    for model in MODELS
}
_OWN = {"decoder": {"new": "scripture"}, "encoder": {"new": "eras", "scored": 512}}
REPAIRS = {
    model: stored(
        "repairs",
        repair,
        RepairSettings,
        lambda s: 60 * s.scored,
        model,
        sweep={"tuning": "tunings", "new": "new"},
        small={"scored": 48},
        tunings="full",
        **_OWN[model],  # type: ignore[arg-type]
    )
    for model in MODELS
}
TINY = live("tiny_reminder", REMINDERS["decoder"], tunings=("full", "lora"))
