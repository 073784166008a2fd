import json

import numpy as np
import pytest
from toy import WALK

from learndyn.lab.claims import Finding, claim, position
from learndyn.lab.experiment import Run
from learndyn.pages.cards import card


def row_of(judge, profile="cpu", settings=WALK.cpu, **details):
    made = claim("T1", "A <b>walk</b> wanders.", WALK, origin="ours", **details)(judge)
    return made.assess([Run(WALK, settings, WALK.evaluate(settings))], profile).row("toy", "page")


@pytest.mark.parametrize(("limit", "verdict"), [(100, "holds"), (0, "does not hold")])
def test_the_verdict_follows_the_result(limit, verdict):
    def judge(run):
        far = np.abs(run.result.position).max()
        return Finding("up to {far:.1f}", far < limit, far=far)

    row = row_of(judge, criterion="It stays near.")
    assert (row["verdict"], row["measured"], row["seeds"]) == (verdict, "up to 4.5", 2)


@pytest.mark.parametrize(("counts", "text"), [((2, 2), "2 seeds"), ((3, 1, 2), "1 to 3 seeds")])
def test_runs_with_different_numbers_of_seeds_give_a_range(counts, text):
    made = claim("T1", "Walks.", *[WALK] * len(counts), origin="ours")(lambda *runs: Finding(""))
    runs = [Run(WALK, s := WALK.cpu.changed(runs=count), WALK.evaluate(s)) for count in counts]
    assert made.assess(runs, "cpu").row("toy", "page")["sample"] == text


def test_without_a_criterion_it_is_measured():
    row = row_of(lambda run: Finding("{x}", x=[1.5, np.nan]))
    assert row["verdict"] == "measured"
    assert json.loads(json.dumps(row, allow_nan=False))["values"] == {"x": [1.5, None]}


def test_a_criterion_must_be_applied():
    with pytest.raises(TypeError, match="T1"):
        row_of(lambda run: Finding("fine"), criterion="It stays near.")


def test_a_size_that_cannot_judge_says_why():
    row = row_of(lambda run: Finding("", True), "quick", criterion="c", not_at_quick="too short")
    assert (row["verdict"], row["reason"]) == ("not run", "too short")


def test_a_sweep_without_the_needed_value_gets_no_verdict():
    def judge(run):
        return Finding("", position(run.settings.scales, 3, "scales") == 2)

    assert row_of(judge, criterion="c")["verdict"] == "holds"
    row = row_of(judge, settings=WALK.cpu.changed(scales=[1]), criterion="c")
    assert (row["verdict"], row["changed"]) == ("not run", {"scales": [1]})


def test_text_on_a_card_stays_text():
    html = card(row_of(lambda run: Finding("{name}", name="<script>")))
    assert "&lt;b&gt;walk" in html
    assert "<script>" not in html
