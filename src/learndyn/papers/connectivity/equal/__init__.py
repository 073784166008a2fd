"""The methods of Table 1 on equal terms."""

from learndyn.lab.chapter import Notebook
from learndyn.papers.connectivity.equal import claims, experiments, searches

NOTEBOOK = Notebook(
    name="equal",
    experiments=(
        experiments.SMALL_SEARCH,
        *(each for column in experiments.CHOSEN for each in searches.SEARCHES[column].values()),
        *(each for column in experiments.TUNED_RUNS.values() for each in column.values()),
    ),
    claims=claims.CLAIMS,
    knobs=("examples", "budget"),
)
