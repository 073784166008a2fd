"""The rule that turns trials into a verdict, and the record of those trials."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from toy import WALK

from learndyn.base.errors import DataError
from learndyn.lab import trials
from learndyn.lab.chapter import Chapter, Notebook
from learndyn.lab.claims import Finding, claim
from learndyn.lab.experiment import Run
from learndyn.lab.trials import Trial
from learndyn.lab.verdicts import conclude, conclude_for_the_book

THREE = replace(WALK, cpu=WALK.cpu.changed(runs=3))


def ends_low(run, *, most=100):
    end = run.result.position[0, :, -1].mean()
    return Finding("{end:.2f}", end < most, end=end)


def made(origin="paper", experiment=THREE, judge=ends_low, **details):
    details = {"criterion": "It ends below {most}."} | details
    return claim("T1", "It ends low.", experiment, origin=origin, **details)(judge)


def assessed(each, seed=0):
    (experiment,) = each.needs
    settings = experiment.cpu.changed(seed=seed)
    return each.assess([Run(experiment, settings, experiment.evaluate(settings))], "cpu")


def blocks(pattern):
    return [Trial(seed, {"+": True, "-": False}.get(sign), {}) for seed, sign in enumerate(pattern)]


@pytest.mark.parametrize(
    ("pattern", "details", "full_size", "verdict", "cause"),
    [
        ("+++++", {}, False, "holds", None),
        ("++++-", {}, True, "inconclusive", "noise"),
        ("----+", {"origin": "ours"}, True, "inconclusive", "noise"),
        ("----?", {}, True, "inconclusive", "noise"),
        ("-----", {}, True, "does not hold", "real difference"),
        ("-----", {}, False, "inconclusive", "size"),
        ("-----", {"origin": "replies"}, False, "inconclusive", "size"),
        ("-----", {"guessed": "the rate"}, True, "inconclusive", "protocol"),
        ("-----", {"guessed": "the rate"}, False, "inconclusive", "size"),
        ("-----", {"origin": "ours"}, False, "does not hold", "real difference"),
    ],
)
def test_the_rule(pattern, details, full_size, verdict, cause):
    found = conclude(made(**details), blocks(pattern), at_paper_size=full_size)
    assert (found.verdict, found.cause) == (verdict, cause)
    assert bool(found.settle) == (verdict == "inconclusive")


def test_a_miss_within_the_noise_is_not_called_a_real_difference():
    noisy = made(origin="ours", within_noise=True)
    missed, met = (conclude_for_the_book(noisy, blocks(5 * s), at_paper_size=True) for s in "-+")
    assert (missed.verdict, missed.cause) == ("does not hold", "noise")
    assert (met.verdict, met.cause) == ("holds", None)


def test_the_book_gives_no_firm_verdict_on_too_few_trials():
    def verdict(each, kept):
        return conclude_for_the_book(each, kept, at_paper_size=True).verdict

    subsets = [Trial(0, True, {}, left_out=index) for index in range(3)]
    assert verdict(made(), blocks("+")) == verdict(made(), blocks("----")) == "inconclusive"
    assert verdict(made(), blocks("+") + subsets) == "holds"
    assert verdict(made(narrowed=True), blocks("+") + subsets) == "inconclusive"
    assert verdict(made(narrowed=True), blocks("++") + subsets) == "holds"


@given(st.lists(st.tuples(st.integers(0, 10**6), st.integers(1, 10**6)), min_size=2, max_size=4))
def test_blocks_share_no_seed_whatever_their_runs(blocks):
    ranges = [WALK.cpu.changed(seed=s, runs=runs).seeds() for s, runs in dict(blocks).items()]
    for a, b in itertools.combinations(ranges, 2):
        assert a.stop <= b.start or b.stop <= a.start


def test_each_subset_leaves_out_one_seed():
    ends = np.array([np.random.default_rng(seed).normal(size=4).sum() for seed in range(3)])
    found = list(trials.subsets(assessed(made())))
    assert [trial.left_out for trial in found] == [0, 1, 2]
    assert [trial.values["end"] for trial in found] == pytest.approx((ends.sum() - ends) / 2)
    assert list(trials.subsets(assessed(made(experiment=WALK)))) == []


def test_a_cheap_claim_gets_four_fresh_blocks_and_a_costly_one_subsets():
    cheap, costly = made(), made(experiment=replace(THREE, seconds=lambda _: 60))
    assert [trials.planned_blocks(each) for each in (cheap, costly)] == [4, 0]
    first, *fresh = (assessed(cheap, seed) for seed in range(5))
    assert [trial.seed for trial in trials.gather(first, fresh)] == [0, 1, 2, 3, 4]
    assert [trial.left_out for trial in trials.gather(first, fresh[:1])] == [None, None, 0, 1, 2]


def test_a_threshold_reaches_both_the_sentence_and_the_test():
    def strict(run, *, most=-100):
        return ends_low(run, most=most)

    loose, tight = made(), made(judge=strict)
    assert (loose.criterion, assessed(loose).verdict) == ("It ends below 100.", "holds")
    assert (tight.criterion, assessed(tight).verdict) == ("It ends below −100.", "does not hold")


@pytest.fixture
def kept(tmp_path, monkeypatch):
    monkeypatch.setattr(trials, "project_root", lambda: tmp_path)
    each = made(fresh_blocks=1)
    page = Notebook(name="page", experiments=(THREE,), claims=(each,))
    judged = trials.gather(assessed(each), [assessed(each, 1)])
    trials.store(Chapter(name="toy", title="Toy", notebooks=(page,)), each, judged)
    return each, judged


def test_stored_trials_come_back_as_they_were(kept):
    each, judged = kept
    assert trials.stored("toy", each) == judged
    assert trials.staleness("toy", assessed(each)) == []


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"criterion": "It ends under {most}."}, "none for this criterion"),
        ({"experiment": replace(THREE, cpu=THREE.cpu.changed(steps=5))}, "none for this criterion"),
        ({"fresh_blocks": 2}, "number of its fresh blocks"),
        ({"judge": lambda run, *, most=100: ends_low(run, most=-most)}, "another outcome"),
        ({"judge": lambda run, *, most=100: Finding("", True, end=7.0)}, "end was"),
    ],
)
def test_stored_trials_go_stale(kept, change, reason):
    (found,) = trials.staleness("toy", assessed(made(**{"fresh_blocks": 1} | change)))
    assert reason in found


def test_a_damaged_file_of_trials_is_named(kept, tmp_path):
    (tmp_path / "book/toy/trials.json").write_text('{"format": 1, "cla')
    with pytest.raises(DataError, match=r"trials\.json is damaged"):
        trials.stored("toy", kept[0])
