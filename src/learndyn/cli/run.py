"""``learndyn run``: compute chapters through papermill, into a folder of the user's."""

import os
import shutil
from collections.abc import Mapping, Sequence
from concurrent.futures import as_completed
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

import loky

from learndyn.base.files import locked
from learndyn.base.manifest import Outputs, files_under
from learndyn.base.progress import BARS_VARIABLE
from learndyn.cli import notebooks, site
from learndyn.cli.folder import open_folder
from learndyn.cli.forecast import print_forecast
from learndyn.cli.listing import print_verdicts
from learndyn.lab.catalogue import (
    contents,
    encoded_claims,
    load_chapter,
    merged_claims,
    read_claims,
)
from learndyn.lab.chapter import Chapter, Notebook
from learndyn.lab.claims import Claim
from learndyn.lab.parameters import check_names, read_parameters, share_of
from learndyn.lab.store import load_run, obtain
from learndyn.lab.sweep import process_pool
from learndyn.lab.verdicts import entry
from learndyn.lab.workload import prepare


def run(
    chapters: Sequence[str],
    profile: str | None,
    pairs: Sequence[Sequence[str]],
    file: Path | None,
    out: Path | None,
    jobs: str | None,
    html: bool,
    scheduler: str | None = None,
    dry_run: bool = False,
) -> None:
    """Check all parameters and data, run the chapters, and print their verdicts."""
    chosen = _chosen_pages(chapters or list(contents()))
    flags = {"profile": profile, "jobs": jobs, "scheduler": scheduler, "out": out and str(out)}
    given = read_parameters(file, [*pairs, *((name, v) for name, v in flags.items() if v)])
    check_names(chosen, given)
    for lack in filter(None, (chapter.lacking() for chapter in chosen)):
        print(f"Skipped: {lack}")
    chosen = [chapter for chapter in chosen if not chapter.lacking()]
    if not chosen:
        return
    parameters = {"profile": "quick", "recompute": True}
    parameters |= {name: value for name, value in given.items() if value is not None}
    pages = [(chapter, page) for chapter in chosen for page in chapter.notebooks]
    plans = [(chapter, page.plan(share_of(page, parameters))) for chapter, page in pages]

    options = plans[0][1].options
    outputs = open_folder(options.out or Path("runs", options.profile), "run")
    outputs.require_free(_known_files(chosen, html))
    if dry_run:
        return print_forecast(plans)
    settings = [each for _, plan in plans for each in plan.settings.values()]
    prepare(options, {name for each in settings for name in each.datasets()})

    cores = options.jobs or loky.cpu_count()
    if options.profile == "quick" and not options.scheduler and min(cores, len(chosen)) > 1:
        judged = _run_side_by_side(chosen, parameters, outputs.folder, cores)
    else:
        judged = [row for each in chosen for row in _run_chapter(each, parameters, outputs)]
    if html:
        with outputs.held():  # So that no other run's verdicts arrive while the pages are made.
            site.render_run(outputs.folder, read_claims(outputs.folder), outputs)
    print_verdicts(judged)
    print(f"Notebooks, figures and results: {outputs.folder}")
    if html:
        print(f"Pages: {(outputs.folder / 'html' / 'index.html').as_uri()}")


def _known_files(chapters: Sequence[Chapter], html: bool) -> list[str]:
    """Name the files that a run is sure to write. Its figures are checked once they are drawn."""
    names = ["claims.json", "html/index.html"] if html else ["claims.json"]
    for chapter in chapters:
        names += [f"{chapter.name}/{page.name}.ipynb" for page in chapter.notebooks]
        names += [f"{chapter.name}/results/{name}.npz" for name in chapter.experiments]
    return names


def _chosen_pages(names: Sequence[str]) -> list[Chapter]:
    """Load what CHAPTER or CHAPTER/NOTEBOOK names, as chapters of the named notebooks alone."""
    wanted: dict[str, list[Notebook]] = {}
    for name in names:
        chapter, _, page = name.partition("/")
        loaded = load_chapter(chapter)
        wanted.setdefault(chapter, []).extend([loaded.notebook(page)] if page else loaded.notebooks)
    chapters = [load_chapter(name) for name in wanted]
    return [
        replace(each, notebooks=tuple(page for page in each.notebooks if page in wanted[each.name]))
        for each in chapters
    ]


def _run_side_by_side(
    chapters: Sequence[Chapter], parameters: Mapping[str, Any], folder: Path, cores: int
) -> list[dict[str, Any]]:
    """Run chapters at once. At the quick size, little of one chapter's time is in its sweeps."""
    workers = min(cores, len(chapters))
    shared = {**parameters, "jobs": cores // workers}
    names = [[f"{each.name}/{page.name}" for page in each.notebooks] for each in chapters]
    with process_pool(workers) as pool:
        futures = [pool.submit(_run_pages, own, shared, folder) for own in names]
        for future in as_completed(futures):
            future.result()  # So that the first failure stops the rest.
    return [row for future in futures for row in future.result()]


def _run_pages(
    names: Sequence[str], parameters: Mapping[str, Any], folder: Path
) -> list[dict[str, Any]]:
    os.environ[BARS_VARIABLE] = ""  # Two chapters' bars would overwrite each other.
    (chapter,) = _chosen_pages(names)
    return _run_chapter(chapter, parameters, open_folder(folder, "run"))


def _run_chapter(
    chapter: Chapter, parameters: Mapping[str, Any], outputs: Outputs
) -> list[dict[str, Any]]:
    """Run a chapter, and judge the results that it saved.

    It runs out of sight, so that a failure leaves the folder's earlier run as it was.
    """
    staging = outputs.folder / f".running-{chapter.name}"
    with locked(outputs.folder / f".{chapter.name}.lock"), ExitStack() as stack:
        shutil.rmtree(staging, ignore_errors=True)  # A run that was killed leaves it behind.
        staging.mkdir()
        stack.callback(shutil.rmtree, staging)
        parts: dict[str, dict[str, bytes]] = {}
        for page in chapter.notebooks:
            share = share_of(page, parameters) | {"out": str(staging)}
            executed = notebooks.execute(chapter.name, page.name, share)
            for cell in executed.cells:
                cell.source = cell.source.replace(staging.name, chapter.name)
            part = f"{chapter.name}/{page.name}"
            parts[part] = files_under(staging / "figures", f"{chapter.name}/figures/")
            parts[part][f"{part}.ipynb"] = notebooks.encoded(executed)
            shutil.rmtree(staging / "figures", ignore_errors=True)
        pages = list(parts)
        parts[chapter.name] = files_under(staging / "results", f"{chapter.name}/results/")
        rows = [_judge(chapter, claim, parameters, staging) for claim in chapter.claims]

        with outputs.held():
            outputs.require_free(["claims.json"])
            current = outputs.parts() | set(pages)
            merged = merged_claims(outputs.folder, rows)
            kept = [row for row in merged if f"{row['chapter']}/{row['notebook']}" in current]
            parts["claims"] = {"claims.json": encoded_claims(kept)}
            outputs.write(parts, drop=[*pages, "html"])
    return rows


def _judge(
    chapter: Chapter, claim: Claim, parameters: Mapping[str, Any], folder: Path
) -> dict[str, Any]:
    page = chapter.page_of(claim)
    plan = page.plan(share_of(page, parameters))
    runs = []
    for experiment in claim.needs:
        settings = plan.settings[experiment.name]
        saved = load_run(experiment, settings, folder / "results" / f"{experiment.name}.npz")
        runs.append(saved or obtain(chapter.name, experiment, settings, plan.options))
    return entry(chapter, claim.assess(runs, plan.options.profile), plan.options)
