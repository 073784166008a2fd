"""Claims about MC-SGD against its baselines, judged on the mean over seeds."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from learndyn.lab.claims import Claim, Finding, claim
from learndyn.lab.experiment import Run
from learndyn.papers.connectivity.benchmark import NEEDS_DATA, ON_SUBSETS
from learndyn.papers.connectivity.recipe import Recipe, Scores
from learndyn.papers.connectivity.search import Search, SearchSettings
from learndyn.papers.connectivity.table.experiments import (
    CLASS_INCREMENTAL,
    CLOSE,
    COLUMNS,
    FIFTY,
    PAPER,
    RELEASED_MCSGD,
    ROWS,
    TABLE,
    WITH_DROPOUT,
    is_close,
)
from learndyn.papers.connectivity.table.published import AS_PUBLISHED, PUBLISHED
from learndyn.papers.connectivity.table.space import CLIMB, DRAWS, REPEAT, Drawn, DrawSettings

Cell = Run[Recipe, Scores]


_CONTINUAL = [row for row in ROWS if row != "multitask"]
_WHICH_CODE = "which version of the authors' code made each printed number"
_CIFAR_RECIPE = "MC-SGD's recipe for CIFAR-100, which we tuned only in part"


def _accuracies(rows: Iterable[str], runs: Sequence[Cell]) -> dict[str, float]:
    return {row: float(run.result.average.mean()) for row, run in zip(rows, runs, strict=True)}


def _leads(*runs: Cell) -> Finding:
    rivals = _accuracies(_CONTINUAL, runs)
    mcsgd = rivals.pop("mc-sgd")
    rival = max(rivals, key=rivals.__getitem__)
    return Finding(
        "MC-SGD {mcsgd:.1f}, best continual baseline {best:.1f} ({rival})",
        mcsgd > rivals[rival],
        mcsgd=mcsgd,
        best=rivals[rival],
        rival=ROWS[rival],
    )


def _ordering(identifier: str, column: str, **details: Any) -> Claim:
    best = max(PAPER[column][row] for row in _CONTINUAL if row != "mc-sgd")
    return claim(
        identifier,
        f"Table 1, {COLUMNS[column]}: after 20 tasks MC-SGD leads the continual methods.",
        *(TABLE[column][row] for row in _CONTINUAL),
        origin="paper",
        criterion="MC-SGD's mean accuracy is above that of every continual baseline.",
        paper_value=f"MC-SGD {PAPER[column]['mc-sgd']}, best continual baseline {best}",
        narrowed=True,
        **NEEDS_DATA | details,
    )(_leads)


def _printed(identifier: str, column: str, **details: Any) -> Claim:
    paper = PAPER[column]

    def judge(*runs: Cell, own: float = 3, others: float = 5) -> Finding:
        gaps = {row: value - paper[row] for row, value in _accuracies(ROWS, runs).items()}
        mcsgd = gaps.pop("mc-sgd")
        worst = max(gaps, key=lambda row: abs(gaps[row]))
        return Finding(
            "MC-SGD is {mcsgd:+.1f} from the paper; {within} of the {rows} other rows are close "
            "enough, the farthest being {worst} at {gap:+.1f}",
            abs(mcsgd) <= own and abs(gaps[worst]) <= others,
            mcsgd=mcsgd,
            within=sum(abs(gap) <= others for gap in gaps.values()),
            rows=len(gaps),
            worst=ROWS[worst],
            gap=gaps[worst],
        )

    return claim(
        identifier,
        f"Table 1, {COLUMNS[column]}: the methods reach the accuracies printed.",
        *AS_PUBLISHED[column].values(),
        origin="paper",
        criterion="MC-SGD is within {own} points of the paper, and every other row within "
        "{others}.",
        paper_value=", ".join(f"{ROWS[row]} {value}" for row, value in paper.items()),
        evidence="The largest gap among the baselines is {gap} points.",
        **NEEDS_DATA | details,
    )(judge)


c5a = _ordering("C5a", "permuted", fresh_blocks=1)
c5b = _ordering("C5b", "rotated", fresh_blocks=1)
c5c = _ordering(
    "C5c",
    "cifar",
    guessed=_CIFAR_RECIPE,
    evidence="MC-SGD's recipe here is ours, so only the authors' own could count against them.",
)
c5g = _printed("C5g", "permuted", guessed=_WHICH_CODE)
c5h = _printed("C5h", "rotated", guessed=_WHICH_CODE)
c5i = _printed("C5i", "cifar", guessed=_WHICH_CODE)


@claim(
    "C5d",
    "How MC-SGD fares on Split CIFAR-100 with each recipe in the paper's released code.",
    RELEASED_MCSGD,
    PUBLISHED["cifar"]["mc-sgd"],
    TABLE["cifar"]["mc-sgd"],
    origin="ours",
)
def c5d(released: Cell, earlier: Cell, tuned: Cell) -> Finding:
    return Finding(
        "it reaches {released:.1f} with the last and {earlier:.1f} with the earlier one, against "
        "{tuned:.1f} with the recipe that we tuned",
        released=released.result.average.mean(),
        earlier=earlier.result.average.mean(),
        tuned=tuned.result.average.mean(),
    )


@claim(
    "C5j",
    "How MC-SGD fares on held-out CIFAR-100 images with recipes from its authors' search space.",
    DRAWS,
    REPEAT,
    CLIMB,
    origin="ours",
)
def c5j(
    draws: Run[DrawSettings, Drawn],
    repeat: Run[SearchSettings, Search],
    climb: Run[SearchSettings, Search],
) -> Finding:
    drawn = draws.result.accuracy[:, 0]
    climbed = climb.result.accuracy[0]
    return Finding(
        "the random draws ({draws}) score from {worst:.1f} to {best:.1f}; run again, the two "
        "best score {start:.1f} and {other:.1f}; the climb's steps ({steps}) reach {climbed:.1f}",
        draws=len(drawn),
        worst=drawn.min(),
        best=drawn.max(),
        steps=np.isfinite(climbed).sum() - 1,
        start=climbed[0],
        other=repeat.result.accuracy[0, 0],
        climbed=np.nanmax(climbed),
    )


@claim(
    "C5e",
    "How EWC, A-GEM and replay fare on Permuted MNIST with their code's dropout in training.",
    *WITH_DROPOUT.values(),
    origin="ours",
)
def c5e(*runs: Cell) -> Finding:
    ours = np.array([run.result.average.mean() for run in runs])
    return Finding(
        "they reach {ours:.1f}, which is {gaps:+.1f} from the paper",
        ours=ours,
        gaps=ours - [PAPER["permuted"][row] for row in WITH_DROPOUT],
    )


@claim(
    "C5f",
    "Under the protocols that most likely made it, Table 1 can be reproduced.",
    *(cell for column in AS_PUBLISHED.values() for cell in column.values()),
    origin="paper",
    criterion="At least {least} of its 21 cells are within {close} points of the printed accuracy.",
    guessed=_WHICH_CODE,
    **ON_SUBSETS,
)
def c5f(*runs: Cell, least: int = 17, close: float = CLOSE) -> Finding:
    cells = [(column, row) for column in AS_PUBLISHED for row in ROWS]
    misses = [
        f"{ROWS[row]} on {COLUMNS[column]}"
        for (column, row), run in zip(cells, runs, strict=True)
        if not is_close(column, row, run.result, close)
    ]
    within = len(cells) - len(misses)
    return Finding(
        "{within} of the {cells} are close enough. The others: {misses}",
        within >= least,
        within=within,
        cells=len(cells),
        misses="; ".join(misses) or "none",
    )


@claim(
    "C9b",
    "How MC-SGD and Stable SGD fare over 50 permuted tasks without tuning.",
    *FIFTY.values(),
    origin="ours",
)
def c9b(*runs: Cell) -> Finding:
    mcsgd, stable, stretched = (run.result.average.mean() for run in runs)
    return Finding(
        "MC-SGD {mcsgd:.1f}; Stable SGD {stable:.1f}, or {stretched:.1f} with its decay stretched",
        mcsgd=mcsgd,
        stable=stable,
        stretched=stretched,
    )


@claim(
    "C11b",
    "How the methods fare when both halves of MNIST share one head.",
    *CLASS_INCREMENTAL.values(),
    origin="ours",
)
def c11b(*runs: Cell) -> Finding:
    names = [row.replace("-", "") for row in CLASS_INCREMENTAL]
    parts = (
        f"{ROWS[row]} {{{name}:.0f}}" for row, name in zip(CLASS_INCREMENTAL, names, strict=True)
    )
    final = [100 * np.mean(run.result.accuracy[:, -1], axis=0) for run in runs]
    values: dict[str, Any] = dict(zip(names, final, strict=True))
    return Finding("accuracy on the old and the new digits: " + "; ".join(parts), **values)
