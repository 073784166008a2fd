"""What a method is given while one task is being learnt."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch.nn.functional import one_hot, pad

from learndyn.base.checks import Array
from learndyn.continual.learner import Learner
from learndyn.continual.tasks import Batch, Task
from learndyn.models.arrays import spans, split, tensors_of
from learndyn.models.data import Arrays
from learndyn.models.objectives import has_one_label

_CHUNK = 1 << 19  # Input numbers that are gathered at once: few enough to stay in the cache.


@dataclass(frozen=True)
class Lesson:
    """One task's turn.

    Attributes:
        learner: The network and its optimiser.
        tasks: The tasks so far, the current one last.
        task_count: How many tasks the whole run has.
        batch_size: The run's batch size.
        epochs: The run's number of passes over each task.
        rng: The method's own random numbers. Drawing from it never changes the order of the data.
        shuffler: The random numbers that order the data.
        soft: Whether any task of the run has soft labels.
    """

    learner: Learner
    tasks: list[Task]
    task_count: int
    batch_size: int
    epochs: int
    rng: np.random.Generator
    shuffler: np.random.Generator
    soft: bool = False

    @property
    def index(self) -> int:
        """The current task's number, from 0."""
        return len(self.tasks) - 1

    def take(self, rows: Array, index: int | None = None) -> Batch:
        """Fetch training examples of the current task, or of task ``index``."""
        index = self.index if index is None else index
        task = self.tasks[index]
        feed = self.learner.feed
        chosen = torch.from_numpy(rows)
        inputs, truth = task.train.take(chosen)
        assert truth is not None
        targets = feed.targets(truth)
        if task.y_train is None:  # Its labels were not seen beforehand.
            self.learner.require_labels(f"Task {index + 1}", targets, task.classes)
        if self.soft:
            outputs = self.learner.heads.shape[1]
            soft = one_hot(targets) if task.probabilities is None else task.probabilities[chosen]
            targets = pad(soft, (0, outputs - soft.shape[1])).to(feed.device, feed.dtype)
        return Batch(feed(inputs), targets, torch.full((len(rows),), index, device=feed.device))

    def sample(self, count: int, *, balanced: bool = False) -> Batch:
        """Draw ``count`` examples of the current task, or all that it has.

        If ``balanced``, the classes take turns, where each example has one.
        """
        task = self.tasks[-1]
        rows = self.rng.permutation(len(task.train))
        if balanced and has_one_label(self.learner.objective):
            labels = task.y_train.cpu().numpy()
            turn = np.empty_like(rows)
            for label in np.unique(labels):
                places = np.flatnonzero(labels[rows] == label)
                turn[places] = np.arange(len(places))
            rows = rows[np.argsort(turn, kind="stable")]
        return self.take(rows[:count])

    def recall(self, memory: Batch, count: int) -> Batch:
        """Draw ``count`` different examples from a memory, or all that it has."""
        if len(memory) <= count:
            return memory
        return memory[torch.from_numpy(self.rng.choice(len(memory), count, replace=False))]

    def spans(self, count: int, batch_size: int | None = None) -> Iterator[slice]:
        """Cut ``count`` examples into batches that the network can train on."""
        return spans(count, batch_size or self.batch_size, pairs=bool(self.learner.norms))

    def batches(self) -> Iterator[Batch]:
        """Go through the current task ``epochs`` times, each time in a new order."""
        task = self.tasks[-1]
        cuts = list(self.spans(len(task.train)))
        together = 1
        if isinstance(task.train, Arrays):
            numbers = sum(tensor.shape[1:].numel() for tensor in tensors_of(task.x_train))
            together = max(1, _CHUNK // (self.batch_size * numbers))
        for _ in range(self.epochs):
            order = self.shuffler.permutation(len(task.train))
            for group in (cuts[i : i + together] for i in range(0, len(cuts), together)):
                chunk = self.take(order[group[0].start : group[-1].stop])
                sizes = [cut.stop - cut.start for cut in group]
                parts = (split(each, sizes) for each in (chunk.inputs, chunk.targets, chunk.tasks))
                yield from map(Batch, *parts)
