"""Figures of the Hessian and of the second-order model."""

import numpy as np
from matplotlib.figure import Figure

from learndyn.base.style import BLACK, GREEN, band, dots, legend_below, level, panels
from learndyn.papers.connectivity.curvature.experiments import Curvature
from learndyn.papers.connectivity.drawing import REGIMES, SOLUTIONS


def spectrum(result: Curvature) -> Figure:
    """The top eigenvalues, and how much of each direction the top eigenvectors hold."""
    figure, (left, right) = panels(
        r"Hessian of $\mathcal{L}_1$ at $\hat w_1$", "Overlap with its eigenvectors", height=3.4
    )
    ranks = 1 + np.arange(result.values.shape[-1])
    dots(left, ranks, result.values, color=BLACK, ms=3.5)
    level(left, result.values[:, 0].mean() / 10, r"$\lambda_{\max}/10$", x=0.98, ha="right")
    left.set(xlabel="rank", ylabel="eigenvalue", ylim=(0, None))

    band(
        right,
        ranks,
        np.cumsum(result.gradient_cosines**2, -1),
        color=GREEN,
        label=r"$\nabla \mathcal{L}_2(\hat w_1)$",
    )
    for r, colour in enumerate(REGIMES.values()):
        shares = np.cumsum(result.cosines[:, r, 0] ** 2, axis=-1)
        band(right, ranks, shares, color=colour, label=rf"${SOLUTIONS[r]}_2-\hat w_1$")
    right.plot(ranks, ranks / result.size[0], ":", color=BLACK, lw=1.2, label="random")
    right.set(xlabel="top eigenvectors, $k$", ylabel="share of squared length, $E_k$", yscale="log")
    right.set_ylim(0.1 / result.size[0], 1.2)
    right.legend(ncols=2, loc="lower right", columnspacing=1)
    return figure


def overlaps(paper: Curvature, variants: dict[str, Curvature]) -> Figure:
    """Both moves' overlaps: for each later task, and for the second task in other settings."""
    figure, axes = panels(
        "The paper's setting", "Task 2, in other settings", height=2.8, sharey=True
    )
    tasks = 2 + np.arange(paper.overlap.shape[-1])
    for r, (regime, colour) in enumerate(REGIMES.items()):
        dots(axes[0], tasks, 100 * paper.overlap[:, r], fmt="o-", color=colour, label=regime)
        for place, result in enumerate(variants.values()):
            dots(axes[1], [place + 0.12 * r - 0.06], 100 * result.overlap[:, r, :1], color=colour)
    axes[0].set(xlabel="tasks learnt", ylabel="overlap (%)", xticks=tasks, ylim=(0, None))
    axes[0].legend()
    axes[1].set_xticks(range(len(variants)), list(variants))
    axes[1].set_xlim(-0.5, len(variants) - 0.5)
    return figure


def region(result: Curvature, later: int) -> Figure:
    """The first seed's loss along both moves to a later task, and its second-order model."""
    run = result[0]
    task = later + 2
    figure, axes = panels(*(f"Towards ${symbol}_{{{task}}}$" for symbol in SOLUTIONS), height=2.9)
    for r, (panel, colour) in enumerate(zip(axes, REGIMES.values(), strict=True)):
        distance = np.linspace(0, run.length[r, later], run.loss.shape[-1])
        panel.plot(distance, run.predicted[r, later], color=BLACK, label="second-order model")
        panel.plot(
            distance, run.increase[r, later], "o", color=colour, mfc="white", ms=3.5, label="true"
        )
        if np.isfinite(reach := run.reach(0.05)[r, later]):
            panel.axvspan(0, reach, color=GREEN, alpha=0.12, lw=0, label="error below 0.05")
        both = run.predicted[r], run.increase[r]
        panel.set_ylim(np.min(both) - 0.04 * np.ptp(both), np.max(both) + 0.04 * np.ptp(both))
        panel.set(xlabel=r"distance from $\hat w_1$", xlim=(0, 1.03 * run.length[r].max()))
    axes[0].set_ylabel(r"increase of $\mathcal{L}_1$")
    legend_below(figure, axes[0])
    return figure
