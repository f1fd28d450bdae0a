"""Fixed-width float32 vectors for numba kernels, in generic LLVM IR that suits AVX2 and Arm alike.

numba's own loops re-check aliasing and keep sums in memory; a `Pack` stays in registers.
Nothing here checks bounds. numba's cache notices edits only to a kernel's own file: clear it after
changing this one.
"""

from math import gcd
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import models, register_model

LANES = 8
WIDTH = 13 * LANES  # holds 100 dimensions, and leaves three of AVX2's sixteen registers free
CACHE_LINE = 64
_INT = ir.IntType(32)

# Without numba's runtime there are no reference counts, which threads would fight over.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_njit: Any = numba.njit  # its stubs lack these options, and cannot follow Packs
kernel = _njit(nogil=True, cache=True, **_OPTIONS)
kernel_part = _njit(no_cpython_wrapper=True, **_OPTIONS)
# These may also reorder sums, which lets the compiler vectorise plain loops.
loose_kernel = _njit(nogil=True, cache=True, fastmath=True, **_OPTIONS)
loose_kernel_part = _njit(no_cpython_wrapper=True, fastmath=True, **_OPTIONS)
intrinsic: Any = numba.extending.intrinsic(prefer_literal=True)


def aligned_zeros(rows: int, width: int) -> np.ndarray:
    """A float32 matrix that starts on a cache line."""
    memory = np.zeros(rows * width + CACHE_LINE, np.float32)
    start = -memory.ctypes.data % CACHE_LINE // memory.itemsize
    return memory[start : start + rows * width].reshape(rows, width)


class Pack(types.Type):
    """The numba type of `width` floats; the width is a compile-time multiple of four."""

    def __init__(self, width: int) -> None:
        self.lanes = gcd(width, 2 * LANES)  # A processor with narrower registers takes each in halves.
        self.vectors, self.vector = width // self.lanes, ir.VectorType(ir.FloatType(), self.lanes)
        super().__init__(f"Pack({width})")


@register_model(Pack)
class _PackModel(models.PrimitiveModel):
    def __init__(self, manager: Any, pack: Pack) -> None:
        super().__init__(manager, pack, ir.ArrayType(pack.vector, pack.vectors))


def _call(builder: Any, name: str, result: Any, *values: Any, **flags: Any) -> Any:
    signature = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), values, **flags)


def _multiply_add(builder: Any, left: Any, right: Any, addend: Any) -> Any:
    return _call(builder, f"llvm.fmuladd.v{left.type.count}f32", left.type, left, right, addend)


def _addresses(context: Any, builder: Any, signature: Any, values: Any, pack: Pack) -> list[Any]:
    """Of the pack's vectors, from the (matrix, row, column) that an intrinsic's arguments start with."""
    matrix = context.make_array(signature.args[0])(context, builder, values[0])
    row, column = (context.cast(builder, values[i], signature.args[i], types.intp) for i in (1, 2))
    offset = builder.add(builder.mul(row, builder.extract_value(matrix.shape, 1)), column)
    first = builder.bitcast(builder.gep(matrix.data, [offset]), pack.vector.as_pointer())
    return [builder.gep(first, [_INT(i)]) for i in range(pack.vectors)]


@intrinsic
def zeros(typing: Any, width: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return context.get_constant_null(signature.return_type)

    return Pack(width.literal_value)(width), generate


@intrinsic
def load(typing: Any, matrix: Any, row: Any, column: Any, width: Any) -> Any:
    """matrix[row, column : column + width]"""
    pack = Pack(width.literal_value)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        addresses = _addresses(context, builder, signature, values, pack)
        return cgutils.pack_array(builder, [builder.load(address, align=4) for address in addresses])

    return pack(matrix, row, column, width), generate


@intrinsic
def store(typing: Any, matrix: Any, row: Any, column: Any, pack: Any) -> Any:
    """matrix[row, column : column + width] = pack"""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        for i, address in enumerate(_addresses(context, builder, signature, values, pack)):
            builder.store(builder.extract_value(values[3], i), address, align=4)

    return types.void(matrix, row, column, pack), generate


def _spread(builder: Any, scalar: Any, pack: Pack) -> Any:
    first = builder.insert_element(pack.vector(None), scalar, _INT(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INT, pack.lanes)(None))


@intrinsic
def add_to(typing: Any, matrix: Any, row: Any, column: Any, scale: Any, pack: Any) -> Any:
    """matrix[row, column : column + width] += scale * pack"""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        factor = _spread(builder, values[3], pack)
        for i, address in enumerate(_addresses(context, builder, signature, values, pack)):
            vector, old = builder.extract_value(values[4], i), builder.load(address, align=4)
            builder.store(_multiply_add(builder, factor, vector, old), address, align=4)

    return types.void(matrix, row, column, types.float32, pack), generate


@intrinsic
def plus_scaled(typing: Any, total: Any, scale: Any, pack: Any) -> Any:
    """total + scale * pack"""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        factor = _spread(builder, values[1], pack)
        pairs = zip(*(cgutils.unpack_tuple(builder, values[i]) for i in (2, 0)), strict=True)
        return cgutils.pack_array(builder, [_multiply_add(builder, factor, *pair) for pair in pairs])

    return total(total, types.float32, pack), generate


@intrinsic
def dot(typing: Any, left: Any, right: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        sums = [left.vector(-0.0)] * 2  # two chains hide the latency of each step
        for i, pair in enumerate(zip(*(cgutils.unpack_tuple(builder, v) for v in values), strict=True)):
            sums[i % 2] = _multiply_add(builder, pair[0], pair[1], sums[i % 2])
        name, scalar = f"llvm.vector.reduce.fadd.v{left.lanes}f32", left.vector.element
        return _call(builder, name, scalar, scalar(-0.0), builder.fadd(*sums), fastmath=["reassoc"])

    return types.float32(left, right), generate


def _prefetch(builder: Any, address: Any, for_writing: bool) -> None:
    pointer, keep_close, is_data = builder.bitcast(address, cgutils.voidptr_t), _INT(3), _INT(1)
    _call(builder, "llvm.prefetch.p0", ir.VoidType(), pointer, _INT(int(for_writing)), keep_close, is_data)


@intrinsic
def prefetch(typing: Any, matrix: Any, row: Any, column: Any, width: Any) -> Any:
    """Starts fetching what `load` will read."""
    pack = Pack(width.literal_value)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        addresses = _addresses(context, builder, signature, values, pack)
        for address in addresses[:: CACHE_LINE // (4 * pack.lanes)]:
            _prefetch(builder, address, for_writing=True)

    return types.void(matrix, row, column, width), generate


@intrinsic
def prefetch_item(typing: Any, array: Any, index: Any) -> Any:
    """Starts fetching array[index]. An index out of range does no harm."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        data = context.make_array(array)(context, builder, values[0]).data
        _prefetch(builder, builder.gep(data, [values[1]]), for_writing=False)

    return types.void(array, types.intp), generate
