"""Getting the old task back, and the chapter's findings in one table."""

from learndyn.lab.chapter import Notebook
from learndyn.papers.pretrained.repairs import claims, experiments

NOTEBOOK = Notebook(
    name="repairs",
    experiments=(experiments.TINY, *experiments.REMINDERS.values(), *experiments.REPAIRS.values()),
    claims=(*claims.t12, *claims.t13),
    knobs=("reminder_steps", "gain", "runs"),
)
