"""The methods of Table 1 on equal terms."""

from learndyn.lab.chapter import Notebook
from learndyn.papers.connectivity.equal import claims, experiments, searches

NOTEBOOK = Notebook(
    name="equal",
    experiments=(
        experiments.SMALL_SEARCH,
        *(searches.SEARCHES[c][row] for c, rows in experiments.CHOSEN.items() for row in rows),
        *(each for column in experiments.TUNED_RUNS.values() for each in column.values()),
    ),
    claims=claims.CLAIMS,
    knobs=("examples", "budget"),
)
