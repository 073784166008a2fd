import itertools

import numpy as np
import pytest
import torch

from learndyn.base.errors import InputError
from learndyn.continual import train
from learndyn.continual.learner import Learner
from learndyn.lab.claims import CannotJudgeError, Finding, Verdict, claim
from learndyn.lab.experiment import Run
from learndyn.papers.anatomy import CHAPTER, networks
from learndyn.papers.anatomy.layers.experiments import (
    FREEZING,
    PAPER_VGG,
    RESNET,
    VGG,
    VGG_BFLOAT16,
    Dissection,
    dissect,
)
from learndyn.papers.anatomy.layers.statistics import STATISTICS
from learndyn.papers.anatomy.model.claims import peak
from learndyn.papers.anatomy.model.equations import EQUATIONS
from learndyn.papers.anatomy.model.figures import mixups
from learndyn.papers.anatomy.model.mixup import MIXUP, Mixup
from learndyn.papers.anatomy.remedies.fisher import FISHER, importance
from learndyn.papers.anatomy.semantics.experiments import SEMANTICS, Interference
from learndyn.papers.anatomy.semantics.figures import other_class

CLAIMS = {claim.id: claim for claim in CHAPTER.claims}


def verdict(name, experiment, result):
    return CLAIMS[name].assess([Run(experiment, experiment.cpu, result)], "cpu").verdict


def test_the_published_sizes():
    for experiment in CHAPTER.experiments.values():
        if experiment.sentinel and experiment is not PAPER_VGG:
            assert experiment.cpu.runs >= (5 if "semantics" in experiment.name else 3)
            assert experiment.cpu.dataset in ("cifar10", "cifar100", "mnist")
    paper = PAPER_VGG.cpu
    assert (paper.size, paper.shrink, paper.old_epochs, paper.new_epochs) == ("paper", 1, 30, 30)
    assert paper.old_examples is paper.new_examples is None


def test_the_frozen_feature_formulas_agree_with_autograd():
    result = EQUATIONS.evaluate(EQUATIONS.cpu.changed(steps=30, seed=1))
    errors = [result.step, result.whole_run, result.heads, result.relu, result.two_inputs]
    assert np.max(errors) < 1e-11
    assert 0 < result.ratio.max() <= 1
    assert not result.flips.any()


def test_the_first_task_is_trained_once_for_each_seed(tmp_path, monkeypatch):
    monkeypatch.setenv("LEARNDYN_CACHE", str(tmp_path))
    seeds = []

    def counted(*arguments, **options):
        seeds.append(options["seed"])
        return train(*arguments, **options)

    monkeypatch.setattr(networks, "train", counted)
    dissected, frozen = (e.run(e.sentinel.changed(runs=2), jobs=1) for e in (RESNET, FREEZING))
    assert sorted(seeds) == [0, 1]
    np.testing.assert_equal(frozen.result.old[..., 0], dissected.result.after)
    # With all five stages frozen or put back, only weight decay on its head touches task 1.
    np.testing.assert_equal(frozen.result.old[..., 5], dissected.result.before)
    np.testing.assert_equal(dissected.result.top[..., 4], dissected.result.before)


@pytest.mark.parametrize("stop", [7, 20, 32])
def test_an_interrupted_network_goes_on_from_its_last_epoch(stop, tmp_path, monkeypatch):
    monkeypatch.setenv("LEARNDYN_CACHE", str(tmp_path))
    settings = RESNET.quick.changed(old_epochs=3, new_epochs=4)  # Five steps to an epoch.
    before = train(
        settings.untrained(),
        [settings.task(settings.old, examples=settings.old_examples, tests=1)],
        **settings.sgd(settings.old_rate, 3),
    ).model
    expected = train(before, [settings.new_task(tests=1)], **settings.new_sgd()).model
    steps, descend = itertools.count(), Learner.descend

    def interrupted(learner, batch):
        if next(steps) == stop:
            raise KeyboardInterrupt
        descend(learner, batch)

    monkeypatch.setattr(Learner, "descend", interrupted)
    with pytest.raises(KeyboardInterrupt):
        settings.second_network()
    found = settings.second_network()
    torch.testing.assert_close(found.state_dict(), expected.state_dict(), rtol=0, atol=0)
    assert next(steps) == 35 + stop % 5 + 1
    assert not list(tmp_path.glob("*.checkpoints"))


def test_an_unknown_class_lists_the_valid_ones():
    with pytest.raises(InputError, match=r"'plane'.*airplane, automobile, bird"):
        SEMANTICS.cpu.changed(new_objects=["plane", "automobile"])


@pytest.mark.parametrize(
    ("before", "top", "bottom", "holds"),
    [(70, 59, 53, True), (70, 57, 50, False), (70, 59, 55, False), (45, 40, 30, False)],
)
def test_a_reset_must_recover_a_real_drop_and_beat_the_bottom(before, top, bottom, holds):
    one = Dissection(before, 50, 70, 50, np.ones(5), np.full(5, top), np.full(5, bottom))
    found = verdict("A4", RESNET, Dissection.stack([one] * 3, (1, 3)))
    assert (found == Verdict.HOLDS) == holds


@pytest.mark.parametrize(
    ("after_objects", "expected"), [((80, 60), Verdict.HOLDS), ((60, 80), Verdict.DOES_NOT_HOLD)]
)
def test_each_second_task_must_harm_its_own_group(after_objects, expected):
    after = np.array([[(60, 80)] * 3, [after_objects] * 3])
    one = Interference(np.full((3, 2), 90), after, np.ones(2), np.ones(2))
    assert verdict("A11a", SEMANTICS, Interference.stack([one] * 15, (1, 3, 5))) == expected


def test_a_peak_must_clear_both_ends_and_the_noise():
    places, noise = (0, 1, 0.5), np.array([[0, 0, 1], [0, 0, -1], [0, 0, 0]])
    assert peak(places, noise + np.array([1, 4, 9])) == (0.5, 5, True)
    assert not peak(places, noise + np.array([1, 7, 9])).clear
    assert not peak(places, [1, 4, 9] + 9 * noise).clear
    assert not peak(places, np.array([[1, 4, 9]])).clear
    with pytest.raises(CannotJudgeError):
        peak((0, 1), np.ones((3, 2)))


def test_statistics_alone_forget_nothing_where_there_are_none():
    settings = STATISTICS.quick.changed(networks=("vgg", "resnet"), dtype="float64")
    vgg, resnet = (STATISTICS.evaluate(settings)[i, 0] for i in range(2))
    np.testing.assert_array_equal(vgg.crossed[:, 0], vgg.crossed[:, 1])
    assert (resnet.crossed[:, 0] != resnet.crossed[:, 1]).any()
    assert resnet.after == dissect(settings.changed(runs=1), "resnet").recalibrated


def test_the_precision_reaches_training_and_not_the_stored_weights():
    full, mixed = (
        STATISTICS.quick.changed(networks="vgg", precision=name).first_network().head.weight
        for name in ("full", "bfloat16")
    )
    assert mixed.dtype == full.dtype
    assert 0 < (mixed - full).norm() < 0.05 * full.norm()


@pytest.mark.parametrize(
    ("full", "half", "hardware", "expected"),
    [
        (65, 62, "", Verdict.HOLDS),
        (52, 54, "", Verdict.HOLDS),
        (65, 54, "", Verdict.DOES_NOT_HOLD),
        (54, 65, "", Verdict.DOES_NOT_HOLD),
        (65, 62, "bfloat16", Verdict.NOT_RUN),
    ],
)
def test_two_precisions_agree_on_a_miss_as_on_a_hit(full, half, hardware, expected):
    def run(experiment, top, **provenance):
        one = Dissection(70, 50, 70, 50, np.linspace(1, 0.5, 5), np.full(5, top), np.full(5, 45))
        return Run(experiment, experiment.cpu, Dissection.stack([one] * 3, (1, 3)), provenance)

    runs = [run(VGG, full, hardware=hardware), run(VGG_BFLOAT16, half, hardware="bfloat16")]
    assert CLAIMS["A27"].assess(runs, "cpu").verdict == expected


def test_each_parts_fisher_information_is_the_median_of_its_definition():
    settings = FISHER.sentinel.changed(networks="vgg", fisher_examples=3)
    model, (old, _) = settings.first_network(), settings.tasks()
    fisher = dict.fromkeys((model.stage1, model.stage5, model.dense), 0)
    for log_probabilities in model(old.x_train[:3].double())[:, :5].log_softmax(1):
        for log_p, part in itertools.product(log_probabilities, fisher):
            gradients = torch.autograd.grad(log_p, list(part.parameters()), retain_graph=True)
            fisher[part] += log_p.exp().item() / 3 * torch.cat([g.ravel() for g in gradients]) ** 2
    expected = [values.median().item() for values in fisher.values()]
    assert expected[0] > 0
    np.testing.assert_allclose(importance(settings, "vgg").median[[0, 4, 5]], expected, rtol=1e-6)
    assert np.isnan(importance(settings, "resnet").median[5])


def test_networks_with_different_numbers_of_seeds_are_each_drawn_whole():
    def run(overlaps):
        seeds = [
            Interference(np.ones((3, 2)), np.ones((2, 3, 2)), np.ones(2), np.full(2, overlap))
            for overlap in overlaps
        ]
        result = Interference.stack(seeds * 3, (1, 3, len(seeds)))
        return Run(SEMANTICS, SEMANTICS.cpu.changed(runs=len(seeds)), result)

    figure = other_class({"few": run([0.2, 0.4]), "more": run([0.1, 0.2, 0.9])})
    heights = [bar.get_height() for bar in figure.axes[0].patches]
    assert heights == pytest.approx([0.3, 0.4, 0.3, 0.4])


@pytest.mark.parametrize(("network", "has_statistics"), [("resnet", True), ("vgg", False)])
def test_mixup_shows_redone_statistics_only_where_there_are_some(network, has_statistics):
    seeds = [Mixup(*np.full((4, 6), seed)) for seed in range(5)]
    run = Run(MIXUP, MIXUP.cpu.changed(networks=network), Mixup.stack(seeds, (1, 5)))
    _, labels = mixups({"path": run}).axes[0].get_legend_handles_labels()
    assert ("with statistics redone" in labels) == has_statistics
    finding = CLAIMS["A14a"].assess([run], "cpu").finding
    assert ("stored statistics" in finding.text) == has_statistics


@pytest.mark.parametrize(
    ("runs", "text"),
    [
        (3, "3 seeds each of the narrow ResNet and the narrow VGG"),
        (2, "3 seeds of the narrow ResNet and 2 seeds of the narrow VGG"),
    ],
)
def test_a_card_says_a_count_of_seeds_once_only_if_the_networks_share_it(runs, text):
    made = claim("T1", "Both.", RESNET, VGG, origin="ours")(lambda *_: Finding(""))
    both = [Run(RESNET, RESNET.cpu, None), Run(VGG, VGG.cpu.changed(runs=runs), None)]
    assert made.assess(both, "cpu").row("anatomy", "layers")["sample"] == text
