"""Plain SGD that survives an interruption, since one large task can take a CPU for hours."""

from collections.abc import Iterator
from dataclasses import replace

from learndyn.continual import Method
from learndyn.continual.checkpoint import Checkpoint
from learndyn.continual.lesson import Lesson
from learndyn.continual.tasks import Batch
from learndyn.lab.cache import checkpoint_folder


class Resuming(Method):
    """Saves each epoch in the running point's folder, and goes on from the last one saved there.

    It is for a point that trains once, on one task, a network that has no dropout.
    """

    def batches(self, lesson: Lesson) -> Iterator[Batch]:
        if (folder := checkpoint_folder()) is None:
            yield from lesson.batches()
            return
        learner = lesson.learner
        order = lesson.shuffler.bit_generator
        # Machines that share a cache may differ on what the precision `auto` means.
        name = "bfloat16" if learner.mixed else "full"
        file = Checkpoint(folder / f"{name}.pt", name, [learner.weights])
        done = 0
        if saved := file.load():
            done = saved["done"]
            learner.model.load_state_dict(saved["model"])
            learner.velocity.copy_(saved["velocity"])
            order.state = saved["order"]
        for epoch in range(done, lesson.epochs):
            yield from replace(lesson, epochs=1).batches()
            state = {"model": learner.model.state_dict(), "velocity": learner.velocity}
            file.save(state | {"done": epoch + 1, "order": order.state})
