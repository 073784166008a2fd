"""Claims about the exponent with which a nonlinear student's error falls."""

import numpy as np

from learndyn.base.checks import Array
from learndyn.lab.claims import Finding, Range, claim, position, require
from learndyn.lab.experiment import Run
from learndyn.papers.scaling.convergence import endings, tails
from learndyn.papers.scaling.curves import Curves, LearningCurves
from learndyn.papers.scaling.measures import fitted, time_exponents, worst_gap
from learndyn.papers.scaling.settings import NAMES, OUR_SETTINGS, TOO_SMALL
from learndyn.theory.scaling import late_error, power_law

TailRun = Run[tails.Late, tails.Tail]
WideRun = Run[tails.Wide, tails.Scaled]

WIDE_WINDOW = (1e3, 1e5)
SGD_WINDOW = (300, 3e4)
LATE_WINDOW = (1e4, 1e6)


def _exponents(run: WideRun, activation: str = "scaled_erf", head_rate: str = "fixed") -> Array:
    """Return the mean curve's exponent for each β, and then their standard errors."""
    row = position(run.settings.activations, activation, "activations")
    curves = run.result[row, position(run.settings.head_rates, head_rate, "head_rates")]
    fits = [fitted(curves.scaled_times[0, 0], draws, WIDE_WINDOW) for draws in curves.error]
    return np.array([(fit.exponent, fit.error) for fit in fits]).T


def _has_the_linear_exponent(run: WideRun, activation: str, limit: float) -> Finding:
    exponents, errors = _exponents(run, activation)
    predicted = time_exponents(run.settings.betas)
    return Finding(
        "{exponents:.2f} against {predicted:.2f}, with standard errors up to {error:.2f}",
        np.abs(exponents - predicted).max() < limit,
        exponents=exponents,
        predicted=predicted,
        error=errors.max(),
    )


def _gain(run: WideRun, activation: str, head_rate: str) -> Array:
    """Return how much training the second layer raises the exponent, for each β."""
    return _exponents(run, activation, head_rate)[0] - _exponents(run, activation)[0]


_WIDE = "On wide spectra, each exponent is within {limit} of β/(1+β)."
_CLEAR_GAIN = 0.05


@claim(
    "P14",
    "On a wide spectrum, an erf student's error ends as a power law with the linear student's "
    "exponent, β/(1+β).",
    tails.WIDE,
    origin="paper",
    criterion=_WIDE,
    not_at_quick=TOO_SMALL,
)
def p14(run: WideRun, *, limit: float = 0.07) -> Finding:
    return _has_the_linear_exponent(run, "scaled_erf", limit)


@claim(
    "P14b",
    "With few distinct eigenvalues, the error ends by falling exponentially.",
    tails.CROSSOVER,
    origin="paper",
    criterion="At L = {distinct}, between errors of {errors[1]:.0e} and {errors[0]:.0e}, the rate "
    "of decay is within {limit:.0%} of the slowest rate of the late-time law.",
    not_at_quick=TOO_SMALL,
)
def p14b(
    run: TailRun, *, distinct: int = 4, errors: Range = (1e-10, 1e-7), limit: float = 0.03
) -> Finding:
    curve = run.result[position(run.settings.distinct_counts, distinct, "distinct_counts")]
    last = (curve.ode > errors[0]) & (curve.ode < errors[1])
    require(last.sum() > 1, "the curve ends before the criterion's window")
    rate = -np.polyfit(curve.times[last], np.log(curve.ode[last]), 1)[0] / curve.slowest_rate
    return Finding("{rate:.3f} of the slowest rate", abs(rate - 1) < limit, rate=rate)


@claim(
    "P14c",
    "Our late-time law gives the size of the error too, and not only its exponent.",
    tails.CROSSOVER,
    origin="ours",
    criterion="At L = {distinct}, the error is within {limit:.0%} of the law for {window[0]:.0e} "
    "≤ s ≤ {window[1]:.0e}.",
    not_at_quick=TOO_SMALL,
)
def p14c(
    run: TailRun, *, distinct: int = 256, window: Range = LATE_WINDOW, limit: float = 0.06
) -> Finding:
    curve = run.result[position(run.settings.distinct_counts, distinct, "distinct_counts")]
    late = (curve.scaled_times >= window[0]) & (curve.scaled_times <= window[1])
    require(late.any(), "the curve ends before the criterion's window")
    gap = worst_gap(curve.ode[late], curve.law[late])
    return Finding("within {gap:.1%}", gap < limit, gap=gap)


@claim(
    "P15",
    "A student with twice its teacher's units keeps the exponent β/(1+β).",
    tails.SPARE_UNITS,
    origin="replies",
    criterion=_WIDE,
    guessed=OUR_SETTINGS,
    not_at_quick=TOO_SMALL,
)
def p15(run: WideRun, *, limit: float = 0.1) -> Finding:
    return _has_the_linear_exponent(run, "scaled_erf", limit)


@claim(
    "P15b",
    "On isotropic inputs, such a student's error falls as 1/t².",
    endings.ISOTROPIC,
    origin="replies",
    criterion="For t from {window[0]:.0e} to {window[1]:.0e}, the median exponent is within "
    "{limit} of {power}.",
    guessed=OUR_SETTINGS,
    not_at_quick=TOO_SMALL,
)
def p15b(
    run: Run[endings.Widths, endings.Curve],
    *,
    window: Range = (1e6, 1e7),
    limit: float = 0.1,
    power: int = 2,
) -> Finding:
    exponents = [
        fitted(run.result.times[0, 0], each, window).exponent for each in run.result.error[0]
    ]
    isotropic = np.median(exponents)
    holds = abs(isotropic - power) < limit
    return Finding("an exponent of {isotropic:.2f}", holds, isotropic=isotropic)


@claim(
    "P16",
    "A ReLU student has that exponent too.",
    tails.HEADS,
    origin="replies",
    criterion=_WIDE,
    guessed=OUR_SETTINGS,
    not_at_quick=TOO_SMALL,
)
def p16(run: WideRun, *, limit: float = 0.07) -> Finding:
    return _has_the_linear_exponent(run, "relu", limit)


@claim(
    "P16b",
    "In SGD, other activations have the same exponent as erf.",
    tails.ACTIVATIONS,
    origin="replies",
    criterion="The exponents of ReLU, tanh, softplus and GELU are within {limit} of erf's.",
    guessed=OUR_SETTINGS,
    not_at_quick=TOO_SMALL,
)
def p16b(run: Run[tails.Activations, tails.Scaled], *, limit: float = 0.05) -> Finding:
    times = run.result.scaled_times[0]
    curves = run.result.error.swapaxes(0, 1)
    sgd, errors = np.transpose([fitted(times, draws, SGD_WINDOW)[:2] for draws in curves])
    erf = sgd[position(run.settings.activations, "scaled_erf", "activations")]
    return Finding(
        "{sgd:.2f} for {names}, with standard errors up to {error:.2f}",
        np.abs(sgd - erf).max() < limit,
        sgd=sgd,
        names=", ".join(NAMES.get(name, name) for name in run.settings.activations),
        error=errors.max(),
    )


@claim(
    "P17",
    "Training the second layer improves the exponent of ReLU students, but not of erf students.",
    tails.HEADS,
    origin="replies",
    criterion="With the second layer at the rate ηλ₊, ReLU's exponent gains over {gain} at each β, "
    "and erf's gains less.",
    guessed=OUR_SETTINGS,
    not_at_quick=TOO_SMALL,
)
def p17(run: WideRun, *, gain: float = _CLEAR_GAIN) -> Finding:
    relu = _gain(run, "relu", "fast")
    erf = _gain(run, "scaled_erf", "fast")
    return Finding(
        "at β = {betas:g}, ReLU gains {relu:.2f} and erf {erf:.2f}",
        relu.min() > gain and erf.max() < gain,
        betas=run.settings.betas,
        relu=relu,
        erf=erf,
    )


@claim(
    "P17b",
    "ReLU gains within the same range of times if both layers have the same learning rate.",
    tails.HEADS,
    origin="ours",
    criterion="With the second layer at the rate η, ReLU's exponent gains over {gain} at each β.",
    evidence="No exponent moves by more than {slow}: at that rate the readouts hardly change "
    "within the fitted range of times.",
    not_at_quick=TOO_SMALL,
)
def p17b(run: WideRun, *, gain: float = _CLEAR_GAIN) -> Finding:
    relu = _gain(run, "relu", "slow")
    erf = _gain(run, "scaled_erf", "slow")
    slow = np.abs([relu, erf]).max()
    return Finding("no exponent moves by more than {slow:.3f}", relu.min() > gain, slow=slow)


@claim(
    "P25",
    "SGD with many units and a few hundred inputs shows the exponent β/(1+β) in its late phase.",
    tails.MANY_UNITS,
    origin="paper",
    criterion="Over the last decade of time, each exponent is within {limit} of β/(1+β).",
    evidence="Our exponents are {sgd}. At the two smaller β, the spectrum's end accounts for most "
    "of the excess. The paper's network and spectrum are larger.",
    not_at_quick=TOO_SMALL,
    fresh_blocks=2,
)
def p25(run: Run[Curves, LearningCurves], *, limit: float = 0.1) -> Finding:
    settings = run.settings
    curves = run.result[:, 0, 0]
    times = curves.times[0, 0]
    decade = (settings.duration / 10, settings.duration)
    sizes = settings.distinct_counts[0], settings.dimension
    laws = [
        late_error(
            power_law(beta, *sizes),
            times,
            units=settings.unit_counts[0],
            learning_rate=settings.learning_rate,
        )
        for beta in settings.betas
    ]
    sgd = [fitted(times, draws, decade).exponent for draws in curves.sgd]
    predicted = time_exponents(settings.betas)
    return Finding(
        "over the last decade, {sgd:.2f} against {predicted:.2f}; the late-time law on the same "
        "spectra has {law:.2f}",
        np.abs(np.subtract(sgd, predicted)).max() < limit,
        sgd=sgd,
        predicted=predicted,
        law=[fitted(times, law, decade).exponent for law in laws],
    )
