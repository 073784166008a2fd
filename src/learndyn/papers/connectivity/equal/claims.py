"""Claims about the methods when all are tuned alike."""

from learndyn.lab.claims import Claim, Finding, claim, require
from learndyn.lab.experiment import Run
from learndyn.papers.connectivity.benchmark import ON_SUBSETS
from learndyn.papers.connectivity.equal.experiments import EQUAL, FIFTY, METHODS
from learndyn.papers.connectivity.equal.leads import CONFIDENCE, lead
from learndyn.papers.connectivity.protocol import Outcome, Protocol
from learndyn.papers.connectivity.table.experiments import COLUMNS

Cell = Run[Protocol, Outcome]

RIVALS = ("naive", "ewc", "agem", "replay", "stable", "averaging")


def _require_a_spread(*runs: Cell) -> None:
    require(all(run.settings.runs >= 2 for run in runs), "an interval needs two seeds or more")


def _leads_all(mcsgd: Cell, *rivals: Cell) -> Finding:
    _require_a_spread(mcsgd, *rivals)
    leads = {row: lead(mcsgd.result, run.result) for row, run in zip(RIVALS, rivals, strict=True)}
    rival = min(leads, key=lambda row: leads[row].mean)
    low, high = leads[rival].interval
    return Finding(
        "MC-SGD {mcsgd:.1f}; its lead over the best other method ({rival}) is {lead:+.1f} points, "
        "with an interval from {low:+.1f} to {high:+.1f}",
        all(each.interval[0] > 0 for each in leads.values()),
        mcsgd=mcsgd.result.average.mean(),
        rival=METHODS[rival],
        lead=leads[rival].mean,
        low=low,
        high=high,
    )


def _beats_averaging(mcsgd: Cell, averaging: Cell) -> Finding:
    _require_a_spread(mcsgd, averaging)
    gain = lead(mcsgd.result, averaging.result)
    low, high = gain.interval
    return Finding(
        "averaging {averaging:.1f}; MC-SGD's lead is {lead:+.1f} points, with an interval from "
        "{low:+.1f} to {high:+.1f}",
        low > 0,
        averaging=averaging.result.average.mean(),
        lead=gain.mean,
        low=low,
        high=high,
    )


def _first(identifier: str, column: str) -> Claim:
    within_noise = column == "cifar"
    return claim(
        identifier,
        f"{COLUMNS[column]}: MC-SGD still leads the continual methods when all are tuned alike.",
        *(EQUAL[column][row] for row in ("mc-sgd", *RIVALS)),
        origin="ours",
        criterion=f"The {CONFIDENCE:.0%} interval of its lead over each of them is above 0.",
        evidence="Against the best of them ({rival}), the interval of its lead runs from {low} to "
        "{high} points." + (" That shows neither a lead nor a deficit." if within_noise else ""),
        within_noise=within_noise,
        **ON_SUBSETS,
    )(_leads_all)


def _more_than_averaging(identifier: str, column: str) -> Claim:
    return claim(
        identifier,
        f"{COLUMNS[column]}: MC-SGD does better than a moving average of the weights, tuned alike.",
        *(EQUAL[column][row] for row in ("mc-sgd", "averaging")),
        origin="ours",
        criterion=f"The {CONFIDENCE:.0%} interval of its lead is above 0.",
        evidence="Its lead is {lead} points.",
        **ON_SUBSETS,
    )(_beats_averaging)


@claim(
    "C9",
    "MC-SGD stays ahead of Stable SGD over 50 permuted tasks.",
    FIFTY["mc-sgd"],
    FIFTY["stable"],
    origin="paper",
    criterion="With both tuned alike, MC-SGD's mean accuracy is the higher.",
    guessed="both methods' recipes for fifty tasks",
    **ON_SUBSETS,
)
def c9(mcsgd: Cell, stable: Cell) -> Finding:
    _require_a_spread(mcsgd, stable)
    ahead = lead(mcsgd.result, stable.result)
    low, high = ahead.interval
    return Finding(
        "MC-SGD {mcsgd:.1f} and Stable SGD {stable:.1f}: a lead of {lead:+.1f} points, with an "
        "interval from {low:+.1f} to {high:+.1f}",
        ahead.mean > 0,
        mcsgd=mcsgd.result.average.mean(),
        stable=stable.result.average.mean(),
        lead=ahead.mean,
        low=low,
        high=high,
    )


_LETTERS = dict(zip(COLUMNS, "abc", strict=True))
CLAIMS = (
    c9,
    *(_first(f"C12{letter}", column) for column, letter in _LETTERS.items()),
    *(_more_than_averaging(f"C13{letter}", column) for column, letter in _LETTERS.items()),
)
