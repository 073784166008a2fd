"""Claims about where forgetting happens, judged on the mean over seeds, in every network."""

from collections.abc import Callable
from typing import Any

import numpy as np

from learndyn.base.checks import Array
from learndyn.lab.claims import Claim, Finding, Origin, claim, require
from learndyn.lab.experiment import Experiment, Run
from learndyn.papers.anatomy.layers import experiments
from learndyn.papers.anatomy.layers.experiments import Dissection, Freezing
from learndyn.papers.anatomy.layers.statistics import STATISTICS, Separation
from learndyn.papers.anatomy.pair import TaskPair, recovered
from learndyn.papers.anatomy.sizes import ON_SUBSETS, WITH_A_FRESH_BLOCK

DissectionRun = Run[TaskPair, Dissection]

_FORGETS = "Accuracy on the first task drops by at least {least} points."
_DEEP = "Stage 1's CKA is at least {lead} above stage 5's."
_FREEZE = "Freezing three stages costs the second task at most {most} points."
_LEAST = 0.4
_LEAD = 5
_RESET = (
    "Resetting the top two stages recovers at least {least:.0%} of the drop, and beats resetting "
    "the bottom two by at least {lead} points."
)
_NOT_SIZE = "The top two stages recover {share} here, and about as little in the narrow ResNet."
_OUR_LIMIT = "The criterion's limit is ours too, since we do not know the paper's figure."
_OUR_RATES = ON_SUBSETS | {"guessed": "the learning rates"}
_OUR_SHIFT = ON_SUBSETS | {"guessed": "the classes of the shift, and the learning rates"}
_DETAILS: dict[str, dict[str, Any]] = {
    "A2b": {"narrowed": True, "fresh_blocks": 1},
    "A4c": {"guessed": "the DenseNet's depth"},
}


def _forgets(run: DissectionRun, *, least: float = 10) -> Finding:
    result = run.result.mean(axis=1)
    redone = ", or {recalibrated:.1f} with BatchNorm's statistics redone"
    return Finding(
        "it falls from {before:.1f} to {after:.1f}"
        + (redone if run.settings.has_batchnorm() else "")
        + ", while the second task reaches {new:.1f}",
        np.all(result.before - result.after >= least),
        before=result.before,
        after=result.after,
        recalibrated=result.recalibrated,
        new=result.new,
    )


def _deep(run: Run[TaskPair, Any], *, lead: float = 0.15) -> Finding:
    cka = run.result.cka.mean(axis=1)
    holds = cka[:, 0] - cka[:, -1] >= lead
    return Finding("CKA from stage 1 to stage 5 is {cka:.2f}", holds.all(), cka=cka)


def _resets(run: DissectionRun, *, least: float = _LEAST, lead: float = _LEAD) -> Finding:
    result = run.result.mean(axis=1)
    return _top_two(result, result.recovered(result.top[:, 1]), least, lead)


def _top_two(result: Dissection | Separation, share: Array, least: float, lead: float) -> Finding:
    top = result.top[:, 1]
    bottom = result.bottom[:, 1]
    return Finding(
        "the top two give {top:.1f}, which is {share:.0%} of the drop, and the bottom two "
        "{bottom:.1f}",
        np.all((share >= least) & (top - bottom >= lead)),
        top=top,
        share=share,
        bottom=bottom,
    )


def _freezes(run: Run[TaskPair, Freezing], *, most: float = 3) -> Finding:
    new = run.result.new.mean(axis=1)
    three = new[:, 0] - new[:, 3]
    five = new[:, 0] - new[:, 5]
    return Finding(
        "three frozen stages cost {three:.1f} points, and five cost {five:.1f}",
        np.all(three <= most),
        three=three,
        five=five,
    )


_FINDINGS: dict[str, tuple[str, str, Callable[[DissectionRun], Finding]]] = {
    "A1": ("Learning a second task makes {} forget the first.", _FORGETS, _forgets),
    "A2": ("In {}, the deepest stages change most.", _DEEP, _deep),
    "A4": ("In {}, resetting the top stages restores the first task.", _RESET, _resets),
}


def _findings(
    letter: str, name: str, source: Experiment[TaskPair, Dissection], origin: Origin = "paper"
) -> list[Claim]:
    return [
        claim(
            number + letter,
            statement.format(name),
            source,
            origin=origin,
            criterion=criterion,
            **_OUR_RATES | _DETAILS.get(number + letter, {}),
        )(judge)
        for number, (statement, criterion, judge) in _FINDINGS.items()
    ]


by_network = [
    *_findings("", "a ResNet", experiments.RESNET),
    *_findings("b", "a VGG", experiments.VGG),
    *_findings("c", "a DenseNet", experiments.DENSENET),
    *_findings("d", "the large VGG on a second processor", experiments.PAPER_VGG, "ours"),
]


@claim(
    "A2e",
    "In all three networks, and under a shift, the first stage hardly changes.",
    experiments.RESNET,
    experiments.VGG,
    experiments.DENSENET,
    experiments.SHIFTED,
    origin="ours",
    criterion="Its CKA is at least {steady} in each.",
    **ON_SUBSETS,
)
def a2e(*runs: DissectionRun, steady: float = 0.85) -> Finding:
    first = np.concatenate([run.result.cka.mean(axis=1)[:, 0] for run in runs])
    return Finding(
        "in the ResNet, the VGG, the DenseNet and under the shift, it is {first:.2f}",
        np.all(first >= steady),
        first=first,
    )


a3 = claim(
    "A3",
    "The lower stages can be frozen at little cost to the second task.",
    experiments.FREEZING,
    origin="paper",
    criterion=_FREEZE,
    evidence=_OUR_LIMIT,
    **_OUR_RATES,
)(_freezes)


@claim(
    "A3b",
    "Freezing all five stages costs more than freezing three.",
    experiments.FREEZING,
    experiments.SHIFTED_FREEZING,
    origin="ours",
    criterion="It does so both with new classes and under a shift of the inputs.",
    **ON_SUBSETS,
)
def a3b(*runs: Run[TaskPair, Freezing]) -> Finding:
    new = np.concatenate([run.result.new.mean(axis=1) for run in runs])
    more = new[:, 3] - new[:, 5]
    return Finding(
        "with new classes and under the shift, it costs {more:.1f} points more",
        np.all(more > 0),
        more=more,
    )


a5a = claim(
    "A5a",
    "A shift of the inputs under one head causes forgetting too.",
    experiments.SHIFTED,
    origin="paper",
    criterion=_FORGETS,
    **_OUR_SHIFT,
)(_forgets)

a5d = claim(
    "A5d",
    "Under that shift too, the deepest stages change most.",
    experiments.SHIFTED,
    origin="paper",
    criterion=_DEEP,
    **_OUR_SHIFT,
)(_deep)

a5b = claim(
    "A5b",
    "Under that shift too, the lower stages can be frozen at little cost.",
    experiments.SHIFTED_FREEZING,
    origin="paper",
    criterion=_FREEZE,
    evidence=_OUR_LIMIT,
    **_OUR_SHIFT,
)(_freezes)

a5c = claim(
    "A5c",
    "Under that shift too, resetting the top stages restores the first task.",
    experiments.SHIFTED,
    origin="paper",
    criterion=_RESET,
    evidence=_NOT_SIZE,
    **_OUR_SHIFT,
)(_resets)


def _side_by_side(*runs: DissectionRun) -> dict[str, Array]:
    result = Dissection.stack([run.result.mean(axis=(0, 1)) for run in runs], (len(runs),))
    return {
        "drop": result.before - result.after,
        "first": result.cka[:, 0],
        "last": result.cka[:, -1],
        "share": result.recovered(result.top[:, 1]),
    }


@claim(
    "A25",
    "The findings do not depend on how CIFAR-10's classes are split.",
    *experiments.SPLITS,
    origin="paper",
    criterion="Two random splits each meet the criteria of A1, A2 and A4.",
    guessed="the splits, and the learning rates",
    **WITH_A_FRESH_BLOCK,
)
def a25(*runs: DissectionRun) -> Finding:
    met = [judge(run).holds for run in runs for _, _, judge in _FINDINGS.values()]
    return Finding(
        "{met} of the {checks} criteria are met. The drops are {drop:.1f}; CKA is {first:.2f} at "
        "stage 1 and {last:.2f} at stage 5; the top two stages recover {share:.0%}",
        all(met),
        met=sum(map(bool, met)),
        checks=len(met),
        **_side_by_side(*runs),
    )


@claim(
    "A26",
    "In the networks with BatchNorm, most of the forgetting is in the weights.",
    STATISTICS,
    origin="ours",
    criterion="With the statistics measured on the first task, at least {least:.0%} of the drop "
    "remains.",
    **ON_SUBSETS,
)
def a26(run: Run[TaskPair, Separation], *, least: float = 0.5) -> Finding:
    crossed = run.result.crossed.mean(axis=1)
    drop = crossed[:, :1, :1] - crossed
    return Finding(
        "the drop is {both:.1f} points; the weights alone give {weights:.1f}, and the statistics "
        "alone {statistics:.1f}",
        np.all(drop[:, 1, 0] >= least * drop[:, 1, 1]),
        both=drop[:, 1, 1],
        weights=drop[:, 1, 0],
        statistics=drop[:, 0, 1],
    )


a26b = claim(
    "A26b",
    "With the statistics measured on the first task, the deepest stages still change most.",
    STATISTICS,
    origin="ours",
    criterion=_DEEP,
    **ON_SUBSETS,
)(_deep)


@claim(
    "A26c",
    "With the statistics measured on the first task, resetting the top stages restores that task.",
    STATISTICS,
    origin="ours",
    criterion=_RESET,
    **ON_SUBSETS,
)
def a26c(run: Run[TaskPair, Separation], *, least: float = _LEAST, lead: float = _LEAD) -> Finding:
    result = run.result.mean(axis=1)
    return _top_two(result, recovered(result.before, result.after, result.top[:, 1]), least, lead)


@claim(
    "A27",
    "Training in bfloat16 changes none of the findings about the VGG's stages.",
    experiments.VGG,
    experiments.VGG_BFLOAT16,
    origin="ours",
    criterion="Each of the criteria of A1b, A2b and A4b is met both in float32 and in bfloat16, "
    "or in neither.",
    **ON_SUBSETS,
)
def a27(full: DissectionRun, half: DissectionRun) -> Finding:
    in_bfloat16 = "bfloat16" in full.provenance.get("hardware", "")
    require(not in_bfloat16, "both runs were in bfloat16; set vgg.precision to full")
    same = [judge(full).holds == judge(half).holds for _, _, judge in _FINDINGS.values()]
    return Finding(
        "{same} of the {checks} outcomes are the same. In float32 and in bfloat16, the drops are "
        "{drop:.1f}; CKA is {first:.2f} at stage 1 and {last:.2f} at stage 5; the top two stages "
        "recover {share:.0%}",
        all(same),
        same=sum(same),
        checks=len(same),
        **_side_by_side(full, half),
    )
