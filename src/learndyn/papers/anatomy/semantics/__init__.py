"""Similar classes and dissimilar ones."""

from learndyn.lab.chapter import Notebook
from learndyn.papers.anatomy.semantics import claims, experiments

NOTEBOOK = Notebook(
    name="semantics",
    experiments=(
        experiments.DIGITS,
        experiments.SEMANTICS,
        *experiments.VARIANTS.values(),
    ),
    claims=(
        *(claims.a10, claims.a10b, claims.a11a, claims.a11b, claims.a11c, claims.a12, claims.a12b),
        *(claims.a12c, claims.a12d, claims.a13, claims.a13b, claims.a13c, claims.a13d),
    ),
    knobs=("new_epochs", "new_rate", "runs"),
)
