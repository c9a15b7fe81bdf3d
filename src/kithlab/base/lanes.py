"""Vector operations on one row of a narrow table.

Sums that are updated together lie side by side, one lane each. numba does not turn so short a loop
into one vector instruction, so these say it to LLVM directly. A table is contiguous float64, and its
width is the length of a tuple, which is known when compiling.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from kithlab.base.arrays import FloatArray


def aligned_table(rows: int, lanes: int) -> FloatArray:
    """Zeros that start at a cache line, so that rows straddle as few as can be."""
    room = np.zeros(rows * lanes + 8)
    start = -room.ctypes.data // room.itemsize % 8
    return room[start : start + rows * lanes].reshape(rows, lanes)


def _row(context: Any, builder: Any, table_type: Any, table: Any, row: Any, width: int) -> Any:
    data = context.make_array(table_type)(context, builder, table).data
    start = builder.gep(data, [builder.mul(row, ir.IntType(64)(width))])
    return builder.bitcast(start, ir.VectorType(ir.DoubleType(), width).as_pointer())


def _vector(builder: Any, numbers: Any, width: int) -> Any:
    """From a tuple, or from one number for all lanes."""
    vector = ir.Constant(ir.VectorType(ir.DoubleType(), width), None)
    for lane in range(width):
        number = numbers if isinstance(numbers.type, ir.DoubleType) else builder.extract_value(numbers, lane)
        vector = builder.insert_element(vector, number, ir.IntType(32)(lane))
    return vector


def spread(builder: Any, number: Any, vector: Any) -> Any:
    """One number in every lane of a vector of that type."""
    first = builder.insert_element(vector(None), number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), vector.count)(None))


def _tuple(context: Any, builder: Any, kind: Any, vector: Any) -> Any:
    numbers = [builder.extract_element(vector, ir.IntType(32)(lane)) for lane in range(len(kind))]
    return context.make_tuple(builder, kind, numbers)


def _read_lanes(typing: Any, table: Any, row: Any, like: Any) -> Any:
    """table[row] as a tuple as long as `like`, which can then stay in registers."""
    result = types.UniTuple(types.float64, len(like))

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        place = _row(context, builder, table, args[0], args[1], len(like))
        return _tuple(context, builder, result, builder.load(place, align=8))

    return result(table, types.uint64, like), emit


def _add_lanes(typing: Any, table: Any, row: Any, terms: Any, factor: Any) -> Any:
    """table[row] += terms * factor"""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        place = _row(context, builder, table, args[0], args[1], len(terms))
        added = builder.fmul(*(_vector(builder, numbers, len(terms)) for numbers in args[2:]))
        builder.store(builder.fadd(builder.load(place, align=8), added), place, align=8)

    return types.void(table, types.uint64, terms, types.float64), emit


def _clear_lanes(typing: Any, table: Any, row: Any, like: Any) -> Any:
    """table[row] = 0"""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        place = _row(context, builder, table, args[0], args[1], len(like))
        builder.store(ir.Constant(place.type.pointee, None), place, align=8)

    return types.void(table, types.uint64, like), emit


def _shift_and_scale(typing: Any, numbers: Any, shift: Any, scale: Any) -> Any:
    """(numbers + shift) * scale"""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector, shifts, scales = (_vector(builder, each, len(numbers)) for each in args)
        return _tuple(context, builder, numbers, builder.fmul(builder.fadd(vector, shifts), scales))

    return numbers(numbers, shift, scale), emit


def _at_least(typing: Any, numbers: Any, bars: Any) -> Any:
    """numbers >= bars, as a bit for each bar. The code is laid out for the case that none is set."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        word = ir.IntType(64)
        reached = builder.fcmp_ordered(">=", *(_vector(builder, each, len(bars)) for each in args))
        expect = builder.module.declare_intrinsic("llvm.expect", [word], ir.FunctionType(word, [word, word]))
        return builder.call(expect, [builder.zext(builder.bitcast(reached, ir.IntType(len(bars))), word), word(0)])

    return types.uint64(numbers, bars), emit


read_lanes = intrinsic(_read_lanes)
add_lanes = intrinsic(_add_lanes)
clear_lanes = intrinsic(_clear_lanes)
shift_and_scale = intrinsic(_shift_and_scale)
at_least = intrinsic(_at_least)
