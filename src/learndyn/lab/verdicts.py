"""The rule that turns trials into a verdict, and a claim's whole entry in ``claims.json``."""

import json
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from learndyn.lab import trials as stored_trials
from learndyn.lab.catalogue import published_claims
from learndyn.lab.chapter import Chapter, Options
from learndyn.lab.claims import Assessment, Claim, Verdict, cite
from learndyn.lab.largest import at_the_large_size, is_published
from learndyn.lab.store import cost
from learndyn.lab.trials import FEWEST_SEEDS, FRESH_BLOCKS, Trial, is_random

_SOURCES = {"replies": "the authors' replies", "ours": "our own work"}
_OF_THE_SMALLER = ("verdict", "measured", "trials", "sample", "command", "seconds")


@dataclass(frozen=True)
class Conclusion:
    """A verdict and, for a miss, its cause, the evidence for that, and what would settle it."""

    verdict: Verdict
    cause: str | None = None
    evidence: str | None = None
    settle: str | None = None


def conclude(claim: Claim, trials: Sequence[Trial], *, at_paper_size: bool) -> Conclusion:
    """Apply the rule: all trials must agree, and only a source's own test counts against it."""
    met = sum(trial.met is True for trial in trials)
    if met == len(trials):
        return Conclusion(Verdict.HOLDS)
    if met or any(trial.met is None for trial in trials):
        evidence = f"It is met in {met} of {len(trials)} trials, which differ only in their seeds."
        return Conclusion(Verdict.INCONCLUSIVE, "noise", evidence, "More seeds in each block.")
    if claim.origin == "ours":
        return Conclusion(Verdict.DOES_NOT_HOLD, "real difference")
    if claim.guessed and not at_paper_size:
        evidence = f"The test is smaller than the source's, and we had to choose {claim.guessed}."
        settle = "A run at the source's size, with the authors' own protocol."
        return Conclusion(Verdict.INCONCLUSIVE, "size", evidence, settle)
    if claim.guessed:
        evidence = f"We had to choose {claim.guessed}."
        return Conclusion(Verdict.INCONCLUSIVE, "protocol", evidence, "The authors' own protocol.")
    if not at_paper_size:
        evidence = "The test is smaller than the source's."
        return Conclusion(Verdict.INCONCLUSIVE, "size", evidence, "A run at the source's size.")
    return Conclusion(Verdict.DOES_NOT_HOLD, "real difference")


def conclude_for_the_book(
    claim: Claim, trials: Sequence[Trial], *, at_paper_size: bool
) -> Conclusion:
    """Apply the rule, and withhold a firm verdict from a claim that has too few trials."""
    conclusion = conclude(claim, trials, at_paper_size=at_paper_size)
    if conclusion.verdict is Verdict.INCONCLUSIVE or not is_random(claim):
        return conclusion
    fresh = sum(trial.seed > 0 for trial in trials)
    if fresh < FRESH_BLOCKS and all(trial.left_out is None for trial in trials):
        evidence = f"It rests on fewer than {FEWEST_SEEDS} seeds, so its spread is unknown."
        return Conclusion(Verdict.INCONCLUSIVE, "noise", evidence, "More seeds.")
    if claim.narrowed and not fresh:
        evidence = "The criterion was narrowed to its source's words after these seeds were run."
        return Conclusion(Verdict.INCONCLUSIVE, "protocol", evidence, "A fresh block of seeds.")
    if claim.within_noise and conclusion.cause:
        return replace(conclusion, cause="noise")
    return conclusion


def entry(
    chapter: Chapter, first: Assessment, options: Options, further: Sequence[Assessment] = ()
) -> dict[str, Any]:
    """Return a claim's entry in ``claims.json``.

    The published run gets the verdict of all the book's trials, at the largest size that has them.
    Any other run is the user's own: one trial, or one for each of the ``further`` blocks too, with
    the published verdict beside it.
    """
    as_published = not further and all(is_published(run, options) for run in first.runs)
    row = _entry(chapter, first, options, further, as_published=as_published)
    if not as_published or not (large := at_the_large_size(chapter.name, first)):
        return row
    smaller = {key: row[key] for key in _OF_THE_SMALLER}
    return _entry(chapter, large, options, (), as_published=True) | {"smaller": smaller}


def _entry(
    chapter: Chapter,
    first: Assessment,
    options: Options,
    further: Sequence[Assessment],
    *,
    as_published: bool,
) -> dict[str, Any]:
    claim = first.claim
    if first.profile != "cpu":
        claim = replace(claim, narrowed=claim.narrowed_late)
    row = first.row(chapter.name, chapter.page_of(first.claim).name)
    kept = stored_trials.stored(chapter.name, claim, first.profile) if as_published else None
    trials = [Trial.of(first), *(kept[1:] if kept else map(Trial.of, further))]

    judged = first.verdict in (Verdict.HOLDS, Verdict.DOES_NOT_HOLD)
    conclusion = Conclusion(first.verdict)
    if judged and (kept or further):
        rule = conclude_for_the_book if kept else conclude
        conclusion = rule(claim, trials, at_paper_size=row["scale"] == "paper")
    counts = {"met": sum(t.met is True for t in trials), "of": len(trials), "kind": _kind(trials)}
    book = None if as_published else published_claims().get(claim.id, {}).get("verdict")
    return row | {
        "verdict": conclusion.verdict.value,
        "trials": counts if judged else None,
        "source": _SOURCES.get(claim.origin, chapter.source),
        "cause": _cause(conclusion, first, explained=bool(kept)),
        "settle": conclusion.settle,
        "published": book,
        "command": _command(first, options, len(further) + 1),
        "seconds": round(sum(cost(chapter.name, r.experiment, r.settings) for r in first.runs), 1),
    }


def _kind(trials: Sequence[Trial]) -> str:
    subsets = sum(trial.left_out is not None for trial in trials)
    blocks = len(trials) - subsets
    if not subsets:
        return "fresh blocks" if blocks > 1 else "one run"
    return "subsets and fresh blocks" if blocks > 1 else "subsets"


def _cause(conclusion: Conclusion, first: Assessment, *, explained: bool) -> str | None:
    """Name the cause and its evidence. The claim's own sentence is about the published run."""
    if conclusion.cause is None:
        return None
    sentences = [conclusion.evidence]
    if explained and first.claim.evidence:
        sentences.append(cite(first.claim.evidence, first.finding.fields))
    return f"{conclusion.cause}: {' '.join(filter(None, sentences)) or 'No trial meets it.'}"


def _command(first: Assessment, options: Options, trials: int) -> str:
    """Return the shell command that computes this run again."""
    words = ["learndyn", "check", first.claim.id]
    if first.profile != "cpu":
        words += ["--profile", first.profile]
    if options.seed:
        words += ["-p", "seed", str(options.seed)]
    for run in first.runs:
        preset = run.experiment.preset(first.profile).model_dump(mode="json")
        if "seed" in preset:
            preset["seed"] = options.seed
        for name, value in run.settings.model_dump(mode="json").items():
            if value != preset[name] and name != "device":
                typed = value if isinstance(value, str) else json.dumps(value)
                words += ["-p", f"{run.experiment.name}.{name}", typed]
    if trials > 1:
        words += ["--trials", str(trials)]
    return shlex.join(words)
