"""What a run has left to compute, and roughly how long that will take."""

from typing import Any

import loky

from learndyn import data
from learndyn.base.progress import duration
from learndyn.data.sources import LOADERS
from learndyn.lab.cache import CacheEntry
from learndyn.lab.chapter import Options, Plan
from learndyn.lab.cluster import connect
from learndyn.lab.experiment import Experiment
from learndyn.lab.store import find_stored


class Workload:
    """The points that are neither stored nor cached. One that is asked for twice counts once.

    Attributes:
        seconds: The wait for all of them, on the run's workers.
        datasets: The data sets that they read.
    """

    def __init__(self, options: Options, overhead: float = 0.0) -> None:
        self.options = options
        self.seconds = overhead
        self.datasets: set[str] = set()
        self._workers = options.jobs or loky.cpu_count()
        self._keys: set[str] = set()

    def add(
        self, chapter: str, experiment: Experiment[Any, Any], plan: Plan, name: str | None = None
    ) -> list[float] | None:
        """Count an experiment in. Return each new point's seconds, or None if it is stored.

        ``name`` picks other settings of the plan than the experiment's own.
        """
        name = name or experiment.name
        settings = plan.settings[name]
        if not plan.options.recomputes(name) and find_stored(chapter, experiment, settings):
            return None
        keyed = {str(point.key()): point.seconds for point in experiment.points(settings)}
        left = {k: s for k, s in keyed.items() if k not in self._keys and not CacheEntry(k).read()}
        self._keys |= left.keys()
        self.datasets |= set(settings.datasets() if left else ())
        self.seconds += max([sum(left.values()) / self._workers, *left.values()])
        return list(left.values())

    def summary(self) -> str:
        """Say how many points are left, and how long they will take."""
        wait = duration(self.seconds)
        return f"{len(self._keys):,} points to compute: roughly {wait} on {self._workers} core(s)."


def prepare(options: Options, datasets: set[str]) -> None:
    """Fetch the data, or reach the cluster that holds them, so that neither fails mid-run."""
    if options.scheduler:
        with connect(options.scheduler):
            return
    for name in sorted(LOADERS.keys() & datasets):
        data.load(name)
