"""A network seen as one vector of weights, with its gradient and its optimiser.

Methods talk to this interface alone, so each is written once for autograd and the fused path.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from learndyn.base.checks import require_memory
from learndyn.base.errors import InputError
from learndyn.continual.dense import by_blocks
from learndyn.continual.optimizers import MakeOptimizer, TorchSteps
from learndyn.continual.tasks import Batch
from learndyn.continual.winograd import Winograd
from learndyn.models.arrays import Inputs
from learndyn.models.model import Model
from learndyn.models.objectives import IGNORED, Classes, Objective, head_mask, masked
from learndyn.probes.batchnorm import norm_layers


class Learner:
    """Trains any module by autograd. It takes the module over, so give it a copy.

    Attributes:
        model: The module. Its trainable parameters are views of ``weights``.
        network: Calls that module.
        objective: What its loss is.
        weights: One flat vector, to be changed in place only.
        rate: The learning rate.
        momentum: μ in SGD's update v ← μv + g, w ← w − rate × v.
        velocity: That v, laid out like ``weights``.
        weight_decay: SGD adds this multiple of the weights to each gradient that is applied.
        heads: For each task, which outputs are scored.
        norms: The BatchNorm layers that are not frozen.
        loss: The sum of the losses of all the batches differentiated so far.
        change_loss: If set, maps a batch, its outputs and its loss to the loss that is used.
        mixed: Whether gradients are taken under bfloat16 autocast.
        winograd: Whether, failing that, 3×3 convolutions use Winograd's algorithm, and a
            DenseNet's blocks our own kernels.
        fused: Whether steps take the hand-differentiated path.
    """

    def __init__(
        self, model: nn.Module | Model, heads: Tensor, objective: Objective | None = None
    ) -> None:
        self.network = model if isinstance(model, Model) else Model(model)
        self.model = model = self.network.module
        self.feed = self.network.feed
        self.objective = objective or Classes()
        self.heads = heads.to(self.feed.device)
        self.rate = self.momentum = self.weight_decay = 0.0
        self.loss: Tensor | float = 0.0
        self.change_loss: Callable[[Batch, Any, Tensor], Tensor] | None = None
        self.mixed = self.winograd = self.fused = False
        self._steps: TorchSteps | None = None
        self._reached: set[str] = set()
        self._parameters = {n: p for n, p in model.named_parameters() if p.requires_grad}
        if len({(p.dtype, p.device) for p in self._parameters.values()}) != 1:
            raise InputError("The model needs trainable parameters, all of one type and device.")
        size = sum(p.nbytes for p in self._parameters.values())
        require_memory(4 * size, "Training this model", "Use a smaller one, or freeze some layers.")
        self.weights = self.flatten(self._parameters)
        self.velocity, self._gradient = (torch.zeros_like(self.weights) for _ in range(2))
        self._gradient_views = self.unflatten(self._gradient)
        self._views = self.unflatten(self.weights)
        for name, view in self._views.items():
            self._parameters[name].data = view
            self._parameters[name].grad = self._gradient_views[name]
        self._watching = False
        self._modes: list[bool] = []
        self._frozen = [m for m in model.modules() if _is_frozen(m)]
        fixed = {layer for module in self._frozen for layer in norm_layers(module)}
        model.train()  # An override may keep some layers as they are.
        self.norms = [n for n in norm_layers(model) if n.training and n not in fixed]
        model.eval()

    def unflatten(self, vector: Tensor) -> dict[str, Tensor]:
        """View a vector that is laid out like ``weights`` as one tensor for each parameter."""
        pieces = vector.split([p.numel() for p in self._parameters.values()])
        return {
            name: piece.as_strided(p.shape, self._strides(p))
            for (name, p), piece in zip(self._parameters.items(), pieces, strict=True)
        }

    def flatten(self, tensors: Mapping[str, Tensor]) -> Tensor:
        """Lay out one tensor for each trainable parameter as ``weights`` is laid out."""
        size = sum(p.numel() for p in self._parameters.values())
        vector = torch.empty(size, dtype=self.feed.dtype, device=self.feed.device)
        for name, view in self.unflatten(vector).items():
            view.copy_(tensors[name].detach())
        return vector

    @property
    def is_sgd(self) -> bool:
        """Whether ``apply`` takes a step of plain SGD, with this learner's momentum."""
        return self._steps is None

    def restart(self, rate: float, momentum: float) -> None:
        """Start a fresh SGD optimiser."""
        self.rate = rate
        self.momentum = momentum
        self.velocity.zero_()
        self._steps = None

    def use(self, make: MakeOptimizer) -> None:
        """Start a fresh torch optimizer in place of SGD. ``rate`` still scales its steps."""
        self._steps = TorchSteps(make, self._parameters)
        self.rate = self._steps.rate
        for name, parameter in self._parameters.items() if not self._watching else ():
            parameter.register_post_accumulate_grad_hook(partial(_note, self._reached, name))
        self._watching = True

    def refresh(self) -> None:
        """Take note of anything that a method has done to the module."""

    def gradient(self, batch: Batch, *, dropout: bool = True) -> Tensor:
        """Return the gradient of the batch's mean loss. The next call overwrites it."""
        self._set_mode(dropout)
        self._gradient.zero_()
        with torch.enable_grad():
            with self._casting():
                outputs = self.outputs(batch.inputs)
                loss = self.loss_of(outputs, batch)
                if self.change_loss:
                    loss = self.change_loss(batch, outputs, loss)
            loss.backward()
        self._rejoin()
        self.loss += loss.detach()
        return self._gradient

    def outputs(self, inputs: Inputs) -> Any:
        """Run the model in whichever mode it is in, and return what its loss takes."""
        return self.objective.read(self.network, self.feed(inputs))  # A layer may alter its input.

    def loss_of(self, outputs: Any, batch: Batch) -> Tensor:
        """Return a batch's mean loss, each example on its own task's head."""
        if isinstance(self.objective, Classes):
            heads = self.heads[batch.tasks]
            outputs = masked(outputs, heads if outputs.ndim == 2 else heads[:, None])
        return self.objective.loss(outputs, batch.targets)

    def require_labels(self, name: str, targets: Tensor, classes: Sequence[int] | None) -> None:
        """Refuse labels for which the model, or a task's head, has no output."""
        if isinstance(self.objective, Classes):
            head_mask(name, targets[targets != IGNORED], self.heads.shape[1], classes)

    def apply(self, gradient: Tensor) -> None:
        """Take one step of the optimiser along a gradient."""
        if self._steps is not None:
            self._gradient.copy_(gradient)
            self._steps.take(self.rate, self._gradient_views, self._reached)
            self._reached.clear()
            self._rejoin()
            return
        if self.weight_decay:
            gradient = torch.add(
                gradient, self.weights, alpha=self.weight_decay, out=self._gradient
            )
        if self.momentum:
            gradient = torch.add(gradient, self.velocity, alpha=self.momentum, out=self.velocity)
        self.weights.sub_(gradient, alpha=self.rate)

    def descend(self, batch: Batch) -> None:
        """Take one step on a batch."""
        self.apply(self.gradient(batch))

    @torch.no_grad()
    def logits(self, inputs: Inputs) -> Tensor:
        """Return the ``outputs``, with no gradient."""
        return self.objective.read(self.network, inputs)

    def _set_mode(self, dropout: bool) -> None:
        """Put every module in its mode for training. Looking is much cheaper than setting."""
        if self._modes == [dropout, *(module.training for module in self.model.modules())]:
            return
        self.model.train(dropout)
        for layer in self.norms:
            layer.train()
        for module in self._frozen:
            module.eval()
        self._modes = [dropout, *(module.training for module in self.model.modules())]

    @contextmanager
    def _casting(self) -> Iterator[None]:
        if self.mixed:
            with torch.autocast(self.feed.device.type, torch.bfloat16):
                yield
        elif self.winograd:
            with by_blocks(self.model), Winograd():
                yield
        else:
            yield

    def _rejoin(self) -> None:
        """Take back any parameter whose ``data`` a layer or an optimizer has replaced."""
        for name, view in self._views.items():
            parameter = self._parameters[name]
            if parameter.data_ptr() != view.data_ptr():
                parameter.data = view.copy_(parameter.data)

    def _strides(self, parameter: Tensor) -> tuple[int, ...]:
        return torch.empty_like(parameter, device="meta").stride()  # Keeps channels-last.


def _note(reached: set[str], name: str, _parameter: Tensor) -> None:
    reached.add(name)


def _is_frozen(module: nn.Module) -> bool:
    """A module whose parameters are all frozen stays in evaluation mode, statistics included."""
    trainable = [p.requires_grad for p in module.parameters()]
    return bool(trainable) and not any(trainable)
