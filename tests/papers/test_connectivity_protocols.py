"""The ways in which Table 1's code bases differ, each against its definition."""

import numpy as np
import pytest
import torch
from scipy import stats
from torch import nn

from learndyn.continual import Task, train
from learndyn.lab.store import load_run, stored_path
from learndyn.nets import MLP, ReducedResNet18
from learndyn.papers.connectivity import networks
from learndyn.papers.connectivity.equal.experiments import TUNED_RUNS
from learndyn.papers.connectivity.equal.leads import lead
from learndyn.papers.connectivity.equal.searches import SEARCHES
from learndyn.papers.connectivity.recipe import Accuracies
from learndyn.papers.connectivity.search import climb, for_tuning, tunable
from learndyn.papers.connectivity.table import space
from learndyn.papers.connectivity.table.published import AS_PUBLISHED, PROTOCOLS
from learndyn.papers.connectivity.variants import DecayingReplay, Pooled, Unshuffled


def batches_of(method, task_count=2, size=30):
    """Each example's first input is its number, counted over all the tasks."""
    seen = []

    class Watched(type(method)):
        def step(self, lesson, batch):
            seen.append((lesson.index, batch.inputs[:, 0].int().tolist()))

    numbers = torch.arange(task_count * size).float().view(task_count, size, 1)
    tasks = [Task(x, [0] * size, x[:1], [0]) for x in numbers]
    train(nn.Linear(1, 2), tasks, Watched(**vars(method)), learning_rate=0.1, batch_size=10)
    return seen


def test_unshuffled_keeps_the_data_sets_order():
    assert [n for _, batch in batches_of(Unshuffled()) for n in batch] == list(range(60))


def test_pooled_makes_one_pass_over_a_draw_from_all_tasks():
    seen = batches_of(Pooled(examples=40))
    drawn = [n for _, batch in seen for n in batch]
    assert {task for task, _ in seen} == {1}
    assert len(drawn) == len(set(drawn)) == 40
    assert any(min(batch) < 30 <= max(batch) for _, batch in seen)


def test_a_decay_changes_replay_only_if_it_is_below_one():
    x, y = torch.eye(4).repeat(5, 1), torch.arange(4).repeat(5)
    tasks = [Task(x, y, x, y), Task(x, 3 - y, x, 3 - y)]

    def weights(method):
        run = train(MLP((4, 5, 4), seed=0), tasks, method, learning_rate=0.1, batch_size=4)
        return nn.utils.parameters_to_vector(run.model.parameters())

    torch.testing.assert_close(weights(DecayingReplay()), weights("replay"))
    assert not torch.allclose(weights(DecayingReplay(decay=0.5)), weights("replay"))


def test_dropout_in_tests_drops_its_share_and_keeps_the_mean():
    model = MLP((1, 20_000, 1), dropout=0.25, seed=0).eval()
    networks.keep_dropout_on(model)
    (layer,) = (each for each in model.modules() if hasattr(each, "p"))
    kept = layer(torch.ones(1, 20_000))
    assert (kept == 0).float().mean() == pytest.approx(0.25, abs=0.02)
    assert kept.mean() == pytest.approx(1, abs=0.03)


def test_the_tensorflow_start_is_a_normal_cut_at_two_deviations():
    layer = networks.as_tensorflow_mlp(nn.Linear(300, 300)).requires_grad_(False)
    assert layer.weight.abs().max() <= 0.2
    assert layer.weight.std() == pytest.approx(0.08796, abs=1e-3)
    assert torch.equal(layer.bias, torch.full((300,), 0.1))


def test_stable_sgds_blocks_have_one_convolution_each():
    def convolutions(model):
        return sum(getattr(layer, "kernel_size", None) == (3, 3) for layer in model.modules())

    model = ReducedResNet18(10, width=2)
    assert convolutions(model) == 1 + 16
    assert convolutions(networks.with_stable_blocks(model)) == 1 + 8


def test_a_search_keeps_to_its_budget_and_to_a_seed_of_its_own():
    def score(values):
        return -np.hypot(values["x"] - 3, values["y"] - 1)

    ladders = dict.fromkeys("xy", range(6))
    assert max(climb(score, {"x": 0, "y": 4}, ladders, 30), key=lambda run: run[1])[1] == 0
    assert len(climb(score, {"x": 0, "y": 4}, ladders, 3)) == 3
    protocol = PROTOCOLS["permuted"]["replay"]
    assert for_tuning(protocol).seed not in protocol.seeds()


@pytest.mark.parametrize("column", TUNED_RUNS)
def test_the_table_on_equal_terms_uses_each_searchs_best_run(column):
    for row, cell in TUNED_RUNS[column].items():
        search = SEARCHES[column][row]
        run = load_run(search, search.cpu, stored_path("connectivity", search))
        best = run.result.best(run.settings)
        assert {name: tunable(cell.cpu)[name] for name in best} == best
        assert for_tuning(search.cpu).seed not in cell.cpu.seeds()
        assert search.cpu.held_out > 0 == cell.cpu.held_out


@pytest.mark.parametrize("column", TUNED_RUNS)
def test_equal_terms_share_the_network_the_tasks_and_the_budget(column):
    own = {"method", "options", "learning_rate", "batch_size", "momentum", "dropout"}
    terms = {cell.cpu.model_dump_json(exclude=own) for cell in TUNED_RUNS[column].values()}
    assert len(terms) == len({search.cpu.budget for search in SEARCHES[column].values()}) == 1


def test_a_lead_has_the_interval_of_a_paired_t_test():
    first, second = map(Accuracies, np.random.default_rng(0).random((2, 5, 3, 3)))
    expected = stats.ttest_rel(first.average, second.average).confidence_interval()
    assert lead(first, second).interval == pytest.approx(tuple(expected))


def test_draws_fill_the_authors_space_and_keep_off_the_tests_seeds():
    recipes = [space.recipe(0, draw) for draw in space.DRAWS.gpu.draws]
    for name, (low, high) in space.RANGES.items():
        shares = [(recipe[name] - low) / (high - low) for recipe in recipes]
        assert 0 <= min(shares) < 0.1 and 0.9 < max(shares) <= 1
    for name, values in space.CHOICES.items():
        assert {recipe[name] for recipe in recipes} == set(values)
    cell = space.at(recipes[0]).cpu
    assert {name: tunable(cell)[name] for name in recipes[0]} == recipes[0]
    assert space.climb_from(recipes[0]).cpu.start().items() <= recipes[0].items()
    assert for_tuning(space.DRAWS.cpu).seed not in cell.seeds()
    drawn = space.DRAWS.evaluate(space.DRAWS.sentinel)
    assert drawn.values.ravel().tolist() == list(recipes[0].values())


@pytest.fixture(scope="module")
def searched():
    stored = (
        load_run(each, each.cpu, stored_path("connectivity", each))
        for each in (space.DRAWS, space.REPEAT, space.CLIMB)
    )
    return space.tried(*stored)


def test_the_climb_starts_from_the_best_draw_and_each_step_moves_one_setting(searched):
    runs = searched
    draws = [runs[f"draw {draw}"] for draw in range(space.DRAW_COUNT)]
    assert [values for values, _ in draws] == [space.recipe(0, i) for i in range(len(draws))]
    again = {i: runs[f"{i} again"] for i in np.argsort([score for _, score in draws])[-2:]}
    assert all(values == draws[i][0] for i, (values, _) in again.items())
    assert max(again, key=lambda i: again[i][1] + draws[i][1]) == space.BEST_DRAW
    steps = [again[space.BEST_DRAW], *(run for name, run in runs.items() if "step" in name)]
    assert len(steps) > 1
    for i, (values, _) in enumerate(steps[1:], 1):
        best, _ = max(steps[:i], key=lambda run: run[1])
        assert sum(values[name] != best[name] for name in best) == 1


def test_mcsgds_cell_as_published_has_the_best_recipe_of_the_stored_search(searched):
    best, _ = max(searched.values(), key=lambda run: run[1])
    cell = AS_PUBLISHED["cifar"]["mc-sgd"].cpu
    assert {name: tunable(cell)[name] for name in best} == best
    assert cell.held_out == 0
