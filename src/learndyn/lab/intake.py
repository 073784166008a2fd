"""Taking results that were computed elsewhere into the book."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from learndyn.base.errors import InputError
from learndyn.lab.experiment import Experiment
from learndyn.lab.results import ResultFile, read_result
from learndyn.lab.settings import Repeated
from learndyn.lab.store import STORED_SIZES, changed_settings, sentinel_faults, stored_path


def checked_results(
    chapter: str, experiments: Mapping[str, Experiment[Any, Any]], folder: Path
) -> dict[Path, ResultFile]:
    """Return a run's results for these experiments, by their places in the book.

    ``folder`` is the ``--out`` of ``learndyn run``, or the chapter's folder within it. One result
    that does not fit refuses them all.
    """
    places = (folder / chapter / "results", folder / "results")
    paths = {name: p for name in experiments for d in places if (p := d / f"{name}.npz").exists()}
    if not paths:
        raise InputError(
            f"{folder} has no result that {chapter} stores. Name the folder that "
            f"`learndyn run {chapter} --out DIR` wrote."
        )
    accepted = {}
    refusals = []
    for name, path in paths.items():
        file = read_result(path)
        size, faults = _faults(experiments[name], file)
        accepted[stored_path(chapter, experiments[name], size)] = file
        refusals += [f"{name}: {fault}." for fault in faults[:1]]
    if refusals:
        raise InputError("\n".join([f"Nothing in {folder} was published.", *refusals]))
    return accepted


def _faults(experiment: Experiment[Any, Any], file: ResultFile) -> tuple[Any, list[str]]:
    """Return the size that a result is nearest to, and the reasons why it is not of that size."""
    header = file.header
    recorded = header.get("settings", {})
    changes = {size: changed_settings(recorded, experiment.preset(size)) for size in STORED_SIZES}
    size = min(changes, key=lambda each: len(changes[each]))
    preset = experiment.preset(size)
    if header.get("experiment") != experiment.name:
        return size, [f"it is a result of {header.get('experiment')}"]
    if header.get("data") != list(preset.datasets()):
        return size, [f"its data are {header.get('data')}, not {list(preset.datasets())}"]
    if changes[size]:
        return size, [f"its settings differ from the {size} preset in {', '.join(changes[size])}"]
    if header.get("seeds") != list(preset.seeds()):
        return size, ["its seeds are not the preset's"]
    if not file.sentinel:
        return size, ["it has no sentinel, so run it again with this release"]
    axes = [len(getattr(preset, name)) for name in experiment.sweep.values()]
    axes += [preset.runs] if isinstance(preset, Repeated) else []
    shapes = {name: list(array.shape[: len(axes)]) for name, array in file.arrays.items()}
    if shapes != dict.fromkeys(file.sentinel, axes):
        return size, ["its arrays are not those of its settings"]
    return size, sentinel_faults(experiment, file, size)
