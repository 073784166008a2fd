"""MC-SGD's recipe for Split CIFAR-100, sought in the space that its authors published.

Their code holds a hand-set recipe beside a search that is commented out, and the search's outcome
is not recorded. So we draw recipes from that space, and climb from the best, on held-out images.
"""

from dataclasses import dataclass, replace

import numpy as np
from pydantic import NonNegativeInt, PositiveInt

from learndyn.base.checks import Array
from learndyn.lab.experiment import Experiment, Run
from learndyn.lab.results import Result
from learndyn.papers.connectivity.protocol import Outcome, Protocol, cell, under_protocol
from learndyn.papers.connectivity.search import (
    HELD_OUT,
    Search,
    SearchSettings,
    Values,
    for_tuning,
    score_held_out,
    tunable,
    tuning,
    with_values,
)
from learndyn.papers.connectivity.table.experiments import RELEASED_MCSGD

RANGES = {
    "position": (0.0, 0.9),
    "line_rate": (1e-4, 1e-2),
    "decay": (0.4, 1.0),
    "learning_rate": (0.005, 0.2),
}
CHOICES = {"batch_size": (10, 32, 64), "line_batch_size": (10, 32, 64), "points": (6, 11)}
_LADDERS = {
    "position": (0.02, 0.05, 0.1, 0.15, 0.25, 0.4, 0.6, 0.9),
    "line_rate": (1e-4, 3e-4, 1e-3, 3e-3, 1e-2),
    "decay": (0.4, 0.55, 0.7, 0.8, 0.9, 1.0),
    "learning_rate": (0.005, 0.01, 0.02, 0.05, 0.1, 0.2),
}
DRAW_COUNT = 7
# The two best draws tie. Each is run again, and the climb goes on from the better of the two means.
BEST_DRAW = 2
RUNNER_UP = 4
CLIMB_RUNS = 12
_BASE = under_protocol(RELEASED_MCSGD.cpu, runs=5).with_options(floor=5e-4)


class DrawSettings(Protocol):
    """Each of ``draws`` numbers one recipe from the space."""

    held_out: PositiveInt = HELD_OUT
    draws: tuple[NonNegativeInt, ...] = tuple(range(DRAW_COUNT))


@dataclass(frozen=True)
class Drawn(Result):
    """A recipe's ``values``, in the order of ``RANGES`` and ``CHOICES``, and its held-out score."""

    values: Array
    accuracy: Array


def recipe(seed: int, draw: int) -> Values:
    """Draw uniformly from the space, to three digits."""
    rng = np.random.default_rng([seed, draw])
    within = {name: float(f"{rng.uniform(*ends):.3g}") for name, ends in RANGES.items()}
    return within | {name: int(rng.choice(values)) for name, values in CHOICES.items()}


def try_draw(settings: DrawSettings, draw: int) -> Drawn:
    """Train one recipe, and score it on the held-out images."""
    values = recipe(settings.seed, draw)
    score = score_held_out(with_values(for_tuning(settings), values))
    return Drawn(np.array(list(values.values())), score.accuracy)


def tried(
    draws: Run[DrawSettings, Drawn],
    repeat: Run[SearchSettings, Search],
    climb: Run[SearchSettings, Search],
) -> dict[str, tuple[Values, float]]:
    """Name each run of the first seed, with its recipe and score."""
    drawn = zip(draws.settings.draws, draws.result.values, draws.result.accuracy, strict=True)
    runs = {
        f"draw {draw}": (dict(zip(RANGES | CHOICES, values[0], strict=True)), scores[0])
        for draw, values, scores in drawn
    }
    start, *steps = _steps(climb)
    runs |= {f"{RUNNER_UP} again": _steps(repeat)[0], f"{BEST_DRAW} again": start}
    return runs | {f"step {number}": step for number, step in enumerate(steps, 1)}


def _steps(run: Run[SearchSettings, Search]) -> list[tuple[Values, float]]:
    start = {name: tunable(run.settings)[name] for name in RANGES | CHOICES}
    return [
        (start | dict(zip(run.settings.ladders, values, strict=True)), score)
        for values, score in zip(run.result.values[0], run.result.accuracy[0], strict=True)
        if not np.isnan(score)
    ]


def climb_from(
    values: Values, name: str = "space_climb", runs: int = CLIMB_RUNS
) -> Experiment[SearchSettings, Search]:
    """Make the search that goes on from a draw, within the same space."""
    full = tuning(name, with_values(_BASE, values), _LADDERS, runs)
    quick, sentinel = (
        each.with_options(sample=20) for each in full.cpu.changed(budget=min(runs, 2)).shrunk(2)
    )
    return replace(full, quick=quick, sentinel=sentinel)


def at(values: Values) -> Experiment[Protocol, Outcome]:
    """Make Table 1's cell: MC-SGD with these values, trained on all the data."""
    return cell("space_best", with_values(_BASE, values))


_DRAWS = DrawSettings().changed(**dict(_BASE) | {"held_out": HELD_OUT, "runs": 1})
_QUICK, _TINY = (small.changed(draws=(0,)).with_options(sample=20) for small in _DRAWS.shrunk(2))
DRAWS = Experiment(
    name="space_draws",
    compute=try_draw,
    quick=_QUICK,
    cpu=_DRAWS,
    gpu=_DRAWS.changed(draws=range(64)),
    sweep={"draw": "draws"},
    seconds=Protocol.seconds,
    sentinel=_TINY,
)
CLIMB = climb_from(recipe(0, BEST_DRAW))
REPEAT = climb_from(recipe(0, RUNNER_UP), "space_repeat", 1)
# The best of all those runs. A test holds it to the stored search.
CHOSEN = recipe(0, BEST_DRAW) | {"line_rate": 3e-4}
BEST = at(CHOSEN)
