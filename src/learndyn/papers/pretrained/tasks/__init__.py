"""What the new task, its head and its features decide."""

from learndyn.lab.chapter import Notebook
from learndyn.papers.pretrained.tasks import claims, experiments, spectrum

NOTEBOOK = Notebook(
    name="tasks",
    experiments=(
        experiments.TINY,
        experiments.LADDER,
        experiments.HEADS,
        *spectrum.SPECTRA.values(),
    ),
    claims=(claims.t8, claims.t9a, claims.t9b, *claims.t10, *claims.t11),
    knobs=("gain", "head_scales", "runs"),
)
