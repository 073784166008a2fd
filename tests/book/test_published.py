"""What is committed under book/ is what today's sources and presets say it should be."""

import ast
import json
import re

import nbformat
import numpy as np
import pytest

from learndyn.base.files import project_root
from learndyn.cli.notebooks import claims_in, read_source
from learndyn.lab.catalogue import contents, load_chapter, read_claims
from learndyn.lab.claims import tally
from learndyn.lab.settings import PROFILES
from learndyn.lab.store import staleness, stored_path
from learndyn.pages import prose
from learndyn.pages.cards import GROUPS
from learndyn.pages.records import record_of
from learndyn.pages.site.getting import NOTE
from learndyn.papers.connectivity.table.experiments import PAPER
from learndyn.papers.connectivity.table.published import AS_PUBLISHED

BOOK = project_root() / "book"
CHAPTERS = [load_chapter(name) for name in contents()]
PAGES = [(chapter, page) for chapter in CHAPTERS for page in chapter.notebooks]
STORED = [(c, each) for c in CHAPTERS for each in c.experiments.values() if each.sentinel]


def name_of(value):
    return value.name


each_chapter = pytest.mark.parametrize("chapter", CHAPTERS, ids=name_of)
each_page = pytest.mark.parametrize(("chapter", "page"), PAGES, ids=name_of)


def published(chapter, page):
    return nbformat.read(BOOK / chapter.name / f"{page.name}.ipynb", nbformat.NO_CONVERT)


def outputs_of(notebook):
    return [output for cell in notebook.cells for output in cell.get("outputs", ())]


@pytest.mark.slow
@pytest.mark.parametrize(("chapter", "experiment"), STORED, ids=name_of)
def test_a_stored_result_is_what_todays_code_gives(chapter, experiment):
    assert getattr(experiment.sentinel, "dtype", "float64") == "float64"
    assert staleness(experiment, stored_path(chapter.name, experiment)) == []
    if (large := stored_path(chapter.name, experiment, "gpu")).exists():
        assert staleness(experiment, large, "gpu") == []


@each_chapter
def test_the_folder_holds_the_chapters_files_and_no_others(chapter):
    pages, folder = [page.name for page in chapter.notebooks], BOOK / chapter.name
    sections = [section["file"] for section in contents()[chapter.name]["sections"]]
    assert sections == [f"book/{chapter.name}/{name}" for name in pages]
    assert {path.stem for path in folder.glob("*.ipynb")} == set(pages)
    stored = {each.name for owner, each in STORED if owner is chapter}
    assert {path.stem for path in folder.glob("results/*.*")} == stored
    assert {path.stem for path in folder.glob("results/*/*")} <= stored


@each_chapter
def test_every_preset_is_valid_and_the_chapter_has_a_slider(chapter):
    for page in chapter.notebooks:
        for profile in PROFILES:
            plan = page.plan({"profile": profile, "device": "cpu"})
            assert all(each.points(plan.settings[each.name]) for each in page.experiments)
    assert any("ld-slider" in json.dumps(published(chapter, page)) for page in chapter.notebooks)


@pytest.mark.parametrize("path", sorted(BOOK.glob("*/*.ipynb")), ids=name_of)
def test_the_pair_is_in_step(path):
    def cells(notebook):
        return [(c.cell_type, c.source, c.metadata.get("tags", [])) for c in notebook.cells]

    executed = nbformat.read(path, nbformat.NO_CONVERT)
    assert cells(executed) == cells(read_source(path.parent.name, path.stem))


@each_page
def test_the_parameters_cell_has_exactly_the_notebooks_parameters(chapter, page):
    cell = next(cell for cell in published(chapter, page).cells if cell.cell_type == "code")
    assert "parameters" in cell.metadata.tags
    assert cell.source.startswith("# Parameters.")
    assert [line.targets[0].id for line in ast.parse(cell.source).body] == list(page.parameters)
    settings = {name for each in page.experiments for name in type(each.cpu).model_fields}
    assert set(page.knobs) <= settings


@each_page
def test_nbval_has_something_real_to_compare(chapter, page):
    notebook = published(chapter, page)
    assert any(each.sentinel is None for each in page.experiments)
    assert all(cell.execution_count for cell in notebook.cells if cell.cell_type == "code")
    for output in outputs_of(notebook):
        assert output.get("name") != "stderr"
        assert "image/png" not in output.get("data", {}), "show figures through the Lab"
        if "<img" in output.get("data", {}).get("text/html", ""):
            assert record_of(output)["values"]["plotted"]


@pytest.mark.parametrize("path", sorted(BOOK.glob("*/*.ipynb")), ids=name_of)
def test_a_notebook_reads_well_in_jupyter(path):
    """It says what to install, its prose has the run's numbers, and each solution has words."""
    cells = nbformat.read(path, nbformat.NO_CONVERT).cells
    assert cells[1].source.startswith(NOTE)
    texts = prose.texts_in(cells)
    for cell in cells:
        if cell.cell_type == "markdown":
            assert cell.source == prose.filled_in(cell.source, texts)
        elif cell.metadata.get("mystnb", {}).get("code_prompt_show") == "Solution":
            assert cell.source.startswith("# ")


def test_every_claim_has_one_published_verdict():
    rows = read_claims(BOOK)
    assert rows == claims_in(BOOK)
    assert [row["id"] for row in rows] == [c.id for each in CHAPTERS for c in each.claims]
    assert all(row["profile"] == ("gpu" if "smaller" in row else "cpu") for row in rows)
    assert not any(row["changed"] for row in rows)
    assert [row["id"] for row in rows if row["verdict"] == "not run"] == []


def test_no_card_shows_a_placeholder():
    sentences = [row[key] or "" for row in read_claims(BOOK) for key in ("measured", "cause")]
    assert [text for text in sentences if re.search(r"\{[a-z_]{2,}\}", text)] == []


def test_c5f_counts_the_stored_cells_that_are_near_the_printed_ones():
    near = 0
    for column, cells in AS_PUBLISHED.items():
        for row, cell in cells.items():
            final = np.load(stored_path("connectivity", cell))["accuracy"][:, -1]
            near += abs(100 * final.mean() - PAPER[column][row]) <= 3
    (values,) = (row["values"] for row in read_claims(BOOK) if row["id"] == "C5f")
    assert (values["within"], values["cells"]) == (near, 21)


@pytest.mark.parametrize(("origin", "title"), GROUPS.items())
def test_the_readme_counts_the_published_verdicts(origin, title):
    readme = (project_root() / "README.md").read_text(encoding="utf-8")
    (line,) = re.findall(rf"^\| {title} \|(.*)$", readme, re.M)
    counts = tally([row for row in read_claims(BOOK) if row["origin"] == origin])
    columns = "holds", "does not hold", "inconclusive", "measured"
    assert list(map(int, re.findall(r"\d+", line))) == [counts[verdict] for verdict in columns]
