"""Do the five papers' findings hold for pretrained transformers? Every claim here is ours.

Each notebook has a subpackage with its experiments, claims and figures.
"""

from learndyn.lab.chapter import Chapter
from learndyn.papers.pretrained import layers, moves, repairs, tasks

CHAPTER = Chapter(
    name="pretrained",
    title="Pretrained transformers",
    source="our own work",
    notebooks=tuple(page.NOTEBOOK for page in (layers, moves, tasks, repairs)),
    extra="pretrained",
)
