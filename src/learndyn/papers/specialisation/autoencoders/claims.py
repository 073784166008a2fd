"""Claims about the initialisation gain of autoencoders."""

import numpy as np

from learndyn.base.spread import mean_and_error
from learndyn.lab.claims import Finding, claim, position, require
from learndyn.lab.experiment import Run
from learndyn.papers.specialisation.autoencoders import sparse, vae

VAERun = Run[vae.VAESettings, vae.Disentangling]

# Gains.
_SMALL = 0.3
_LARGE = 2
_BRIEFLY_TRAINED = "the networks are tiny, and barely trained"


def _extremes(gains: tuple[float, ...]) -> list[int]:
    return [position(gains, gain, "gains") for gain in (_SMALL, _LARGE)]


def _advantage(run: VAERun) -> tuple[float, float]:
    """Return D(0.3) − D(2), and its standard error."""
    require(run.settings.runs > 1, "a standard error needs two runs")
    means, errors = mean_and_error(run.result.disentanglement[_extremes(run.settings.gains)])
    return means[0] - means[1], np.hypot(*errors)


@claim(
    "S12",
    "A β-VAE that starts from a smaller gain disentangles better.",
    vae.VAE,
    origin="paper",
    criterion=f"D at gain {_SMALL} exceeds D at gain {_LARGE} by more than {{errors}} standard "
    "errors.",
    evidence="On our 6-pixel scenes the gap has the paper's sign, and at {gap} ± {error} it is "
    "within the noise. The paper used 3D Shapes, and our two gains do not reconstruct equally "
    "well (S12d).",
    not_at_quick=_BRIEFLY_TRAINED,
)
def small_gain_disentangles(run: VAERun, *, errors: int = 2) -> Finding:
    small, large = run.result.disentanglement[_extremes(run.settings.gains)].mean(axis=1)
    gap, error = _advantage(run)
    return Finding(
        "D is {small:.3f} against {large:.3f}, a gap of {gap:.3f} ± {error:.3f}",
        gap > errors * error,
        small=small,
        large=large,
        gap=gap,
        error=error,
    )


_SIMILAR = 0.05


@claim(
    "S12b",
    "The gain hardly changes how well a β-VAE reconstructs.",
    vae.VAE,
    origin="paper",
    criterion="At those two gains, the reconstruction losses are within {limit:.0%}.",
    not_at_quick=_BRIEFLY_TRAINED,
)
def reconstructs_as_well(run: VAERun, *, limit: float = _SIMILAR) -> Finding:
    result = run.result[_extremes(run.settings.gains)]
    losses = result.reconstruction.mean(axis=1)
    excess = (result.reconstruction - result.floor).mean(axis=1)
    loss_gap = losses[0] / losses[1] - 1
    return Finding(
        "the loss differs by {loss_gap:+.1%}, or by {excess_gap:+.0%} of its part above the "
        "pixels' entropy",
        abs(loss_gap) < limit,
        loss_gap=loss_gap,
        excess_gap=excess[0] / excess[1] - 1,
    )


@claim(
    "S12d",
    "The gain hardly changes the part of a β-VAE's reconstruction loss that a better network could "
    "remove.",
    vae.VAE,
    origin="ours",
    criterion="At those two gains, the losses above the pixels' entropy are within {limit:.0%}.",
    evidence="Most of the loss on our small scenes is their entropy. The rest differs by {gap} at "
    "the smaller gain.",
    not_at_quick=_BRIEFLY_TRAINED,
)
def excess_is_as_small(run: VAERun, *, limit: float = _SIMILAR) -> Finding:
    gap = reconstructs_as_well.judge(run).values["excess_gap"]
    return Finding("it differs by {gap:+.0%}", abs(gap) < limit, gap=gap)


@claim(
    "S12c",
    "The gap in D between those gains, in a narrow β-VAE with a stronger β.",
    vae.VAE_NARROW,
    origin="ours",
    not_at_quick=_BRIEFLY_TRAINED,
)
def in_a_narrow_design(run: VAERun) -> Finding:
    gap, error = _advantage(run)
    return Finding("{gap:.3f} ± {error:.3f}", gap=gap, error=error)


@claim(
    "S17",
    "A smaller gain also helps a sparse autoencoder to specialise.",
    sparse.SPARSE,
    origin="paper",
    not_at_quick=_BRIEFLY_TRAINED,
)
def small_gain_is_sparser(run: Run[sparse.SparseSettings, sparse.Sparsity]) -> Finding:
    penalised, free = (
        run.result[position(run.settings.penalties, penalty, "penalties")][
            _extremes(run.settings.gains)
        ]
        for penalty in (0.1, 0)
    )
    return Finding(
        "at gains 0.3 and 2, with the penalty: {active:.1f} active units, alignment "
        "{alignment:.3f}, unexplained variance {unexplained:.3f}. Without it: {free_active:.0f} "
        "active units, alignment {free_alignment:.2f}",
        active=penalised.active.mean(axis=1),
        alignment=penalised.alignment.mean(axis=1),
        unexplained=penalised.unexplained.mean(axis=1),
        free_active=free.active.mean(axis=1),
        free_alignment=free.alignment.mean(axis=1),
    )


@claim(
    "S19",
    "The gain sets the imbalance between a unit's outgoing and incoming weights.",
    vae.IMBALANCE,
    origin="ours",
    criterion="The mean of |h|² − |w|² over units is within {errors} standard errors of its "
    "expectation at every gain, and falls as the gain rises.",
)
def gain_sets_imbalance(
    run: Run[vae.ImbalanceSettings, vae.Imbalance], *, errors: int = 3
) -> Finding:
    gains, order = np.unique(run.settings.gains, return_index=True)
    require(len(order) > 1, "the criterion needs two gains")
    mean, error = mean_and_error(run.result.units[order].reshape(len(order), -1))
    expected = run.result.expected[order, 0]
    distance = np.max(np.abs(mean - expected) / error)
    return Finding(
        "at gains {gains:g} it is {mean:.2f}, against {expected:.2f} expected: at most "
        "{distance:.1f} standard errors apart",
        distance < errors and (np.diff(mean) < 0).all(),
        gains=gains,
        mean=mean,
        expected=expected,
        distance=distance,
    )
