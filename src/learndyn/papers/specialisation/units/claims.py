"""Claims about the teacher-student tools, and about which students specialise."""

from typing import Any

import numpy as np

from learndyn.base.checks import Array
from learndyn.lab.claims import Finding, Range, claim, position, require
from learndyn.lab.experiment import Run
from learndyn.papers.specialisation.units import agreement, experiments

PhaseRun = Run[Any, experiments.Phases]


@claim(
    "S4",
    "The order-parameter ODE describes SGD, and more closely the more inputs there are.",
    agreement.LIMIT,
    origin="ours",
    criterion="For each activation, the largest gap in either task's error (root mean square "
    "over runs) falls with N, and is below {limit} at N = {dimension:,}.",
)
def ode_is_the_limit(
    run: Run[agreement.LimitSettings, agreement.Limit],
    *,
    limit: float = 0.005,
    dimension: int = 10_000,
) -> Finding:
    settings = run.settings
    gap = run.result.gap
    dimensions, order = np.unique(settings.dimensions, return_index=True)
    erf, relu = (position(settings.activations, g, "activations") for g in ("scaled_erf", "relu"))
    small = gap[:, position(settings.dimensions, dimension, "dimensions")].max() < limit
    return Finding(
        "at N = {dimensions:d}: {erf:.4f} for erf, and {relu:.4f} for ReLU",
        small and (np.diff(gap[:, order]) < 0).all(),
        dimensions=dimensions,
        erf=gap[erf, order],
        relu=gap[relu, order],
    )


@claim(
    "S5",
    "SGD on the overlaps alone has exactly the distribution of SGD on the weights.",
    agreement.EXACTNESS,
    origin="ours",
    criterion="Twelve Kolmogorov-Smirnov tests, of the error, Q, R and the heads, all have "
    "p > {level}.",
)
def weight_free_is_exact(
    run: Run[agreement.ExactnessSettings, agreement.Exactness], *, level: float = 0.001
) -> Finding:
    least = run.result.p_values.min()
    return Finding(
        "the least p is {least:.3f}, with {samples:,} runs of each at N = {dimension}",
        least > level,
        least=least,
        samples=run.settings.samples,
        dimension=run.settings.dimension,
    )


@claim(
    "S6",
    "The initialisation, not the activation, decides whether a student specialises.",
    experiments.UNITS,
    origin="paper",
    criterion="For erf and for ReLU, in at least {most[0]} runs of {most[1]}, the error ends below "
    "{solved:.0e}, with two active units (Q_ii > {alive}) from unequal readouts, and with four "
    "from equal ones.",
)
def initialisation_decides(
    run: Run[experiments.UnitSettings, experiments.Units],
    *,
    most: tuple[int, int] = (5, 6),
    solved: float = 1e-3,
    alive: float = 0.05,
) -> Finding:
    settings = run.settings
    counts = []
    errors = []
    for readouts, wanted in (experiments.UNEQUAL, 2), (experiments.EQUAL, 4):
        for activation in ("scaled_erf", "relu"):
            row = position(settings.activations, activation, "activations")
            result = run.result[row, position(settings.readouts, readouts, "readouts")]
            active = (result.student_overlaps.diagonal(0, 1, 2) > alive).sum(axis=1)
            counts.append(np.sum((active == wanted) & (result.error[:, -1] < solved)))
            errors.append(result.error[:, -1].max())
    return Finding(
        "from unequal readouts, {unequal[0]} of {runs} erf runs and {unequal[1]} of {runs} ReLU "
        "runs end with two units; from equal ones, {equal[0]} erf and {equal[1]} ReLU runs end "
        "with four; the largest error is {error:.0e}",
        most[1] * min(counts) >= most[0] * settings.runs,
        runs=settings.runs,
        unequal=counts[:2],
        equal=counts[2:],
        error=max(errors),
    )


def panel_means(run: PhaseRun, activation: str) -> Array:
    """Return the mean H_m of each panel of a phase diagram, by rising angle."""
    row = run.result.mixed[position(run.settings.activations, activation, "activations")]
    _, order = np.unique(run.settings.angles, return_index=True)
    require(len(order) > 1, "the criterion needs two angles")
    return row[order, ..., 0].reshape(len(order), -1).mean(axis=1)


def _rises_with_angle(run: PhaseRun, activation: str) -> Finding:
    means = panel_means(run, activation)
    return Finding("mean H_m by rising θ: {theory:.2f}", (np.diff(means) > 0).all(), theory=means)


_RISES = "In the ODE, the panels' mean H_m rises with θ."


@claim(
    "S7",
    "The more unequal its first readouts, the more an erf student specialises.",
    experiments.PHASES,
    origin="paper",
    criterion=_RISES,
)
def angle_decides(run: PhaseRun) -> Finding:
    return _rises_with_angle(run, "scaled_erf")


@claim(
    "S7b",
    "The angle alone takes an erf student from almost fully specialised to almost fully shared.",
    experiments.PHASES,
    origin="ours",
    criterion="The mean H_m is below {low} in the first panel, and above {high} in the last.",
)
def angle_spans_the_range(run: PhaseRun, *, low: float = 0.15, high: float = 0.65) -> Finding:
    first, *_, last = panel_means(run, "scaled_erf")
    template = "{first:.2f} and {last:.2f}"
    return Finding(template, first < low and last > high, first=first, last=last)


@claim("S7c", "The same phase diagrams, by SGD.", experiments.SIMULATED_PHASES, origin="ours")
def simulated_panels(run: PhaseRun) -> Finding:
    return Finding(
        "mean H_m by rising θ: {erf:.2f} for erf, and {relu:.2f} for ReLU",
        erf=panel_means(run, "scaled_erf"),
        relu=panel_means(run, "relu"),
    )


@claim(
    "S8",
    "The size of the first readouts matters too: up to a point, larger ones specialise more.",
    experiments.RADII,
    origin="ours",
    criterion="At θ = {angle}π, H_m is lower at r = {radii[1]} than at r = {radii[0]} by more than "
    "{margin}.",
)
def radius_matters(
    run: PhaseRun, *, angle: float = 0.125, radii: Range = (0.01, 1), margin: float = 0.08
) -> Finding:
    mixed = run.result.mixed[0, position(run.settings.angles, angle, "angles"), :, 0, 0]
    small, large = (mixed[position(run.settings.radii, r, "radii")] for r in radii)
    template = "H_m falls from {small:.3f} to {large:.3f}"
    return Finding(template, small - large > margin, small=small, large=large)


@claim(
    "S16",
    "Unequal first readouts make a ReLU student specialise too.",
    experiments.PHASES,
    origin="paper",
    criterion=_RISES,
)
def angle_decides_for_relu(run: PhaseRun) -> Finding:
    return _rises_with_angle(run, "relu")
