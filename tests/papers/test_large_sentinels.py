"""Without bfloat16, the paper's size trains through our own kernels. The sentinels cover them."""

import pytest

from learndyn.continual import dense, loop, winograd
from learndyn.lab.results import read_result
from learndyn.lab.store import stored_path
from learndyn.papers.anatomy import CHAPTER
from learndyn.papers.anatomy.layers.experiments import DENSENET
from learndyn.papers.anatomy.pair import SHIFT


@pytest.fixture(autouse=True)
def without_bfloat16(monkeypatch, tmp_path):
    monkeypatch.setattr(loop, "resolve_precision", lambda *_: "full")
    monkeypatch.setenv("LEARNDYN_CACHE", str(tmp_path))


def calls_of(owner, name, monkeypatch):
    calls, function = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *args: calls.append(name) or function(*args))
    return calls


@pytest.mark.slow
@pytest.mark.parametrize("name", ["vgg", "resnet", "replay"])
def test_a_large_sentinel_is_the_same_by_winograds_algorithm(name, monkeypatch):
    experiment = CHAPTER.experiments[name]
    calls = calls_of(winograd, "filter_gradient", monkeypatch)
    settings = experiment.gpu_sentinel.changed(precision="auto")
    found = experiment.evaluate(settings).arrays()
    kept = read_result(stored_path("anatomy", experiment, "gpu")).sentinel
    assert calls
    assert experiment.tolerance.differences(kept, found) == []


@pytest.mark.slow
def test_the_densenets_study_is_the_same_by_blocks(monkeypatch):
    calls = calls_of(dense, "Block", monkeypatch)
    # The stored sentinel is too small for the kernels, in its channels and in its images.
    classes = {name: SHIFT[name] for name in ("old", "new")}
    settings = DENSENET.gpu_sentinel.changed(width=1 / 3, dataset="shapes", **classes)
    by_torch = DENSENET.evaluate(settings.changed(precision="full")).arrays()
    assert not calls
    by_blocks = DENSENET.evaluate(settings.changed(precision="auto")).arrays()
    assert calls
    assert DENSENET.tolerance.differences(by_torch, by_blocks) == []
