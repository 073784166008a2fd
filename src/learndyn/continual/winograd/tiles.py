"""Winograd's 3×3 convolution, compiled for one core.

A patch d of the image and a filter g give a square tile of the output as Aᵀ[(GgGᵀ) ⊙ (BᵀdB)]A.
For a tile of side 4 that is 36 products, where the definition takes 144. Summed over the input
channels, each of the 36 is a product of matrices.

Images are C-ordered (example, row, column, channel), with a multiple of ``LANES`` channels.
"""

import numpy as np
from numba import njit

from learndyn.base.checks import Array
from learndyn.continual.winograd.vectors import (
    CHANNELS,
    LANES,
    ROWS,
    from_patch,
    from_tile,
    prefetch,
    strips,
    to_tile,
)

_BLOCK = 32  # Tiles that are transformed together, and stay in the cache.
_LINE = 16  # Numbers in a line of the cache.


@njit(cache=True, inline="always")
def multiply(out: Array, a: Array, b: Array, add: bool) -> None:
    """Set ``out`` to ``a @ b``, or ``add`` that.

    The rows of ``out`` and ``a`` may be overrun, up to a multiple of ``ROWS``.
    """
    for column in range(0, b.shape[1], LANES):
        for row in range(0, a.shape[0], ROWS):
            strips(out, a, b, row, column, add)


@njit(cache=True, inline="always")
def _fetch_ahead(images: Array, tile: int, side: int) -> None:
    """Have about one tile of an image read from memory, while the products are taken."""
    size = side**2 * images.shape[3]
    for index in range(tile * size, (tile + 1) * size, _LINE):
        prefetch(images, index)


@njit(cache=True)
def _corners(images: Array, side: int) -> Array:
    """List each tile's example, top row and left column."""
    count, height, width, _ = images.shape
    return np.array(
        [
            (n, i, j)
            for n in range(count)
            for i in range(0, height, side)
            for j in range(0, width, side)
        ]
    )


@njit(cache=True)
def _block(images: Array, side: int) -> Array:
    """The spare tile keeps the planes from falling on the same lines of the cache."""
    return np.zeros((side + 2, side + 2, _BLOCK + 1, images.shape[3]), images.dtype)


@njit(cache=True)
def _fill(block: Array, images: Array, corners: Array, side: int) -> None:
    for tile in range(len(corners)):
        n, i, j = corners[tile, 0], corners[tile, 1], corners[tile, 2]
        for channel in range(0, images.shape[3], CHANNELS):
            from_patch(images, n, i - 1, j - 1, block, tile, channel, side)


@njit(cache=True)
def convolve(images: Array, filters: Array, bias: Array, out: Array) -> None:
    """Convolve with GgGᵀ, whose axes are (row, column, input channel, output channel)."""
    side = len(filters) - 2
    corners = _corners(images, side)
    patches, products = _block(images, side), _block(out, side)
    for start in range(0, len(corners), _BLOCK):
        some = corners[start : start + _BLOCK]
        _fill(patches, images, some, side)
        for plane, (i, j) in enumerate(np.ndindex(side + 2, side + 2)):
            _fetch_ahead(images, start + _BLOCK + plane, side)
            _fetch_ahead(out, start + plane, side)
            multiply(products[i, j], patches[i, j, : len(some)], filters[i, j], False)
        for tile in range(len(some)):
            n, i, j = some[tile, 0], some[tile, 1], some[tile, 2]
            for channel in range(len(bias)):  # Row 1 of A is all ones, so this reaches every pixel.
                products[1, 1, tile, channel] += bias[channel]
            for channel in range(0, len(bias), CHANNELS):
                to_tile(out, n, i, j, products, tile, channel, side)


@njit(cache=True)
def filter_gradient(images: Array, errors: Array, side: int) -> tuple[Array, Array]:
    """Return the gradients by GgGᵀ and by the bias, given the ``errors``: that by the output."""
    corners = _corners(images, side)
    patches, tiles = _block(images, side), _block(errors, side)
    by_filters = np.empty((side + 2, side + 2, images.shape[3], errors.shape[3]), images.dtype)
    by_bias = np.zeros(errors.shape[3], images.dtype)
    for start in range(0, len(corners), _BLOCK):
        some = corners[start : start + _BLOCK]
        _fill(patches, images, some, side)
        for tile in range(len(some)):
            n, i, j = some[tile, 0], some[tile, 1], some[tile, 2]
            for channel in range(0, len(by_bias), CHANNELS):
                from_tile(errors, n, i, j, tiles, tile, channel, side)
            for channel in range(len(by_bias)):
                by_bias[channel] += tiles[1, 1, tile, channel]
        for plane, (i, j) in enumerate(np.ndindex(side + 2, side + 2)):
            _fetch_ahead(images, start + _BLOCK + plane, side)
            _fetch_ahead(errors, start + _BLOCK + plane, side)
            multiply(by_filters[i, j], patches[i, j].T, tiles[i, j, : len(some)], start > 0)
    return by_filters, by_bias
