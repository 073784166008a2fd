"""The hand-differentiated path for our own MLP."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from learndyn.base.checks import Array
from learndyn.continual import mlp_step
from learndyn.continual.hooks import is_intercepted
from learndyn.continual.learner import Learner
from learndyn.continual.tasks import Batch
from learndyn.models.arrays import require_pairs
from learndyn.models.model import Model
from learndyn.models.objectives import Objective
from learndyn.nets import MLP
from learndyn.nets.parts import Dropout

_STAGE = [nn.Sequential, nn.Linear, nn.ReLU, Dropout]
_APPLY = Learner.apply


def can_fuse(model: nn.Module) -> bool:
    """Whether this is an ``MLP`` as it was built, on the CPU, with no hook and nothing frozen."""
    modules = [m for _, m in model.named_modules(remove_duplicate=False)]
    parameters = list(model.parameters())
    depth = (len(modules) - 3) // len(_STAGE)
    return (
        [type(m) for m in modules] == [MLP, nn.Flatten, *_STAGE * depth, nn.Linear]
        and len(parameters) == 2 * (depth + 1)
        and len({m.p for m in modules if isinstance(m, Dropout)}) <= 1
        and all(p.requires_grad and p.is_cpu and not p._backward_hooks for p in parameters)
        and parameters[0].dtype in (torch.float32, torch.float64)
        and not is_intercepted(model)
    )


class FusedLearner(Learner):
    """Does a step's forward pass, backward pass and update in one compiled call.

    It draws the same dropout masks as the module would, so the two paths differ by rounding alone.
    If a method alters the module or this learner, it goes back to autograd.
    """

    def __init__(
        self, model: nn.Module | Model, heads: Tensor, objective: Objective | None = None
    ) -> None:
        super().__init__(model, heads, objective)
        model = self.model
        linears = [m for m in model.modules() if isinstance(m, nn.Linear)]
        self._shapes = [(m.in_features + 1, m.out_features) for m in linears]
        self._layers, self._velocities, self._gradients = (
            self._by_layer(vector) for vector in (self.weights, self.velocity, self._gradient)
        )
        self._heads = heads.numpy()
        self._no_dropout = self.weights[:0].numpy()
        self.refresh()

    def refresh(self) -> None:
        self.fused = can_fuse(self.model)
        self._dropouts = [m for m in self.model.modules() if isinstance(m, Dropout) and m.p]
        self._gain = 1 / (1 - self._dropouts[0].p) if self._dropouts else 1.0

    def gradient(self, batch: Batch, *, dropout: bool = True) -> Tensor:
        if not self.fused:
            return super().gradient(batch, dropout=dropout)
        self._run(batch, self._gradients, dropout, 0.0, 0.0)
        return self._gradient

    def descend(self, batch: Batch) -> None:
        replaced = "apply" in vars(self) or "gradient" in vars(self) or Learner.apply is not _APPLY
        if self.weight_decay or replaced or not self.fused:
            super().descend(batch)
        else:
            self._run(batch, self._velocities, True, float(self.momentum), float(self.rate))

    def logits(self, inputs: Any) -> Tensor:
        if not self.fused:
            return super().logits(inputs)
        rows = self._rows(inputs)
        return torch.from_numpy(mlp_step.forward(self._layers, rows, self._no_dropout)[-1])

    def _strides(self, parameter: Tensor) -> tuple[int, ...]:
        return (1, len(parameter))[: parameter.ndim]  # Transposed, so the bias is one more row.

    def _by_layer(self, vector: Tensor) -> tuple[Array, ...]:
        pieces = vector.split([rows * columns for rows, columns in self._shapes])
        return tuple(p.view(shape).numpy() for p, shape in zip(pieces, self._shapes, strict=True))

    def _rows(self, inputs: Any) -> Array:
        rows = np.ascontiguousarray(inputs.numpy(), self._no_dropout.dtype)
        return rows.reshape(len(rows), self._shapes[0][0] - 1)

    def _run(
        self, batch: Batch, into: tuple[Array, ...], dropout: bool, momentum: float, rate: float
    ) -> None:
        factors = self._no_dropout
        gain = 1.0
        if dropout and self._dropouts:
            masks = [
                layer.factors((len(batch) * width,), self.weights).numpy()
                for layer, (_, width) in zip(self._dropouts, self._shapes[:-1], strict=True)
            ]
            factors = np.concatenate(masks)
            gain = self._gain
        require_pairs("A batch's inputs and targets", rows := self._rows(batch.inputs), batch)
        data = rows, batch.targets.numpy(), batch.tasks.numpy(), self._heads
        self.loss += mlp_step.descend(self._layers, into, *data, factors, gain, momentum, rate)
