"""Claims that the theory describes real networks, and that the proximal chain is Langevin's."""

import numpy as np

from learndyn.base.checks import Array
from learndyn.lab.claims import Finding, Range, claim, position
from learndyn.lab.experiment import Run
from learndyn.papers.kernels.ensembles import AGREEMENT, TOO_FEW_NETWORKS, Comparison, agreement
from learndyn.papers.kernels.networks import experiments as e

_STIFFNESSES = (10, 20, 40, 80)


def _doubling(run: Run[e.Proximal, e.Chain]) -> e.Chain:
    stiffnesses = run.settings.stiffnesses
    return run.result[[position(stiffnesses, each, "stiffnesses") for each in _STIFFNESSES]]


def _distances(run: Run[e.Proximal, e.Chain]) -> Array:
    chain = _doubling(run)
    return np.abs(chain.stationary - chain.gibbs).sum(axis=1) / 2


_DOUBLING = f"each doubling of λ from {_STIFFNESSES[0]} to {_STIFFNESSES[-1]}"


@claim(
    "K10",
    "The theory agrees with Langevin simulations of finite networks on the orthogonal task.",
    e.ORTHOGONAL_NETS,
    origin="paper",
    criterion=f"{AGREEMENT} Both ReLU and erf must pass.",
    not_at_quick=TOO_FEW_NETWORKS,
)
def k10(run: Run[e.OrthogonalNets, Comparison]) -> Finding:
    return agreement(*(run.result[case] for case in range(len(run.settings.cases))))


@claim(
    "K11",
    "The theory agrees with finite networks on MNIST too.",
    e.MNIST_NETS,
    origin="ours",
    criterion=AGREEMENT,
    not_at_quick=TOO_FEW_NETWORKS,
)
def k11(run: Run[e.ImageNets, Comparison]) -> Finding:
    return agreement(run.result)


@claim(
    "K20",
    "The same kernels predict the variance of the output across networks.",
    e.SCATTER,
    origin="ours",
    criterion="The networks' variance is within {limit:.0%} of the theory's at each time.",
    not_at_quick=TOO_FEW_NETWORKS,
)
def k20(run: Run[e.Scatter, Comparison], *, limit: float = 0.25) -> Finding:
    first, ensemble = run.result.pooled()
    theory = first.theory[:, 0]
    sampled = ensemble.variance[:, 0]
    return Finding(
        "theory {theory:.3f}; networks {sampled:.3f}, each ± {error:.0%}, at t = {times:g}",
        (np.abs(sampled / theory - 1) < limit).all(),
        theory=theory,
        sampled=sampled,
        error=np.sqrt(2 / (ensemble.outputs.shape[1] - 1)),
        times=ensemble.times,
    )


@claim(
    "K21",
    "For large λ, Markov proximal learning has the equilibrium of Langevin dynamics.",
    e.PROXIMAL,
    origin="paper",
    criterion=f"The distance from the Gibbs distribution falls with {_DOUBLING}.",
)
def k21(run: Run[e.Proximal, e.Chain]) -> Finding:
    distances = _distances(run)
    falling = (np.diff(distances) < 0).all()
    return Finding("total variation {distances:.4f}", falling, distances=distances)


@claim(
    "K21b",
    "That distance falls as 1/λ.",
    e.PROXIMAL,
    origin="ours",
    criterion="It is divided by {factor[0]:g} to {factor[1]:g} at " + f"{_DOUBLING}.",
)
def k21b(run: Run[e.Proximal, e.Chain], *, factor: Range = (1.7, 2.2)) -> Finding:
    distances = _distances(run)
    ratios = distances[:-1] / distances[1:]
    halving = ((ratios >= factor[0]) & (ratios <= factor[1])).all()
    return Finding("ratios {ratios:.2f}", halving, ratios=ratios)


@claim(
    "K23",
    "The simulation converges as its time step shrinks.",
    e.TIME_STEP,
    origin="ours",
    criterion="Along one Brownian path, the gap between successive halvings of dt falls.",
)
def k23(run: Run[e.TimeStep, e.Refinement]) -> Finding:
    gaps = np.abs(np.diff(run.result.means, axis=0)).max(axis=1)
    return Finding(
        "largest gaps between successive step sizes {gaps:.4f}",
        (np.diff(gaps) < 0).all(),
        gaps=gaps,
    )


@claim(
    "K24",
    "For large λ, Markov proximal learning follows Langevin dynamics in time.",
    e.PROXIMAL,
    origin="paper",
    criterion=f"The worst gap in the mean weight falls with {_DOUBLING}.",
)
def k24(run: Run[e.Proximal, e.Chain]) -> Finding:
    chain = _doubling(run)
    gaps = np.abs(chain.chain_mean - chain.langevin_mean).max(axis=1)
    return Finding("worst gaps {gaps:.4f}", (np.diff(gaps) < 0).all(), gaps=gaps)
