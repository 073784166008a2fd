"""Winograd's matrices, and the innermost steps, in LLVM's portable vector types."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from learndyn.base.checks import Array
from learndyn.continual.simd import splat

LANES = 16
ROWS = 4  # Of a product, held in registers together.
CHANNELS = 8  # Of a tile, transformed together.
_FAST = ("reassoc", "contract")
_intrinsic: Callable[[Any], Any] = intrinsic


def _matrices(points: list[float]) -> tuple[Array, Array, Array]:
    """Return A, G and Bᵀ: two that evaluate polynomials at the points and ∞, and an inverse."""

    def values(terms: int) -> Array:
        return np.vstack([np.vander(points, terms, increasing=True), np.eye(terms)[-1]])

    inverse = np.linalg.inv(values(len(points) + 1)).T
    scale = np.array([row[np.abs(row) > 1e-9][-1] for row in inverse])[:, None]
    return values(len(points) - 1), values(3) * scale, (inverse / scale).round(9)


# By the side of a tile.
_SETS = {2: _matrices([0, 1, -1]), 4: _matrices([0, 1, -1, 2, -2])}
A, G, BT = ({side: each[i] for side, each in _SETS.items()} for i in range(3))
SPREAD = {side: np.kron(each, each) for side, each in G.items()}  # Takes a flattened g to GgGᵀ.


class _Vectors:
    """Emits arithmetic on ``lanes`` neighbouring numbers of an array."""

    def __init__(
        self, context: Any, builder: Any, signature: Any, arguments: Any, lanes: int
    ) -> None:
        self.lanes = lanes
        self.builder = builder
        self.kind = ir.VectorType(context.get_data_type(signature.args[0].dtype), lanes)
        self.arguments = [
            context.make_array(kind)(context, builder, value)
            if isinstance(kind, types.Array)
            else context.cast(builder, value, kind, types.intp)
            for kind, value in zip(signature.args, arguments, strict=True)
        ]

    def at(self, array: Any, *indices: Any) -> Any:
        shape, strides = (
            cgutils.unpack_tuple(self.builder, t) for t in (array.shape, array.strides)
        )
        return cgutils.get_item_pointer2(
            None, self.builder, array.data, shape, strides, "A", indices
        )

    def load(self, place: Any) -> Any:
        return self.builder.load(place, typ=self.kind, align=4)

    def store(self, value: Any, place: Any) -> None:
        self.builder.store(value, self.builder.bitcast(place, self.kind.as_pointer()), align=4)

    def plus(self, index: Any, count: int) -> Any:
        return self.builder.add(index, index.type(count))

    def add_product(self, total: Any, a: Any, b: Any) -> Any:
        return self.builder.fadd(total, self.builder.fmul(a, b, flags=_FAST), flags=_FAST)

    def combine(self, factors: Array, vectors: Any) -> Any:
        total = self.kind([-0.0] * self.lanes)
        for factor, vector in zip(factors.tolist(), vectors, strict=True):
            if factor:
                total = self.add_product(total, self.kind([factor] * self.lanes), vector)
        return total


def _sandwich(matrices: Mapping[int, Array], *, to_image: bool) -> Any:
    """Make a function that takes a square X to MXMᵀ, between an image and a block of tiles.

    The square starts at (``top``, ``left``) in the image, which is 0 beyond its edges.
    """

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        vectors = _Vectors(context, builder, signature, arguments, CHANNELS)
        images, example, top, left, block, tile, channel, side = vectors.arguments
        _, height, width, _ = cgutils.unpack_tuple(builder, images.shape)
        beyond = cgutils.alloca_once_value(builder, vectors.kind(None))

        def in_image(i: int, j: int) -> Any:
            row, column = vectors.plus(top, i), vectors.plus(left, j)
            inside = builder.and_(
                builder.icmp_unsigned("<", row, height), builder.icmp_unsigned("<", column, width)
            )
            place = vectors.at(images, example, row, column, channel)
            return builder.select(inside, place, builder.bitcast(beyond, place.type))

        def in_block(i: int, j: int) -> Any:
            return vectors.at(block, tile.type(i), tile.type(j), tile, channel)

        source, target = (in_block, in_image) if to_image else (in_image, in_block)
        for size, matrix in matrices.items():
            with builder.if_then(builder.icmp_signed("==", side, side.type(size))):
                span = range(matrix.shape[1])
                half = []
                for i in span:
                    line = [vectors.load(source(i, j)) for j in span]
                    half.append([vectors.combine(row, line) for row in matrix])
                for j, column in enumerate(zip(*half, strict=True)):
                    for i, row in enumerate(matrix):
                        vectors.store(vectors.combine(row, column), target(i, j))

    @_intrinsic
    def transform(
        typer: Any,
        images: Any,
        example: Any,
        top: Any,
        left: Any,
        block: Any,
        tile: Any,
        channel: Any,
        side: Any,
    ) -> Any:
        return types.void(images, example, top, left, block, tile, channel, side), emit

    return transform


from_patch = _sandwich(BT, to_image=False)
from_tile = _sandwich(A, to_image=False)
to_tile = _sandwich({side: matrix.T for side, matrix in A.items()}, to_image=True)


@_intrinsic
def strips(typer: Any, out: Any, a: Any, b: Any, row: Any, column: Any, add: Any) -> Any:
    """Set ``ROWS`` by ``LANES`` entries of ``out`` to those of ``a @ b``, or ``add`` them."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        vectors = _Vectors(context, builder, signature, arguments, LANES)
        out, a, b, row, column, add = vectors.arguments
        rows = [vectors.plus(row, i) for i in range(ROWS)]
        totals = [cgutils.alloca_once_value(builder, vectors.kind(None)) for _ in rows]
        with builder.if_then(cgutils.is_true(builder, add)):
            for i, total in zip(rows, totals, strict=True):
                builder.store(vectors.load(vectors.at(out, i, column)), total)
        with cgutils.for_range(builder, builder.extract_value(b.shape, 0)) as loop:
            strip = vectors.load(vectors.at(b, loop.index, column))
            for i, total in zip(rows, totals, strict=True):
                factor = splat(builder, builder.load(vectors.at(a, i, loop.index)), LANES)
                builder.store(vectors.add_product(builder.load(total), factor, strip), total)
        for i, total in zip(rows, totals, strict=True):
            vectors.store(builder.load(total), vectors.at(out, i, column))

    return types.void(out, a, b, row, column, add), emit


@_intrinsic
def prefetch(typer: Any, array: Any, index: Any) -> Any:
    """Ask for a number of a flattened array to be brought into the cache. It need not exist."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        array, index = _Vectors(context, builder, signature, arguments, 1).arguments
        operands = builder.gep(array.data, [index]), *map(ir.IntType(32), (0, 2, 1))
        kind = ir.FunctionType(ir.VoidType(), [each.type for each in operands])
        builder.call(
            cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0"), operands
        )

    return types.void(array, index), emit
