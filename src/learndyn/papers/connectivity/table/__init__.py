"""Table 1, fifty tasks, and one shared head."""

from learndyn.lab.chapter import Notebook
from learndyn.papers.connectivity.table import claims, experiments, published, space, tuning

NOTEBOOK = Notebook(
    name="table",
    experiments=(
        experiments.SMALL_NAIVE,
        experiments.SMALL_MCSGD,
        *(cell for column in experiments.TABLE.values() for cell in column.values()),
        *(each for column in published.PUBLISHED.values() for each in column.values()),
        *experiments.WITH_DROPOUT.values(),
        experiments.RELEASED_MCSGD,
        space.DRAWS,
        space.REPEAT,
        space.CLIMB,
        space.BEST,
        tuning.TUNING,
        tuning.FURTHER_TUNING,
        *experiments.FIFTY.values(),
        *experiments.CLASS_INCREMENTAL.values(),
    ),
    claims=(
        claims.c5a,
        claims.c5b,
        claims.c5c,
        claims.c5d,
        claims.c5e,
        claims.c5f,
        claims.c5g,
        claims.c5h,
        claims.c5i,
        claims.c5j,
        claims.c9b,
        claims.c11b,
    ),
    knobs=("examples", "runs"),
)
