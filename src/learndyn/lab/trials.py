"""Trials: one criterion judged on several sets of seeds, and the book's record of them."""

import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from learndyn.base.errors import DataError
from learndyn.base.files import project_root, write_atomically
from learndyn.lab.chapter import Chapter
from learndyn.lab.claims import Assessment, Claim, Verdict
from learndyn.lab.experiment import Run
from learndyn.lab.settings import Profile, Repeated
from learndyn.lab.store import STORED_SIZES, current_commit
from learndyn.lab.tolerance import loosest

FRESH_BLOCKS = 4  # With fewer than this, subsets of the published seeds are judged too.
FEWEST_SEEDS = 3  # For subsets to mean anything.
_CHEAP_SECONDS = 180
_FORMAT_VERSION = 1


@dataclass(frozen=True)
class Trial:
    """The criterion judged once.

    Attributes:
        seed: Names the block of seeds.
        met: Whether the criterion was met; None if these seeds could not judge it.
        values: The finding's numbers.
        left_out: For a subset of the block, the index of the run that it lacks.
    """

    seed: int
    met: bool | None
    values: Mapping[str, Any]
    left_out: int | None = None

    @classmethod
    def of(cls, assessment: Assessment, left_out: int | None = None) -> "Trial":
        """Keep an assessment's outcome and numbers."""
        seed = max((getattr(run.settings, "seed", 0) for run in assessment.runs), default=0)
        met = None if assessment.verdict is Verdict.NOT_RUN else assessment.finding.holds
        return cls(seed, met, assessment.finding.values, left_out)


def is_random(claim: Claim) -> bool:
    """Whether another seed could change the claim's numbers."""
    return any(experiment.cpu.seeds() for experiment in claim.needs)


def planned_blocks(claim: Claim, size: Profile = "cpu") -> int:
    """Return how many fresh blocks the book judges. They are the seeds 1, 2, 3 and so on."""
    if size == "gpu" or not is_random(claim):
        return 0
    if claim.fresh_blocks is not None:
        return claim.fresh_blocks
    random = [experiment for experiment in claim.needs if experiment.cpu.seeds()]
    seconds = sum(point.seconds for each in random for point in each.points(each.cpu))
    return FRESH_BLOCKS if seconds < _CHEAP_SECONDS else 0


def gather(published: Assessment, fresh: Sequence[Assessment]) -> list[Trial]:
    """List the published block, the fresh ones and, if those are few, the published subsets."""
    blocks = [Trial.of(assessment) for assessment in (published, *fresh)]
    return blocks if len(fresh) >= FRESH_BLOCKS else [*blocks, *subsets(published)]


def subsets(whole: Assessment) -> Iterator[Trial]:
    """Judge each subset that leaves one seed out, if every random run has enough seeds."""
    counts = [count for run in whole.runs if (count := len(run.settings.seeds()))]
    if min(counts, default=0) < FEWEST_SEEDS:
        return
    for index in range(max(counts)):
        runs = [_without(run, index) for run in whole.runs]
        yield Trial.of(whole.claim.assess(runs, whole.profile), left_out=index)


def _without(run: Run[Any, Any], index: int) -> Run[Any, Any]:
    if not isinstance(run.settings, Repeated) or index >= run.settings.runs:
        return run
    axis = len(run.experiment.sweep)
    arrays = {name: np.delete(array, index, axis) for name, array in run.result.arrays().items()}
    settings = run.settings.model_copy(update={"runs": run.settings.runs - 1})
    return replace(run, settings=settings, result=type(run.result)(**arrays))


def stored(chapter: str, claim: Claim, size: Profile = "cpu") -> list[Trial] | None:
    """Return the book's trials of a claim, if they are of today's criterion and presets."""
    record = _read(chapter).get(_key(claim, size))
    if record is None or record["test"] != _fingerprint(claim, size):
        return None
    return [Trial(**trial) for trial in record["trials"]]


def staleness(chapter: str, published: Assessment) -> list[str]:
    """Give the reasons, if any, why the stored trials are not what today's code would give.

    The published block vouches for the fresh ones, as a sentinel does for a stored result.
    """
    kept = stored(chapter, published.claim, published.profile)
    if kept is None:
        return ["it has none for this criterion and these presets"]
    if sum(trial.seed > 0 for trial in kept) != planned_blocks(published.claim, published.profile):
        return ["the number of its fresh blocks has changed"]
    old = [trial for trial in kept if trial.seed == 0]
    new = [Trial.of(published), *(subsets(published) if len(old) > 1 else ())]
    if [trial.met for trial in old] != [trial.met for trial in new]:
        return ["the published seeds now give another outcome"]
    tolerance = loosest(experiment.tolerance for experiment in published.claim.needs)
    return tolerance.differences(old[0].values, new[0].values)


def store(chapter: Chapter, claim: Claim, trials: Sequence[Trial], size: Profile = "cpu") -> None:
    """Keep a claim's trials with its chapter, and drop those of claims that it no longer judges."""
    record = {"test": _fingerprint(claim, size), "commit": current_commit()}
    records = _read(chapter.name)
    records[_key(claim, size)] = record | {"trials": list(map(asdict, trials))}
    judged = [_key(each, s) for each in chapter.claims if each.criterion for s in STORED_SIZES]
    save(_path(chapter.name), {key: records[key] for key in judged if key in records})


def save(path: Path, records: Mapping[str, Any]) -> None:
    """Write a ``trials.json``."""
    write_atomically(path, encoded(records))


def encoded(records: Mapping[str, Any]) -> bytes:
    """Return the content of a ``trials.json``, a claim to a line."""
    lines = ",\n".join(
        f"{json.dumps(identifier)}: {json.dumps(record, allow_nan=False)}"
        for identifier, record in records.items()
    )
    return f'{{"format": {_FORMAT_VERSION}, "claims": {{\n{lines}\n}}}}\n'.encode()


def _path(chapter: str) -> Path:
    return project_root() / "book" / chapter / "trials.json"


def _read(chapter: str) -> dict[str, Any]:
    path = _path(chapter)
    try:
        return json.loads(path.read_bytes())["claims"] if path.exists() else {}
    except (ValueError, KeyError):
        raise DataError(f"{path} is damaged. Restore it, or delete it and publish.") from None


def _key(claim: Claim, size: Profile) -> str:
    return claim.id if size == "cpu" else f"{claim.id} at {size}"


def _fingerprint(claim: Claim, size: Profile) -> str:
    presets = {each.name: each.preset(size).model_dump(mode="json") for each in claim.needs}
    return hashlib.sha256(json.dumps([claim.criterion, presets]).encode()).hexdigest()[:16]
