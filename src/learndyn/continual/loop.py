"""The one training loop."""

import copy
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from learndyn.base.checks import Array, as_count, as_number, as_positive, choose
from learndyn.base.devices import resolve_device, resolve_precision
from learndyn.base.errors import InputError, NumericalError
from learndyn.continual.checkpoint import Checkpoint, all_data, first_rows_and_labels
from learndyn.continual.fused import FusedLearner, can_fuse
from learndyn.continual.heads import describe_objective, objective_and_heads
from learndyn.continual.learner import Learner
from learndyn.continual.lesson import Lesson
from learndyn.continual.methods import METHODS, Method
from learndyn.continual.metrics import average_forgetting
from learndyn.continual.optimizers import choose_optimizer, describe
from learndyn.continual.tasks import Task, as_tasks
from learndyn.continual.winograd import can_use_winograd
from learndyn.models.copies import private_copy, undisturbed
from learndyn.models.model import Model
from learndyn.models.objectives import Classes, Score
from learndyn.models.problem import Problem
from learndyn.models.saved import takes_saved
from learndyn.nets.parts import seeded
from learndyn.probes.batchnorm import as_policy, batch_statistics, layers_for

_CHECK_EVERY = 100  # Steps between looks at the loss, each of which makes a GPU wait.
_EXPLODED = 1e8  # Such a loss can kill every ReLU before it overflows, and look like chance.

# Which tasks are tested after task t of n.
_TESTS = {
    "all": lambda t, n: range(n),
    "seen": lambda t, n: range(t + 1),
    "final": lambda t, n: range(n if t == n - 1 else 0),
    "none": lambda t, n: range(0),
}


@dataclass(frozen=True)
class Training:
    """The outcome of ``train``.

    Attributes:
        model: The trained copy, in evaluation mode.
        accuracy: Entry (t, j) is the test accuracy on task j after task t, as a fraction. It is
            NaN where ``test`` asked for none, and for an objective that has no labels.
        loss: The mean test loss, likewise.
        snapshots: The model after each task, if they were asked for.
        fused: Whether the hand-differentiated path was taken.
    """

    model: nn.Module
    accuracy: Array
    loss: Array
    snapshots: tuple[nn.Module, ...]
    fused: bool

    @property
    def average_accuracy(self) -> float:
        """The mean accuracy over all tasks, after the last."""
        self._require_accuracy()
        if np.isnan(self.accuracy[-1]).any():
            raise InputError("This run was not tested. Train it with test='final' or 'all'.")
        return float(self.accuracy[-1].mean())

    @property
    def forgetting(self) -> float:
        """The ``average_forgetting`` of ``accuracy``."""
        self._require_accuracy()
        if np.isnan(self.accuracy[0, 0]):
            raise InputError("Forgetting needs a test after each task: use test='seen' or 'all'.")
        return average_forgetting(self.accuracy)

    def _require_accuracy(self) -> None:
        if (np.isnan(self.accuracy) > np.isnan(self.loss)).any():
            raise InputError("This objective has no labels, and so no accuracy. Read the loss.")


@undisturbed()
@takes_saved("model")
def train(
    model: nn.Module,
    tasks: Sequence[Task | tuple[Any, Any]],
    method: str | Method = "naive",
    *,
    learning_rate: float | None = None,
    batch_size: int,
    epochs: int = 1,
    optimizer: Any = "sgd",
    momentum: float = 0.0,
    seed: int = 0,
    weight_decay: float = 0.0,
    pretrained: bool = False,
    device: str | None = None,
    precision: str = "full",
    test: str = "all",
    test_batch_size: int = 256,
    batchnorm: str = "stored",
    snapshots: bool = False,
    fused: bool = True,
    checkpoint: str | Path | None = None,
) -> Training:
    """Train a copy of a model on each task in turn.

    Frozen parameters stay as they are, and so do the BatchNorm statistics of a module whose
    parameters are all frozen.

    Args:
        model: Any module.
        tasks: In order. Each is a ``Task``, or a pair of loaders for training and testing.
        method: A name in ``METHODS``, or a ``Method`` with options of your choice.
        learning_rate: The step size. The optimiser starts afresh on each task.
        batch_size: Examples in a step.
        epochs: Passes over each task.
        optimizer: ``sgd``, ``adam`` or ``adamw``; or a function from a list of parameters to a
            torch optimizer, which then sets the learning rate too.
        momentum: As in ``torch.optim.SGD``.
        seed: Decides the order of the data, dropout, and the method's own draws.
        weight_decay: As in the optimizer. It is 0 by default for ``adamw`` too.
        pretrained: Whether the model has learnt the first task already. The method then watches
            one pass over that task, to fill its memory, and the model stays as it is.
        device: Where to train; by default, where the model is.
        precision: ``full`` is the weights' own. With ``bfloat16``, gradients are taken under
            torch's autocast, while the weights and the tests stay in full precision. ``auto``
            does that only where the hardware has bfloat16 instructions. Elsewhere, on one thread of
            a CPU, a model of torch's or our own layers takes 3×3 convolutions by Winograd's
            algorithm, in the weights' own precision, and our ``DenseNet`` takes kernels of its own.
        test: After each task, test on ``all`` tasks or those ``seen`` so far; or test once at the
            end (``final``), or never (``none``). The choice does not affect the weights.
        test_batch_size: Examples in one forward pass of a test.
        batchnorm: Whether tests use BatchNorm's ``stored`` statistics, or each ``batch``'s.
        snapshots: Whether to keep a copy of the model after each task.
        fused: Whether an unaltered ``MLP`` on the CPU takes the hand-differentiated path.
        checkpoint: A file in which to save progress after each task, and to resume from.

    >>> from learndyn.nets import MLP
    >>> x, y = [[1.0, 0.0], [0.0, 1.0]], [0, 1]
    >>> tasks = [Task(x, y, x, y), Task(x, y[::-1], x, y[::-1])]
    >>> train(MLP((2, 8, 2), seed=0), tasks, learning_rate=0.5, batch_size=2, epochs=50).accuracy
    array([[1., 0.],
           [0., 1.]])
    """
    if not isinstance(method, Method):
        method = choose("method", method, METHODS)()
    rate = None if learning_rate is None else as_positive("learning_rate", learning_rate)
    momentum = as_number("momentum", momentum, 0, 1)
    decay = as_number("weight_decay", weight_decay, 0)
    make_optimizer = choose_optimizer(optimizer, rate, momentum, decay)
    batch_size = as_count("batch_size", batch_size)
    epochs = as_count("epochs", epochs)
    test_batch_size = as_count("test_batch_size", test_batch_size)
    batchnorm = as_policy(batchnorm, ("stored", "batch"))
    tested = choose("test", test, _TESTS)
    seed = as_count("seed", seed, 0)
    method = copy.deepcopy(method)
    network = Model.of(model, device=device)
    model = private_copy(model)  # The learner's own copy is laid out for training.
    if device is not None:
        model.to(resolve_device(device))
    layers_for(batchnorm, model)
    tasks = as_tasks(tasks)
    objective, heads = objective_and_heads(network, tasks)
    method.check(objective, make_optimizer is None)

    soft = any(task.probabilities is not None for task in tasks)
    changes_loss = type(method).loss is not Method.loss
    mixed = resolve_precision(precision, str(network.feed.device)) == "bfloat16"
    plain = type(objective) is Classes and not (make_optimizer or soft or changes_loss or mixed)
    kind = FusedLearner if fused and plain and can_fuse(network.module) else Learner
    learner = kind(network, heads, objective)
    learner.weight_decay = decay
    learner.mixed = mixed
    learner.winograd = precision == "auto" and not changes_loss and can_use_winograd(learner.model)
    trainable = [p for p in learner.model.parameters() if p.requires_grad]
    stepping = describe(make_optimizer, trainable, rate) if make_optimizer else ""

    scores = torch.full((len(tasks), len(tasks), 2), torch.nan, dtype=torch.float64)
    state: dict[str, Any] = {"done": 0, "scores": scores, "snapshots": []}
    file = None
    if checkpoint is not None:
        # Released checkpoints are known by this text, so its order and nesting are fixed.
        choices = (
            (rate, momentum), (batch_size, epochs), (test_batch_size, batchnorm),
            test, seed, weight_decay, pretrained, snapshots, kind,
        )  # fmt: skip
        description = repr((choices, soft, type(method), vars(method), model, tasks))
        description += stepping + describe_objective(network, objective, tasks[0])
        description += "" if precision == "full" else precision
        known_by = (*model.state_dict().values(), *first_rows_and_labels(tasks))
        free = torch.tensor([p.requires_grad for p in model.parameters()])
        file = Checkpoint(checkpoint, description, known_by, chain([free], all_data(tasks)))
        if saved := file.load():
            state = saved
            learner.model.load_state_dict(state["model"])
            vars(method).update(state["method"])

    for t in range(state["done"], len(tasks)):
        stream = (t - pretrained) % len(tasks)  # As if a task that is already learnt were absent.
        rng, shuffler, dropout = np.random.default_rng([seed, stream]).spawn(3)
        with seeded(int(dropout.integers(2**63)), learner.feed.device):
            learner.restart(rate or 0.0, momentum)
            if make_optimizer:
                learner.use(make_optimizer)
            lesson = Lesson(
                learner, tasks[: t + 1], len(tasks), batch_size, epochs, rng, shuffler, soft
            )
            learner.change_loss = partial(method.loss, lesson) if changes_loss else None
            if pretrained and t == 0:
                _review(method, lesson)
            else:
                _learn(method, lesson)
            for j in tested(t, len(tasks)):
                found = _test(learner, tasks[j], j, test_batch_size, batchnorm)
                state["scores"][t, j] = scores.new_tensor(found)
        state |= {"done": t + 1, "model": learner.model.state_dict(), "method": vars(method)}
        if snapshots:
            state["snapshots"].append(copy.deepcopy(state["model"]))
        if file:
            file.save(state)

    loss, accuracy = state["scores"].permute(2, 0, 1).numpy()
    return Training(
        model=_restored(model, state["model"]),
        accuracy=accuracy,
        loss=loss,
        snapshots=tuple(_restored(model, each) for each in state["snapshots"]),
        fused=learner.fused,
    )


def _learn(method: Method, lesson: Lesson) -> None:
    method.begin_task(lesson)
    lesson.learner.refresh()
    for step, batch in enumerate(method.batches(lesson), 1):
        method.step(lesson, batch)
        if step % _CHECK_EVERY == 0:
            _require_stable(lesson, "learning_rate or momentum")
    _require_stable(lesson, "learning_rate or momentum")
    method.end_task(lesson)
    _require_stable(lesson, "the method's own step size, such as line_rate")


def _review(method: Method, lesson: Lesson) -> None:
    learner = lesson.learner
    state = copy.deepcopy(learner.model.state_dict())  # Even at rate 0, BatchNorm's would move.
    learner.rate = 0.0
    once = replace(lesson, epochs=1)
    method.begin_task(once)
    learner.refresh()
    for batch in method.batches(once):
        method.step(once, batch)
    learner.model.load_state_dict(state)
    method.end_task(once)
    learner.model.load_state_dict(state)


def _require_stable(lesson: Lesson, setting: str) -> None:
    learner = lesson.learner
    loss = float(learner.loss)
    learner.loss = 0.0
    # A cross-entropy has a natural scale, and other losses have none.
    limit = _EXPLODED if isinstance(learner.objective, Classes) else math.inf
    if not (loss < limit and learner.weights.sum().isfinite()):
        raise NumericalError(
            f"Training diverged on task {lesson.index + 1}, at a rate of {learner.rate:g}: "
            f"the loss or the weights blew up. Lower {setting}, or scale the inputs down."
        )


def _test(learner: Learner, task: Task, index: int, batch_size: int, batchnorm: str) -> Score:
    learner.model.eval()
    head = learner.heads[index] if isinstance(learner.objective, Classes) else None
    problem = Problem(learner.network, task.test, learner.objective, head, batch_size)
    with batch_statistics(learner.norms if batchnorm == "batch" else []):
        return problem.score(learner.logits)


def _restored(model: nn.Module, state: dict[str, Tensor]) -> nn.Module:
    """Return an ordinary copy of the model, with weights of its own, in the given state."""
    model = private_copy(model)
    model.load_state_dict(state)
    model.zero_grad()
    return model
