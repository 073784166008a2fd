"""Two vector loops that numba cannot be led to write, stated in LLVM's portable vector types.

Each works on the strip of ``lanes`` columns that starts at column ``start``, and holds that strip
in registers. A ``WIDE`` strip must end within the row; the others are masked, and may overrun it.
Arrays are C-ordered, and row numbers are uint32.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from llvmlite.binding import get_host_cpu_features
from numba.core import cgutils, types
from numba.extending import intrinsic

# A wide strip of float32 fills eight vector registers, and leaves the rest for the loop.
WIDE = 128 if get_host_cpu_features().get("avx512f") else 64
MEDIUM = WIDE // 2
NARROW = 16

_intrinsic: Callable[[Any], Any] = intrinsic(prefer_literal=True)
_INT = ir.IntType(32)
_FAST = ("reassoc", "contract")


def splat(builder: Any, scalar: Any, lanes: int) -> Any:
    """Emit a vector with one number in every lane."""
    empty = ir.VectorType(scalar.type, lanes)(None)
    first = builder.insert_element(empty, scalar, _INT(0))
    return builder.shuffle_vector(first, empty, ir.VectorType(_INT, lanes)(None))


class _Strip:
    """Emits the loads and stores of one strip. Its arguments end with ``start`` and ``lanes``."""

    def __init__(self, context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        self.builder = builder
        self.start = arguments[-2]
        self.arrays = [
            context.make_array(kind)(context, builder, value)
            for kind, value in zip(signature.args, arguments, strict=True)
            if isinstance(kind, types.Array)
        ]
        self.lanes = signature.args[-1].literal_value
        dtype = signature.args[0].dtype
        self.kind = ir.VectorType(context.get_data_type(dtype), self.lanes)
        self.suffix = f"v{self.lanes}f{dtype.bitwidth}"
        self.width = self.arrays[0].nitems
        self.columns = builder.add(
            self.splat(builder.trunc(self.start, _INT)),
            ir.VectorType(_INT, self.lanes)(list(range(self.lanes))),
        )
        inside = builder.icmp_signed("<", self.columns, self.splat(builder.trunc(self.width, _INT)))
        self.mask = inside.type([True] * WIDE) if self.lanes == WIDE else inside

    def splat(self, scalar: Any) -> Any:
        return splat(self.builder, scalar, self.lanes)

    def call(self, name: str, returns: Any, *arguments: Any) -> Any:
        kind = ir.FunctionType(returns, [argument.type for argument in arguments])
        function = cgutils.get_or_insert_function(self.builder.module, kind, f"llvm.{name}")
        return self.builder.call(function, arguments, fastmath=_FAST if "reduce" in name else ())

    def at(self, array: Any, index: Any) -> Any:
        return self.builder.gep(array.data, [index])

    def load(self, array: Any, row: Any = None) -> Any:
        """Load the strip of a vector, or of one row of a matrix."""
        offset = self.start
        if row is not None:
            first = self.builder.mul(self.builder.zext(row, self.width.type), self.width)
            offset = self.builder.add(first, offset)
        arguments = self.at(array, offset), _INT(4), self.mask, self.kind(None)
        return self.call(f"masked.load.{self.suffix}.p0", self.kind, *arguments)

    def store(self, array: Any, value: Any) -> None:
        arguments = value, self.at(array, self.start), _INT(4), self.mask
        self.call(f"masked.store.{self.suffix}.p0", ir.VoidType(), *arguments)


@_intrinsic
def add_rows(
    typer: Any, vector: Any, matrix: Any, rows: Any, values: Any, count: Any, start: Any, lanes: Any
) -> Any:
    """For each i below ``count``: ``vector += values[i] * matrix[rows[i]]``."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        strip = _Strip(context, builder, signature, arguments)
        vector, matrix, rows, values = strip.arrays
        total = cgutils.alloca_once_value(builder, strip.load(vector))
        with cgutils.for_range(builder, arguments[4]) as loop:
            row = strip.load(matrix, builder.load(strip.at(rows, loop.index)))
            factor = strip.splat(builder.load(strip.at(values, loop.index)))
            term = builder.fmul(factor, row, flags=_FAST)
            builder.store(builder.fadd(builder.load(total), term, flags=_FAST), total)
        strip.store(vector, builder.load(total))

    return types.void(vector, matrix, rows, values, types.intp, types.intp, lanes), emit


@_intrinsic
def dot_rows(
    typer: Any, vector: Any, matrix: Any, rows: Any, values: Any, count: Any, start: Any, lanes: Any
) -> Any:
    """For each i below ``count``: ``values[i] += vector @ matrix[rows[i]]``."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        strip = _Strip(context, builder, signature, arguments)
        vector, matrix, rows, values = strip.arrays
        held = strip.load(vector)
        name = f"vector.reduce.fadd.{strip.suffix}"
        with cgutils.for_range(builder, arguments[4]) as loop:
            row = strip.load(matrix, builder.load(strip.at(rows, loop.index)))
            place = strip.at(values, loop.index)
            terms = builder.fmul(held, row, flags=_FAST)
            builder.store(strip.call(name, strip.kind.element, builder.load(place), terms), place)

    return types.void(vector, matrix, rows, values, types.intp, types.intp, lanes), emit
