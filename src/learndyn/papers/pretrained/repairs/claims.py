"""Claims about getting the old task back, judged on the mean over seeds."""

import numpy as np

from learndyn.lab.claims import Finding, require
from learndyn.lab.experiment import Run
from learndyn.papers.pretrained.judging import in_each_model, require_gains
from learndyn.papers.pretrained.repairs.experiments import (
    KINDS,
    REMINDERS,
    REPAIRS,
    Reminder,
    ReminderSettings,
    Repairs,
    RepairSettings,
)


@in_each_model(
    "T12",
    "A few old examples bring back most of what {} forgot.",
    REMINDERS,
    criterion="They undo at least {least:.0%} of the old loss's rise, against θ₁ with the same "
    "reminder, in every fine-tune.",
    evidence="They undo {recovered}. Which fine-tune falls short depends on the seeds.",
    within_noise=True,
    only_at=("reminder_steps",),
)
def t12(run: Run[ReminderSettings, Reminder], *, least: float = 0.5) -> Finding:
    require_gains(run.result.steps)
    result = run.result.mean(axis=0)
    recovered = 1 - (result.excess[..., 1] / result.excess[..., 0]).ravel()
    return Finding(
        "{passages} passages undo {recovered:.0%}, and {kept:.0%} of the gain is kept",
        np.all(recovered >= least),
        passages=run.settings.reminder_steps * run.settings.batch_size,
        recovered=recovered,
        kept=(result.gain[..., 1] / result.gain[..., 0]).ravel(),
    )


@in_each_model(
    "T13",
    "In {}, the input-weighted repair beats scaling the whole change by one α.",
    REPAIRS,
    criterion="It has the higher score, which is the smaller of the share of the old task that is "
    "recovered and the share of the gain that is kept.",
    evidence="It scores {weighted}, against {scaled}.",
)
def t13(run: Run[RepairSettings, Repairs]) -> Finding:
    require_gains(run.result.steps)
    scores = dict(zip(KINDS, run.result.score.mean(axis=2).reshape(-1, len(KINDS)).T, strict=True))
    weighted = scores["input-weighted"]
    scaled = scores["interpolate"]
    require(np.isfinite(weighted).all(), "a fine-tune forgot too little to need a repair")
    return Finding(
        "it scores {weighted:.2f}, against {scaled:.2f}",
        np.all(weighted > scaled),
        weighted=weighted,
        scaled=scaled,
    )
