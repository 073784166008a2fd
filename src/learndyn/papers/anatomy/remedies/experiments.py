"""What replay and EWC do to each stage, and to the last layer's principal directions."""

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveInt

from learndyn.base.checks import Array
from learndyn.continual import EWC, Method, Replay, Task, train
from learndyn.lab.experiment import Experiment
from learndyn.lab.results import Result
from learndyn.papers.anatomy.networks import STAGES, accuracy, features
from learndyn.papers.anatomy.pair import SHIFT, TaskPair
from learndyn.papers.anatomy.sizes import IN_THE_VGG, live, stored
from learndyn.probes import cka_by_layer, subspace_similarity


class Remedy(TaskPair):
    """Adds the number of principal ``directions`` that are compared."""

    directions: PositiveInt = 4


class ReplaySettings(Remedy):
    """Each of ``fractions`` is a share of every batch that comes from the first task."""

    fractions: tuple[Annotated[float, Field(ge=0, le=1)], ...] = (0.0, 0.06, 0.25, 0.5)


class EWCSettings(Remedy):
    """Each of ``strengths`` is a λ. The Fisher information is sampled on ``fisher_examples``."""

    strengths: tuple[NonNegativeFloat, ...] = (0.0, 1.0, 30.0, 1000.0)
    fisher_examples: PositiveInt = 500


@dataclass(frozen=True)
class Protection(Result):
    """The network after the second task, θ₂, with a remedy.

    Attributes:
        old: The first task's test accuracy, in percent.
        new: The second task's.
        cka: (stage,): between θ₁ and θ₂, on the first task.
        kept: Subspace similarity of the first task's last-layer features at θ₁ and at θ₂.
        reused: Of the first task's at θ₁, and the second task's at θ₂.
        shared: Of the two tasks', both at θ₂.
    """

    old: Array
    new: Array
    cka: Array
    kept: Array
    reused: Array
    shared: Array


def with_replay(settings: ReplaySettings, network: str, fraction: float) -> Protection:
    """Learn the second task while replaying the first task's kept images."""
    settings = settings.only(networks=network)
    kept = settings.kept_examples * len(settings.old)
    return _protect(settings, Replay(capacity=kept, fraction=fraction) if fraction else None, kept)


def with_ewc(settings: EWCSettings, network: str, strength: float) -> Protection:
    """Learn the second task with each weight tied to θ₁."""
    settings = settings.only(networks=network)
    count = settings.fisher_examples
    method = EWC(strength=strength, fisher="sampled", examples=count, implicit=True)
    return _protect(settings, method if strength else None, count)


def _protect(settings: Remedy, method: Method | None, remembered: int) -> Protection:
    """At zero strength either method takes plain SGD's very steps, so that network is reused."""
    (old, new) = settings.tasks()
    before = settings.first_network()
    if method is None:
        after: Any = settings.second_network()
    else:
        x = old.x_train[:remembered]
        y = old.y_train[:remembered]
        tasks = [Task(x, y, x, y, classes=old.classes), new]
        after = train(
            before, tasks, method, pretrained=True, test="none", **settings.new_sgd()
        ).model
    x, x_new = (task.x_test[: settings.similarity_examples] for task in (old, new))
    was = features(before, x)
    now = features(after, x)
    newer = features(after, x_new)
    pairs = (was, now), (was, newer), (now, newer)
    return Protection(
        np.array(accuracy(after, old)),
        np.array(accuracy(after, new)),
        np.array(list(cka_by_layer(before, after, x, STAGES).values())),
        *(np.array(subspace_similarity(*pair, settings.directions)) for pair in pairs),
    )


def _replay(name: str, cpu: ReplaySettings) -> Experiment[ReplaySettings, Protection]:
    gpu = IN_THE_VGG | {"fractions": ReplaySettings().fractions}
    sweep = {"fraction": "fractions"}
    small = {"fractions": (0, 0.25)}
    return stored(
        name, with_replay, cpu, TaskPair.second_seconds, sweep=sweep, gpu=gpu, small=small
    )


def _ewc(name: str, cpu: EWCSettings) -> Experiment[EWCSettings, Protection]:
    gpu = IN_THE_VGG | {"strengths": EWCSettings().strengths}
    sweep = {"strength": "strengths"}
    small = {"strengths": (0, 30), "fisher_examples": 20}
    return stored(name, with_ewc, cpu, TaskPair.second_seconds, sweep=sweep, gpu=gpu, small=small)


REPLAY = _replay("replay", ReplaySettings())
CONSOLIDATION = _ewc("ewc", EWCSettings())
SHIFTED_REPLAY = _replay("shift_replay", ReplaySettings(**SHIFT, fractions=(0, 0.25)))
SHIFTED_CONSOLIDATION = _ewc("shift_ewc", EWCSettings(**SHIFT, strengths=(0, 30)))

DIGITS = live("digit_replay", REPLAY, fractions=(0, 0.25))
