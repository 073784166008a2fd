"""What replay and EWC protect."""

from learndyn.lab.chapter import Notebook
from learndyn.papers.anatomy.remedies import claims, experiments, fisher

NOTEBOOK = Notebook(
    name="remedies",
    experiments=(
        experiments.DIGITS,
        experiments.REPLAY,
        experiments.CONSOLIDATION,
        experiments.SHIFTED_REPLAY,
        experiments.SHIFTED_CONSOLIDATION,
        fisher.FISHER,
        fisher.SHIFTED_FISHER,
    ),
    claims=(
        claims.a6,
        claims.a6b,
        claims.a7,
        claims.a7b,
        claims.a8,
        claims.a8b,
        claims.a9,
        claims.a9b,
    ),
    knobs=("fractions", "strengths", "runs"),
)
