"""The findings of the specialisation and scaling papers, judged on the mean over seeds."""

from typing import Any

import numpy as np

from learndyn.lab.claims import Finding, claim, require
from learndyn.lab.experiment import Run
from learndyn.papers.pretrained.judging import (
    OURS,
    in_each_model,
    rank_correlation,
    require_gains,
)
from learndyn.papers.pretrained.setup import Setup
from learndyn.papers.pretrained.tasks.experiments import HEADS, LADDER, HeadSettings, Outcome
from learndyn.papers.pretrained.tasks.spectrum import SPECTRA, Spectrum, SpectrumSettings

HeadsRun = Run[HeadSettings, Outcome]
SpectrumRun = Run[SpectrumSettings, Spectrum]

_WITH_A_FRESH_BLOCK: dict[str, Any] = OURS | {"fresh_blocks": 1}


@claim(
    "T8",
    "At the same gain, DistilGPT2 forgets most after a text of intermediate similarity.",
    LADDER,
    criterion="With the texts in order of their overlap in words, the old loss rises most after "
    "one that is neither the first nor the last.",
    evidence="The rises are {rises}.",
    **_WITH_A_FRESH_BLOCK,
)
def t8(run: Run[Setup, Outcome]) -> Finding:
    require(run.settings.new[1:-1], "the criterion needs a text between two others")
    require_gains(run.result.steps)
    result = run.result.mean(axis=1)
    result = result[np.argsort(-result.similarity)]
    return Finding(
        "it rises by {rises:+.2f}, at overlaps of {overlaps:.2f}",
        result.rise[1:-1].max() > result.rise[[0, -1]].max(),
        rises=result.rise,
        overlaps=result.similarity,
    )


def _by_scale(run: HeadsRun) -> Outcome:
    require(len(run.settings.head_scales) > 1, "the criterion needs two scales")
    require_gains(run.result.steps)
    return run.result.mean(axis=1)[np.argsort(run.settings.head_scales)]


@claim(
    "T9a",
    "The larger MiniLM's new head starts, the less its body moves for the same gain.",
    HEADS,
    criterion="The distance falls with every step in the scale.",
    evidence="The distances are {distance}.",
    **OURS,
)
def t9a(run: HeadsRun) -> Finding:
    distance = _by_scale(run).distance
    return Finding(
        "at scales of {scales:g}, it moves by {distance:.1f}",
        np.all(np.diff(distance) < 0),
        scales=sorted(run.settings.head_scales),
        distance=distance,
    )


@claim(
    "T9b",
    "A scale of the head at which MiniLM's body moves less is one at which it forgets less.",
    HEADS,
    criterion="Over the scales, the distance and the old loss's rise have a rank correlation of at "
    "least {least}.",
    evidence="The rises are {rise}.",
    **OURS,
)
def t9b(run: HeadsRun, *, least: float = 0.75) -> Finding:
    result = _by_scale(run)
    correlation = rank_correlation(result.distance, result.rise)
    return Finding(
        "it is {correlation:+.1f}; the old loss rises by {rise:.2f}",
        correlation >= least,
        correlation=correlation,
        rise=result.rise,
    )


@in_each_model(
    "T10",
    "The spectrum of {}'s features is a power law.",
    SPECTRA,
    criterion="The exponents on the two halves of the fitted ranks differ by at most {most}.",
    evidence="They are {halves}.",
    only_at=("ranks",),
)
def t10(run: SpectrumRun, *, most: float = 0.2) -> Finding:
    result = run.result.mean(axis=0)
    return Finding(
        "the exponent is {exponent:.2f} over all, and {halves:.2f} on the halves",
        np.ptp(result.halves) <= most,
        exponent=result.exponent,
        halves=result.halves,
    )


@in_each_model(
    "T11",
    "The spectrum of {}'s features, and the labels along it, predict a probe's learning curve.",
    SPECTRA,
    criterion="SGD's error is within {most:.0%} of the prediction at every checkpoint.",
    evidence="It is up to {gap} away.",
)
def t11(run: SpectrumRun, *, most: float = 0.1) -> Finding:
    result = run.result.mean(axis=0)
    gap = np.abs(result.measured / result.predicted - 1).max()
    return Finding(
        "the largest gap is {gap:.1%}, while the error falls to {last:.0%} of its start",
        gap <= most,
        gap=gap,
        last=result.measured[-1],
    )
