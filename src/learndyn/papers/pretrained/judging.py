"""What the chapter's claims share."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from scipy import stats

from learndyn.base.checks import Array
from learndyn.lab.claims import Claim, Finding, claim, require
from learndyn.lab.experiment import Experiment
from learndyn.papers.pretrained.networks import FAMILIES

LETTERS = dict(zip(FAMILIES, "ab", strict=True))
OURS: dict[str, Any] = {
    "origin": "ours",
    "not_at_quick": "it is a claim about real pretrained models",
    "fresh_blocks": 0,
}


def in_each_model(
    number: str, statement: str, sources: Mapping[str, Experiment[Any, Any]], **details: Any
) -> Callable[[Callable[..., Finding]], tuple[Claim, ...]]:
    """Make a judge into a claim for each model, whose name fills the statement's ``{}``."""

    def make(judge: Callable[..., Finding]) -> tuple[Claim, ...]:
        return tuple(
            claim(
                number + LETTERS[model],
                statement.format(FAMILIES[model].title),
                source,
                **OURS | details,
            )(judge)
            for model, source in sources.items()
        )

    return make


def require_gains(steps: Array) -> None:
    """Withhold a verdict unless every fine-tune reached the gain that makes them comparable."""
    require(np.isfinite(steps).all(), "a fine-tune ran out of examples before it had its gain")


def rank_correlation(x: Array, y: Array) -> float:
    """Return Spearman's correlation between all the entries of two arrays."""
    return float(stats.spearmanr(x.ravel(), y.ravel()).statistic)
