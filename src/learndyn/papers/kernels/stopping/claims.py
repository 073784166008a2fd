"""Claims about the slow phase and early stopping."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from learndyn.lab.claims import Finding, claim, position
from learndyn.lab.experiment import Run
from learndyn.papers.kernels.settings import EMBEDDED_ONLY
from learndyn.papers.kernels.stopping import experiments as e

ImageRun = Run[e.Images, e.Learning]
PeakRun = Run[e.Overshoot, e.Peak]

_COMPARED_AT = 0.1  # In γt.
# Initial variances.
_SMALL = 0.25
_LARGE = 2
_CHANGE = f"At γt = {_COMPARED_AT}, going from σ₀² = {_SMALL} to {_LARGE} changes the test outputs"


def _change(run: ImageRun, activation: str, depth: int) -> float:
    """Return the rms change of one network's test outputs between the two initial variances."""
    settings = run.settings
    row = [position(settings.networks, (activation, depth), "networks")]
    small, large = (
        run.result[row, position(settings.initial_variances, each, "initial_variances")]
        for each in (_SMALL, _LARGE)
    )
    return small.distance_to(large)[0, np.abs(e.SLOW_TIMES[e.SNAPSHOTS] - _COMPARED_AT).argmin()]


def _peaks(run: PeakRun, temperature: float, depths: Sequence[int], ratio: float) -> e.Peak:
    settings = run.settings
    return run.result[
        position(settings.regimes, (temperature, 1), "regimes"),
        [position(settings.depths, depth, "depths") for depth in depths],
        position(settings.ratios, ratio, "ratios"),
    ]


@claim(
    "K13",
    "On CIFAR-10 cats and dogs, training outputs settle early while test outputs go on moving.",
    e.CAT_DOG,
    origin="paper",
    criterion="Test outputs move between the two equilibria by over {factor} times the largest "
    "training error from γt = {settled:g} on (both as root mean squares).",
    not_at_quick=EMBEDDED_ONLY,
)
def k13(run: ImageRun, *, factor: int = 3, settled: float = 0.1) -> Finding:
    result = run.result[0, 0]
    train = np.sqrt(result.train_error[e.SLOW_TIMES.round(6) >= settled].max())
    moved = np.sqrt(np.mean((result.nngp - result.ntk) ** 2))
    template = "test outputs move by {moved:.2f}; the training error is at most {train:.3f}"
    return Finding(template, moved > factor * train, moved=moved, train=train)


@claim(
    "K14",
    "The initial variance matters more in a deeper network.",
    e.SENSITIVITY,
    origin="paper",
    criterion=f"{_CHANGE} more for two ReLU layers than for one.",
    not_at_quick=EMBEDDED_ONLY,
)
def k14(run: ImageRun) -> Finding:
    shallow = _change(run, "relu", 1)
    deep = _change(run, "relu", 2)
    template = "rms change {shallow:.3f} with one layer, and {deep:.3f} with two"
    return Finding(template, deep > shallow, shallow=shallow, deep=deep)


@claim(
    "K14b",
    "The initial variance matters more with erf than with ReLU.",
    e.SENSITIVITY,
    origin="paper",
    criterion=f"{_CHANGE} more for one erf layer than for one ReLU layer.",
    not_at_quick=EMBEDDED_ONLY,
)
def k14b(run: ImageRun) -> Finding:
    relu = _change(run, "relu", 1)
    erf = _change(run, "erf", 1)
    template = "rms change {relu:.3f} with ReLU, and {erf:.3f} with erf"
    return Finding(template, erf > relu, relu=relu, erf=erf)


@claim(
    "K14c",
    "Both of those effects are large.",
    e.SENSITIVITY,
    origin="ours",
    criterion="Each change is over {factor} times that for one ReLU layer.",
    not_at_quick=EMBEDDED_ONLY,
)
def k14c(run: ImageRun, *, factor: int = 2) -> Finding:
    ratios = np.divide([_change(run, "relu", 2), _change(run, "erf", 1)], _change(run, "relu", 1))
    return Finding("{ratios:.1f} times", ratios.min() > factor, ratios=ratios)


@claim(
    "K15",
    "On MNIST with a small initial variance, the test error is least during the slow phase.",
    e.TEST_ERROR,
    origin="paper",
    criterion="At σ₀² = {variance}, the least test error is {margin:.0e} or more below both "
    "equilibria.",
    not_at_quick=EMBEDDED_ONLY,
)
def k15(run: ImageRun, *, variance: float = _SMALL, margin: float = 2e-4) -> Finding:
    result = run.result[0, position(run.settings.initial_variances, variance, "initial_variances")]
    ntk = result.error_of(result.ntk)
    nngp = result.error_of(result.nngp)
    least = result.test_error.min()
    return Finding(
        "{least:.4f} at γt = {when:.2g}, against {ntk:.4f} (NTK) and {nngp:.4f} (NNGP)",
        min(ntk, nngp) - least >= margin,
        least=least,
        when=e.SLOW_TIMES[result.test_error.argmin()],
        ntk=ntk,
        nngp=nngp,
    )


@claim(
    "K16",
    "On the orthogonal task, early stopping helps if σ₀²/σ² is small.",
    e.OVERSHOOT,
    origin="paper",
    criterion="At T = {temperature:.0e} and L = {depths}, the output overshoots by over "
    "{clear:.0e} at σ₀² = {small}, and by under {none:.0e} at σ₀² = σ² = 1.",
)
def k16(
    run: PeakRun,
    *,
    temperature: float = 1e-3,
    depths: Sequence[int] = (1, 2, 3),
    small: float = _SMALL,
    clear: float = 3e-4,
    none: float = e.NO_OVERSHOOT,
) -> Finding:
    peaks = _peaks(run, temperature, depths, small)
    elsewhere = _peaks(run, temperature, depths, 1).overshoot.max()
    return Finding(
        "overshoot {overshoot:.1e} at γt = {when:.2f}; at σ₀² = 1, at most {elsewhere:.1g}",
        (peaks.overshoot > clear).all() and elsewhere < none,
        overshoot=peaks.overshoot,
        when=peaks.best_slow_time,
        elsewhere=elsewhere,
    )


@claim(
    "K16b",
    "How far four layers overshoot depends on the temperature and the initial variance.",
    e.STOPPING_MAP,
    origin="ours",
)
def k16b(run: PeakRun) -> Finding:
    return Finding(
        "{colder:.1e} at T = 10⁻⁴ and σ₀² = 0.25; {larger:.1e} at T = 10⁻³ and σ₀² = 2",
        colder=_peaks(run, 1e-4, [4], 0.25).overshoot[0],
        larger=_peaks(run, 1e-3, [4], 2).overshoot[0],
    )


_DEEP = (4, 5)
_NONE_IF_DEEP = (
    "At T = {temperature:.0e}, σ₀² = {variance} and L = {depths}, the output overshoots by under "
    "{none:.0e}."
)


def _no_overshoot(temperature: float, variance: float) -> Callable[..., Finding]:
    def judge(
        run: PeakRun,
        *,
        temperature: float = temperature,
        variance: float = variance,
        depths: Sequence[int] = _DEEP,
        none: float = e.NO_OVERSHOOT,
    ) -> Finding:
        most = _peaks(run, temperature, depths, variance).overshoot.max()
        return Finding("the largest overshoot is {most:.2g}", most < none, most=most)

    return judge


_IF_DEEP: dict[str, Any] = {
    "criterion": _NONE_IF_DEEP,
    "not_at_quick": "it leaves out some of the depths",
}

k16c = claim(
    "K16c",
    "Beyond three layers, a small σ₀²/σ² gives no early stopping point.",
    e.STOPPING_MAP,
    origin="paper",
    **_IF_DEEP,
)(_no_overshoot(1e-3, _SMALL))

k16d = claim(
    "K16d",
    "That limit of three layers survives cooling.",
    e.STOPPING_MAP,
    origin="ours",
    evidence="Ten times colder, a deep network has time to fit before the noise takes over, and "
    "overshoots by {most}.",
    **_IF_DEEP,
)(_no_overshoot(1e-4, _SMALL))

k16e = claim(
    "K16e",
    "With a large σ₀²/σ², the best time to stop is at equilibrium, in deep networks too.",
    e.STOPPING_MAP,
    origin="paper",
    guessed="the temperature, which the main text does not give for this figure",
    evidence="At ours, a deep network's equilibrium underfits, and it overshoots by {most}. That "
    "disappears on cooling.",
    **_IF_DEEP,
)(_no_overshoot(1e-3, _LARGE))
