"""Claims, and what one run of their experiments says about them."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, Literal

from learndyn.base.numbers import fill, plain, typeset
from learndyn.lab.experiment import Experiment, Run
from learndyn.lab.settings import Profile, Settings

Origin = Literal["paper", "replies", "ours"]
Range = tuple[float, float]


class Verdict(StrEnum):
    """What the evidence says about a claim. One run alone is never `inconclusive`."""

    HOLDS = "holds"
    DOES_NOT_HOLD = "does not hold"
    MEASURED = "measured"
    NOT_RUN = "not run"
    INCONCLUSIVE = "inconclusive"


def tally(rows: Sequence[Mapping[str, Any]]) -> dict[Verdict, int]:
    """Count each verdict among entries of ``claims.json``."""
    return {verdict: sum(row["verdict"] == verdict for row in rows) for verdict in Verdict}


class CannotJudgeError(Exception):
    """Raised by a claim's judge when the run lacks what the criterion needs. Gives `not run`."""


def require(condition: Any, reason: str) -> None:
    """Give the verdict `not run`, with a reason, unless the run has what the criterion needs."""
    if not condition:
        raise CannotJudgeError(reason)


def position(values: Sequence[Any], wanted: Any, name: str) -> int:
    """Return the index of a swept value that a criterion needs; without it there is no verdict."""
    if wanted not in values:
        raise CannotJudgeError(f"the criterion needs {wanted} among the {name}")
    return list(values).index(wanted)


class Finding:
    """What a judge found: a sentence with the numbers in it, and whether they meet the criterion.

    ``template`` has a ``{name:format}`` field for each number to show. The notebook's prose can
    cite each as ``<claim id>.<name>``.

    >>> Finding("gap {gap:.1e} over {n} runs", holds=True, gap=0.00064, n=5).text
    'gap 6.4×10⁻⁴ over 5 runs'
    """

    def __init__(self, template: str, holds: Any = None, **values: Any) -> None:
        self.text, self.fields = fill(template, values)
        self.holds = None if holds is None else bool(holds)
        self.values = {
            name: plain(value) for name, value in values.items() if not isinstance(value, str)
        }


@dataclass(frozen=True, kw_only=True)
class Claim:
    """A statement that experiments can test.

    Attributes:
        id: Such as ``K5``.
        statement: The claim as its source makes it, in plain text.
        origin: The paper, its authors' replies to reviewers, or this book.
        needs: The experiments whose runs the judge takes, in order.
        judge: Computes the finding from those runs.
        criterion: What the numbers must meet. Without one, the verdict is `measured`.
        paper_value: The paper's own number, if it gives one.
        not_at_quick: Why the ``quick`` size cannot judge the claim, if it cannot.
        only_at: Settings for whose preset values the thresholds were chosen. With other values
            the numbers are reported, and the verdict is `not run`.
        evidence: A sentence on why the criterion is missed, if it is. It may cite the finding's
            numbers, as ``{name}``.
        within_noise: Whether the book's miss, though in every trial, is no larger than its noise.
        guessed: The part of the test that is our guess at the source's protocol. A miss is then
            not charged to the source.
        narrowed: Whether the criterion lost a condition that the ``cpu`` runs had missed.
            Their seeds cannot then settle the claim without a fresh block.
        narrowed_late: Whether the same is true of the stored ``gpu`` runs.
        fresh_blocks: How many blocks of seeds to judge beside the ``cpu`` one. By default four,
            or none if a block takes over three minutes of one core.
    """

    id: str
    statement: str
    origin: Origin
    needs: tuple[Experiment[Any, Any], ...]
    judge: Callable[..., Finding]
    criterion: str | None = None
    paper_value: str | None = None
    not_at_quick: str | None = None
    only_at: tuple[str, ...] = ()
    evidence: str | None = None
    guessed: str | None = None
    narrowed: bool = False
    narrowed_late: bool = False
    within_noise: bool = False
    fresh_blocks: int | None = None

    def assess(self, runs: Sequence[Run[Any, Any]], profile: Profile) -> "Assessment":
        """Judge the claim on one run of each experiment that it needs."""
        try:
            finding = self.judge(*runs)
        except CannotJudgeError as error:
            return Assessment(self, runs, profile, Verdict.NOT_RUN, Finding(""), str(error))
        if (finding.holds is None) != (self.criterion is None):
            raise TypeError(f"{self.id} must set `holds` if, and only if, it has a criterion.")
        if reason := self._out_of_range(runs, profile):
            return Assessment(self, runs, profile, Verdict.NOT_RUN, finding, reason)
        verdicts = {None: Verdict.MEASURED, True: Verdict.HOLDS, False: Verdict.DOES_NOT_HOLD}
        return Assessment(self, runs, profile, verdicts[finding.holds], finding)

    def _out_of_range(self, runs: Sequence[Run[Any, Any]], profile: Profile) -> str | None:
        if profile == "quick" and self.not_at_quick:
            return self.not_at_quick
        for run in runs:
            for name, value in run.experiment.preset(profile):
                if name in self.only_at and getattr(run.settings, name) != value:
                    return f"the criterion is for {name} = {_shown(value)}"
        return None


@dataclass(frozen=True)
class Assessment:
    """A claim with its verdict, and the evidence for it."""

    claim: Claim
    runs: Sequence[Run[Any, Any]]
    profile: Profile
    verdict: Verdict
    finding: Finding
    reason: str | None = None

    def row(self, chapter: str, notebook: str) -> dict[str, Any]:
        """Return the part of the claim's entry in ``claims.json`` that this run decides."""
        changed = {
            name: value
            for run in self.runs
            for name, value in run.settings.model_dump(mode="json").items()
            if getattr(run.settings, name) != getattr(run.experiment.preset(self.profile), name)
        }
        return {
            "id": self.claim.id,
            "chapter": chapter,
            "notebook": notebook,
            "statement": self.claim.statement,
            "origin": self.claim.origin,
            "paper_value": self.claim.paper_value,
            "criterion": self.claim.criterion,
            "verdict": self.verdict.value,
            "reason": self.reason,
            "measured": self.finding.text,
            "values": self.finding.values,
            "profile": self.profile,
            "changed": changed,
            "seeds": min((n for run in self.runs if (n := len(run.settings.seeds()))), default=0),
            "sample": _sample([run.settings for run in self.runs]),
            "scale": "paper" if all(run.at_paper_size for run in self.runs) else "reduced",
        }


def claim(
    id: str, statement: str, *needs: Experiment[Any, Any], origin: Origin, **details: Any
) -> Callable[[Callable[..., Finding]], Claim]:
    """Make a judging function into a ``Claim``, whose other attributes go in ``details``.

    The judge's keyword-only arguments are its thresholds. The criterion cites them by name, so the
    sentence that readers see and the test that runs have the same numbers.

    >>> @claim("T1", "It ends near.", origin="ours", criterion="The gap is under {limit:.0e}.")
    ... def near(run, *, limit=1e-3):
    ...     return Finding("a gap of {gap}", run.result.gap < limit, gap=run.result.gap)
    >>> near.criterion
    'The gap is under 10⁻³.'
    """

    def make(judge: Callable[..., Finding]) -> Claim:
        written = dict(details)
        if criterion := written.get("criterion"):
            criterion = cite(criterion, getattr(judge, "__kwdefaults__", None) or {})
            written["criterion"] = criterion + _range_of(needs, written.get("only_at", ()))
        return Claim(id=id, statement=statement, origin=origin, needs=needs, judge=judge, **written)

    return make


def cite(template: str, values: Mapping[str, Any]) -> str:
    """Typeset values into their ``{name:format}`` fields, leaving any other braces alone.

    >>> cite("from {ends[0]:.0%} to {ends[1]:.0%}, for {a, b}", {"ends": (0.1, 0.25)})
    'from 10% to 25%, for {a, b}'
    """

    def field(found: re.Match[str]) -> str:
        name, index, spec = found.groups()
        if name not in values:
            return found[0]
        return typeset(values[name][int(index)] if index else values[name], spec or "")

    return re.sub(r"\{(\w+)(?:\[(-?\d+)\])?(?::([^{}]*))?\}", field, template)


def _sample(settings: Sequence[Settings]) -> str:
    """Say what several runs average over, without repeating a count of seeds."""
    texts = {each.sample(): each for each in settings if each.sample()}
    if len(texts) > 1 and all(text == Settings.sample(each) for text, each in texts.items()):
        counts = [len(each.seeds()) for each in texts.values()]
        return f"{min(counts):,} to {max(counts):,} seeds"
    heads = {text.partition(" of ")[0] for text in texts}
    subjects = [text.partition(" of ")[2] for text in texts]
    if len(texts) > 1 and len(heads) == 1 and all(subjects):
        return f"{heads.pop()} each of {', '.join(subjects[:-1])} and {subjects[-1]}"
    return " and ".join(texts) or "nothing is random"


def _range_of(needs: Sequence[Experiment[Any, Any]], names: Sequence[str]) -> str:
    presets = {name: value for experiment in needs for name, value in experiment.cpu}
    values = ", ".join(f"{name} = {_shown(presets[name])}" for name in names)
    return f" It is for {values}." if names else ""


def _shown(value: Any) -> str:
    return typeset(value, "g")
