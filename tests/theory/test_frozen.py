"""The formulas themselves are checked against autograd in tests/papers/test_anatomy.py."""

import numpy as np
import pytest

from learndyn.base.errors import InputError, NumericalError
from learndyn.theory.frozen import (
    readout_step,
    rotate_features,
    shared_layer_step,
    train_readout,
    train_rotated,
)


def problem(seed, features=6):
    rng = np.random.default_rng(seed)
    old, new, readout = (rng.normal(size=s) for s in [(9, features), (7, features), (features, 3)])
    return old, new, rng.integers(3, size=7), readout


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("form", ["padded", "paired"])
def test_a_rotation_keeps_the_new_tasks_kernel_and_the_old_logits(seed, form):
    old, new, _, readout = problem(seed, features=5 + seed)
    g1, g2, w = rotate_features(old, new, readout, 0.4 * seed, form=form)
    np.testing.assert_allclose(g2 @ g2.T, new @ new.T, atol=1e-12)
    np.testing.assert_allclose(g1 @ w, old @ readout)
    if form == "padded":
        np.testing.assert_allclose(g1 @ g2.T, np.cos(0.4 * seed) * old @ new.T, atol=1e-12)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("form", ["padded", "paired"])
def test_all_angles_at_once_equal_each_angle_alone(seed, form):
    old, new, labels, readout = problem(seed, features=5 + seed)
    angles = [0, 0.3, np.pi / 2]
    ends = train_rotated(old, new, labels, readout, angles, steps=40, form=form)
    for angle, end in zip(angles, ends, strict=True):
        g1, g2, w = rotate_features(old, new, readout, angle, form=form)
        for name, value in vars(train_readout(g1, g2, labels, w, steps=40)).items():
            np.testing.assert_allclose(getattr(end, name), value, atol=1e-11)


def test_the_paired_rotation_turns_the_busiest_direction_into_the_idlest():
    _, turned, _ = rotate_features(
        np.diag([3, 2, 1]), [[1, 0, 0]], np.eye(3), np.pi / 2, form="paired"
    )
    np.testing.assert_allclose(np.abs(turned), [[0, 0, 1]], atol=1e-12)


@pytest.mark.parametrize("seed", range(5))
def test_the_paired_rotation_ignores_the_order_of_too_few_examples(seed):
    """With fewer examples than features, rounding must not choose among the unused directions."""
    old, new, _, readout = problem(seed, features=20)
    forwards, backwards = (
        rotate_features(rows, new, readout, 1.0, form="paired")[1] for rows in (old, old[::-1])
    )
    np.testing.assert_allclose(forwards, backwards, atol=1e-9)


@pytest.mark.parametrize("seed", range(5))
def test_the_default_rate_always_descends(seed):
    old, new, labels, readout = problem(seed)
    assert (
        np.diff(train_readout(old, 10**seed * new, labels, readout, steps=50).loss) <= 1e-9
    ).all()


def test_the_bound_is_reached_by_a_single_example():
    old, new, labels, readout = problem(0)
    change, bound = readout_step(old, new[:1], labels[:1], readout, learning_rate=0.1)
    np.testing.assert_allclose(np.abs(change), bound)


def test_orthogonal_heads_protect_a_linear_layer_but_not_a_relu_one():
    old, new, labels, _ = problem(0)
    layer, heads = np.random.default_rng(1).normal(size=(6, 2)), {"learning_rate": 0.1}
    heads |= {"old_head": [[1, 2, 3], [1, 2, 3]], "new_head": [[1, 0, 2], [-1, 0, -2]]}
    assert np.abs(shared_layer_step(old, new, labels, layer, **heads)).max() < 1e-14
    assert (
        np.abs(shared_layer_step(old, new, labels, layer, **heads, activation="relu")).max() > 0.01
    )


def test_bad_input_is_refused():
    old, new, labels, readout = problem(0)
    with pytest.raises(InputError, match=r"\(9, 6\), \(7, 5\)"):
        train_readout(old, new[:, :5], labels, readout, steps=1)
    with pytest.raises(InputError, match="from 0 to 2"):
        train_readout(old, new, labels + 3, readout, steps=1)
    with pytest.raises(NumericalError, match="learning_rate"):
        train_readout(old, new, labels, readout, steps=999, learning_rate=9, weight_decay=1)
