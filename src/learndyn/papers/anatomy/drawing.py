"""What the chapter's figures share."""

from typing import Any, TypeVar

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from learndyn.base.checks import Array
from learndyn.base.style import curve, panels
from learndyn.lab.experiment import Run
from learndyn.lab.results import Result
from learndyn.papers.anatomy.networks import NETWORKS, STAGES

R = TypeVar("R", bound=Result)

OLD_ACCURACY = "accuracy on task 1 (%)"


def network_rows(
    run: Run[Any, R], *titles: str, height: float = 2.9, **options: Any
) -> tuple[Figure, list[tuple[R, Any]]]:
    """Return a figure with a row of panels for each network, and each row's result and axes."""
    networks = run.settings.networks
    count = len(titles)
    named = [
        title if len(networks) == 1 else f"{NETWORKS[network]}: {title}"
        for network in networks
        for title in titles
    ]
    figure, axes = panels(*named, columns=count, height=height, **options)
    return figure, [(run.result[i], axes[i * count :][:count]) for i in range(len(networks))]


def by_network(*runs: Run[Any, R]) -> dict[str, Run[Any, R]]:
    """Give each run the name of its network, for a panel's title."""
    names = (run.settings.network_names() for run in runs)
    return {name[0].upper() + name[1:]: run for name, run in zip(names, runs, strict=True)}


def by_stage(panel: Axes, runs: Array, **options: Any) -> None:
    """Draw one number for each stage."""
    stages = np.arange(1, len(STAGES) + 1)
    curve(panel, stages, runs, **options)
    panel.set(xticks=stages, xlabel="stage")
