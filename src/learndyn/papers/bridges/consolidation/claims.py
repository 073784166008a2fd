"""Does an imbalanced readout make EWC work better in a real network?"""

import numpy as np

from learndyn.base.spread import mean_and_error
from learndyn.lab.claims import Finding, claim, position
from learndyn.lab.experiment import Run
from learndyn.papers.bridges.consolidation.experiments import (
    EWC_STARTS,
    Consolidated,
    StartSettings,
)
from learndyn.papers.bridges.readouts import BALANCED, IMBALANCED


@claim(
    "B5",
    "An imbalanced first head makes EWC work better for a two-head MLP on Split and Permuted "
    "MNIST, as it does in the teacher-student model.",
    EWC_STARTS,
    origin="ours",
    criterion="With λ chosen on held-out training images, the mean test accuracy over both tasks "
    "is higher from the imbalanced start than from the balanced one, by {errors} standard errors "
    "of the paired difference, on both benchmarks.",
    evidence="The change is {split} points on Split MNIST and {permuted} on Permuted. Even the "
    "largest penalty leaves the balanced network free to learn the second task, so little is to "
    "be won.",
    not_at_quick="it is a claim about all of MNIST",
)
def b5(run: Run[StartSettings, Consolidated], *, errors: float = 2) -> Finding:
    settings = run.settings
    result = run.result[
        [position(settings.benchmarks, b, "benchmarks") for b in ("split", "permuted")]
    ]
    few, many = (
        result[:, position(settings.readouts, each, "readouts")] for each in (IMBALANCED, BALANCED)
    )
    gain, error = mean_and_error(few.chosen - many.chosen)
    return Finding(
        "the accuracy changes by {split:+.2f} ± {split_error:.2f} points on Split MNIST, and "
        "{permuted:+.2f} ± {permuted_error:.2f} on Permuted MNIST, where the balanced start "
        "reaches "
        "{balanced:.1%}. On the two benchmarks it leaves {few:.0%} of the units working, and the "
        "balanced start {many:.0%}",
        np.all(gain > errors * error),
        split=gain[0],
        split_error=error[0],
        permuted=gain[1],
        permuted_error=error[1],
        balanced=many.chosen.mean(axis=1) / 100,
        few=few.working.mean(axis=1),
        many=many.working.mean(axis=1),
    )
