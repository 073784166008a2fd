"""Every claim of the book: its published verdict, its trials and its criterion."""

import ast
import inspect
import json
import re
import textwrap
from contextlib import suppress
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from learndyn.lab import trials
from learndyn.lab.catalogue import contents, load_chapter, published_claims
from learndyn.lab.chapter import Options
from learndyn.lab.claims import Finding, Verdict, claim
from learndyn.lab.store import obtain
from learndyn.lab.tolerance import loosest
from learndyn.lab.verdicts import entry

CHAPTERS = {name: load_chapter(name) for name in contents()}
PAGES = [(name, page.name) for name, chapter in CHAPTERS.items() for page in chapter.notebooks]
JUDGED = [(name, c) for name, chapter in CHAPTERS.items() for c in chapter.claims if c.criterion]
OPTIONS = Options(jobs=1)
HOLD_NUMBERS = ("measured", "values", "cause")


@cache
def assessed(chapter, page):
    return [
        each.assess([obtain(chapter, need, need.cpu, OPTIONS) for need in each.needs], "cpu")
        for each in CHAPTERS[chapter].notebook(page).claims
    ]


def damaged_arrays(array, rng):
    yield rng.permutation(array.ravel()).reshape(array.shape)
    for axis in range(array.ndim):
        yield np.flip(array, axis)
    if array.dtype.kind == "f":
        yield from (factor * array for factor in (2, 0.5, 10, 0.1, 1e3, 1e-3, 1e9, -1))


def damaged_runs(runs):
    """The runs again, with one array shuffled, reversed or scaled, or with two of them swapped."""
    rng = np.random.default_rng(0)
    for index, run in enumerate(runs):
        arrays = run.result.arrays()
        for name, array in arrays.items():
            changes = [{name: damaged} for damaged in damaged_arrays(array, rng)]
            twins = [other for other in arrays if arrays[other].shape == array.shape]
            changes += [{name: arrays[other], other: array} for other in twins if other > name]
            for change in changes:
                result = replace(run.result, **change)
                yield [*runs[:index], replace(run, result=result), *runs[index + 1 :]]


def can_fail(published):
    """Whether some damage gives a miss. One that only makes the numbers NaN does not count."""
    undefined = json.dumps(published.finding.values).count("null")
    for runs in damaged_runs(published.runs):
        with np.errstate(all="ignore"), suppress(ValueError, np.linalg.LinAlgError):
            found = published.claim.assess(runs, "cpu")
            if (
                found.verdict is Verdict.DOES_NOT_HOLD
                and json.dumps(found.finding.values).count("null") <= undefined
            ):
                return True
    return False


@pytest.mark.slow
@pytest.mark.parametrize(("chapter", "page"), PAGES)
def test_every_criterion_can_fail(chapter, page):
    judged = [each for each in assessed(chapter, page) if each.claim.criterion]
    assert [each.claim.id for each in judged if not can_fail(each)] == []


def test_a_criterion_that_is_true_by_construction_is_caught():
    def judge(run):
        spread = np.ptp(run.result.matrix)
        return Finding("{spread}", spread >= 0, spread=spread)

    fading = CHAPTERS["kernels"].experiments["fading"]
    empty = claim("T1", "A range is not negative.", fading, origin="ours", criterion="So.")(judge)
    assert not can_fail(empty.assess([obtain("kernels", fading, fading.cpu, OPTIONS)], "cpu"))


@pytest.mark.slow
@pytest.mark.parametrize(("chapter", "page"), PAGES)
def test_judging_with_no_notebook_gives_the_published_entries(chapter, page):
    for each in assessed(chapter, page):
        row, book = entry(CHAPTERS[chapter], each, OPTIONS), published_claims()[each.claim.id]
        assert {k: row[k] for k in row if k not in HOLD_NUMBERS} == {
            k: book[k] for k in book if k not in HOLD_NUMBERS
        }
        tolerance = loosest(need.tolerance for need in each.claim.needs)
        assert tolerance.differences(book["values"], row["values"]) == []
        if each.claim.criterion:
            assert trials.staleness(chapter, each) == []


def test_a_firm_verdict_has_its_trials_and_they_all_agree():
    for chapter, each in JUDGED:
        row = published_claims()[each.id]
        kept = trials.stored(chapter, each, row["profile"])
        outcomes = [trial.met for trial in kept]
        assert (row["trials"]["met"], row["trials"]["of"]) == (outcomes.count(True), len(kept))
        if row["verdict"] == "inconclusive":
            continue
        assert set(outcomes) == {row["verdict"] == "holds"}, each.id
        blocks = [trial.seed for trial in kept if trial.left_out is None]
        assert blocks == list(range(len(blocks))), each.id
        if trials.is_random(each):
            assert len(blocks) >= 5 or len(kept) - len(blocks) >= 3, each.id


def test_every_miss_has_a_cause_and_only_a_sources_own_test_counts_against_it():
    for _, each in JUDGED:
        row = published_claims()[each.id]
        if row["verdict"] == "holds":
            assert row["cause"] is None
            continue
        assert re.fullmatch(r"(noise|size|protocol|real difference): [^{}]{20,}", row["cause"])
        assert bool(row["settle"]) == (row["verdict"] == "inconclusive"), each.id
        if row["verdict"] == "does not hold":
            assert each.evidence, each.id
            assert each.origin == "ours" or (row["scale"] == "paper" and not each.guessed), each.id


def compared_literals(function):
    """The numbers that a function's comparisons spell out, apart from signs, counts and indices."""

    def numbers(node):
        if isinstance(node, ast.Constant):
            yield node.value
        elif isinstance(node, ast.BinOp | ast.UnaryOp):
            for child in ast.iter_child_nodes(node):
                yield from numbers(child)

    tree = ast.parse(textwrap.dedent(inspect.getsource(function)))
    sides = [
        side
        for node in ast.walk(tree)
        if isinstance(node, ast.Compare) and not isinstance(node.ops[0], ast.Eq | ast.NotEq)
        for side in (node.left, *node.comparators)
    ]
    return [n for side in sides for n in numbers(side) if isinstance(n, int | float)]


def test_no_judge_has_a_threshold_that_its_criterion_does_not_show():
    spelt_out = {
        each.id: found
        for _, each in JUDGED
        if (found := set(compared_literals(each.judge)) - {0, 1, 100})
    }
    assert spelt_out == {}
    assert [each.id for _, each in JUDGED if re.search(r"\{\w+[:}\[]", each.criterion)] == []
