"""Are a student's multitask solutions connected to its continual ones by straight lines?"""

import numpy as np

from learndyn.lab.claims import Finding, claim
from learndyn.lab.experiment import Run
from learndyn.papers.bridges.lines.experiments import (
    CONTINUAL,
    MULTITASK,
    SECOND,
    SIMULATED,
    SOLVED,
    Lines,
    LineSettings,
    MeasuredLines,
)
from learndyn.probes.paths import rise


@claim(
    "B3",
    "In the teacher-student model, as on MNIST, the lines to the multitask solution rise far less "
    "than the line between the two continual solutions.",
    SOLVED,
    SIMULATED,
    origin="ours",
    criterion="For each first head and similarity, in the ODE and in SGD, the mean rise on the "
    "line from ŵ₁ to ŵ₂ is at least {factor} times that on either line to the multitask "
    "solution.",
    fresh_blocks=0,
)
def b3(
    solved: Run[LineSettings, Lines],
    simulated: Run[LineSettings, MeasuredLines],
    *,
    factor: float = 3,
) -> Finding:
    rises = np.concatenate(
        [rise(run.result.error).mean(axis=2).reshape(-1, 3) for run in (solved, simulated)]
    )
    continual = rises[:, CONTINUAL]
    multitask = rises[:, [MULTITASK, SECOND]].max(axis=1)
    met = continual >= factor * multitask
    return Finding(
        "{met} of {cases} cases meet it. The rise is {least:.3f} to {most:.3f} between the "
        "continual solutions, and at most {first:.4f} from ŵ₁ and {second:.4f} from ŵ₂ to the "
        "multitask one",
        met.all(),
        met=met.sum(),
        cases=len(met),
        least=continual.min(),
        most=continual.max(),
        first=rises[:, MULTITASK].max(),
        second=rises[:, SECOND].max(),
    )


@claim(
    "B3b",
    "The error along a line follows exactly from the overlaps of its two ends.",
    SIMULATED,
    origin="ours",
    criterion="At every point of every line between SGD's solutions, the formula is within "
    "{errors} standard errors, plus {rounding:.0e}, of the error measured on fresh inputs.",
    fresh_blocks=0,
)
def b3b(
    run: Run[LineSettings, MeasuredLines], *, errors: float = 5, rounding: float = 1e-9
) -> Finding:
    result = run.result
    gaps = np.maximum(np.abs(result.error - result.measured) - rounding, 0)
    worst = (gaps / np.maximum(result.uncertainty, 1e-300)).max()
    return Finding(
        "the largest gap, over {points:,} points, is {worst:.1f} standard errors",
        worst <= errors,
        points=gaps.size,
        worst=worst,
    )
