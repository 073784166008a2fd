"""Adding seeds or swept values to a stored result, without computing its points again."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from learndyn.base.progress import announce
from learndyn.lab.experiment import Experiment, R, Run, S
from learndyn.lab.results import ResultFile, read_result
from learndyn.lab.store import changed_settings, sentinel_faults
from learndyn.lab.sweep import Point, run_sweep


def grown(experiment: Experiment[S, R], path: Path, jobs: int | None = None) -> Run[S, R]:
    """Compute the ``cpu`` preset, apart from any points that the result at ``path`` already has.

    They stay out of the cache, so a run that asks to recompute them really does.
    """
    if not path.exists():
        return experiment.run(experiment.cpu, jobs=jobs)
    file = read_result(path)
    points = experiment.points(experiment.cpu)
    stored = _valid_points(experiment, file)
    kept = {points.index(point): result for point, result in stored if point in points}
    if not kept:
        return experiment.run(experiment.cpu, jobs=jobs)

    announce(f"{experiment.name}: keeping {len(kept)} stored points of {len(points)}.")
    missing = [i for i in range(len(points)) if i not in kept]
    computed = run_sweep(experiment.name, [points[i] for i in missing], jobs)
    finished = kept | dict(zip(missing, computed, strict=True))
    run = experiment.gather(experiment.cpu, [finished[i] for i in range(len(points))])
    commits = [*file.header.get("grown_from", []), file.header["commit"]]
    return replace(run, provenance={**run.provenance, "grown_from": commits})


def _valid_points(
    experiment: Experiment[Any, Any], file: ResultFile
) -> list[tuple[Point, ResultFile]]:
    """Split a result into its points, if today's code and settings would give the same ones."""
    header = file.header
    changed = changed_settings(header["settings"], experiment.cpu)
    if not set(changed) <= set(header["axes"]):
        return []
    settings = experiment.cpu.changed(**{name: header["settings"][name] for name in changed})
    if header["seeds"] != list(settings.seeds()) or sentinel_faults(experiment, file, "cpu"):
        return []

    points = experiment.points(settings)
    share = {clock: header[clock] / len(points) for clock in ("seconds", "cpu_seconds")}
    share["hardware"] = header["hardware"]
    shape = next(iter(file.arrays.values())).shape[: len(header["axes"])]
    return [
        (point, ResultFile(share, {name: array[index] for name, array in file.arrays.items()}, {}))
        for point, index in zip(points, np.ndindex(shape), strict=True)
    ]
