"""One batch's way through a dense block and back, differentiated by hand.

Each of the block's channels is stored and measured once, though every later layer normalises it.
BatchNorm's gradient has a part that comes through the batch's mean and variance. That part is
affine in the channel, so its two coefficients are added up over the layers, and it is paid once.
"""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from learndyn.base.checks import Array
from learndyn.continual.dense import passes
from learndyn.continual.winograd.tiles import convolve, filter_gradient
from learndyn.continual.winograd.vectors import LANES, SPREAD

_ROWS = 8  # Of an image, in a band.
_GROUP = 4096  # Pixels that are activated and convolved together, and stay in the cache.
_SIDE = 4  # Of Winograd's tiles.
_SPREAD = SPREAD[_SIDE]

Gradients = dict[Tensor, Array]


class Layer(NamedTuple):
    """The parts of a ``DenseLayer`` that have parameters."""

    first: nn.BatchNorm2d
    mix: nn.Conv2d
    second: nn.BatchNorm2d
    grow: nn.Conv2d


class _Norm:
    """A BatchNorm layer on one batch, given the sums of its inputs and of their squares."""

    def __init__(self, layer: Any, sums: Array, count: int) -> None:
        self.layer, self.count = layer, count
        self.mean, square = self._by_channel(sums) / count
        variance = np.maximum(square - self.mean**2, 0)
        self.deviation = np.sqrt(variance + layer.eps)
        self.scale = layer.weight.numpy() / self.deviation
        self.affine = self._laid_out(self.scale, layer.bias.numpy() - self.scale * self.mean, sums)
        for running, value in (
            (layer.running_mean, self.mean),
            (layer.running_var, variance * count / (count - 1)),
        ):
            running.lerp_(torch.from_numpy(value).to(running), layer.momentum)
        layer.num_batches_tracked.add_(1)

    def backward(self, sums: Array, gradients: Gradients) -> Array:
        """Given a gate's sums, return the slope and offset of what the errors still owe."""
        by_bias, weighted = self._by_channel(sums)
        by_weight = (weighted - self.mean * by_bias) / self.deviation
        gradients |= {self.layer.weight: by_weight, self.layer.bias: by_bias}
        slope = self.scale * by_weight / (self.deviation * self.count)
        return self._laid_out(slope, self.scale * by_bias / self.count - slope * self.mean, sums)

    def _by_channel(self, sums: Array) -> Array:
        return sums.reshape(2, -1, self.layer.num_features).sum(axis=1, dtype=np.float64)

    def _laid_out(self, first: Array, second: Array, sums: Array) -> Array:
        repeats = sums.shape[1] // len(first)
        return np.tile([first, second], repeats).astype(self.layer.weight.numpy().dtype)


class Block:
    """Dense layers, then a BatchNorm, a ReLU and the mean of each square of four pixels."""

    def __init__(self, layers: Sequence[Layer], norm: nn.BatchNorm2d, images: Tensor) -> None:
        self.layers, self.norm = layers, norm
        self.examples, self.inputs, self.height, self.width = images.shape
        self.count = self.examples * self.height * self.width
        self.band = self.width * math.gcd(self.height, _ROWS)
        self.dtype = images.detach().numpy().dtype
        self.saved: list[tuple[_Norm, Array, _Norm, Array]] = []

    def forward(self, images: Tensor) -> Tensor:
        shape = self.count // self.band, self.norm.num_features, self.band
        self.bands = np.empty(shape, self.dtype)
        sums = np.zeros((2, self.inputs))
        pixels = images.permute(0, 2, 3, 1).contiguous().numpy()
        passes.append(self.bands, 0, self._banded(pixels), sums)
        for layer in self.layers:
            sums = np.hstack([sums, self._grow(layer, sums)])
        self.last = _Norm(self.norm, sums, self.count)
        out = np.empty((*shape[:2], self.band // 4), self.dtype)
        passes.pool(out, self.bands, self.last.affine / 4, self.width)
        pooled = torch.from_numpy(out).transpose(1, 2).contiguous()
        return pooled.view(self.examples, self.height // 2, self.width // 2, -1).permute(0, 3, 1, 2)

    def backward(self, by_out: Tensor) -> tuple[Tensor, Gradients]:
        gradients: Gradients = {}
        cells = by_out.permute(0, 2, 3, 1).reshape(len(self.bands), self.band // 4, -1)
        errors, sums = np.empty_like(self.bands), np.zeros(self.last.affine.shape)
        spread = (cells.transpose(1, 2).contiguous() / 4).numpy()
        passes.unpool(errors, self.bands, self.last.affine, sums, spread, self.width)
        owed = self.last.backward(sums, gradients)
        for index in reversed(range(len(self.layers))):
            owed = self._shrink(index, errors, owed, gradients)
        by_images = np.empty((self.examples, self.height, self.width, self.inputs), self.dtype)
        passes.collect(self._banded(by_images), errors, self.bands, 0, owed)
        return torch.from_numpy(by_images).permute(0, 3, 1, 2), gradients

    def _grow(self, layer: Layer, sums: Array) -> Array:
        """Append a layer's channels, and return their sums."""
        first = _Norm(layer.first, sums, self.count)
        weight = layer.mix.weight.flatten(1).T.contiguous().numpy()
        narrow = np.empty((self.examples, self.height, self.width, weight.shape[1]), self.dtype)
        narrow_sums = np.zeros((2, narrow[0, 0].size), self.dtype)
        passes.mix(self._banded(narrow), self.bands, first.affine, weight, narrow_sums)
        second = _Norm(layer.second, narrow_sums, self.count)
        self.saved.append((first, weight, second, narrow))

        growth = layer.grow.out_channels
        filters = self._filters(layer.grow.weight.permute(2, 3, 1, 0))
        new_sums, bias = np.zeros((2, growth)), np.zeros(filters.shape[3], self.dtype)
        for _, bands, active, new in self._groups(narrow, second, len(bias)):
            convolve(active, filters, bias, new)
            passes.append(self.bands[bands], len(weight), self._banded(new), new_sums)
        return new_sums

    def _shrink(self, index: int, errors: Array, owed: Array, gradients: Gradients) -> Array:
        """Take the errors of a layer's channels back to earlier ones. Return what those owe."""
        layer, (first, weight, _, narrow) = self.layers[index], self.saved[index]
        start = len(weight)
        own = owed[:, start:].copy()
        gated, narrow_owed = self._to_bottleneck(index, errors, own, gradients)
        sums = np.zeros((2, start))
        back = self._banded(gated), self._banded(narrow), narrow_owed
        by_weight = passes.unmix(errors, self.bands, first.affine, weight, sums, *back)
        gradients[layer.mix.weight] = by_weight.T[..., None, None]
        return owed[:, :start] + first.backward(sums, gradients)

    def _to_bottleneck(
        self, index: int, errors: Array, owed: Array, gradients: Gradients
    ) -> tuple[Array, Array]:
        """Go back through a layer's 3×3 convolution and its ReLU. Return errors, and their debt."""
        layer, (_, weight, second, narrow) = self.layers[index], self.saved[index]
        start, growth = len(weight), layer.grow.out_channels
        filters = self._filters(layer.grow.weight.permute(2, 3, 0, 1).flip(0, 1))
        gated, sums = np.empty_like(narrow), np.zeros_like(second.affine)
        bias = np.zeros(narrow.shape[3], self.dtype)
        wide = np.zeros((_SIDE + 2, _SIDE + 2, len(bias), growth + -growth % LANES), self.dtype)
        for some, bands, active, by_new in self._groups(narrow, second, wide.shape[3]):
            passes.collect(self._banded(by_new), errors[bands], self.bands[bands], start, owed)
            wide += filter_gradient(active, by_new, _SIDE)[0]
            convolve(by_new, filters, bias, gated[some])
            passes.gate(gated[some], narrow[some], second.affine, sums)
        by_filters = (_SPREAD.T @ wide.reshape(len(_SPREAD), -1)).reshape(3, 3, *wide.shape[2:])
        gradients[layer.grow.weight] = by_filters[..., :growth].transpose(3, 2, 0, 1)
        return gated, second.backward(sums, gradients)

    def _groups(
        self, narrow: Array, norm: _Norm, lanes: int
    ) -> Iterator[tuple[slice, slice, Array, Array]]:
        """Yield some examples, their bands, their active bottleneck, and room for new channels."""
        area = self.height * self.width
        size, bands = -(-_GROUP // area), area // self.band
        active = np.empty_like(narrow[:size])
        new = np.zeros((*active.shape[:3], lanes), self.dtype)
        for i in range(0, self.examples, size):
            some = slice(i, i + size)
            count = len(narrow[some])
            passes.activate(active[:count], narrow[some], norm.affine)
            yield some, slice(i * bands, (i + size) * bands), active[:count], new[:count]

    def _banded(self, images: Array) -> Array:
        return images.reshape(-1, self.band, images.shape[3])

    def _filters(self, weight: Tensor) -> Array:
        """Return GgGᵀ, with outputs of zeros to make up a whole number of lanes."""
        filled = nn.functional.pad(weight, (0, -weight.shape[3] % LANES)).numpy()
        wide = _SPREAD.astype(self.dtype) @ filled.reshape(9, -1)
        return wide.reshape(_SIDE + 2, _SIDE + 2, *filled.shape[2:])
