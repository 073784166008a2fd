"""A dense block's passes over memory, compiled for one core.

The block's channels, and their errors, are held in *bands* of a few image rows, with the axes
(band, channel, pixel). A layer's bottleneck has the axes (band, pixel, channel). A pass does all
that it can with one band while that is in the cache.

An ``affine`` holds each channel's scale and shift, and ``sums`` are added to. For a bottleneck,
both are repeated to the length of an image's row, since longer loops are vectorised better.
"""

import numpy as np

from learndyn.base.checks import Array
from learndyn.base.compiling import cached_njit
from learndyn.continual.winograd.tiles import multiply
from learndyn.continual.winograd.vectors import LANES, ROWS

_compiled = cached_njit(fastmath={"reassoc", "contract", "nsz", "nnan"})


@_compiled
def _room(channels: int, bands: Array) -> Array:
    """The spare pixels keep the channels from falling on the same lines of the cache."""
    return np.zeros((channels + -channels % ROWS, bands.shape[2] + LANES), bands.dtype)


@_compiled
def _activate_band(out: Array, band: Array, affine: Array) -> None:
    zero = out.dtype.type(0)
    for c in range(affine.shape[1]):
        scale, shift = affine[0, c], affine[1, c]
        for p in range(band.shape[1]):
            out[c, p] = max(band[c, p] * scale + shift, zero)


@_compiled
def _gate_band(total: Array, errors: Array, band: Array, affine: Array, sums: Array) -> None:
    """Take errors back through ReLU and the scale. Sum those that pass, and times their inputs."""
    zero = band.dtype.type(0)
    for c in range(affine.shape[1]):
        scale, shift = affine[0, c], affine[1, c]
        plain = weighted = zero
        for p in range(band.shape[1]):
            x, error = band[c, p], errors[c, p]
            error = error if x * scale + shift > 0 else zero
            plain += error
            weighted += error * x
            total[c, p] += error * scale
        sums[0, c] += plain
        sums[1, c] += weighted


@_compiled
def append(bands: Array, start: int, pixels: Array, sums: Array) -> None:
    """Copy channels in from (band, pixel, channel), and sum them and their squares."""
    for b in range(len(bands)):
        for c in range(sums.shape[1]):
            line = bands[b, start + c]
            for p in range(len(line)):
                line[p] = pixels[b, p, c]
            plain = squares = line.dtype.type(0)
            for p in range(len(line)):
                plain += line[p]
                squares += line[p] * line[p]
            sums[0, c] += plain
            sums[1, c] += squares


@_compiled
def collect(pixels: Array, errors: Array, bands: Array, start: int, owed: Array) -> None:
    """Copy errors out to (band, pixel, channel), less an affine function of their channels."""
    for b in range(len(bands)):
        for c in range(owed.shape[1]):
            error, line = errors[b, start + c], bands[b, start + c]
            slope, offset = owed[0, c], owed[1, c]
            for p in range(len(line)):
                pixels[b, p, c] = error[p] - slope * line[p] - offset


@_compiled
def mix(narrow: Array, bands: Array, affine: Array, weight: Array, sums: Array) -> None:
    """Activate the bands and mix them into a bottleneck. Sum that, and its squares."""
    active = _room(len(weight), bands)
    for b in range(len(bands)):
        _activate_band(active, bands[b], affine)
        multiply(narrow[b], active[:, : bands.shape[2]].T, weight, False)
        rows = narrow[b].reshape(-1, sums.shape[1])
        for i in range(len(rows)):
            for j in range(rows.shape[1]):
                z = rows[i, j]
                sums[0, j] += z
                sums[1, j] += z * z


@_compiled
def unmix(
    errors: Array,
    bands: Array,
    affine: Array,
    weight: Array,
    sums: Array,
    gated: Array,
    narrow: Array,
    owed: Array,
) -> Array:
    """Take a bottleneck's ``gated`` errors back to the bands, and return the weight's gradient."""
    active, turned = _room(len(weight), bands), _room(weight.shape[1], bands)
    filled = np.zeros((len(active), weight.shape[1]), weight.dtype)
    filled[: len(weight)] = weight
    by_narrow, by_weight = np.empty_like(narrow[0]), np.zeros_like(filled)
    rows = by_narrow.reshape(-1, owed.shape[1])
    for b in range(len(bands)):
        error, z = gated[b].reshape(rows.shape), narrow[b].reshape(rows.shape)
        for i in range(len(rows)):
            for j in range(rows.shape[1]):
                rows[i, j] = error[i, j] - owed[0, j] * z[i, j] - owed[1, j]
        _activate_band(active, bands[b], affine)
        multiply(by_weight, active, by_narrow, True)
        for p in range(len(by_narrow)):
            for c in range(by_narrow.shape[1]):
                turned[c, p] = by_narrow[p, c]
        multiply(active, filled, turned[:, : bands.shape[2]], False)
        _gate_band(errors[b], active, bands[b], affine, sums)
    return by_weight[: len(weight)]


@_compiled
def activate(out: Array, narrow: Array, affine: Array) -> None:
    """Apply a bottleneck's BatchNorm and ReLU."""
    out, narrow = out.reshape(-1, affine.shape[1]), narrow.reshape(-1, affine.shape[1])
    zero = out.dtype.type(0)
    for i in range(len(out)):
        for j in range(out.shape[1]):
            out[i, j] = max(narrow[i, j] * affine[0, j] + affine[1, j], zero)


@_compiled
def gate(errors: Array, narrow: Array, affine: Array, sums: Array) -> None:
    """Do for a bottleneck what ``_gate_band`` does for a band, in place."""
    errors, narrow = errors.reshape(-1, affine.shape[1]), narrow.reshape(-1, affine.shape[1])
    zero = errors.dtype.type(0)
    for i in range(len(errors)):
        for j in range(errors.shape[1]):
            z, error, scale = narrow[i, j], errors[i, j], affine[0, j]
            error = error if z * scale + affine[1, j] > 0 else zero
            sums[0, j] += error
            sums[1, j] += error * z
            errors[i, j] = error * scale


@_compiled
def pool(out: Array, bands: Array, affine: Array, width: int) -> None:
    """Activate the bands, and sum each square of four pixels."""
    active = np.empty_like(bands[0])
    pairs = active.reshape(-1, 2, width)
    for b in range(len(bands)):
        _activate_band(active, bands[b], affine)
        cells = out[b].reshape(len(pairs), width // 2)
        for i in range(len(pairs)):
            for j in range(width // 2):
                upper = pairs[i, 0, 2 * j] + pairs[i, 0, 2 * j + 1]
                cells[i, j] = upper + pairs[i, 1, 2 * j] + pairs[i, 1, 2 * j + 1]


@_compiled
def unpool(
    errors: Array, bands: Array, affine: Array, sums: Array, by_out: Array, width: int
) -> None:
    """Set the bands' errors from those of their pooled sums."""
    spread = np.empty_like(bands[0])
    pairs = spread.reshape(-1, 2, width)
    for b in range(len(bands)):
        cells = by_out[b].reshape(len(pairs), width // 2)
        for i in range(len(pairs)):
            for j in range(width // 2):
                pairs[i, 0, 2 * j] = pairs[i, 0, 2 * j + 1] = cells[i, j]
                pairs[i, 1, 2 * j] = pairs[i, 1, 2 * j + 1] = cells[i, j]
        errors[b] = 0
        _gate_band(errors[b], spread, bands[b], affine, sums)
