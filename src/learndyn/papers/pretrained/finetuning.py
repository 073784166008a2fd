"""Fine-tunes that stop at a given gain on the new task. Each is trained once, and then shared."""

import copy
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils import parameters_to_vector

from learndyn.base.checks import Array
from learndyn.continual import Batch, Lesson, Method, Task, train
from learndyn.lab.results import Result
from learndyn.lab.sweep import shared
from learndyn.models.pretrained import merged
from learndyn.papers.pretrained import networks
from learndyn.papers.pretrained.setup import Setup, Tuning
from learndyn.probes import Score, evaluate

# θ₁ depends on these settings alone, so all fine-tunes that agree in them share it.
_DECIDE_THE_FIRST = (
    "dataset", "model", "blocks", "old", "length", "batch_size", "checks", "tests", "old_steps",
    "old_rate", "seed", "device", "dtype",
)  # fmt: skip


@dataclass(kw_only=True)
class ForSteps(Method):
    """Take this many steps."""

    steps: int

    def batches(self, lesson: Lesson) -> Iterator[Batch]:
        return islice(lesson.batches(), self.steps)


@dataclass(kw_only=True)
class UntilLoss(Method):
    """Train until the loss on some held-out examples falls to a target, or the data run out.

    The last ``interval`` steps are then cut short, along their chord, by as much as they overshot.
    Given two tasks, it trains on both together, and checks the second.

    Attributes:
        held_out: Holds those examples.
        halvings: Of that chord, before the loss on it is taken to be linear.
        report: Is given the number of steps, with a fraction for those cut short. It is not
            called if the target is missed.
    """

    held_out: Task
    target: float
    interval: int
    halvings: int
    report: Callable[[float], object]

    def begin_task(self, lesson: Lesson) -> None:
        self._is_last = lesson.index + 1 == lesson.task_count

    def batches(self, lesson: Lesson) -> Iterator[Batch]:
        if not self._is_last:
            return
        weights = lesson.learner.weights
        earlier = weights.clone()
        above = self._excess(lesson)
        for step, batch in enumerate(lesson.batches(), 1):
            if lesson.index:  # With an earlier task, its examples double each batch.
                rows = lesson.rng.permutation(len(lesson.tasks[0].train))[: len(batch)]
                batch += lesson.take(rows, 0)
            yield batch
            if step % self.interval:
                continue
            if (excess := self._excess(lesson)) <= 0:
                share = self._share_of_chord(lesson, earlier, above, excess)
                self.report(step - (1 - share) * self.interval)
                return
            above = excess
            earlier.copy_(weights)

    def _share_of_chord(self, lesson: Lesson, start: Tensor, above: float, below: float) -> float:
        """Move back to where the chord from ``start`` meets the target, and return that place."""
        weights = lesson.learner.weights
        end = weights.clone()
        low = 0.0
        high = 1.0
        for _ in range(self.halvings):
            middle = (low + high) / 2
            torch.lerp(start, end, middle, out=weights)
            if (excess := self._excess(lesson)) > 0:
                low, above = middle, excess
            else:
                high, below = middle, excess
        share = low + (high - low) * above / (above - below) if above > 0 else 0.0
        torch.lerp(start, end, share, out=weights)
        return share

    def _excess(self, lesson: Lesson) -> float:
        learner = lesson.learner
        x = learner.feed(self.held_out.x_test)
        y = learner.feed.targets(self.held_out.y_test)
        batch = Batch(x, y, torch.full((len(y),), lesson.index, device=y.device))
        return float(learner.loss_of(learner.logits(x), batch)) - self.target


@dataclass(frozen=True)
class Weights(Result):
    """A model's parameters, end to end, and the steps that it took; NaN if it missed its gain."""

    vector: Array
    steps: Array


def score(model: nn.Module, task: Task) -> Score:
    """Test a model on a task."""
    how: dict[str, Any] = {"objective": task.objective, "classes": task.classes}
    return evaluate(model, task.x_test, task.y_test, batch_size=32, **how)


def starting_loss(before: nn.Module, task: Task) -> float:
    """Return the loss from which a gain counts. With a new head, it is that of guessing."""
    return math.log(len(task.classes)) if task.classes else score(before, task).loss


def learn(
    settings: Setup,
    model: nn.Module,
    tasks: list[Task],
    method: Method,
    tuning: Tuning = "full",
    rate: float | None = None,
) -> nn.Module:
    """Return a copy of the model that has trained on the tasks, with any adapter merged in."""
    if tuning == "lora":
        model = networks.with_lora(settings.model, model, settings.rank, settings.seed)
    rate = rate or settings.rate_of(tuning)
    adam = partial(torch.optim.AdamW, lr=rate, weight_decay=0, fused=True)
    options: dict[str, Any] = {"batch_size": settings.batch_size, "seed": settings.seed}
    trained = train(model, tasks, method, optimizer=adam, test="none", **options).model
    return merged(trained) if tuning == "lora" else trained


def pretrained(settings: Setup) -> nn.Module:
    """Return the model as it comes, with this seed's heads if it is the encoder."""
    if settings.dataset == "babble":
        model = networks.tiny(settings.model, settings.blocks)
    else:
        model = networks.downloaded(settings.model)
    if not settings.is_decoder:
        weight = model.get_parameter(f"{networks.HEAD}.weight")
        drawn = np.random.default_rng(settings.seed).normal(size=weight.shape)
        weight.data.copy_(torch.from_numpy(networks.HEAD_DEVIATION * drawn))
    return model.to(settings.device, getattr(torch, settings.dtype))


def first_model(settings: Setup) -> nn.Module:
    """Return θ₁, the model that knows the old task."""
    model = pretrained(settings)
    if settings.is_decoder and settings.dataset == "texts":
        return model
    own = {name: getattr(settings, name) for name in _DECIDE_THE_FIRST}
    own["examples"] = settings.old_steps * settings.batch_size
    _load(model, shared(_learn_old, Setup.model_construct(**own))["vector"])
    return model


def second_model(settings: Setup, before: nn.Module) -> tuple[nn.Module, float]:
    """Return θ₂ for the first of ``new`` and of ``tunings``, and the steps that it took."""
    own = Setup(**{name: getattr(settings, name) for name in Setup.model_fields})
    found = shared(_learn_new, own)
    return _load(copy.deepcopy(before), found["vector"]), float(found["steps"])


def fine_tune(
    settings: Setup, before: nn.Module, *, multitask: bool = False
) -> tuple[nn.Module, float]:
    """Train on the first of ``new``, or on it and the old task together, until it has its gain."""
    (name,) = settings.new
    new = settings.text(name)
    target = starting_loss(before, new.check) - settings.gain
    if new.task.classes:
        before = copy.deepcopy(before)
        head = before.get_parameter(f"{networks.HEAD}.weight")
        head.data[list(new.task.classes)] *= settings.head_scale
    steps: list[float] = []
    until = UntilLoss(
        held_out=new.check,
        target=target,
        interval=settings.interval,
        halvings=settings.halvings,
        report=lambda count: steps.append(count),  # train copies its method, but not a closure.
    )
    tasks = [settings.text(settings.old).task, new.task] if multitask else [new.task]
    after = learn(settings, before, tasks, until, settings.tunings[0])
    return after, steps[0] if steps else math.nan


def moved(before: nn.Module, after: nn.Module) -> float:
    """Return the distance between two models' bodies."""
    ends = networks.body(after)
    changes = ((ends[name] - start).detach() for name, start in networks.body(before).items())
    return math.hypot(*(float(change.double().norm()) for change in changes))


def _learn_old(settings: Setup) -> Weights:
    task = settings.text(settings.old).task
    model = learn(settings, pretrained(settings), [task], Method(), rate=settings.old_rate)
    return _flat(model, settings.old_steps)


def _learn_new(settings: Setup) -> Weights:
    return _flat(*fine_tune(settings, first_model(settings)))


def _flat(model: nn.Module, steps: float) -> Weights:
    weights = (weight for _, weight in sorted(model.named_parameters()))
    return Weights(parameters_to_vector(weights).detach().cpu().numpy(), np.array(steps))


@torch.no_grad()
def _load(model: nn.Module, vector: Array) -> nn.Module:
    weights = [weight for _, weight in sorted(model.named_parameters())]
    pieces = torch.from_numpy(vector).split([weight.numel() for weight in weights])
    for weight, piece in zip(weights, pieces, strict=True):
        weight.copy_(piece.view_as(weight))
    return model
