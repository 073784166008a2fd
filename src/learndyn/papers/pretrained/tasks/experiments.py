"""Forgetting at one gain, against the new text's similarity and the new head's scale."""

from dataclasses import dataclass

import numpy as np
import torch
from pydantic import PositiveFloat
from torch import Tensor

from learndyn.base.checks import Array
from learndyn.lab.results import Result
from learndyn.papers.pretrained.finetuning import (
    fine_tune,
    first_model,
    moved,
    score,
    starting_loss,
)
from learndyn.papers.pretrained.setup import Setup
from learndyn.papers.pretrained.sizes import live, stored
from learndyn.papers.pretrained.texts import TEXTS


@dataclass(frozen=True)
class Outcome(Result):
    """One fine-tune.

    Attributes:
        steps: That it took; NaN if it missed its gain.
        rise: Of the old task's test loss.
        gain: The fall of the new task's.
        distance: By which the body moved.
        similarity: The ``word_overlap`` of the two tasks' training passages.
    """

    steps: Array
    rise: Array
    gain: Array
    distance: Array
    similarity: Array


def word_overlap(a: Tensor, b: Tensor) -> float:
    """Return Σ √(pq) for the tokens' frequencies p and q: 1 if they agree, 0 if none is shared.

    >>> round(word_overlap(torch.tensor([0, 1]), torch.tensor([1, 2])), 6)
    0.5
    """
    words = 1 + int(max(a.max(), b.max()))
    p, q = (torch.bincount(x.flatten(), minlength=words).double() / x.numel() for x in (a, b))
    return float((p * q).sqrt().sum())


def learn_task(settings: Setup, new: str) -> Outcome:
    """Fine-tune on one new task, and see what that cost."""
    settings = settings.only(new=new)
    old_task = settings.text(settings.old).task
    new_task = settings.text(new).task
    before = first_model(settings)
    after, steps = fine_tune(settings, before)
    return Outcome(
        steps=np.array(steps),
        rise=np.array(score(after, old_task).loss - score(before, old_task).loss),
        gain=np.array(starting_loss(before, new_task) - score(after, new_task).loss),
        distance=np.array(moved(before, after)),
        similarity=np.array(word_overlap(old_task.x_train, new_task.x_train)),
    )


class HeadSettings(Setup):
    """Each of ``head_scales`` multiplies ``head_scale``."""

    head_scales: tuple[PositiveFloat, ...] = (0.3, 1.0, 3.0, 10.0)


def scale_head(settings: HeadSettings, scale: float) -> Outcome:
    """Learn the first new task from a larger or a smaller head."""
    scaled = settings.model_copy(update={"head_scale": settings.head_scale * scale})
    return learn_task(scaled, settings.new[0])


def _passes(settings: Setup) -> float:
    return 4 * settings.tests + settings.examples


LADDER = stored(
    "ladder",
    learn_task,
    Setup,
    _passes,
    "decoder",
    sweep={"new": "new"},
    new=tuple(TEXTS),
    tunings="full",
    gain=0.15,
    interval=2,
    halvings=4,  # So small a gain takes a step or two, over which the loss is far from linear.
)
HEADS = stored(
    "heads",
    scale_head,
    HeadSettings,
    _passes,
    "encoder",
    sweep={"scale": "head_scales"},
    small={"head_scales": (1, 10)},
    new="eras",
    tunings="full",
)
TINY = live("tiny_ladder", LADDER)
