"""Stored results: long runs kept with the book, and the sentinels that vouch for them."""

import subprocess
from collections.abc import Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from learndyn.base.errors import InputError
from learndyn.base.files import project_root
from learndyn.base.version import __version__
from learndyn.lab.chapter import Options
from learndyn.lab.cluster import connect
from learndyn.lab.experiment import Experiment, R, Run, S
from learndyn.lab.results import ResultFile, read_result
from learndyn.lab.settings import Profile, Settings

STORED_SIZES: tuple[Profile, ...] = ("cpu", "gpu")


def stored_path(chapter: str, experiment: Experiment[Any, Any], size: Profile = "cpu") -> Path:
    """Return the place of an experiment's stored result in the book."""
    folder = project_root() / "book" / chapter / "results"
    return (folder if size == "cpu" else folder / size) / f"{experiment.name}.npz"


def changed_settings(recorded: Mapping[str, Any], settings: Settings) -> list[str]:
    """Name the settings in which a result's record differs from these.

    The device does not count, and the precision ``auto`` accepts any. A setting that is newer than
    the record had its default there.
    """
    wanted = settings.model_dump(mode="json")
    defaults = type(settings).model_construct().model_dump(mode="json", warnings=False)
    had = defaults | dict(recorded)
    free = {"device", "precision"} if wanted.get("precision") == "auto" else {"device"}
    return [name for name in had | wanted if name not in free and had.get(name) != wanted.get(name)]


def size_of(run: Run[Any, Any]) -> Profile | None:
    """Return the size that the book could store a run as, if it is of a preset."""
    record = run.settings.model_dump(mode="json")
    sizes = STORED_SIZES if run.experiment.sentinel else ()
    return next((s for s in sizes if not changed_settings(record, run.experiment.preset(s))), None)


def refuse_the_book(folder: Path) -> None:
    """Keep a user's output out of the published book."""
    if folder.is_relative_to(project_root() / "book"):
        raise InputError(f"{folder} is in the published book. Choose another folder with --out.")


def save_run(run: Run[Any, Any], path: Path, *, with_sentinel: bool = False) -> None:
    """Write a run to a result file."""
    as_file(run, with_sentinel=with_sentinel).save(path)


def as_file(run: Run[Any, Any], *, with_sentinel: bool = False) -> ResultFile:
    """Return a run with its settings, seeds, data, hardware, run time and commit."""
    experiment = run.experiment
    settings = run.settings
    header = {
        "experiment": experiment.name,
        "settings": settings.model_dump(mode="json"),
        "axes": [*experiment.sweep.values(), *(["runs"] if hasattr(settings, "runs") else [])],
        "seeds": list(settings.seeds()),
        "data": list(settings.datasets()),
        "release": __version__,
        "commit": current_commit(),
        **run.provenance,
    }
    sentinel = {}
    if with_sentinel:
        tiny = experiment.sentinel_of(size_of(run) or "cpu")
        header["sentinel_settings"] = tiny.model_dump(mode="json")
        sentinel = experiment.evaluate(tiny).arrays()
    return ResultFile(header, run.result.arrays(), sentinel)


def load_run(experiment: Experiment[S, R], settings: S, path: Path) -> Run[S, R] | None:
    """Return the stored run, if there is one and it has these settings."""
    if not path.exists():
        return None
    file = read_result(path)
    if changed_settings(file.header["settings"], settings):
        return None
    if file.header["seeds"] != list(settings.seeds()):  # Another layout of the blocks.
        return None
    result = experiment.result_type(**file.arrays)
    return Run(experiment, settings, result, file.header, stored=True)


def find_stored(chapter: str, experiment: Experiment[S, R], settings: S) -> Run[S, R] | None:
    """Return the book's run of these settings, whichever size it is stored as."""
    paths = (stored_path(chapter, experiment, size) for size in STORED_SIZES)
    return next(filter(None, (load_run(experiment, settings, path) for path in paths)), None)


def obtain(chapter: str, experiment: Experiment[S, R], settings: S, options: Options) -> Run[S, R]:
    """Return the stored run if it matches and may be used, and otherwise compute it."""
    if not options.recomputes(experiment.name) and (
        stored := find_stored(chapter, experiment, settings)
    ):
        return stored
    with connect(options.scheduler) if options.scheduler else nullcontext() as cluster:
        return experiment.run(settings, jobs=options.jobs, executor=cluster)


def cost(chapter: str, experiment: Experiment[S, R], settings: S) -> float:
    """Return a run's seconds on one core: the estimate, or the stored run's time if that is more.

    The stored time alone can be too short, where another experiment had trained a shared network.
    """
    estimate = sum(point.seconds for point in experiment.points(settings))
    stored = find_stored(chapter, experiment, settings)
    return max(estimate, stored.provenance["cpu_seconds"] if stored else 0)


def staleness(experiment: Experiment[Any, Any], path: Path, size: Profile = "cpu") -> list[str]:
    """Give the reasons, if any, why a stored result is not what today's code and preset give."""
    if not path.exists():
        return ["there is no stored result"]
    file = read_result(path)
    if changed := changed_settings(file.header["settings"], experiment.preset(size)):
        return [f"its settings have changed: {', '.join(changed)}"]
    return sentinel_faults(experiment, file, size)


def sentinel_faults(experiment: Experiment[Any, Any], file: ResultFile, size: Profile) -> list[str]:
    """Compute a result's sentinel again, and describe whatever has moved."""
    tiny = experiment.sentinel_of(size)
    if not file.sentinel:
        return ["it has no sentinel"]
    if changed := changed_settings(file.header["sentinel_settings"], tiny):
        return [f"its sentinel settings have changed: {', '.join(changed)}"]
    moved = experiment.tolerance.differences(file.sentinel, experiment.evaluate(tiny).arrays())
    return [f"in its sentinel, {difference}" for difference in moved]


def current_commit() -> str | None:
    """Return the checkout's commit, marked if the source has been edited since."""
    if not (project_root() / ".git").exists():
        return None

    def git(*arguments: str) -> str:
        command = ["git", "-C", str(project_root()), *arguments]
        return subprocess.run(command, capture_output=True, text=True).stdout.strip()

    return git("rev-parse", "HEAD") + ("+edits" if git("status", "--short", "src") else "")
