"""The move in weight space: lines, curvature, and the linearised model."""

from learndyn.lab.chapter import Notebook
from learndyn.papers.pretrained.moves import claims, experiments

NOTEBOOK = Notebook(
    name="moves",
    experiments=(experiments.TINY, *experiments.LINES.values(), *experiments.MOVES.values()),
    claims=(*claims.t5, *claims.t6, *claims.t7),
    knobs=("factors", "durations", "runs"),
)
