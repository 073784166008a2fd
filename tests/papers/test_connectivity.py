import numpy as np
import pytest
import torch

from learndyn.base.errors import InputError
from learndyn.continual import Stable, train
from learndyn.continual.checkpoint import Checkpoint
from learndyn.lab.claims import Verdict
from learndyn.lab.experiment import Run
from learndyn.papers.connectivity.chain import OnChain
from learndyn.papers.connectivity.curvature.experiments import CURVATURE
from learndyn.papers.connectivity.lines.claims import only_multitask_is_flat
from learndyn.papers.connectivity.lines.experiments import elementwise_cka
from learndyn.papers.connectivity.mcsgd.experiments import ABLATION, PERMUTED_ABLATION
from learndyn.papers.connectivity.recipe import Scores
from learndyn.papers.connectivity.table.claims import c5a, c5g
from learndyn.papers.connectivity.table.experiments import PAPER, TABLE
from learndyn.papers.connectivity.table.published import AS_PUBLISHED


def test_table_1_is_at_the_papers_size():
    for column, cells in TABLE.items():
        for cell in cells.values():
            assert (cell.cpu.tasks, cell.cpu.tests, cell.cpu.held_out) == (20, None, 0)
            assert (cell.cpu.runs, cell.gpu.runs) == (3 if column == "cifar" else 5, 5)


def test_an_interrupted_cell_keeps_its_finished_seeds_and_tasks(tmp_path, monkeypatch):
    monkeypatch.setenv("LEARNDYN_CACHE", str(tmp_path))
    cell = TABLE["rotated"]["mc-sgd"]
    settings, saves, save = cell.sentinel.changed(runs=2), [], Checkpoint.save

    def save_and_stop_once(self, state):
        save(self, state)
        saves.append(state["done"])
        if len(saves) == 5:
            raise KeyboardInterrupt

    monkeypatch.setattr(Checkpoint, "save", save_and_stop_once)
    with pytest.raises(KeyboardInterrupt):
        cell.run(settings, jobs=1)
    resumed = cell.run(settings, jobs=1).result
    assert saves == [1, 2, 3, 1, 2, 3]
    np.testing.assert_equal(resumed.arrays(), cell.evaluate(settings).arrays())


@pytest.mark.parametrize("experiment", [ABLATION, PERMUTED_ABLATION])
def test_a_shared_chain_gives_the_real_methods_weights(experiment):
    settings = experiment.sentinel
    method, tasks = settings.build_method(), settings.sequence()

    def run(method):
        model = settings.network(settings.dropout)
        return train(model, tasks, method, snapshots=True, **settings.training())

    chain = run(Stable(decay=method.decay, floor=method.floor)).snapshots
    np.testing.assert_array_equal(run(OnChain(method, chain)).loss, run(method).loss)


def test_elementwise_cka_is_the_entry_by_entry_product():
    a, b = np.random.default_rng(0).random((2, 6, 4))
    k, m = ((np.eye(6) - 1 / 6) ** 2 * (x @ x.T) for x in (a, b))
    expected = (k * m).sum() / np.linalg.norm(k) / np.linalg.norm(m)
    assert elementwise_cka(torch.tensor(a), torch.tensor(b)) == pytest.approx(expected)


def test_the_reach_of_a_parabola_is_where_the_remainder_passes_the_error():
    alphas, fields = np.linspace(0, 1, 201), dict.fromkeys(CURVATURE.result_type.__annotations__)
    loss = 1 + 2 * alphas + 3 * alphas**2 + np.outer([0.4, 0.01], alphas**3)
    known = {"loss": loss, "slope": np.full(2, 2), "curvature": np.full(2, 6), "length": 10}
    reach = CURVATURE.result_type(**fields | known).reach(0.05)
    np.testing.assert_allclose(reach, [5, np.nan], atol=1e-3)


@pytest.mark.parametrize(
    ("rises", "holds"), [((0.3, 0.09), True), ((0.05, 0), False), ((5, 0.11), False)]
)
def test_a_flat_line_needs_a_contrast(rises, holds):
    assert only_multitask_is_flat(np.array(rises)) == holds


@pytest.mark.parametrize(
    ("errors", "leads", "close"),
    [
        ({"mc-sgd": -2.9, "ewc": 4.9}, True, True),
        ({"mc-sgd": 3.1}, True, False),
        ({"multitask": 5.1}, True, False),
        ({"naive": -5.1}, True, False),
        ({"mc-sgd": -2.9, "stable": 4.9}, False, True),
    ],
)
def test_a_columns_order_is_judged_apart_from_its_numbers(errors, leads, close):
    runs = {}
    for row, cell in [*TABLE["permuted"].items(), *AS_PUBLISHED["permuted"].items()]:
        accuracy = np.full((1, 2, 2), (PAPER["permuted"][row] + errors.get(row, 0)) / 100)
        runs[cell] = Run(cell, cell.cpu, Scores(accuracy, accuracy[:, 0], accuracy[:, 0]))
    found = [each.assess([runs[need] for need in each.needs], "cpu").verdict for each in (c5a, c5g)]
    assert [verdict == Verdict.HOLDS for verdict in found] == [leads, close]


def test_held_out_images_are_training_images_that_are_not_trained_on():
    settings = TABLE["rotated"]["naive"].quick
    whole, split = settings.data(), settings.changed(held_out=500).data()
    assert len(split.y_test) == 500
    assert (np.concatenate([split.x_train, split.x_test]) == whole.x_train).all()


@pytest.mark.parametrize(
    ("changes", "message"),
    [({"options": {"decya": 1}}, "decay, floor"), ({"options": {"decay": 2}}, "between 0 and 1")],
)
def test_a_bad_option_is_refused_with_the_settings(changes, message):
    with pytest.raises(InputError, match=message):
        TABLE["rotated"]["stable"].quick.changed(**changes)
