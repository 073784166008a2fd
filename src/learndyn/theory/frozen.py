"""The frozen-feature model of forgetting (Ramasesh, Dyer and Raghu, 2021).

Rows of G₁ and G₂ are fixed features of an old task's test examples and a new task's n training
examples. Only a readout learns, by gradient descent on the new task's mean cross-entropy, whose
gradient in the logits is D = (softmax(f₂) − Y) / n. It moves the old logits through Θ = G₁G₂ᵀ.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import softmax

from learndyn.base.checks import Array, as_array, as_count, as_number, as_positive, choose
from learndyn.base.errors import InputError, NumericalError


@dataclass(frozen=True)
class Descent:
    """The end of ``train_readout``.

    Attributes:
        readout: W, of shape (features, classes).
        old_logits: G₁W.
        scale: c, what weight decay leaves of the first readout.
        coefficients: A, of shape (new examples, classes). The old logits are c f₁(0) + ΘA.
        loss: The new task's loss before each step.
    """

    readout: Array
    old_logits: Array
    scale: float
    coefficients: Array
    loss: Array


def train_readout(
    old_features: Any,
    new_features: Any,
    labels: Any,
    readout: Any,
    *,
    steps: int,
    learning_rate: float | None = None,
    momentum: float = 0.0,
    weight_decay: float = 0.0,
) -> Descent:
    """Train the logits f = GW on the new task, with full batches, from W = ``readout``.

    ``labels`` are class numbers or rows of probabilities. The default rate, n / σ_max(G₂)², is
    always stable without momentum.

    >>> run = train_readout([[1, 0]], [[0, 1]], [0], [[1, 2], [0, 0]], steps=100)
    >>> run.old_logits  # The features are orthogonal, so nothing is forgotten.
    array([[1., 2.]])
    """
    old, new, w = _matched(old_features, new_features, readout)
    (end,) = _descend(old, new, labels, [w], steps, learning_rate, momentum, weight_decay)
    return end


def _descend(
    old: Array,
    new: Array,
    labels: Any,
    readouts: Sequence[Array],
    steps: int,
    learning_rate: float | None = None,
    momentum: float = 0.0,
    weight_decay: float = 0.0,
) -> list[Descent]:
    """Train several readouts side by side, so that a step reads the features once for all."""
    w = np.stack(readouts, axis=-1)  # Axes: feature, class, readout.
    targets = _targets(labels, len(new), w.shape[1])[..., None]
    if learning_rate is None:
        learning_rate = len(new) / max(float(np.linalg.norm(new, 2)) ** 2, np.finfo(float).tiny)
    rate = as_positive("learning_rate", learning_rate)
    momentum = as_number("momentum", momentum, 0, 1)
    decay = as_number("weight_decay", weight_decay, 0)
    losses = np.zeros((as_count("steps", steps, 0), len(readouts)))
    # W = c W₀ + G₂ᵀA at all times, so W, A and c take the same steps on their own gradients.
    state: list[Any] = [w, np.zeros((len(new), *w.shape[1:])), np.ones(())]
    velocities = [np.zeros_like(part) for part in state]
    for loss in losses:
        logits = np.tensordot(new, w, 1)
        if not np.abs(logits).max() < 1e100:
            raise NumericalError("The readout diverged. Lower learning_rate or weight_decay.")
        p = softmax(logits, axis=1)
        loss -= (targets * np.log(np.maximum(p, 1e-300))).sum(axis=(0, 1)) / len(new)
        d = (p - targets) / len(new)
        gradients = np.tensordot(new.T, d, 1), d, 0
        for part, velocity, gradient in zip(state, velocities, gradients, strict=True):
            velocity *= momentum
            velocity += gradient + decay * part
            part -= rate * velocity
    return [
        Descent(w[..., i], old @ w[..., i], float(state[2]), state[1][..., i], losses[:, i])
        for i in range(len(readouts))
    ]


def train_rotated(
    old_features: Any,
    new_features: Any,
    labels: Any,
    readout: Any,
    angles: Any,
    *,
    steps: int,
    form: str = "padded",
) -> list[Descent]:
    """Do ``rotate_features`` and then ``train_readout`` at each angle, for about the cost of one.

    The rotated features are G₂R, where RRᵀ = I. So training W on them is training RW on G₂.

    >>> ends = train_rotated([[1]], [[1]], [0], [[0, 1]], [0, np.pi / 2], steps=100)
    >>> [int(end.old_logits.argmax()) for end in ends]  # At a right angle it stays class 1.
    [0, 1]
    """
    old, new, w = _matched(old_features, new_features, readout)
    turns = [
        rotate_features(old, np.eye(len(w)), w, angle, form=form)
        for angle in as_array("angles", angles, 1)
    ]
    ends = _descend(old, new, labels, [turn @ start for _, turn, start in turns], steps)
    out = []
    for (seen, turn, start), end in zip(turns, ends, strict=True):
        moved = start + turn.T @ (end.readout - turn @ start)
        out.append(replace(end, readout=moved, old_logits=seen @ moved))
    return out


def readout_step(
    old_features: Any, new_features: Any, labels: Any, readout: Any, *, learning_rate: float
) -> tuple[Array, Array]:
    """Return one step's change of the old logits, −ηΘD, and the bound η ‖Θ(x,·)‖ ‖D(·,k)‖ on it."""
    old, new, w = _matched(old_features, new_features, readout)
    kernel = old @ new.T
    d = as_positive("learning_rate", learning_rate) * _residual(new @ w, labels)
    return -kernel @ d, np.outer(np.linalg.norm(kernel, axis=1), np.linalg.norm(d, axis=0))


def shared_layer_step(
    old_features: Any,
    new_features: Any,
    labels: Any,
    layer: Any,
    *,
    old_head: Any,
    new_head: Any,
    learning_rate: float,
    activation: str = "linear",
) -> Array:
    """Return one step's change of the old logits when each task has a head on one shared layer.

    The logits are fᵢ = φ(GM) hᵢ, for the ``layer`` M (features, units) and heads (units, classes).
    With B the slopes of φ, Δf₁ = −η [(Θ ((D h₂ᵀ) ∘ B₂)) ∘ B₁] h₁. That is −ηΘD h₂ᵀh₁ if φ is
    ``linear``. For ``relu`` it is exact as long as no unit changes sign.
    """
    old, new, m = _matched(old_features, new_features, layer)
    h1 = as_array("old_head", old_head, 2)
    h2 = as_array("new_head", new_head, 2)
    if not m.shape[1] == len(h1) == len(h2):
        raise InputError(f"Each head needs a row for each of the layer's {m.shape[1]} units.")
    threshold = choose("activation", activation, {"linear": -np.inf, "relu": 0.0})
    b1 = old @ m > threshold
    b2 = new @ m > threshold
    d = as_positive("learning_rate", learning_rate) * _residual((new @ m * b2) @ h2, labels)
    return -(old @ (new.T @ (d @ h2.T * b2)) * b1) @ h1


def rotate_features(
    old_features: Any, new_features: Any, readout: Any, angle: float, *, form: str = "padded"
) -> tuple[Array, Array, Array]:
    """Turn the new task's features away from the old one's. Return G₁, G₂ and W, after that.

    G₂G₂ᵀ is unchanged, so the new task is as easy as before. The ``padded`` form doubles the
    features and turns G₂ into the new half, which scales Θ by cos(angle) exactly. The ``paired``
    form turns in the planes of G₁'s i-th largest and i-th smallest singular directions.

    >>> old, new, _ = rotate_features([[1.0]], [[2.0]], [[1.0, 0.0]], np.pi / 3)
    >>> (old @ new.T).round(6)
    array([[1.]])
    """
    old, new, w = _matched(old_features, new_features, readout)
    cos = np.cos(as_number("angle", angle))
    sin = np.sin(angle)
    if choose("form", form, {"padded": True, "paired": False}):
        return np.hstack([old, 0 * old]), np.hstack([cos * new, sin * new]), np.vstack([w, 0 * w])
    axes = _principal_axes(old)
    half = len(axes) // 2
    small = axes[:, :half]
    large = axes[:, : -half - 1 : -1]
    x = new @ large
    y = new @ small
    turned = ((cos - 1) * x - sin * y) @ large.T + (sin * x + (cos - 1) * y) @ small.T
    return old, new + turned, w


def _principal_axes(features: Array) -> Array:
    """Return the singular directions as columns, weakest first, and the same on every machine.

    Where singular values tie, as they do at zero, rounding would choose the basis. There we take
    the one that also diagonalises diag(0, 1, 2, …).
    """
    values, axes = np.linalg.eigh(features.T @ features)
    ties = np.split(axes, 1 + np.flatnonzero(np.diff(values) > 1e-10 * values[-1]), axis=1)
    axes = np.hstack([tie @ np.linalg.eigh(tie.T * np.arange(len(tie)) @ tie)[1] for tie in ties])
    return axes * np.where(axes.sum(axis=0) < 0, -1, 1)


def two_input_error(angles: Any, unseen: float = 1.0) -> Array:
    """Return the first task's squared error after the second, in the smallest model with a hump.

    A linear student starts at zero and learns the teacher (a, b) to convergence on the input
    (1, 0), and then on (cos φ, sin φ). The error is b² cos²φ sin²φ, where b is ``unseen``.

    >>> two_input_error([0, np.pi / 4]).round(6)
    array([0.  , 0.25])
    """
    return (as_number("unseen", unseen) * np.sin(2 * as_array("angles", angles)) / 2) ** 2


def _matched(old: Any, new: Any, weights: Any) -> tuple[Array, Array, Array]:
    old = as_array("old_features", old, 2)
    new = as_array("new_features", new, 2)
    weights = as_array("The weights", weights, 2)
    if not old.shape[1] == new.shape[1] == len(weights):
        raise InputError(
            "Both tasks' features need a column for each row of the weights, "
            f"but the shapes are {old.shape}, {new.shape} and {weights.shape}."
        )
    return old, new, weights


def _targets(labels: Any, examples: int, classes: int) -> Array:
    y = as_array("labels", labels, 1, 2)
    if y.ndim == 1:
        y = (y[:, None] == np.arange(classes)).astype(float)
    if y.shape != (examples, classes) or y.min() < 0 or not np.allclose(y.sum(axis=1), 1):
        raise InputError(
            f"labels needs {examples} class numbers from 0 to {classes - 1}, "
            f"or as many rows of {classes} probabilities."
        )
    return y


def _residual(logits: Array, labels: Any) -> Array:
    return (softmax(logits, axis=1) - _targets(labels, *logits.shape)) / len(logits)
