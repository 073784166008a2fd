"""Where a pretrained transformer forgets."""

from learndyn.lab.chapter import Notebook
from learndyn.papers.pretrained.layers import claims, experiments

NOTEBOOK = Notebook(
    name="layers",
    experiments=(experiments.TINY, *experiments.LAYERS.values()),
    claims=(*claims.t1, *claims.t2, *claims.t3, *claims.t4),
    knobs=("gain", "rank", "runs"),
)
