"""Where forgetting happens."""

from learndyn.lab.chapter import Notebook
from learndyn.papers.anatomy.layers import claims, experiments, statistics

NOTEBOOK = Notebook(
    name="layers",
    experiments=(
        experiments.DIGITS,
        experiments.RESNET,
        experiments.FREEZING,
        experiments.VGG,
        experiments.DENSENET,
        experiments.PAPER_VGG,
        experiments.VGG_BFLOAT16,
        experiments.SHIFTED,
        experiments.SHIFTED_FREEZING,
        *experiments.SPLITS,
        statistics.STATISTICS,
    ),
    claims=(
        *claims.by_network,
        claims.a2e,
        claims.a3,
        claims.a3b,
        claims.a5a,
        claims.a5b,
        claims.a5c,
        claims.a5d,
        claims.a25,
        claims.a26,
        claims.a26b,
        claims.a26c,
        claims.a27,
    ),
    knobs=("width", "new_rate", "runs"),
)
