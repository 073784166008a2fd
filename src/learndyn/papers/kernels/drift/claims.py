"""Claims about representational drift."""

from learndyn.lab.claims import Finding, Range, claim, position
from learndyn.lab.experiment import Run
from learndyn.papers.kernels.drift import experiments as e
from learndyn.papers.kernels.ensembles import AGREEMENT, TOO_FEW_NETWORKS, Comparison, agreement
from learndyn.papers.kernels.settings import EMBEDDED_ONLY


def _pair(run: Run[e.ByClasses, e.Drift], *classes: str) -> e.Drift:
    return run.result[position(run.settings.class_pairs, classes, "class_pairs")]


@claim(
    "K17",
    "After complete drift, a frozen readout still tells 0 from 1, but not 4 from 9.",
    e.DIGIT_DRIFT,
    origin="paper",
    paper_value="90% on 0 against 1; chance on 4 against 9",
    criterion="The accuracy at γΔ = {lag:g} is {high[0]:.0%} to {high[1]:.0%} on 0 against 1, and "
    "under {chance:.0%} on 4 against 9.",
    not_at_quick=EMBEDDED_ONLY,
)
def k17(
    run: Run[e.ByClasses, e.Drift],
    *,
    lag: float = e.FORGOTTEN,
    high: Range = (0.88, 0.95),
    chance: float = 0.56,
) -> Finding:
    end = position(run.settings.slow_lags, lag, "slow_lags")
    easy = _pair(run, "0", "1").accuracy[end]
    hard = _pair(run, "4", "9").accuracy[end]
    return Finding(
        "{easy:.1%} and {hard:.1%}, on {points:,} training images",
        high[0] <= easy <= high[1] and hard < chance,
        easy=easy,
        hard=hard,
        points=run.settings.points,
    )


@claim(
    "K18",
    "On the way, the outputs for 0 and 1 cross, and the accuracy briefly collapses.",
    e.DIGIT_DRIFT,
    origin="paper",
    paper_value="a short period at chance",
    criterion="On this one training sample, the accuracy dips under {low:.0%}, and the gap "
    "between the classes' means changes sign. K18b tries other samples.",
    not_at_quick=EMBEDDED_ONLY,
)
def k18(run: Run[e.ByClasses, e.Drift], *, low: float = 0.7) -> Finding:
    drift = _pair(run, "0", "1")
    lags = run.settings.slow_lags
    first, last = (drift.class_gap[position(lags, lag, "slow_lags")] for lag in (0, e.FORGOTTEN))
    dip = drift.accuracy.min()
    return Finding(
        "{dip:.1%} at γΔ = {when:g}; the gap goes from {first:.2f} to {last:.3f}",
        dip < low and first * last < 0,
        dip=dip,
        when=lags[drift.accuracy.argmin()],
        first=first,
        last=last,
    )


@claim(
    "K18b",
    "The classes do not cross for every training set.",
    e.DRIFT_BY_SAMPLE,
    origin="ours",
    criterion="They cross for some of the sample sizes, and not for others.",
    not_at_quick=EMBEDDED_ONLY,
)
def k18b(run: Run[e.BySample, e.Drift]) -> Finding:
    gaps = run.result.class_gap[:, position(run.settings.slow_lags, e.FORGOTTEN, "slow_lags")]
    template = "final gaps {gaps:+.3f} for P = {sizes}; a negative gap means that they crossed"
    return Finding(
        template, gaps.min() < 0 < gaps.max(), gaps=gaps, sizes=run.settings.sample_sizes
    )


@claim(
    "K19",
    "The drift formula for a readout frozen before equilibrium agrees with finite networks.",
    e.FROZEN_NETS,
    origin="ours",
    criterion=AGREEMENT,
    not_at_quick=TOO_FEW_NETWORKS,
)
def k19(run: Run[e.FrozenNets, Comparison]) -> Finding:
    return agreement(run.result)
