"""Checking single claims: computing what they need, and nothing else, with no notebook."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from learndyn.base.checks import as_count, choose
from learndyn.base.errors import InputError
from learndyn.lab.catalogue import find_claim, published_claims
from learndyn.lab.chapter import Chapter, Notebook, Options, Plan, check_recompute
from learndyn.lab.claims import Assessment, Claim, Verdict
from learndyn.lab.parameters import read_parameters, share_of
from learndyn.lab.store import obtain
from learndyn.lab.trials import Trial, is_random
from learndyn.lab.verdicts import entry
from learndyn.lab.workload import Workload, prepare

MOST_TRIALS = 1000


@dataclass(frozen=True)
class Checked:
    """What your own run says about a claim.

    Attributes:
        id: The claim's id.
        verdict: Your run's verdict, which compares equal to its text, such as ``"holds"``.
        published: The book's verdict.
        measured: The evidence as a sentence.
        values: Its numbers by name, for the first block of seeds.
        trials: The outcome and the numbers of each block.
        row: The whole entry, as in ``claims.json``.
    """

    id: str
    verdict: Verdict
    published: Verdict | None
    measured: str
    values: Mapping[str, Any] = field(repr=False)
    trials: tuple[Trial, ...] = field(repr=False)
    row: Mapping[str, Any] = field(repr=False)


@dataclass(frozen=True)
class Request:
    """A claim, and the checked settings of each block of seeds to judge it on."""

    chapter: Chapter
    claim: Claim
    blocks: tuple[Plan, ...]

    def add_to(self, work: Workload) -> None:
        """Count the claim's points into a workload."""
        for plan, experiment in itertools.product(self.blocks, self.claim.needs):
            work.add(self.chapter.name, experiment, plan)

    def judge(self) -> Checked:
        """Compute what the cache lacks, and judge the claim."""
        first, *further = assessments = [self._assess(plan) for plan in self.blocks]
        row = entry(self.chapter, first, self.blocks[0].options, further)
        book = published_claims().get(self.claim.id)
        return Checked(
            id=self.claim.id,
            verdict=Verdict(row["verdict"]),
            published=Verdict(book["verdict"]) if book else None,
            measured=row["reason"] or row["measured"],
            values=row["values"],
            trials=tuple(Trial.of(assessment) for assessment in assessments),
            row=row,
        )

    def _assess(self, plan: Plan) -> Assessment:
        runs = [
            obtain(self.chapter.name, experiment, plan.settings[experiment.name], plan.options)
            for experiment in self.claim.needs
        ]
        return self.claim.assess(runs, plan.options.profile)


def check(
    claim: str, *, profile: str = "cpu", seed: int = 0, trials: int = 1, **parameters: Any
) -> Checked:
    """Compute one claim's experiments afresh, and judge it.

    Args:
        claim: Its id, such as ``"K7"``.
        profile: The size. ``cpu`` is the published one.
        seed: The block of seeds.
        trials: How many blocks to judge, counting up from ``seed``. At most 1,000.
        parameters: Any setting of those experiments, and ``device``, ``jobs``, ``scheduler``,
            ``recompute`` or ``overrides`` as in a notebook.

    >>> found = check("K4")
    >>> found.verdict == "holds", found.values["gap"] < 1e-5
    (True, True)
    """
    given = read_parameters(None, [*parameters.items(), ("profile", profile), ("seed", seed)])
    (request,) = plan_checks([claim], given, trials)
    work = Workload(request.blocks[0].options)
    request.add_to(work)
    prepare(work.options, work.datasets)
    return request.judge()


def plan_checks(
    identifiers: Sequence[str], parameters: Mapping[str, Any], trials: int
) -> list[Request]:
    """Find the claims and check every parameter, before any work."""
    if as_count("trials", trials) > MOST_TRIALS:
        raise InputError(f"trials must be at most {MOST_TRIALS:,}, not {trials:,}.")
    found = {claim.id: (chapter, claim) for chapter, claim in map(find_claim, identifiers)}
    pages = {identifier: _page_for(claim) for identifier, (_, claim) in found.items()}
    known = {name: None for page in pages.values() for name in page.parameters}
    experiments = {each.name: None for page in pages.values() for each in page.experiments}
    for name in parameters:
        choose("parameter", name, known)
    for name in parameters["overrides"]:
        choose("experiment", name, experiments)
    given = {"recompute": True} | {k: value for k, value in parameters.items() if value is not None}
    options = Options().changed(**{k: given[k] for k in given if k in Options.model_fields})
    check_recompute(options, experiments, large=False)
    if trials > 1 and any("seed" in changes for changes in options.overrides.values()):
        raise InputError("Trials take their seeds from `seed`, so no experiment may fix its own.")

    requests = []
    for identifier, (chapter, claim) in found.items():
        page = pages[identifier]
        seeds = range(options.seed, options.seed + (trials if is_random(claim) else 1))
        blocks = [page.plan(share_of(page, given) | {"seed": seed}) for seed in seeds]
        requests.append(Request(chapter, claim, tuple(blocks)))
    return requests


def _page_for(claim: Claim) -> Notebook:
    """Return a page of the claim's experiments alone, on which every setting is a parameter."""
    fields = {name: None for each in claim.needs for name in type(each.cpu).model_fields}
    knobs = tuple(name for name in fields if name not in Options.model_fields)
    return Notebook(name=claim.id, experiments=claim.needs, knobs=knobs)
