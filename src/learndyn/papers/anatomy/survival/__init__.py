"""What survives forgetting."""

from learndyn.lab.chapter import Notebook
from learndyn.papers.anatomy.survival import claims, experiments

NOTEBOOK = Notebook(
    name="survival",
    experiments=(
        experiments.DIGITS,
        experiments.PROBES,
        experiments.RETRAINING,
        experiments.SPECIFIC,
        experiments.HEADFIRST,
        experiments.WIDTHS,
    ),
    claims=(
        claims.a18,
        claims.a19,
        claims.a20,
        claims.a21,
        claims.a21b,
        claims.a22,
        claims.a22b,
        claims.a23,
        claims.a23b,
        claims.a24,
    ),
    knobs=("kept_examples", "widths", "runs"),
)
