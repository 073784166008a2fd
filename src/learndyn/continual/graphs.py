"""The fast path for our own networks on a GPU: each gradient is one replay of a CUDA graph."""

from collections import Counter
from dataclasses import dataclass
from functools import cache
from typing import Any

import torch
from torch import Tensor, nn

from learndyn.continual.fused import is_unaltered
from learndyn.continual.learner import Learner
from learndyn.continual.tasks import Batch
from learndyn.models.model import Model
from learndyn.models.objectives import Objective

_WARM_UP = 3  # Ordinary passes before one is recorded, in which cuDNN chooses its kernels.
# A graph repeats the recorded kernels, so it suits only layers that decide nothing in Python.
_RECORDABLE = (
    *(nn.Sequential, nn.Flatten, nn.ReLU, nn.Linear, nn.Conv2d, nn.BatchNorm2d),
    *(nn.MaxPool2d, nn.AvgPool2d, nn.AdaptiveAvgPool2d),
)


def can_record(model: nn.Module) -> bool:
    """Whether a model is on a GPU, and made only of our own layers and plain ones, with no hook."""
    modules = list(model.modules())
    return (
        all(p.is_cuda for p in model.parameters())
        and all(type(m) in _RECORDABLE or m.__module__.startswith("learndyn.") for m in modules)
        and all(m.momentum is not None for m in modules if isinstance(m, nn.BatchNorm2d))
        and is_unaltered(model)
    )


@dataclass(frozen=True)
class _Recording:
    graph: torch.cuda.CUDAGraph
    batch: Batch
    loss: Tensor


class GraphedLearner(Learner):
    """Records the kernels of a forward and backward pass, once for each shape of batch.

    A small network's kernels take less time to run than Python takes to launch them. A replay
    launches the very same ones at once, so the weights are those of the plain path.
    """

    def __init__(
        self, model: nn.Module | Model, heads: Tensor, objective: Objective | None = None
    ) -> None:
        super().__init__(model, heads, objective)
        self._passes: Counter[Any] = Counter()
        self._recordings: dict[Any, _Recording] = {}
        self._described: Any = None
        self.refresh()

    def refresh(self) -> None:
        self.fused = can_record(self.model)
        tensors = self.model.state_dict(keep_vars=True).values()
        described = repr(self.model), [(t.data_ptr(), t.requires_grad) for t in tensors]
        if described != self._described:
            self._passes.clear()
            self._recordings.clear()
        self._described = described

    def gradient(self, batch: Batch, *, dropout: bool = True) -> Tensor:
        kind = dropout, batch.inputs.shape, batch.targets.shape
        self._passes[kind] += 1
        if not self.fused or self._passes[kind] <= _WARM_UP:
            return super().gradient(batch, dropout=dropout)
        if kind not in self._recordings:
            self._recordings[kind] = self._record(batch, dropout)
        recording = self._recordings[kind]
        recording.batch.inputs.copy_(batch.inputs)
        recording.batch.targets.copy_(batch.targets)
        recording.batch.tasks.copy_(batch.tasks)
        recording.graph.replay()
        self.loss += recording.loss
        return self._gradient

    def _record(self, like: Batch, dropout: bool) -> _Recording:
        batch = Batch(like.inputs.clone(), like.targets.clone(), like.tasks.clone())
        graph = torch.cuda.CUDAGraph()
        self._set_mode(dropout)
        device = self.feed.device
        with torch.cuda.device(device), torch.cuda.graph(graph, stream=_recording_stream(device)):
            loss = self._differentiate(batch)
        return _Recording(graph, batch, loss)


@cache
def _recording_stream(device: torch.device) -> torch.cuda.Stream:
    return torch.cuda.Stream(device)  # Torch's default one belongs to the first GPU that it meets.
