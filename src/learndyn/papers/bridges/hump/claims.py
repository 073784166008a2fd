"""Does a real network's specialisation decide the shape of its forgetting?"""

from typing import Any

import numpy as np

from learndyn.base.spread import mean_and_error
from learndyn.lab.claims import Finding, claim, position
from learndyn.lab.experiment import Run
from learndyn.papers.anatomy.model.claims import PEAK, peak
from learndyn.papers.anatomy.sizes import ON_SUBSETS
from learndyn.papers.bridges.hump.experiments import NETWORKS, TEACHERS, HumpSettings, Profile
from learndyn.papers.bridges.readouts import BALANCED, IMBALANCED
from learndyn.papers.specialisation.forgetting.claims import forgetting_profile, is_hump
from learndyn.papers.specialisation.forgetting.experiments import Forgetting
from learndyn.papers.specialisation.online import SMALL, SPECIALISED


def _starts(run: Run[HumpSettings, Profile]) -> list[Profile]:
    readouts = run.settings.readouts
    return [run.result[0, position(readouts, each, "readouts")] for each in (IMBALANCED, BALANCED)]


@claim(
    "B1",
    "In a ResNet on CIFAR-10, as in the teacher-student model, a specialised first task gives "
    "forgetting a hump, and a shared one does not.",
    NETWORKS,
    origin="ours",
    criterion="With BatchNorm's statistics redone, after the imbalanced start the drop at some "
    f"interior λ {PEAK}; after the balanced start none does.",
    evidence="Both curves are highest for the least similar task. Training spreads the first task "
    "over {few} of the units. We have not counted those that are idle, as the spare unit is.",
    **ON_SUBSETS,
)
def b1(run: Run[HumpSettings, Profile]) -> Finding:
    few, many = _starts(run)
    special, shared = (peak(run.settings.shares, each.redone) for each in (few, many))
    return Finding(
        "{few:.0%} of the units work after the imbalanced start, and {many:.0%} after the balanced "
        "one. The largest interior drop, less that at the higher end, is {special:.1f} and "
        "{shared:.1f} points",
        special.clear and not shared.clear,
        few=np.mean(few.working),
        many=np.mean(many.working),
        special=special.lead,
        shared=shared.lead,
    )


@claim(
    "B1c",
    "In that ResNet, a head that starts on a few units leaves fewer units working.",
    NETWORKS,
    origin="ours",
    criterion="The imbalanced start leaves fewer than the balanced one, by {errors} standard "
    "errors of the paired difference.",
    **ON_SUBSETS,
)
def b1c(run: Run[HumpSettings, Profile], *, errors: float = 2) -> Finding:
    few, many = _starts(run)
    gap, error = mean_and_error(many.working - few.working)
    return Finding(
        "fewer by {gap:.0%} ± {error:.0%} of the units", gap > errors * error, gap=gap, error=error
    )


@claim(
    "B1b",
    "After a specialised first task, all three models forget most at intermediate similarity.",
    TEACHERS,
    NETWORKS,
    origin="ours",
    criterion="The ODE meets the criterion of S9b. The ResNet, with its statistics redone, and "
    "the frozen-feature model on that ResNet's features each meet the criterion of A14a.",
    evidence="The ResNet forgets most after the least similar task, and frozen features give a "
    "step where the new classes begin to decide the labels.",
    **ON_SUBSETS,
)
def b1b(teachers: Run[Any, Forgetting], run: Run[HumpSettings, Profile]) -> Finding:
    few, _ = _starts(run)
    network, frozen = (peak(run.settings.shares, drops) for drops in (few.redone, few.frozen))
    found = [is_hump(forgetting_profile(teachers, SPECIALISED, SMALL)), network.clear, frozen.clear]
    return Finding(
        "{count} of the three do. The largest interior drop, less that at the higher end, is "
        "{network:.1f} points in the ResNet, and {frozen:.1f} with frozen features",
        all(found),
        count=sum(found),
        network=network.lead,
        frozen=frozen.lead,
    )
