"""A run that is killed, doubled or out of space, as a real process."""

import errno
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from learndyn.base.errors import DataError
from learndyn.base.files import write_atomically
from learndyn.cli import main
from learndyn.lab.catalogue import load_chapter
from learndyn.lab.results import read_result

GRADIENTS = load_chapter("kernels").experiments["gradients"]
SETTINGS = GRADIENTS.quick.changed(runs=40)

# `learndyn run` of the chapter's first page alone.
FIRST_PAGE = """
import dataclasses, signal, sys
from learndyn.lab import catalogue
from learndyn.cli import main, run
signal.signal(signal.SIGINT, signal.default_int_handler)
chapter = catalogue.load_chapter("kernels")
run.load_chapter = lambda _: dataclasses.replace(chapter, notebooks=chapter.notebooks[:1])
sys.exit(main(["run", "kernels", "--no-html", "-p", "gradients.runs", "40", "--out", sys.argv[1]]))
"""


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("LEARNDYN_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def start(out):
    command = [sys.executable, "-c", FIRST_PAGE, out]
    return subprocess.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True)


@pytest.mark.slow
def test_runs_that_are_killed_and_then_doubled_give_an_unbroken_runs_result(tmp_path, cache):
    out = tmp_path / "out"
    for interrupt, points in ((signal.SIGINT, 5), (signal.SIGKILL, 15)):
        process = start(out)
        while len(list(cache.glob("*.npz"))) < points:
            assert process.poll() is None
            time.sleep(0.005)
        os.killpg(process.pid, interrupt)
        message = process.communicate()[1]
        if interrupt == signal.SIGINT:
            assert process.returncode == 130
            assert message.endswith("The same command resumes the work.\n")
        assert not (out / "kernels").exists()

    finished = {path: path.stat().st_mtime_ns for path in cache.glob("*.npz")}
    folders = out, tmp_path / "beside"
    for process in [start(folder) for folder in folders]:
        message = process.communicate()[1]
        assert process.returncode == 0, message
    assert {path: path.stat().st_mtime_ns for path in finished} == finished
    assert not list(out.glob(".running*"))
    unbroken = GRADIENTS.evaluate(SETTINGS).arrays()
    for folder in folders:
        stored = read_result(folder / "kernels/results/gradients.npz")
        np.testing.assert_equal(stored.arrays, unbroken)


@pytest.mark.parametrize("code", [errno.ENOSPC, errno.EROFS])
def test_a_failed_write_names_its_cause_and_keeps_the_old_file(code, tmp_path, monkeypatch):
    def fail_halfway(path, content):
        path.write_text("half")
        raise OSError(code, os.strerror(code))

    (tmp_path / "result").write_text("old")
    monkeypatch.setattr(Path, "write_bytes", fail_halfway)
    with pytest.raises(DataError, match=f"{os.strerror(code)}. Free some space"):
        write_atomically(tmp_path / "result", b"new")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_an_unusable_output_folder_is_named(tmp_path, capsys):
    (tmp_path / "file").touch()
    assert main(["run", "kernels", "--out", str(tmp_path / "file" / "runs")]) == 1
    assert "Cannot write" in capsys.readouterr().err


def test_a_dry_run_of_one_large_figure_counts_that_run_alone(capsys):
    command = "run anatomy/layers --profile cpu -p recompute gpu/vgg --dry-run"
    assert main(command.split()) == 0
    rows = [line.split() for line in capsys.readouterr().out.splitlines() if "anatomy/" in line]
    left = {row[0]: row[2] for row in rows if row[-1] != "stored" and "digit" not in row[0]}
    assert left == {"anatomy/gpu/vgg": "3"}


def test_a_dry_run_counts_what_is_left_and_does_nothing(tmp_path, monkeypatch, capsys):
    def forecast(*arguments):
        assert main(["run", "kernels", "--dry-run", *arguments]) == 0
        return " ".join(capsys.readouterr().out.split())

    monkeypatch.chdir(tmp_path)
    assert "cifar10 (170 MB), mnist (12 MB)" in forecast("--profile", "cpu")
    assert "No downloads" in forecast("--profile", "cpu", "-p", "recompute", "false")
    assert "gradients 6 6 " in forecast("-p", "gradients.runs", "3")
    assert not list(tmp_path.iterdir())
    GRADIENTS.run(GRADIENTS.quick.changed(runs=2), jobs=1)
    assert "gradients 6 2 " in forecast("-p", "gradients.runs", "3")
