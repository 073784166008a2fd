"""The findings of the connectivity and kernel papers, judged on the mean over seeds."""

import numpy as np

from learndyn.lab.claims import Finding, position
from learndyn.lab.experiment import Run
from learndyn.papers.pretrained.judging import in_each_model, rank_correlation, require_gains
from learndyn.papers.pretrained.moves.experiments import (
    LINES,
    MOVES,
    Expansion,
    Lines,
    LineSettings,
    MoveSettings,
)
from learndyn.probes.paths import rise

MovesRun = Run[MoveSettings, Expansion]


@in_each_model(
    "T5",
    "A line of low loss joins {} to its multitask fine-tune, and not to its plain one.",
    LINES,
    criterion="At the same gain, multitask rise ≤ {flat}, and plain rise ≥ {times} × "
    "max(multitask rise, {floor}).",
    evidence="The multitask line rises by {multitask}, and the plain one by {plain}.",
)
def t5(
    run: Run[LineSettings, Lines], *, flat: float = 0.1, times: float = 3, floor: float = 0.02
) -> Finding:
    require_gains(run.result.steps)
    plain, multitask = rise(run.result.loss).mean(axis=2).reshape(-1, 2).T
    return Finding(
        "the old loss rises by {plain:.2f} towards the plain fine-tune, and by {multitask:.2f} "
        "towards the multitask one",
        np.all((multitask <= flat) & (plain >= times * np.maximum(multitask, floor))),
        plain=plain,
        multitask=multitask,
    )


@in_each_model(
    "T6",
    "In {}, the curvature along a move predicts forgetting better than the move's length does.",
    MOVES,
    criterion="Over all rates, durations and both kinds of fine-tune, it has the higher rank "
    "correlation with the old loss's rise.",
    evidence="Its correlation is {curvature}, and the length's {length}.",
)
def t6(run: MovesRun) -> Finding:
    result = run.result.mean(axis=1)
    curvature, length = (
        rank_correlation(x, result.rise) for x in (result.curvature, result.length)
    )
    return Finding(
        "over {moves} moves, the curvature's is {curvature:.2f} and the length's {length:.2f}",
        curvature > length,
        moves=result.rise.size,
        curvature=curvature,
        length=length,
    )


@in_each_model(
    "T7",
    "At a small learning rate, {}'s linearisation predicts how the old task's logits change.",
    MOVES,
    criterion="At {factor} of the usual rate, its error is at most {most:.0%} of the change, for "
    "every duration and both kinds of fine-tune.",
    evidence="Its error is up to {small}.",
)
def t7(run: MovesRun, *, factor: float = 0.1, most: float = 0.25) -> Finding:
    factors = run.settings.factors
    worst = run.result.error.mean(axis=1).max(axis=(0, 2))
    small = worst[position(factors, factor, "factors")]
    return Finding(
        "its largest error is {errors:.0%}, at factors of {factors:g}; the smallest rate's is "
        "{small:.0%}",
        small <= most,
        errors=worst,
        factors=factors,
        small=small,
    )
