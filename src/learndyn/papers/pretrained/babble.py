"""Made-up texts that stand in for the real ones, with no download."""

import numpy as np

from learndyn.base.checks import Array
from learndyn.papers.pretrained.texts import CLASSES, TEXTS

WORDS = 24


def babble(name: str, count: int, length: int, rng: np.random.Generator) -> list[Array]:
    """Draw ``count`` passages of token ids for each class of a task.

    A plain text is a Markov chain, which moves from one table of transitions to another along
    ``TEXTS``. In a sorting, each class has its own frequencies of words.

    >>> [rows.shape for rows in babble("code", 3, 8, np.random.default_rng(0))]
    [(3, 8)]
    """
    if name in CLASSES:
        fixed = np.random.default_rng(CLASSES[name])
        frequencies = fixed.dirichlet(np.full(WORDS, 0.7), CLASSES[name])
        return [rng.choice(WORDS, (count, length), p=own) for own in frequencies]
    first, last = np.random.default_rng(0).dirichlet(np.full(WORDS, 0.15), (2, WORDS))
    share = list(TEXTS).index(name) / (len(TEXTS) - 1)
    below = ((1 - share) * first + share * last).cumsum(axis=1)[:, :-1]
    columns = [rng.integers(WORDS, size=count)]
    for _ in range(length - 1):
        columns.append((below[columns[-1]] < rng.random((count, 1))).sum(axis=1))
    return [np.column_stack(columns)]
