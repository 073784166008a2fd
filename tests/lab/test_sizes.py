"""A book that holds two sizes of an experiment, and takes in a run that was made elsewhere."""

import json
from dataclasses import replace

import numpy as np
import pytest
from matplotlib.figure import Figure
from toy import WALK, Walk

from learndyn.base.devices import Precision
from learndyn.base.errors import InputError
from learndyn.cli import main, publish
from learndyn.lab import store, trials
from learndyn.lab.chapter import Chapter, Notebook, Options
from learndyn.lab.claims import Finding, claim
from learndyn.lab.parameters import share_of
from learndyn.lab.results import read_result
from learndyn.lab.settings import OnDevice
from learndyn.lab.store import changed_settings, obtain
from learndyn.lab.verdicts import entry
from learndyn.pages import notebook
from learndyn.pages.cards import card
from learndyn.pages.notebook import Lab

SIZED = replace(WALK, gpu=Walk(runs=3, steps=9), gpu_sentinel=Walk(scales=(2,), steps=9))


@claim("T1", "It is long.", SIZED, origin="paper", criterion="Over {least} steps.", narrowed=True)
def long(run, *, least=5):
    steps = run.result.position.shape[-1]
    return Finding("{steps} steps", steps > least, steps=steps)


PAGE = Notebook(name="page", experiments=(SIZED,), claims=(long,), knobs=("steps",))
TOY = Chapter(name="toy", title="Toy", notebooks=(PAGE,))


@pytest.fixture
def book(tmp_path, monkeypatch):
    (tmp_path / "clone/src").mkdir(parents=True)
    (tmp_path / "clone/book").mkdir()
    for module in (store, trials, publish):
        monkeypatch.setattr(module, "project_root", lambda: tmp_path / "clone")
    monkeypatch.setattr(publish, "load_chapter", lambda _: TOY)
    monkeypatch.setattr(publish, "_refresh_pair", lambda _: None)
    assert main(["publish", "toy", "--jobs", "1"]) == 0
    return tmp_path / "clone/book"


def run_elsewhere(folder, **parameters):
    given = {"profile": "gpu", "device": "cpu", "jobs": 1, "out": str(folder / "toy")}
    Lab(TOY, "page", given | parameters).run(SIZED)
    return folder / "toy/results/walk.npz"


def published(book):
    (row,) = json.loads((book / "claims.json").read_bytes())
    return row


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(("flags", "keeps"), [([], True), (["--force"], False)])
def test_publish_adds_a_seed_to_a_stored_result(book, monkeypatch, flags, keeps):
    page = Notebook(name="page", experiments=(replace(SIZED, cpu=Walk(runs=3)),), claims=())
    monkeypatch.setattr(publish, "load_chapter", lambda _: replace(TOY, notebooks=(page,)))
    assert main(["publish", "toy", "--only", "walk", "--jobs", "1", *flags]) == 0
    header = read_result(book / "toy/results/walk.npz").header
    assert header["seeds"] == [0, 1, 2]
    assert ("grown_from" in header) == keeps


def test_a_claim_is_judged_at_the_largest_size_that_the_book_has(book, tmp_path):
    assert (published(book)["verdict"], published(book)["scale"]) == ("inconclusive", "reduced")
    small = (book / "toy/results/walk.npz").read_bytes()
    run_elsewhere(tmp_path / "run")
    assert main(["publish", "toy", "--from", str(tmp_path / "run"), "--jobs", "1"]) == 0
    row = published(book)
    assert (row["verdict"], row["scale"], row["values"]) == ("holds", "paper", {"steps": 9})
    assert row["trials"] == {"met": 4, "of": 4, "kind": "subsets"}
    assert row["command"] == "learndyn check T1 --profile gpu"
    assert (row["smaller"]["verdict"], row["smaller"]["measured"]) == ("inconclusive", "4 steps")
    assert "full size, 3 seeds" in card(row)
    assert (book / "toy/results/walk.npz").read_bytes() == small

    assert Lab(TOY, "page", {}).largest(SIZED).settings.steps == 9
    for own in ({"steps": 3}, {"recompute": True}, {"seed": 1}, {"profile": "quick"}):
        assert Lab(TOY, "page", own | {"jobs": 1}).largest(SIZED).settings.steps < 5
    options = Options(recompute=True, jobs=1)
    rerun = entry(TOY, long.assess([obtain("toy", SIZED, SIZED.cpu, options)], "cpu"), options)
    assert (rerun["verdict"], rerun["values"]) == ("does not hold", {"steps": 4})


def test_a_criterion_narrowed_after_the_large_run_is_not_settled_by_it(book, tmp_path):
    run_elsewhere(tmp_path / "run")
    assert main(["publish", "toy", "--from", str(tmp_path / "run"), "--jobs", "1"]) == 0
    late = replace(long, narrowed_late=True)
    chapter = replace(TOY, notebooks=(replace(PAGE, claims=(late,)),))
    row = entry(chapter, late.assess([Lab(TOY, "page", {}).run(SIZED)], "cpu"), Options())
    assert (row["scale"], row["trials"]["met"], row["verdict"]) == ("paper", 4, "inconclusive")
    assert row["settle"] == "A fresh block of seeds."


def caption_of(lab, run, monkeypatch):
    shown = []
    monkeypatch.setattr(notebook, "emit", lambda _, content, *rest: shown.append(content))
    lab.show("walk", Figure(), run, caption="A walk.", alt="A walk.")
    return shown[0]["text/html"]


def test_a_large_figures_command_recomputes_its_run_and_no_other(book, tmp_path, monkeypatch):
    with pytest.raises(InputError, match="no large run of walk"):
        Lab(TOY, "page", {"recompute": "gpu/walk"})
    run_elsewhere(tmp_path / "run")
    assert main(["publish", "toy", "--from", str(tmp_path / "run"), "--jobs", "1"]) == 0
    lab = Lab(TOY, "page", {})
    stored = lab.largest(SIZED)
    assert "toy/page --profile cpu -p recompute gpu/walk<" in caption_of(lab, stored, monkeypatch)

    given = {"recompute": "gpu/walk", "jobs": 1, "overrides": {}, "out": str(tmp_path / "again")}
    lab = Lab(TOY, "page", share_of(PAGE, given))
    again = lab.largest(SIZED)
    assert not again.stored
    np.testing.assert_array_equal(again.result.position, stored.result.position)
    assert read_result(tmp_path / "again/results/gpu/walk.npz").header["settings"]["steps"] == 9
    assert "this notebook ran, at the gpu size" in caption_of(lab, again, monkeypatch)
    assert (lab.run(SIZED).stored, lab.run(SIZED).settings.steps) == (True, 4)


def with_header(**changes):
    return lambda file: replace(file, header=file.header | changes)


@pytest.mark.parametrize(
    ("parameters", "damage", "message"),
    [
        ({"steps": 8}, None, "walk: its settings differ from the gpu preset in steps."),
        ({"seed": 1}, None, "walk: its settings differ from the gpu preset in seed."),
        ({}, with_header(data=["digits"]), "walk: its data are ['digits'], not []."),
        ({}, with_header(seeds=[0, 1, 5]), "walk: its seeds are not the preset's."),
        ({}, with_header(experiment="run"), "walk: it is a result of run."),
        ({}, lambda f: replace(f, sentinel={}), "walk: it has no sentinel"),
        ({}, lambda f: replace(f, arrays={"position": [1.0]}), "walk: its arrays are not"),
        (
            {},
            lambda f: replace(f, sentinel={"position": 1.001 * f.sentinel["position"]}),
            "walk: in its sentinel, position was",
        ),
    ],
)
def test_a_mismatch_is_refused_by_name_and_changes_nothing(
    book, tmp_path, capsys, parameters, damage, message
):
    path = run_elsewhere(tmp_path / "run", **parameters)
    if damage:
        damage(read_result(path)).save(path)
    before = contents(book)
    assert main(["publish", "toy", "--from", str(tmp_path / "run")]) == 1
    assert message in capsys.readouterr().err
    assert contents(book) == before


def test_a_folder_with_no_results_is_refused(book, tmp_path, capsys):
    assert main(["publish", "toy", "--from", str(tmp_path / "nowhere")]) == 1
    assert "has no result that toy stores" in capsys.readouterr().err


def test_a_stale_large_result_stops_publishing(book, tmp_path, capsys):
    file = read_result(run_elsewhere(tmp_path / "run"))
    stale = replace(file, sentinel={"position": 2 * file.sentinel["position"]})
    stale.save(book / "toy/results/gpu/walk.npz")
    assert main(["publish", "toy"]) == 1
    assert "The gpu result of walk is stale" in capsys.readouterr().err
    assert main(["publish", "toy", "--from", str(tmp_path / "run/toy"), "--jobs", "1"]) == 0


class Trained(OnDevice):
    precision: Precision = "full"
    rate: float = 0.1


@pytest.mark.parametrize(
    ("recorded", "wanted", "changed"),
    [
        ({"device": "cuda:1"}, {}, []),
        ({"precision": "bfloat16"}, {"precision": "auto"}, []),
        ({"precision": "auto"}, {}, ["precision"]),
        ({}, {"rate": 0.2}, ["rate"]),
        ({"dropped": 1}, {}, ["dropped"]),
    ],
)
def test_the_device_is_provenance_and_a_newer_setting_had_its_default(recorded, wanted, changed):
    assert changed_settings(recorded, Trained(**wanted)) == changed
