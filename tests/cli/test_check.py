"""Checking single claims, from the command line and from Python."""

import json
import re
import shlex

import pytest

import learndyn
from learndyn.base.errors import InputError
from learndyn.base.files import project_root
from learndyn.cli import main
from learndyn.lab.catalogue import load_chapter, published_claims, read_claims
from learndyn.lab.sweep import Point


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    (tmp_path / "here").mkdir()
    monkeypatch.chdir(tmp_path / "here")
    monkeypatch.setenv("LEARNDYN_CACHE", str(tmp_path / "cache"))
    return tmp_path / "here"


@pytest.fixture
def computed(monkeypatch):
    """The name of the function behind each point that this process computes."""
    names, evaluate = [], Point.evaluate

    def counting(point, *arguments):
        names.append(point.compute.__name__)
        return evaluate(point, *arguments)

    monkeypatch.setattr(Point, "evaluate", counting)
    return names


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("K99", "K9"),
        ("K4 -p dpeth 2", "Unknown parameter 'dpeth'"),
        ("K4 -p limits.depth 2", "Unknown experiment 'limits'"),
        ("K4 -p recompute limits", "limits"),
        ("A1 -p recompute gpu/resnet", "cannot be 'gpu/resnet'"),
        ("K4 --trials 0", "trials"),
        ("S18 --trials 1001", "at most 1,000"),
        ("S18 --trials 2 -p modes.seed 1", "no experiment may fix its own"),
        ("K4 K13", "is missing"),
        (f"K4 --out {project_root() / 'book'}", "is in the published book"),
    ],
    ids=range(10),
)
def test_bad_input_stops_before_any_work(arguments, message, capsys, elsewhere, computed):
    words = arguments.split(maxsplit=2 if "--out" in arguments else -1)
    assert main(["check", *words, "--jobs", "1"]) == 1
    assert message in capsys.readouterr().err.splitlines()[-1]
    assert not computed
    assert not list(elsewhere.iterdir())


def test_it_computes_only_those_claims_and_shows_the_books_verdict(capsys, elsewhere, computed):
    assert main(["check", "K4", "S18", "--jobs", "1", "--out", "mine"]) == 0
    shown = capsys.readouterr().out
    assert re.search(r"^K4 +holds +holds ", shown, re.M)
    assert len(set(computed)) == 2
    rows = read_claims(elsewhere / "mine")
    assert {row["id"] for row in rows} == {"K4", "S18"}
    assert {(row["published"], row["trials"]["of"]) for row in rows} == {("holds", 1)}


def test_more_trials_compute_only_the_new_blocks(elsewhere, computed):
    command = ["check", "S18", "-p", "seed", "7", "--jobs", "1"]
    assert main([*command, "--dry-run"]) == 0
    assert not computed
    assert main(command) == 0
    one_block = len(computed)
    assert main([*command, "--trials", "3"]) == 0
    assert len(computed) == 3 * one_block > 0

    (row,) = read_claims(elsewhere / "runs/check")
    assert row["trials"] == {"met": 3, "of": 3, "kind": "fresh blocks"}
    kept = json.loads((elsewhere / "runs/check/trials.json").read_bytes())["claims"]["S18"]
    assert [trial["seed"] for trial in kept["trials"]] == [7, 8, 9]
    assert len({str(trial["values"]) for trial in kept["trials"]}) == 3


def test_an_entrys_command_gives_that_entry_again(elsewhere):
    found = learndyn.check("K5", profile="quick", temperatures=[1e-3, 1e-4], seed=3, jobs=1)
    assert main([*shlex.split(found.row["command"])[1:], "--jobs", "1"]) == 0
    assert read_claims(elsewhere / "runs/check") == [found.row]
    assert found.row["changed"] == {"temperatures": [1e-3, 1e-4]}


def test_the_published_seed_gives_the_published_numbers():
    found = learndyn.check("S1", trials=4, jobs=1)
    assert found.values.keys() == published_claims()["S1"]["values"].keys()
    (experiment,) = load_chapter("specialisation").claims[0].needs
    assert experiment.tolerance.differences(published_claims()["S1"]["values"], found.values) == []
    assert len(found.trials) == 1  # Nothing is random.


@pytest.mark.parametrize("identifier", ["K5", "K9"])
def test_outside_its_range_a_criterion_gives_numbers_and_no_verdict(identifier):
    found = learndyn.check(identifier, depth=4, jobs=1)
    assert (found.verdict, found.published) == ("not run", "holds")
    assert "depth" in found.measured
    assert found.values


def test_python_refuses_what_the_command_refuses():
    with pytest.raises(InputError, match="K9"):
        learndyn.check("K99")
    with pytest.raises(InputError, match="dpeth"):
        learndyn.check("K9", dpeth=2)


@pytest.mark.slow
def test_a_figures_command_recomputes_that_figure_alone(elsewhere):
    page = (project_root() / "book/scaling/convergence.ipynb").read_text("utf-8")
    (command,) = set(re.findall(r"<code>learndyn (run [^<]* recompute wide)</code>", page))
    assert main([*command.split(), "--jobs", "1"]) == 0
    out = elsewhere / "runs/cpu"
    assert [path.name for path in out.glob("*/*.ipynb")] == ["convergence.ipynb"]
    html = (out / "html/book/scaling/convergence.html").read_text("utf-8")
    assert "recompute wide<" not in html
    assert html.count("Stored result") == page.count("Stored result") - 1 > 0
