"""Claims about the two phases of learning."""

import numpy as np

from learndyn.base.checks import Array
from learndyn.base.numbers import typeset
from learndyn.lab.claims import Finding, claim, position
from learndyn.lab.experiment import Run
from learndyn.papers.kernels.phases import experiments as e

_TEMPERATURES = (1e-3, 1e-4, 1e-5)
_VARIANCES = (0.5, 1, 2)
_WHILE_VARYING = 1e-4  # The temperature at which the variances are compared.
_COOLING = f"T = {typeset(_TEMPERATURES, '.0e')}"
_GROWING = f"σ² = {typeset(_VARIANCES, 'g')} at T = {typeset(_WHILE_VARYING, '.0e')}"
_NETWORK = ("depth", "activation")


def _cold(settings: e.Limits | e.TimeScales) -> list[int]:
    return [position(settings.temperatures, each, "temperatures") for each in _TEMPERATURES]


def _by_temperature(run: Run[e.TimeScales, e.Rise]) -> e.Rise:
    return run.result[_cold(run.settings), position(run.settings.variances, 1, "variances")]


def _by_variance(run: Run[e.TimeScales, e.Rise]) -> e.Rise:
    columns = [position(run.settings.variances, each, "variances") for each in _VARIANCES]
    return run.result[position(run.settings.temperatures, _WHILE_VARYING, "temperatures"), columns]


def _spread(values: Array) -> Array:
    return np.ptp(values) / np.mean(values)


@claim(
    "K4",
    "For a linear network the integral equation is an ODE, and the solver reproduces its solution.",
    e.LINEAR_CHECK,
    origin="ours",
    criterion="The two differ by under {limit:.0e} at all times.",
)
def k4(run: Run[e.LinearCheck, e.Gap], *, limit: float = 2e-4) -> Finding:
    return Finding("largest difference {gap:.1e}", run.result.gap < limit, gap=run.result.gap)


@claim(
    "K5",
    "At low temperature, the early dynamics are those of the NTK.",
    e.LIMITS,
    origin="paper",
    criterion=f"The gap at t = {e.EARLY_TIME:g} falls over {_COOLING}.",
    only_at=("depth",),
)
def k5(run: Run[e.Limits, e.Approach]) -> Finding:
    gaps = run.result.early_gap[_cold(run.settings)]
    return Finding("gaps {gaps:.1e}", (np.diff(gaps) < 0).all(), gaps=gaps)


@claim(
    "K5b",
    "At the coldest of those temperatures, the early dynamics are close to the NTK's.",
    e.LIMITS,
    origin="ours",
    criterion="The last gap of K5 is under {limit:.0e}.",
    only_at=(*_NETWORK, "initial_variance"),
)
def k5b(run: Run[e.Limits, e.Approach], *, limit: float = 1e-3) -> Finding:
    gap = run.result.early_gap[_cold(run.settings)[-1]]
    return Finding("a gap of {gap:.1e}", gap < limit, gap=gap)


@claim(
    "K6",
    "At any temperature, the predictor ends at the NNGP posterior mean.",
    e.LIMITS,
    origin="paper",
    criterion=f"The gap at γt = {e.LATE_SLOW_TIME:g} is under {{limit:.0e}}.",
)
def k6(run: Run[e.Limits, e.Approach], *, limit: float = 1e-5) -> Finding:
    gap = run.result.late_gap.max()
    temperatures = run.settings.temperatures
    return Finding(
        "largest gap {gap:.0e}, for T from {lowest:.0e} to {highest:g}",
        gap < limit,
        gap=gap,
        lowest=min(temperatures),
        highest=max(temperatures),
    )


@claim(
    "K7",
    "As T → 0, the slow phase obeys one equation in γt in which the temperature does not appear.",
    e.LIMITS,
    origin="ours",
    criterion=f"At γt = {typeset(e.SLOW_TIMES, 'g')}, the gap is under {{factor}}T for {_COOLING}.",
    only_at=(*_NETWORK, "initial_variance"),
)
def k7(run: Run[e.Limits, e.Approach], *, factor: int = 6) -> Finding:
    gaps = run.result.slow_gap[_cold(run.settings)]
    ratios = gaps / _TEMPERATURES
    return Finding("largest gaps {ratios:.2f} times T", (ratios < factor).all(), ratios=ratios)


@claim(
    "K8",
    "The temperature leaves the fast phase alone, and sets the pace of the slow one.",
    e.TIME_SCALES,
    origin="paper",
    criterion=f"Over {_COOLING} the fast half-time varies by under {{limit:.0%}}, and the slow "
    "one grows.",
    only_at=_NETWORK,
)
def k8(run: Run[e.TimeScales, e.Rise], *, limit: float = 0.01) -> Finding:
    rise = _by_temperature(run)
    return Finding(
        "fast: t = {fast:.3f}; slow: γt = {slow:.3f}, where γ is proportional to T",
        _spread(rise.fast_half_time) < limit and (np.diff(rise.slow_half_time) > 0).all(),
        fast=rise.fast_half_time,
        slow=rise.slow_half_time * _TEMPERATURES,
    )


@claim(
    "K8b",
    "The slow phase lasts in proportion to 1/T.",
    e.TIME_SCALES,
    origin="paper",
    criterion=f"Over {_COOLING} the slow half-time γt varies by under {{limit:.0%}}.",
    only_at=_NETWORK,
)
def k8b(run: Run[e.TimeScales, e.Rise], *, limit: float = 0.15) -> Finding:
    spread = _spread(_by_temperature(run).slow_half_time * _TEMPERATURES)
    return Finding("it varies by {spread:.0%}", spread < limit, spread=spread)


@claim(
    "K9",
    "Raising σ and σ₀ together speeds the fast phase up, and slows the slow phase down.",
    e.TIME_SCALES,
    origin="paper",
    criterion=f"Over {_GROWING}, the fast half-time falls and the slow one rises.",
    only_at=("depth",),
)
def k9(run: Run[e.TimeScales, e.Rise]) -> Finding:
    rise = _by_variance(run)
    fast = rise.fast_half_time
    slow = rise.slow_half_time
    holds = (np.diff(fast) < 0).all() and (np.diff(slow) > 0).all()
    return Finding("fast: t = {fast:.3f}; slow: t = {slow:.0f}", holds, fast=fast, slow=slow)


@claim(
    "K9b",
    "With one ReLU layer, the fast phase lasts as 1/σ² and the slow phase as σ².",
    e.TIME_SCALES,
    origin="ours",
    criterion=f"Over {_GROWING}, σ²t for the fast half-time and t/σ² for the slow one vary by "
    "under {limit:.0%}.",
    only_at=_NETWORK,
)
def k9b(run: Run[e.TimeScales, e.Rise], *, limit: float = 0.1) -> Finding:
    rise = _by_variance(run)
    fast = _spread(rise.fast_half_time * _VARIANCES)
    slow = _spread(rise.slow_half_time / _VARIANCES)
    holds = max(fast, slow) < limit
    return Finding("they vary by {fast:.1%} and {slow:.1%}", holds, fast=fast, slow=slow)


@claim(
    "K22",
    "How far one solve for several outputs is from a solve for each. The equation is linear in "
    "the targets, so only rounding can part them.",
    e.OUTPUTS,
    origin="ours",
)
def k22(run: Run[e.Outputs, e.Gap]) -> Finding:
    return Finding("largest difference {gap:.0e}", gap=run.result.gap)
