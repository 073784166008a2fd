"""What a network that has forgotten still holds, and three ways to keep more."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

from learndyn.base.checks import Array
from learndyn.continual import headfirst, retrain, task_specific, train_frozen
from learndyn.lab.results import Result
from learndyn.papers.anatomy.networks import STAGES, accuracy, top
from learndyn.papers.anatomy.pair import TaskPair
from learndyn.papers.anatomy.sizes import IN_THE_VGG, live, stored
from learndyn.probes import distance, linear_probe, reset_layers

Count = Annotated[int, Field(ge=1, le=len(STAGES))]
UNTRAINED, BEFORE, AFTER = range(3)


@dataclass(frozen=True)
class Probing(Result):
    """First-task accuracies, in percent. Axes: network (untrained, θ₁, θ₂), stage.

    Attributes:
        own: Through the network's own head.
        probe: Through a linear probe of all stages.
        shares: Each stage's share of that probe's squared weights.
    """

    own: Array
    probe: Array
    shares: Array


def probe(settings: TaskPair, network: str) -> Probing:
    """Fit a linear probe for the first task to three networks."""
    settings = settings.only(networks=network)
    old, _ = settings.tasks()
    models = settings.untrained(), settings.first_network(), settings.second_network()
    data = old.x_train, old.y_train, old.x_test, old.y_test
    probes = [linear_probe(model, *data, STAGES) for model in models]
    return Probing(
        np.array([accuracy(model, old) for model in models]),
        np.array([100 * each.accuracy for each in probes]),
        np.array([list(each.shares.values()) for each in probes]),
    )


class RetrainSettings(TaskPair):
    """Each of ``frozen`` is a number of bottom stages that retraining leaves as they are."""

    frozen: tuple[Count, ...] = (1, 2, 3, 4, 5)
    retrain_epochs: PositiveInt = 3
    retrain_rate: PositiveFloat = 0.01


@dataclass(frozen=True)
class Retraining(Result):
    """First-task accuracies, in percent. The last axis is the source: θ₁, the control, then θ₂.

    Attributes:
        start: Before any retraining.
        above: (frozen stages, source): with the source's bottom stages, and the rest reset to θ₁
            and retrained.
        whole: With the whole source retrained as it stands.
        distance: How far that moved it.
    """

    start: Array
    above: Array
    whole: Array
    distance: Array


def retrain_top(settings: RetrainSettings, network: str) -> Retraining:
    """Train on the first task's kept images again."""
    settings = settings.only(networks=network)
    old, _ = settings.tasks()
    sources = settings.first_network(), settings.second_network()
    sgd = settings.sgd(settings.retrain_rate, settings.retrain_epochs)
    above = [
        [accuracy(retrain(source, sources[0], old, STAGES[:k], **sgd), old) for source in sources]
        for k in settings.frozen
    ]
    whole = [train_frozen(source, old, [], **sgd) for source in sources]
    return Retraining(
        np.array([accuracy(model, old) for model in sources]),
        np.array(above),
        np.array([accuracy(model, old) for model in whole]),
        np.array([distance(*pair) for pair in zip(sources, whole, strict=True)]),
    )


@dataclass(frozen=True)
class Outcome(Result):
    """Accuracies in percent: the first task's at θ₁, and both tasks' afterwards.

    ``distance`` is from θ₁ to the network that does the second task.
    """

    before: Array
    old: Array
    new: Array
    distance: Array


class SpecificSettings(TaskPair):
    """Each of ``owned`` is a number of top stages of which each task has its own copy."""

    owned: tuple[Count, ...] = (2,)


def own_stages(settings: SpecificSettings, network: str, owned: int) -> Outcome:
    """The last axis is the start of the second task's copies: θ₁'s, then fresh ones."""
    settings = settings.only(networks=network)
    (old, new) = settings.tasks()
    before = settings.first_network()
    plain = settings.second_network()
    layers = top(before, owned)
    fresh = settings.untrained(independent=True)
    pairs = [
        (reset_layers(plain, before, layers), plain),
        task_specific(before, new, layers, fresh=fresh, **settings.new_sgd()),
    ]
    rows = [(accuracy(a, old), accuracy(b, new), distance(before, b)) for a, b in pairs]
    return Outcome(np.array(accuracy(before, old)), *np.transpose(rows))


class HeadfirstSettings(TaskPair):
    """Each of ``head_epochs`` is a time for which the new head trains alone."""

    head_epochs: tuple[NonNegativeInt, ...] = (0, 1, 2, 5)


def head_first(settings: HeadfirstSettings, network: str, epochs: int) -> Outcome:
    """Train the new head, and then everything."""
    settings = settings.only(networks=network)
    (old, new) = settings.tasks()
    before = settings.first_network()
    sgd = settings.new_sgd()
    after = headfirst(before, new, "head", epochs, **sgd) if epochs else settings.second_network()
    scores = accuracy(before, old), accuracy(after, old), accuracy(after, new)
    return Outcome(*np.array([*scores, distance(before, after)]))


class WidthSettings(TaskPair):
    """Each of ``widths`` multiplies ``width``."""

    widths: tuple[PositiveFloat, ...] = (0.5, 1.0, 2.0, 4.0)

    def widened(self) -> TaskPair:
        """Return the settings of the first of ``widths``."""
        return self.model_copy(update={"width": self.width * self.widths[0]})


def at_width(settings: WidthSettings, network: str, width: float) -> Outcome:
    """Learn both tasks with a wider or narrower network."""
    settings = settings.only(networks=network, widths=width)
    (old, new) = settings.tasks()
    own = settings.widened()
    before = own.first_network()
    after = own.second_network()
    scores = accuracy(before, old), accuracy(after, old), accuracy(after, new)
    return Outcome(*np.array([*scores, distance(before, after)]))


_ALL_KEPT = IN_THE_VGG | {"kept_examples": 5000}

PROBES = stored("probes", probe, TaskPair(), lambda s: s.second_seconds() / 2, gpu=_ALL_KEPT)
RETRAINING = stored(
    "retraining",
    retrain_top,
    RetrainSettings(),
    lambda s: s.seconds(len(s.old), s.kept_examples, (len(s.frozen) + 2) * (s.retrain_epochs + 1)),
    gpu=_ALL_KEPT,
    small={"frozen": (3, 5)},
)
SPECIFIC = stored(
    "task_specific",
    own_stages,
    SpecificSettings(),
    TaskPair.second_seconds,
    sweep={"owned": "owned"},
    gpu=IN_THE_VGG,
)
HEADFIRST = stored(
    "headfirst",
    head_first,
    HeadfirstSettings(),
    TaskPair.second_seconds,
    sweep={"epochs": "head_epochs"},
    gpu=IN_THE_VGG,
    small={"head_epochs": (0, 5)},
)
WIDTHS = stored(
    "widths",
    at_width,
    WidthSettings(),
    lambda s: s.widened().first_seconds() + s.widened().second_seconds(),
    sweep={"width": "widths"},
    gpu=IN_THE_VGG,
    small={"widths": (1, 2)},
)

DIGITS = live("digit_probes", PROBES)
