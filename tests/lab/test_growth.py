"""A stored result that gains seeds or swept values keeps the points that it has."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
from toy import WALK, Walk

from learndyn.lab.growth import grown
from learndyn.lab.results import read_result
from learndyn.lab.store import save_run, staleness

MARK = 1000  # Added to the stored points, so that one which is computed again is seen to be.


@pytest.fixture
def path(tmp_path, cache):
    path = tmp_path / "walk.npz"
    save_run(WALK.run(WALK.cpu, jobs=1), path, with_sentinel=True)
    file = read_result(path)
    header = file.header | {"commit": "first", "cpu_seconds": 600, "hardware": "abacus; slate"}
    replace(file, header=header, arrays={"position": file.arrays["position"] + MARK}).save(path)
    shutil.rmtree(cache)
    return path


def kept_points(run):
    """Which points came from the file. The others must be what a plain run gives."""
    shift = run.result.position - WALK.evaluate(run.settings).position
    kept = shift[..., 0] > MARK / 2
    np.testing.assert_allclose(shift - MARK * kept[..., None], 0, atol=1e-9)
    return kept.astype(int).tolist()


@pytest.mark.parametrize(
    ("settings", "kept"),
    [
        (Walk(runs=3), [[1, 1, 0]] * 3),
        (Walk(runs=1), [[1]] * 3),
        (Walk(runs=3, scales=(3, 5, 1)), [[1, 1, 0], [0, 0, 0], [1, 1, 0]]),
        (Walk(runs=3, steps=5), [[0, 0, 0]] * 3),
        (Walk(runs=3, seed=1), [[0, 0, 0]] * 3),
    ],
)
def test_only_the_same_points_are_kept(path, settings, kept):
    run = grown(replace(WALK, cpu=settings), path, jobs=1)
    assert kept_points(run) == kept
    assert ("grown_from" in run.provenance) == np.any(kept)


def test_nothing_is_kept_once_the_code_gives_another_sentinel(path):
    file = read_result(path)
    replace(file, sentinel={"position": 2 * file.sentinel["position"]}).save(path)
    assert not np.any(kept_points(grown(replace(WALK, cpu=Walk(runs=3)), path, jobs=1)))


def test_it_records_where_each_part_came_from(path):
    for runs in (3, 4):
        larger = replace(WALK, cpu=Walk(runs=runs))
        save_run(grown(larger, path, jobs=1), path, with_sentinel=True)
    header = read_result(path).header
    assert staleness(larger, path) == []
    assert header["grown_from"] == ["first", header["commit"]]
    assert header["hardware"].split("; ").count("abacus") == 1
    assert len(header["hardware"].split("; ")) == 3
    assert 600 <= header["cpu_seconds"] < 610


def test_a_later_run_does_not_mistake_stored_points_for_its_own(path):
    grown(replace(WALK, cpu=Walk(runs=3)), path, jobs=1)
    assert not np.any(kept_points(WALK.run(WALK.cpu, jobs=1)))
