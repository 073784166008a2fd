"""The handle through which a notebook runs experiments and shows figures, numbers and verdicts."""

import ast
import itertools
from collections.abc import Callable, Mapping, Sequence
from html import escape
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
from matplotlib.figure import Figure

from learndyn.base.errors import DataError, InputError
from learndyn.base.images import png
from learndyn.base.manifest import Outputs
from learndyn.base.numbers import in_prose, plain
from learndyn.base.progress import duration
from learndyn.base.style import use_style
from learndyn.lab.catalogue import published_claims
from learndyn.lab.chapter import LARGE, Chapter
from learndyn.lab.experiment import Experiment, R, Run, S
from learndyn.lab.largest import at_the_large_size, is_published, large_run
from learndyn.lab.store import as_file, cost, find_stored, obtain, size_of
from learndyn.lab.tolerance import Tolerance, loosest
from learndyn.lab.verdicts import entry
from learndyn.pages import adoption, cards, figures
from learndyn.pages.records import emit, emit_text

AnyRun = Run[Any, Any]

# A rerun may round these otherwise.
_HOLD_NUMBERS = ("measured", "values", "cause", "seconds", "smaller")


class Lab:
    """A notebook's view of its chapter. Opening it checks every parameter, before any work.

    Args:
        chapter: The chapter that the notebook belongs to.
        notebook: The notebook's name.
        namespace: The notebook's ``globals()``, which hold its parameters.
    """

    def __init__(self, chapter: Chapter, notebook: str, namespace: Mapping[str, Any]) -> None:
        if lack := chapter.lacking():
            raise DataError(lack)
        self._chapter = chapter
        self._notebook = chapter.notebook(notebook)
        names = [*self._notebook.parameters, *_assigned_as_parameters(namespace)]
        self._plan = self._notebook.plan({name: namespace.get(name) for name in names})
        for each in self._notebook.experiments:
            asked = LARGE + each.name in self._plan.settings
            if asked and not find_stored(chapter.name, each, each.gpu):
                raise InputError(f"The book has no large run of {each.name} to recompute.")
        self._runs: dict[str, AnyRun] = {}
        self.options = self._plan.options
        out = self.options.out
        self._outputs = Outputs(Path(out), adoption.from_notebook) if out else None
        if self._outputs:
            self._outputs.require_free(f"results/{name}.npz" for name in self._plan.settings)
        use_style()

    def settings(self, experiment: Experiment[S, R]) -> S:
        """Return an experiment's settings: this size's preset, changed by the parameters."""
        return self._plan.settings[experiment.name]

    def run(self, experiment: Experiment[S, R]) -> Run[S, R]:
        """Return the stored run if its settings match exactly, and otherwise compute it."""
        return self._obtain(experiment, experiment.name)

    def largest(self, experiment: Experiment[S, R]) -> Run[S, R]:
        """As ``run``, but the published page takes the ``gpu`` size where the book has it.

        That run is computed again if ``recompute`` names it, as ``gpu/`` and its name.
        """
        if LARGE + experiment.name in self._plan.settings:
            return self._obtain(experiment, LARGE + experiment.name)
        run = self.run(experiment)
        return (is_published(run, self.options) and large_run(self._chapter.name, run)) or run

    def _obtain(self, experiment: Experiment[S, R], name: str) -> Run[S, R]:
        if name not in self._runs:
            options = self.options.changed(recompute=self.options.recomputes(name))
            run = obtain(self._chapter.name, experiment, self._plan.settings[name], options)
            if self._outputs:
                file = as_file(run, with_sentinel=size_of(run) is not None)
                self._outputs.write({"notebook": {f"results/{name}.npz": file.encoded()}})
            self._runs[name] = run
        return self._runs[name]

    def record(
        self, name: str, value: Any, spec: str = ".3g", tolerance: Tolerance | None = None
    ) -> None:
        """Record a number or a list of them, for the prose to cite with ``{glue:text}``."""
        emit_text(name, in_prose(value, spec), {"value": plain(value)}, tolerance or Tolerance())

    def record_verdicts(self) -> None:
        """Record the book's verdict on each of the chapter's claims, as ``<claim id>.verdict``."""
        book = published_claims()
        for claim in self._chapter.claims:
            emit_text(f"{claim.id}.verdict", book[claim.id]["verdict"], {}, Tolerance())

    def judge(self, *identifiers: str) -> None:
        """Judge claims, show their verdicts, and record each number as ``<claim id>.<name>``.

        Where the book has two sizes, the smaller's are ``<claim id>.small.<name>``.
        """
        claims = {claim.id: claim for claim in self._notebook.claims}
        for claim in (claims[identifier] for identifier in identifiers):
            runs = [self.run(experiment) for experiment in claim.needs]
            assessment = claim.assess(runs, self.options.profile)
            row = entry(self._chapter, assessment, self.options)
            content = {"text/html": cards.card(row), "text/plain": f"{claim.id}: {row['verdict']}"}
            wording = {key: row[key] for key in row if key not in _HOLD_NUMBERS}
            wording["cause"] = row["cause"] and row["cause"].partition(":")[0]
            emit(claim.id, content, row["values"], _loosest(runs), exact=wording, claim=row)
            fields = assessment.finding.fields
            if large := at_the_large_size(self._chapter.name, assessment):
                shown = large.finding.fields if "smaller" in row else fields
                fields = shown | {f"small.{name}": text for name, text in fields.items()}
            for name, text in fields.items():
                emit_text(f"{claim.id}.{name}", text, {}, Tolerance())

    def show(self, name: str, figure: Figure, *runs: AnyRun, caption: str, alt: str) -> None:
        """Show a figure of the given runs. The caption's first sentence is set as its title."""
        image = png(figure)
        html = figures.figure_html(image, alt=alt, caption=caption, source=self._source(runs))
        self._display(name, html, alt, image, figures.digest(figure), runs)
        plt.close(figure)

    def slider(
        self,
        name: str,
        draw: Callable[..., Figure],
        controls: Mapping[str, Sequence[str]],
        *runs: AnyRun,
        caption: str,
        alt: str,
        start: Sequence[int] | None = None,
    ) -> None:
        """Show a figure with sliders that work in the static site.

        ``controls`` maps each slider's name to the labels of its positions, and ``draw`` takes one
        index for each slider. Every frame is drawn now, so keep them to a few dozen.
        """
        frames = {}
        values = []
        for indices in itertools.product(*(range(len(labels)) for labels in controls.values())):
            figure = draw(*indices)
            frames[indices] = figures.frame_png(figure)
            values += figures.digest(figure)
            plt.close(figure)
        start = tuple(start or [0] * len(controls))
        html = figures.slider_html(
            list(frames.values()),
            controls,
            start=start,
            alt=alt,
            caption=caption,
            source=self._source(runs),
        )
        self._display(name, html, alt, frames[start], values, runs)

    def _display(
        self, name: str, html: str, alt: str, image: bytes, values: Any, runs: Sequence[AnyRun]
    ) -> None:
        if self._outputs:
            self._outputs.write({"notebook": {f"figures/{name}.png": image}})
        emit(name, {"text/html": html, "text/plain": alt}, {"plotted": values}, _loosest(runs))

    def _source(self, runs: Sequence[AnyRun]) -> str:
        """Say where a figure's numbers come from, and whether any data set is a stand-in."""
        profile = self.options.profile
        notes = dict.fromkeys(
            f"The data set “{escape(used)}” stands in for “{published}”."
            for run in runs
            for used, published in zip(
                run.settings.datasets(), run.experiment.cpu.datasets(), strict=False
            )
            if used != published
        )
        notes |= dict.fromkeys(escape(text) for run in runs if (text := run.settings.caveat()))
        chapter = self._chapter.name
        own = [run for run in runs if not self._is_large(run)]
        if any(not run.stored and large_run(chapter, run) not in (None, run) for run in own):
            notes["The published book has larger runs too, which its text may describe."] = None
        if stored := [run for run in runs if run.stored]:
            seconds = sum(cost(chapter, run.experiment, run.settings) for run in stored)
            names = ((LARGE if self._is_large(run) else "") + run.experiment.name for run in stored)
            listed = ",".join(dict.fromkeys(names))
            origin = (
                f"Stored result. Recompute it, in about {duration(seconds)} on one core, with "
                f"<code>learndyn run {chapter}/{self._notebook.name} --profile {profile} "
                f"-p recompute {listed}</code>."
            )
        else:
            size = profile if len(own) == len(runs) else "gpu"
            origin = f"Computed when this notebook ran, at the {size} size."
        return " ".join([*notes, origin])

    def _is_large(self, run: AnyRun) -> bool:
        """Whether ``largest`` put this run in place of the page's own size."""
        name = run.experiment.name
        if run is self._runs.get(LARGE + name):
            return True
        return run.stored and size_of(run) == "gpu" and self.options.profile != "gpu"


def _loosest(runs: Sequence[AnyRun]) -> Tolerance:
    return loosest(run.experiment.tolerance for run in runs)


def _assigned_as_parameters(namespace: Mapping[str, Any]) -> list[str]:
    """List the names set in the latest parameters cell, and in the one that papermill injects.

    papermill only warns of a misspelt parameter, so the notebook must notice it for itself. Both
    cells begin with ``# Parameters``, and IPython keeps every executed cell in ``In``.
    """
    cells = [cell for cell in namespace.get("In", ()) if cell.startswith("# Parameters")]
    injected = bool(cells) and cells[-1].startswith("# Parameters\n")
    return [
        node.id
        for cell in cells[-2 if injected else -1 :]
        for node in ast.walk(ast.parse(cell))
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)
    ]
