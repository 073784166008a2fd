"""The anatomy paper's findings. Each is judged on the mean over seeds, in every fine-tune."""

import numpy as np

from learndyn.base.checks import Array
from learndyn.lab.claims import Finding
from learndyn.lab.experiment import Run
from learndyn.papers.pretrained.judging import in_each_model, rank_correlation, require_gains
from learndyn.papers.pretrained.layers.experiments import (
    ATTENTION,
    BOTTOM,
    LAYERS,
    MLP,
    TOP,
    Dissection,
)
from learndyn.papers.pretrained.setup import Setup

LayersRun = Run[Setup, Dissection]

_EVERY = "in every fine-tune"


def _means(run: LayersRun) -> Dissection:
    """Average over seeds, and leave one axis of fine-tunes: the full ones, and then LoRA's."""
    require_gains(run.result.steps)
    means = run.result.mean(axis=2).arrays()
    return Dissection(**{name: np.concatenate(array) for name, array in means.items()})


def _recovered(run: LayersRun) -> Array:
    result = _means(run)
    return result.recovered(result.part_cure).T


@in_each_model(
    "T1",
    "Fine-tuning {} changes its top block's output more than its bottom block's.",
    LAYERS,
    criterion=f"The last block's CKA is below the first's, {_EVERY}.",
    evidence="It is {last}, against {first}.",
)
def t1(run: LayersRun) -> Finding:
    cka = _means(run).cka
    return Finding(
        "CKA is {first:.2f} at the first block, and {last:.2f} at the last",
        np.all(cka[:, -1] < cka[:, 0]),
        first=cka[:, 0],
        last=cka[:, -1],
    )


@in_each_model(
    "T2",
    "In {}, resetting the top blocks restores more of the old task than resetting the bottom ones.",
    LAYERS,
    criterion=f"The top half undoes more of the old loss's rise than the bottom half, {_EVERY}.",
    evidence="The top half undoes {top}, and the bottom half {bottom}.",
)
def t2(run: LayersRun) -> Finding:
    recovered = _recovered(run)
    return Finding(
        "the top half undoes {top:.0%}, and the bottom half {bottom:.0%}",
        np.all(recovered[TOP] > recovered[BOTTOM]),
        top=recovered[TOP],
        bottom=recovered[BOTTOM],
    )


@in_each_model(
    "T3",
    "In {}, CKA ranks the blocks by the harm that they do.",
    LAYERS,
    criterion="Over the blocks, the rank correlation of 1 − CKA with what a block's reset undoes "
    f"is at least {{least}}, {_EVERY}.",
    evidence="The correlations are {correlation}.",
)
def t3(run: LayersRun, *, least: float = 0.5) -> Finding:
    result = _means(run)
    found = np.array(list(map(rank_correlation, 1 - result.cka, result.stage_cure[:, 1:])))
    return Finding("it is {correlation:+.2f}", np.all(found >= least), correlation=found)


@in_each_model(
    "T4",
    "In {}, the MLPs do more of the forgetting than the attention layers.",
    LAYERS,
    criterion=f"Resetting all the MLPs undoes more of the rise than all the attention, {_EVERY}.",
    evidence="The MLPs undo {mlp}, and attention {attention}.",
)
def t4(run: LayersRun) -> Finding:
    recovered = _recovered(run)
    return Finding(
        "the MLPs undo {mlp:.0%}, and attention {attention:.0%}",
        np.all(recovered[MLP] > recovered[ATTENTION]),
        mlp=recovered[MLP],
        attention=recovered[ATTENTION],
    )
