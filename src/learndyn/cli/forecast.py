"""``learndyn run --dry-run``: the points, downloads and time that a run would need."""

from collections.abc import Sequence

from learndyn.base.progress import duration
from learndyn.data import data_folder
from learndyn.data.sources import DOWNLOADS
from learndyn.lab.chapter import LARGE, Chapter, Plan
from learndyn.lab.workload import Workload

_NOTEBOOK_SECONDS = 15  # To start a kernel, run a page's own examples, and draw its figures.


def print_forecast(plans: Sequence[tuple[Chapter, Plan]]) -> None:
    """Print a line for each experiment of the notebooks' plans, then the downloads and totals."""
    work = Workload(plans[0][1].options, overhead=_NOTEBOOK_SECONDS * len(plans))
    print(f"{'experiment':<40}{'points':>7}{'to compute':>12}{'on one core':>13}")
    for chapter, plan in plans:
        for name, settings in plan.settings.items():
            experiment = chapter.experiments[name.removeprefix(LARGE)]
            points = len(experiment.points(settings))
            left = work.add(chapter.name, experiment, plan, name)
            time = "stored" if left is None else duration(sum(left)) if left else "cached"
            print(f"{f'{chapter.name}/{name}':<40}{points:>7}{len(left or ()):>12}{time:>13}")
    print(f"\n{downloads(work)}\n{work.summary()}")


def downloads(work: Workload) -> str:
    """Say which data sets must be fetched first."""
    published = sorted(work.datasets & DOWNLOADS.keys())
    if work.options.scheduler:
        return f"Data that every worker needs: {', '.join(published) or 'none'}."
    folder = data_folder()
    missing = [f"{n} ({DOWNLOADS[n][0]} MB)" for n in published if not DOWNLOADS[n][1](folder)]
    return f"Downloads, into {folder}: {', '.join(missing)}." if missing else "No downloads."
