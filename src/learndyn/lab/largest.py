"""The published book shows and judges an experiment at the largest size that it has stored."""

from typing import Any

from learndyn.lab.chapter import Options
from learndyn.lab.claims import Assessment
from learndyn.lab.experiment import Run
from learndyn.lab.store import find_stored
from learndyn.lab.trials import FEWEST_SEEDS


def is_published(run: Run[Any, Any], options: Options) -> bool:
    """Whether a run is the book's own: of the ``cpu`` preset, and not computed again."""
    unchanged = options.profile == "cpu" and run.settings == run.experiment.cpu
    return unchanged and not options.recomputes(run.experiment.name)


def large_run(chapter: str, run: Run[Any, Any]) -> Run[Any, Any] | None:
    """Return the stored run of the same experiment at the ``gpu`` size, if there is one."""
    experiment = run.experiment
    if experiment.gpu == experiment.cpu:
        return run
    return find_stored(chapter, experiment, experiment.gpu)


def at_the_large_size(chapter: str, small: Assessment) -> Assessment | None:
    """Judge a claim on its stored ``gpu`` runs, if all are there, with enough seeds."""
    runs = [large for run in small.runs if (large := large_run(chapter, run))]
    if len(runs) < len(small.runs) or runs == list(small.runs):
        return None
    if any(0 < len(run.settings.seeds()) < FEWEST_SEEDS for run in runs):
        return None
    return small.claim.assess(runs, "gpu")
