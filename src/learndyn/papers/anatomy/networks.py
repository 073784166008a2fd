"""The first task and the network that has learnt it, which is trained once for each seed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self, TypeVar

import torch
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, model_validator
from torch import Tensor, nn

from learndyn.base.checks import Array, choose
from learndyn.base.devices import Precision
from learndyn.continual import Task, class_task, train
from learndyn.data import load
from learndyn.data.sources import CIFAR10, CIFAR100
from learndyn.lab.results import Result
from learndyn.lab.settings import OnDevice, Repeated
from learndyn.lab.sweep import shared
from learndyn.nets import VGG, DenseNet, ResNet
from learndyn.papers.anatomy.resuming import Resuming
from learndyn.probes import evaluate, record_layers

Network = Literal["resnet", "vgg", "densenet"]
NETWORKS: dict[Network, str] = {"resnet": "ResNet", "vgg": "VGG", "densenet": "DenseNet"}
STAGES = tuple(f"stage{number}" for number in range(1, 6))

# Each network's arguments at either size, and the images that one core trains on in a second.
_SIZES: dict[tuple[str, str], tuple[Any, dict[str, Any], float]] = {
    ("resnet", "narrow"): (ResNet, {"width": 0.25, "blocks": 1}, 3500),
    ("resnet", "paper"): (ResNet, {"width": 1.0, "blocks": 2}, 800),
    ("vgg", "narrow"): (VGG, {"width": 0.5, "hidden": 128}, 5000),
    ("vgg", "paper"): (VGG, {"width": 1.0, "hidden": 1024}, 4400),
    ("densenet", "narrow"): (DenseNet, {"width": 0.5, "layers": 2}, 2300),
    ("densenet", "paper"): (DenseNet, {"width": 1.0, "layers": 6}, 850),
}
# The embedded sets stand in for CIFAR label by label, and go by its class names.
_NAMES = {"cifar10": CIFAR10, "digits": CIFAR10, "cifar100": CIFAR100, "shapes": CIFAR100}


class FirstTask(Repeated, OnDevice):
    """A network and its first task. All training is SGD at a constant rate.

    Attributes:
        dataset: ``digits`` and ``shapes`` stand in for CIFAR-10 and CIFAR-100, by label.
        networks: Each is a point of the sweep. VGG, which has no BatchNorm, trains at a third of
            every rate.
        size: The paper's networks, or narrow and shallow ones.
        width: A further factor on the channels.
        shrink: Each square of this many pixels a side is replaced by its mean.
        outputs: The logits of all heads together.
        old: The first task's classes. A pooled one, such as ``cat+dog``, is not tested.
        old_examples: Its training images of each class; None is all of them.
        precision: Of training; see ``train``. Every measurement is made in full precision.
    """

    dataset: Literal["cifar10", "cifar100", "digits", "shapes"] = "cifar10"
    networks: tuple[Network, ...] = ("resnet",)
    size: Literal["narrow", "paper"] = "narrow"
    width: PositiveFloat = 1.0
    shrink: Annotated[int, Field(ge=1, le=4)] = 2
    outputs: PositiveInt = 10
    batch_size: Annotated[int, Field(ge=2)] = 64
    momentum: Annotated[float, Field(ge=0, lt=1)] = 0.9
    weight_decay: NonNegativeFloat = 1e-4
    old: tuple[str, ...] = CIFAR10.classes[:5]
    old_examples: PositiveInt | None = None
    old_epochs: PositiveInt = 4
    old_rate: PositiveFloat = 0.03
    runs: PositiveInt = 3
    precision: Precision = "full"

    @model_validator(mode="after")
    def _classes_exist(self) -> Self:
        for field, value in self:
            if field in self.class_fields():
                self._own_names(value)
        return self

    def only(self, **values: Any) -> Self:
        """Return the settings of one point, with each swept list cut down to the given value."""
        return self.model_copy(update={name: (value,) for name, value in values.items()})

    def sample(self) -> str:
        return f"{super().sample()} of the {self.network_names()}"

    def network_names(self) -> str:
        """Name the networks with their size, as in ``narrow ResNet``."""
        size = "narrow" if self.size == "narrow" else "large"
        return f"{size} {' and '.join(NETWORKS[network] for network in self.networks)}"

    def has_batchnorm(self) -> bool:
        """Tell whether any of the networks has running statistics to redo."""
        return self.networks != ("vgg",)

    def class_fields(self) -> tuple[str, ...]:
        """Name the settings that list classes."""
        return ("old",)

    def task(self, classes: Sequence[str], **options: Any) -> Task:
        """Make a task of the data set's classes; ``options`` are those of ``class_task``."""
        names = self._own_names(classes)
        if self.dataset in ("digits", "shapes"):
            own = dict(zip(_NAMES[self.dataset].classes, load(self.dataset).classes, strict=True))
            names = [[own[name] for name in group] for group in names]
        groups = ["+".join(group) for group in names]
        return class_task(
            load(self.dataset), groups, shrink=self.shrink, device=self.device, **options
        )

    def untrained(self, *, independent: bool = False) -> nn.Sequential:
        """Build this seed's initial network, or an ``independent`` one that no seed starts from."""
        kind, options, _ = _SIZES[self.networks[0], self.size]
        model = kind(
            self.outputs,
            channels=1 if self.dataset == "digits" else 3,
            seed=2 * self.seed + independent,
            **options | {"width": options["width"] * self.width},
        )
        return model.to(self.device, getattr(torch, self.dtype))

    def first_network(self) -> nn.Sequential:
        """Return θ₁, the network after the first task."""
        return self.trained(learn_first, FirstTask)

    def trained(self, learn: Callable[[Any], "Weights"], kind: type["FirstTask"]) -> nn.Sequential:
        """Return a network that depends on ``kind``'s settings alone, and so can be shared."""
        vector = shared(learn, kind(**{name: getattr(self, name) for name in kind.model_fields}))
        model = self.untrained().eval()
        state = list(model.state_dict().values())
        pieces = torch.tensor(vector["vector"]).split([tensor.numel() for tensor in state])
        for tensor, piece in zip(state, pieces, strict=True):
            tensor.copy_(piece.view(tensor.shape))
        return model

    def sgd(self, rate: float, epochs: int) -> dict[str, Any]:
        """Return the arguments of ``train``."""
        names = "batch_size", "momentum", "weight_decay", "seed", "precision"
        rate /= 3 if self.networks[0] == "vgg" else 1
        return {"learning_rate": rate, "epochs": epochs} | {n: getattr(self, n) for n in names}

    def seconds(self, classes: int, examples: int | None, epochs: float) -> float:
        """Estimate the time that one core takes to train on this much."""
        most = {"cifar10": 5000, "cifar100": 500, "digits": 400, "shapes": 40}[self.dataset]
        speed = _SIZES[self.networks[0], self.size][2] * (self.shrink / 2) ** 2 / self.width**1.3
        return 0.2 + classes * min(examples or most, most) * epochs / speed

    def first_seconds(self) -> float:
        """Estimate the cost of the first task."""
        return self.seconds(len(self.old), self.old_examples, self.old_epochs)

    def _own_names(self, classes: Sequence[str]) -> list[list[str]]:
        known = {name: name for name in _NAMES[self.dataset].classes}
        return [[choose("class", n.strip(), known) for n in each.split("+")] for each in classes]

    def memory(self) -> float:
        width = self.width * max(getattr(self, "widths", [1]))
        weights = 2e5 if self.size == "paper" else 1.5e4  # Of the DenseNet, which is the smallest.
        return 12 * weights * width**2


F = TypeVar("F", bound=FirstTask)


@dataclass(frozen=True)
class Weights(Result):
    """A network's parameters and buffers, end to end."""

    vector: Array

    @classmethod
    def of(cls, model: nn.Module) -> Self:
        """Flatten a network."""
        return cls(torch.cat([t.reshape(-1) for t in model.state_dict().values()]).cpu().numpy())


def learn_first(settings: FirstTask) -> Weights:
    """Train the initial network on the first task."""
    task = settings.task(settings.old, examples=settings.old_examples, tests=1)
    sgd = settings.sgd(settings.old_rate, settings.old_epochs)
    return Weights.of(train(settings.untrained(), [task], Resuming(), test="none", **sgd).model)


def top(model: nn.Module, count: int) -> list[str]:
    """Name the top stages, and whatever lies between them and the head."""
    return [name for name, _ in model.named_children()][len(STAGES) - count : -1] if count else []


def accuracy(model: nn.Module, task: Task, **options: Any) -> float:
    """Return the test accuracy, in percent."""
    return 100 * evaluate(model, task.x_test, task.y_test, classes=task.classes, **options).accuracy


def features(model: nn.Module, inputs: Any) -> Tensor:
    """Return what the head sees."""
    last = top(model, 1)[-1]
    return record_layers(model, inputs, last)[last]


First = FirstTask  # Its released name.
