"""``learndyn publish``: bring a chapter of the published book up to date."""

import re
import sys
from collections.abc import Container, Mapping, Sequence
from pathlib import Path
from typing import Any

from learndyn.base.checks import choose
from learndyn.base.errors import InputError
from learndyn.base.files import project_root, write_atomically
from learndyn.cli import notebooks
from learndyn.cli.listing import print_verdicts
from learndyn.lab import trials
from learndyn.lab.catalogue import load_chapter, merged_claims, save_claims
from learndyn.lab.chapter import Chapter, Options
from learndyn.lab.claims import Assessment, Claim
from learndyn.lab.experiment import Experiment
from learndyn.lab.growth import grown
from learndyn.lab.intake import checked_results
from learndyn.lab.largest import at_the_large_size
from learndyn.lab.store import obtain, save_run, staleness, stored_path
from learndyn.lab.verdicts import entry
from learndyn.pages import prose


def publish(
    chapter: str,
    only: Sequence[str] | None,
    force: bool,
    jobs: str | None,
    source: Path | None = None,
) -> None:
    """Take in any run from ``source``, then refresh results, trials, notebooks and verdicts."""
    book = project_root() / "book"
    if not (project_root() / "src").is_dir():
        raise InputError(
            "publish rewrites the book, so it needs a clone of the project, and this is an "
            "installed copy. For results of your own, use learndyn run."
        )
    if source and (force or chapter == "guide"):
        raise InputError(
            "--from goes with a chapter, and not with --force, which would replace it."
        )
    if chapter == "guide":
        for path in sorted(book.glob("guide/*.py")):
            if path.stem in (only or [path.stem]):
                _refresh_pair(path)
        return
    loaded = load_chapter(chapter)
    workers = Options().changed(jobs=jobs).jobs
    stored = {name: each for name, each in loaded.experiments.items() if each.sentinel is not None}
    pages = [page.name for page in loaded.notebooks]
    for name in only or ():
        choose("stored experiment or notebook", name, dict.fromkeys([*stored, *pages]))

    named = {name: stored[name] for name in only or stored if name in stored}
    taken = checked_results(chapter, named or stored, source) if source else {}
    _require_fresh_large_results(chapter, named, taken)
    for path, file in taken.items():
        file.save(path)
        print(f"Took in {path.relative_to(book.parent)}.", file=sys.stderr)

    for name, experiment in named.items():
        path = stored_path(chapter, experiment)
        if reasons := ["--force is set"] if force else staleness(experiment, path):
            print(f"Computing {name}, because {reasons[0]}.", file=sys.stderr)
            if force:
                run = experiment.run(experiment.cpu, jobs=workers)
            else:
                run = grown(experiment, path, workers)
            save_run(run, path, with_sentinel=True)

    if chosen := [page for page in loaded.notebooks if page.name in (only or pages)]:
        options = Options(jobs=workers)
        claims = [claim for claim in loaded.claims if loaded.page_of(claim) in chosen]
        assessments = [_assess(loaded, claim, options) for claim in claims]
        for assessment in assessments:
            _refresh_trials(loaded, assessment, options, force)
            if large := at_the_large_size(chapter, assessment):
                _refresh_trials(loaded, large, options, force)
        rows = [entry(loaded, assessment, options) for assessment in assessments]
        save_claims(book, merged_claims(book, rows))
        for page in chosen:
            _refresh_pair(book / chapter / f"{page.name}.py")
        print_verdicts(rows)


def _require_fresh_large_results(
    chapter: str, experiments: Mapping[str, Experiment[Any, Any]], replaced: Container[Path]
) -> None:
    """A ``gpu`` result may take days of a CPU, so it is never recomputed unasked."""
    for name, experiment in experiments.items():
        path = stored_path(chapter, experiment, "gpu")
        is_kept = path.exists() and path not in replaced
        if is_kept and (reasons := staleness(experiment, path, "gpu")):
            raise InputError(
                f"The gpu result of {name} is stale, because {reasons[0]}. Compute it with "
                f"`learndyn run {chapter} --profile gpu --out DIR`, and publish with "
                f"--from DIR; or delete {path}."
            )


def _refresh_pair(source: Path) -> None:
    """Execute a notebook, save it, and put the numbers that its prose cites into its source too."""
    executed = notebooks.execute(source.parent.name, source.stem, {})
    text = prose.filled_in(source.read_text("utf-8"), prose.texts_in(executed.cells))
    if missing := re.search(rf'"([\w.]+)">{re.escape(prose.MISSING)}', text):
        raise InputError(f"{source} cites {missing[1]}, which the notebook does not record.")
    write_atomically(source, text.encode())
    notebooks.save(executed, source.with_suffix(".ipynb"))


def _assess(chapter: Chapter, claim: Claim, options: Options, seed: int = 0) -> Assessment:
    plan = chapter.page_of(claim).plan({"seed": seed})
    runs = [obtain(chapter.name, each, plan.settings[each.name], options) for each in claim.needs]
    return claim.assess(runs, "cpu")


def _refresh_trials(chapter: Chapter, published: Assessment, options: Options, force: bool) -> None:
    """Judge a claim's trials again if the stored ones are stale, keeping them claim by claim."""
    claim = published.claim
    if claim.criterion is None:
        return
    if reasons := ["--force is set"] if force else trials.staleness(chapter.name, published):
        print(f"Judging the trials of {claim.id}, because {reasons[0]}.", file=sys.stderr)
        seeds = range(1, 1 + trials.planned_blocks(claim, published.profile))
        fresh = [_assess(chapter, claim, options, seed) for seed in seeds]
        trials.store(chapter, claim, trials.gather(published, fresh), published.profile)
