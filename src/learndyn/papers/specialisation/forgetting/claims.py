"""Claims about forgetting and task similarity."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from learndyn.base.checks import Array
from learndyn.lab.claims import Finding, claim, position
from learndyn.lab.experiment import Run
from learndyn.papers.specialisation.forgetting.experiments import (
    DIGIT_SAMPLE,
    DIGITS,
    FORGETTING,
    SIMILARITIES,
    SIMULATED_FORGETTING,
    DigitSettings,
    Forgetting,
)
from learndyn.papers.specialisation.online import LARGE, SHARED, SMALL, SPECIALISED, Head

ForgettingRun = Run[Any, Forgetting]

_MIDDLE = (0.2, 0.6)
_HEIGHT = 5
HUMP = (
    f"the peak lies at a γ from {_MIDDLE[0]} to {_MIDDLE[1]}, and is more than {_HEIGHT} times the "
    "value at either end."
)
_OUR_HEADS = "the heads' sizes and the duration, which the main text does not give"
_TIES_BREAK = "at so few inputs, chance soon breaks the tie between two equal units"


def forgetting_profile(
    run: ForgettingRun, first: Head, second: Head, similarities: Sequence[float] = SIMILARITIES
) -> Array:
    """Return the mean forgetting at each similarity. For digits, it is that of the first set."""
    settings = run.settings
    values = (
        run.result.forgetting[0] if isinstance(settings, DigitSettings) else run.result.forgetting
    )
    values = values[position(settings.first_heads, first, "first_heads")]
    values = values[position(settings.second_heads, second, "second_heads")]
    columns = [position(settings.similarities, gamma, "similarities") for gamma in similarities]
    return np.atleast_2d(values).mean(axis=0)[columns]


def is_hump(profile: Array) -> bool:
    """Whether forgetting, given at each of ``SIMILARITIES``, meets the criterion ``HUMP``."""
    in_the_middle = _MIDDLE[0] <= SIMILARITIES[profile.argmax()] <= _MIDDLE[1]
    return in_the_middle and profile.max() > _HEIGHT * max(profile[[0, -1]])


def _falls(*profiles: Array) -> bool:
    return all((np.diff(profile) < 0).all() for profile in profiles)


@claim(
    "S9",
    "A specialised student with a small new head forgets most at intermediate task similarity "
    "(Maslow's hammer).",
    FORGETTING,
    SIMULATED_FORGETTING,
    origin="paper",
    criterion="In the ODE and in the mean of SGD, forgetting is greatest at neither end.",
    guessed=_OUR_HEADS,
)
def hump(theory: ForgettingRun, simulation: ForgettingRun) -> Finding:
    solved, simulated = (
        forgetting_profile(run, SPECIALISED, SMALL) for run in (theory, simulation)
    )
    return Finding(
        "forgetting is {start:.3f} at γ = 0, peaks at {peak:.3f} at γ = {where:.1f}, and is "
        "{end:.3f} at γ = 1; SGD's mean is within {gap:.4f} of the ODE",
        all(profile[1:-1].max() > max(profile[[0, -1]]) for profile in (solved, simulated)),
        start=solved[0],
        peak=solved.max(),
        where=SIMILARITIES[solved.argmax()],
        end=solved[-1],
        gap=np.abs(solved - simulated).max(),
    )


@claim(
    "S9b",
    "That hump is tall, and near the middle.",
    FORGETTING,
    SIMULATED_FORGETTING,
    origin="ours",
    criterion=f"In the ODE and in the mean of SGD, {HUMP}",
)
def tall_hump(*runs: ForgettingRun) -> Finding:
    profiles = [forgetting_profile(run, SPECIALISED, SMALL) for run in runs]
    return Finding(
        "in the ODE it lies at γ = {where[0]:.1f}, and is {peak[0]:.3f} against {end[0]:.3f}; in "
        "SGD at γ = {where[1]:.1f}, and is {peak[1]:.3f} against {end[1]:.3f}",
        all(map(is_hump, profiles)),
        where=[SIMILARITIES[profile.argmax()] for profile in profiles],
        peak=[profile.max() for profile in profiles],
        end=[max(profile[[0, -1]]) for profile in profiles],
    )


@claim(
    "S10",
    "Without specialisation, and with a large unequal second head, forgetting falls monotonically "
    "with task similarity.",
    FORGETTING,
    SIMULATED_FORGETTING,
    origin="paper",
    criterion="Forgetting strictly falls with γ, in the ODE and in the mean of SGD.",
    guessed=_OUR_HEADS,
    not_at_quick=_TIES_BREAK,
)
def monotonic(*runs: ForgettingRun) -> Finding:
    solved, simulated = (forgetting_profile(run, SHARED, LARGE) for run in runs)
    return Finding(
        "it falls from {large:.3f} (SGD {large_sgd:.3f})",
        _falls(solved, simulated),
        large=solved[0],
        large_sgd=simulated[0],
    )


def _with_tied_heads(theory: ForgettingRun, simulation: ForgettingRun, first: float) -> Finding:
    """Judge whether forgetting falls: in the ODE at every γ, and in SGD from γ = ``first``."""
    solved, simulated = (forgetting_profile(run, SHARED, SMALL) for run in (theory, simulation))
    start = SIMILARITIES.index(first)
    return Finding(
        "at γ = {places:g} it is {small:.3f} in the ODE, and {small_sgd:.3f} in SGD",
        _falls(solved, simulated[start:]),
        places=SIMILARITIES[start : start + 3],
        small=solved[start : start + 3],
        small_sgd=simulated[start : start + 3],
    )


@claim(
    "S10b",
    "If both heads start symmetric, the units stay redundant, and forgetting is monotonic too.",
    FORGETTING,
    SIMULATED_FORGETTING,
    origin="paper",
    criterion="Forgetting strictly falls with γ, from γ = {first} on, in the ODE and in the mean "
    "of SGD.",
    guessed=_OUR_HEADS,
    evidence="The ODE keeps the two units tied, and agrees with the paper. At γ = 0 the noise of "
    "SGD breaks the tie within our duration.",
    not_at_quick=_TIES_BREAK,
)
def monotonic_when_tied(
    theory: ForgettingRun, simulation: ForgettingRun, *, first: float = 0
) -> Finding:
    return _with_tied_heads(theory, simulation, first)


@claim(
    "S10c",
    "With symmetric heads, SGD is monotonic too once the tasks overlap a little.",
    FORGETTING,
    SIMULATED_FORGETTING,
    origin="ours",
    criterion="As for S10b, with SGD judged from γ = {first} on.",
    evidence="At small γ the tie is unstable, so single runs differ widely there.",
    not_at_quick=_TIES_BREAK,
)
def monotonic_once_related(
    theory: ForgettingRun, simulation: ForgettingRun, *, first: float = 0.1
) -> Finding:
    return _with_tied_heads(theory, simulation, first)


def full_reuse(similarity: Array) -> Array:
    """Return the forgetting of an erf student that turns wholly into its second teacher."""
    return 1 / 3 - 2 / np.pi * np.arcsin(similarity / 2)


@claim(
    "S15",
    "A large, unequal second head makes forgetting monotonic even after specialisation.",
    FORGETTING,
    SIMULATED_FORGETTING,
    origin="paper",
    criterion="Forgetting strictly falls with γ, in the ODE and in the mean of SGD.",
)
def forced_reuse(theory: ForgettingRun, simulation: ForgettingRun) -> Finding:
    solved, simulated = (
        forgetting_profile(run, SPECIALISED, LARGE) for run in (theory, simulation)
    )
    return Finding(
        "it goes from {start:.3f} to {end:.3f}, within {gap:.4f} of 1/3 − (2/π) asin(γ/2)",
        _falls(solved, simulated),
        start=solved[0],
        end=solved[-1],
        gap=np.abs(solved - full_reuse(np.array(SIMILARITIES))).max(),
    )


def _harm_of_an_unrelated_task(run: ForgettingRun) -> list[float]:
    heads = (SHARED, SMALL), (SHARED, LARGE), (SPECIALISED, SMALL)
    return [forgetting_profile(run, *pair, similarities=[0])[0] for pair in heads]


@claim(
    "S13a",
    "On MNIST, an unrelated task harms a shared student most if its new head is small and equal, "
    "less if it is large and unequal, and a specialised student with a small new head least.",
    DIGITS,
    origin="ours",
    criterion="At γ = 0, on the first set of digits, forgetting falls by more than {step} at each "
    "step from shared then small, to shared then large, to specialised then small.",
    evidence="Runs with two tied heads differ widely, by when the tie breaks.",
    not_at_quick="the outcome depends on whether all of MNIST is used, or a sample",
)
def digits_are_protected(run: ForgettingRun, *, step: float = 0.1) -> Finding:
    values = _harm_of_an_unrelated_task(run)
    return Finding("in that order: {values:.2f}", (np.diff(values) < -step).all(), values=values)


@claim(
    "S13c",
    "The same three students, on a balanced sample of 400 images of each digit.",
    DIGIT_SAMPLE,
    origin="ours",
)
def on_a_sample(run: ForgettingRun) -> Finding:
    return Finding("in that order: {values:.2f}", values=_harm_of_an_unrelated_task(run))


@claim(
    "S13b",
    "On our MNIST task, the heads that gave the model's hump give it again.",
    DIGITS,
    origin="ours",
    evidence="With these heads and digits, forgetting never exceeds {peak} at any γ. "
    "The paper's MNIST task, which we did not see, is not tested.",
    criterion=f"On the first set of digits, {HUMP}",
)
def digits_have_a_hump(run: ForgettingRun) -> Finding:
    profile = forgetting_profile(run, SPECIALISED, SMALL)
    return Finding(
        "forgetting is {start:.3f} at γ = 0, and greatest, {peak:.3f}, at γ = {where:.1f}",
        is_hump(profile),
        start=profile[0],
        peak=profile.max(),
        where=SIMILARITIES[profile.argmax()],
    )
