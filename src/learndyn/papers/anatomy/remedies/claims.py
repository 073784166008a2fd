"""Claims about replay and EWC. Each compares one strength with none, on the mean over seeds."""

from typing import Any

import numpy as np

from learndyn.lab.claims import Claim, Finding, claim, position
from learndyn.lab.experiment import Experiment, Run
from learndyn.papers.anatomy.remedies import experiments
from learndyn.papers.anatomy.remedies.experiments import Protection, ReplaySettings
from learndyn.papers.anatomy.sizes import ON_SUBSETS, WITH_A_FRESH_BLOCK

RemedyRun = Run[Any, Protection]


_FRACTION = 0.25
_STRENGTH = 30
_RHO = f"ρ = {_FRACTION}"
_LAMBDA = f"λ = {_STRENGTH}"
_OUR_DOSE = "the remedy's strength"
_OUR_SUBSPACES = "how many directions make a subspace"
_DENSE_LAYERS = (
    "EWC hardly holds the VGG's two dense layers, whose output this is. The narrow ResNet has "
    "none, and meets the criterion."
)
_BOTH = f"{_OUR_DOSE}, and {_OUR_SUBSPACES}"


def _without_and_with(run: RemedyRun) -> tuple[Protection, Protection]:
    name, wanted = (
        ("fractions", _FRACTION)
        if isinstance(run.settings, ReplaySettings)
        else ("strengths", _STRENGTH)
    )
    values = getattr(run.settings, name)
    result = run.result.mean(axis=2)
    return result[:, position(values, 0, name)], result[:, position(values, wanted, name)]


def _stabilises(run: RemedyRun, *, points: float = 5, alignment: float = 0.05) -> Finding:
    plain, helped = _without_and_with(run)
    gain = helped.old - plain.old
    steadier = helped.cka - plain.cka
    first = steadier[:, 0]
    last = steadier[:, -1]
    return Finding(
        "the first task gains {gain:.1f} points and the second {other:+.1f}; CKA changes by "
        "{last:+.2f} at stage 5 and {first:+.2f} at stage 1",
        np.all((gain >= points) & (last >= alignment)),
        gain=gain,
        other=helped.new - plain.new,
        last=last,
        first=first,
    )


def _remedy(
    name: str, statement: str, source: Experiment[Any, Protection], dose: str, **details: Any
) -> Claim:
    criterion = (
        f"At {dose}, the first task gains at least {{points}} points, and stage 5's CKA gains at "
        "least {alignment}."
    )
    written = {"criterion": criterion, "guessed": _OUR_DOSE} | ON_SUBSETS | details
    return claim(name, statement, source, origin="paper", **written)(_stabilises)


a6 = _remedy("A6", "Replay steadies the deep stages as it helps.", experiments.REPLAY, _RHO)
a7 = _remedy(
    "A7",
    "EWC steadies the deep stages as it helps.",
    experiments.CONSOLIDATION,
    _LAMBDA,
    **WITH_A_FRESH_BLOCK,
)
a6b = _remedy(
    "A6b", "Replay does so under a shift of the inputs too.", experiments.SHIFTED_REPLAY, _RHO
)
a7b = _remedy(
    "A7b",
    "EWC does so under a shift of the inputs too.",
    experiments.SHIFTED_CONSOLIDATION,
    _LAMBDA,
    evidence="EWC acts in one seed. The other two networks fit their first task perfectly, which "
    "leaves little Fisher information to sample.",
)


@claim(
    "A8",
    "Forgetting erases much of the subspace that held the first task's features.",
    experiments.CONSOLIDATION,
    origin="paper",
    criterion="The first task's subspaces at θ₁ and θ₂ have a similarity of at most {most}.",
    guessed=_OUR_SUBSPACES,
    **WITH_A_FRESH_BLOCK,
)
def a8(run: RemedyRun, *, most: float = 0.7) -> Finding:
    plain, helped = _without_and_with(run)
    return Finding(
        "the similarity is {plain:.2f}, or {helped:.2f} with EWC",
        np.all(plain.kept <= most),
        plain=plain.kept,
        helped=helped.kept,
    )


@claim(
    "A8b",
    "EWC protects that subspace.",
    experiments.CONSOLIDATION,
    origin="paper",
    criterion=f"At {_LAMBDA}, the similarity is higher than without EWC.",
    guessed=_BOTH,
    evidence=_DENSE_LAYERS,
    **WITH_A_FRESH_BLOCK,
)
def a8b(run: RemedyRun) -> Finding:
    plain, helped = _without_and_with(run)
    gain = helped.kept - plain.kept
    return Finding("it changes by {gain:+.2f}", np.all(gain > 0), gain=gain)


@claim(
    "A9",
    "Some remedies make the second task reuse the first task's features.",
    experiments.CONSOLIDATION,
    origin="paper",
    criterion=f"EWC, at {_LAMBDA}, raises the similarity of task 2's subspace to task 1's old one "
    "by at least {least}.",
    guessed=_BOTH,
    evidence=_DENSE_LAYERS,
    narrowed=True,
    **WITH_A_FRESH_BLOCK,
)
def a9(run: RemedyRun, *, least: float = 0.1) -> Finding:
    plain, tied = _without_and_with(run)
    return Finding(
        "it goes from {reused:.2f} to {ewc:.2f}",
        np.all(tied.reused - plain.reused >= least),
        reused=plain.reused,
        ewc=tied.reused,
    )


@claim(
    "A9b",
    "Other remedies store the two tasks in orthogonal subspaces.",
    experiments.REPLAY,
    origin="paper",
    criterion=f"Replay, at {_RHO}, lowers the similarity of the two tasks' subspaces at θ₂ by at "
    "least {least}.",
    guessed=_BOTH,
    **ON_SUBSETS,
)
def a9b(run: RemedyRun, *, least: float = 0.1) -> Finding:
    plain, replayed = _without_and_with(run)
    return Finding(
        "it goes from {shared:.2f} to {replay:.2f}",
        np.all(plain.shared - replayed.shared >= least),
        shared=plain.shared,
        replay=replayed.shared,
    )
