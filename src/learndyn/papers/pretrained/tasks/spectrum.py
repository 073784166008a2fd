"""The spectrum of a pretrained model's features, and a linear probe's learning curve on them."""

from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
import torch
from pydantic import Field, PositiveInt

from learndyn.base.checks import Array
from learndyn.lab.results import Result
from learndyn.papers.pretrained.finetuning import pretrained
from learndyn.papers.pretrained.setup import Setup
from learndyn.papers.pretrained.sizes import MODELS, stored
from learndyn.theory import analyse_spectrum


class SpectrumSettings(Setup):
    """A linear student learns the one-hot labels of a ``sorting``, by SGD on one passage a step.

    Attributes:
        ranks: The power law is fitted to this many of the largest eigenvalues.
        probe_rate: The step size, times the sum of the eigenvalues.
        students: How many are averaged.
    """

    sorting: Literal["books", "eras", "modules"] = "books"
    ranks: Annotated[int, Field(ge=8)] = 100
    probe_rate: Annotated[float, Field(gt=0, lt=0.6)] = 0.1
    steps: Annotated[int, Field(ge=10)] = 20_000
    students: PositiveInt = 4

    def checkpoints(self) -> Array:
        """List the steps after which the error is measured."""
        return np.unique(np.geomspace(1, self.steps, 16).round().astype(int))


@dataclass(frozen=True)
class Spectrum(Result):
    """The mean of a passage's last hidden states, as features.

    Attributes:
        eigenvalues: (rank,): of their covariance, as shares of its trace.
        exponent: Of the power law through those.
        halves: Its exponents on the first and second half of the ranks, on a logarithmic axis.
        predicted: (checkpoint,): the student's squared error on all the passages, over its first.
        measured: The same, in SGD.
    """

    eigenvalues: Array
    exponent: Array
    halves: Array
    predicted: Array
    measured: Array


def descend(x: Array, y: Array, step_size: float, checkpoints: Array, seed: list[int]) -> Array:
    """Run SGD from zero on rows that are drawn at random, and return its relative errors."""
    weights = np.zeros((x.shape[1], y.shape[1]))
    errors = []
    for step, row in enumerate(np.random.default_rng(seed).integers(len(x), size=checkpoints[-1])):
        weights += step_size * np.outer(x[row], y[row] - x[row] @ weights)
        if step + 1 in checkpoints:
            errors.append(np.square(x @ weights - y).sum() / np.square(y).sum())
    return np.array(errors)


@torch.no_grad()
def measure(settings: SpectrumSettings) -> Spectrum:
    """Predict the student's curve from the spectrum and the labels, and then run it."""
    ids, labels = settings.passages(settings.sorting, settings.examples)
    body = pretrained(settings).get_submodule("transformer" if settings.is_decoder else "bert")
    means = [body(batch).last_hidden_state[:, 1:].mean(dim=1) for batch in ids.split(32)]
    x = torch.cat(means).cpu().double().numpy()
    y = (labels[:, None] == labels.unique()).double().numpy()
    steps = settings.checkpoints()
    ranks = 1, settings.ranks
    report = analyse_spectrum(x, y, ranks=ranks, learning_rate=settings.probe_rate, steps=steps)
    assert report.fit is not None
    x -= x.mean(axis=0)
    y -= y.mean(axis=0)
    seeds = ([settings.seed, student] for student in range(settings.students))
    return Spectrum(
        eigenvalues=report.eigenvalues[: settings.ranks] / report.eigenvalues.sum(),
        exponent=np.array(report.fit.exponent),
        halves=np.array(report.fit.halves),
        predicted=report.error,
        measured=np.mean([descend(x, y, report.step_size, steps, seed) for seed in seeds], axis=0),
    )


SPECTRA = {
    model: stored(
        "spectrum",
        measure,
        SpectrumSettings,
        lambda s: s.examples,
        model,
        small={"ranks": 12, "steps": 500},
        examples=1500,
    )
    for model in MODELS
}
