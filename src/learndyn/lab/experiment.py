"""An experiment: one function, its settings at three sizes, and the axes that it is swept over."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar, get_type_hints

from learndyn.lab.cache import source_digest
from learndyn.lab.results import Result, ResultFile
from learndyn.lab.settings import PROFILES, Profile, Repeated, Settings
from learndyn.lab.sweep import Point, run_sweep
from learndyn.lab.tolerance import Tolerance

S = TypeVar("S", bound=Settings)
R = TypeVar("R", bound=Result)

_NOT_SIZES = {"seed", "runs", "device", "dtype", "precision"}


@dataclass(frozen=True, eq=False, kw_only=True)
class Experiment(Generic[S, R]):
    """What to compute, at which sizes, and how closely a rerun must agree.

    Attributes:
        name: Names the result's file, and the experiment in ``overrides``.
        compute: Computes one point, as ``compute(settings, **arguments)``. Its return annotation
            names the result's class.
        quick: The settings for a first run and for tests, on embedded data.
        cpu: The settings of the published book.
        gpu: The settings at the paper's size.
        sweep: Maps each further argument of ``compute`` to the field of the settings that lists its
            values. The result has one leading axis for each, then one for the runs of
            ``Repeated`` settings.
        seconds: A rough cost of one point on one core, from that point's settings.
        sentinel: Tiny settings, on embedded data and in float64. Giving them makes the experiment
            *stored*: the book keeps its ``cpu`` result, and the tests recompute the sentinel.
        gpu_sentinel: The sentinel of a stored ``gpu`` result, if that size reaches other code.
        tolerance: For the sentinel, and for the claims and figures that rest on the result.
        full_size: The smallest preset that is as large as the source's own test, if any is.
    """

    name: str
    compute: Callable[..., R]
    quick: S
    cpu: S
    gpu: S
    sweep: Mapping[str, str] = field(default_factory=dict)
    seconds: Callable[[S], float] = lambda _: 0.1
    sentinel: S | None = None
    gpu_sentinel: S | None = None
    tolerance: Tolerance = field(default_factory=Tolerance)
    full_size: Profile | None = "gpu"

    def __post_init__(self) -> None:
        # Hash the code as it is imported, since the files may be edited before the first run.
        for package in ("learndyn", self.compute.__module__.partition(".")[0]):
            source_digest(package)

    @property
    def result_type(self) -> type[R]:
        """The class of the result."""
        return get_type_hints(self.compute)["return"]

    def preset(self, profile: Profile) -> S:
        """Return the settings of one size."""
        return {"quick": self.quick, "cpu": self.cpu, "gpu": self.gpu}[profile]

    def sentinel_of(self, size: Profile) -> S:
        """Return the settings that vouch for a stored result of one size."""
        assert self.sentinel is not None
        return (size == "gpu" and self.gpu_sentinel) or self.sentinel

    def points(self, settings: S) -> list[Point]:
        """List the sweep's points. The settings of each hold its own swept values and seed alone.

        A point is therefore the same whichever sweep it is part of, and is computed once.
        """
        runs: list[dict[str, Any]] = [{}]
        if isinstance(settings, Repeated):
            runs = [{"seed": seed, "runs": 1} for seed in settings.seeds()]
        axes = [getattr(settings, name) for name in self.sweep.values()]
        points = []
        for *values, run in itertools.product(*axes, runs):
            own = {name: (value,) for name, value in zip(self.sweep.values(), values, strict=True)}
            narrowed = settings.model_copy(update=own | run)
            arguments = dict(zip(self.sweep, values, strict=True))
            points.append(Point(self.compute, narrowed, arguments, self.seconds(narrowed)))
        return points

    def run(
        self, settings: S, *, jobs: int | None = None, executor: Executor | None = None
    ) -> "Run[S, R]":
        """Compute the experiment, resuming from the cache. A GPU has one job by default."""
        if jobs is None and getattr(settings, "device", "cpu") != "cpu":
            jobs = 1
        return self.gather(settings, run_sweep(self.name, self.points(settings), jobs, executor))

    def gather(self, settings: S, finished: Sequence[ResultFile]) -> "Run[S, R]":
        """Join the results of all the ``points``, given in their order, into a run."""
        result = self._stack(settings, [point.arrays for point in finished])
        cost = {
            clock: sum(point.header[clock] for point in finished)
            for clock in ("seconds", "cpu_seconds")
        }
        machines = {name for point in finished for name in point.header["hardware"].split("; ")}
        return Run(self, settings, result, cost | {"hardware": "; ".join(sorted(machines))})

    def evaluate(self, settings: S) -> R:
        """Compute the result in this process, without reading or writing the cache."""
        return self._stack(settings, [point.evaluate().arrays for point in self.points(settings)])

    def _stack(self, settings: S, points: list[Mapping[str, Any]]) -> R:
        shape = tuple(len(getattr(settings, name)) for name in self.sweep.values())
        if isinstance(settings, Repeated):
            shape += (settings.runs,)
        kind = self.result_type
        return kind.stack([kind(**arrays) for arrays in points], shape)


@dataclass(frozen=True, eq=False)
class Run(Generic[S, R]):
    """An experiment's result together with the settings that gave it.

    ``provenance`` holds the time and hardware or, if the run was ``stored``, its file's header.
    """

    experiment: Experiment[S, R]
    settings: S
    result: R
    provenance: Mapping[str, Any] = field(default_factory=dict)
    stored: bool = False

    @property
    def at_paper_size(self) -> bool:
        """Whether the settings are those of a full-size preset, whatever the seeds and device."""
        if self.experiment.full_size is None:
            return False
        own = self.settings.model_dump(exclude=_NOT_SIZES)
        large = PROFILES[PROFILES.index(self.experiment.full_size) :]
        return any(own == self.experiment.preset(p).model_dump(exclude=_NOT_SIZES) for p in large)
