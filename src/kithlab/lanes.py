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

from kithlab.arrays import FloatArray


def aligned_table(rows: int, lanes: int) -> FloatArray:
    """Zeros that start at a cache line, so that rows straddle as few as can be."""
    room = np.zeros(rows * lanes + 8)
    start = -room.ctypes.data // room.itemsize % 8
    return room[start : start + rows * lanes].reshape(rows, lanes)


def _row(context: Any, builder: Any, table_type: Any, table: Any, row: Any, width: int) -> Any:
    data = context.make_array(table_type)(context, builder, table).data
    start = builder.gep(data, [builder.mul(row, ir.IntType(64)(width))])
    return builder.bitcast(start, ir.VectorType(ir.DoubleType(), width).as_pointer())


def _vector(builder: Any, numbers: Any) -> Any:
    vector = ir.Constant(ir.VectorType(ir.DoubleType(), len(numbers)), None)
    for lane, number in enumerate(numbers):
        vector = builder.insert_element(vector, number, ir.IntType(32)(lane))
    return vector


def _members(builder: Any, numbers: Any, width: int) -> list[Any]:
    return [builder.extract_value(numbers, lane) for lane in range(width)]


def _read_lanes(typing: Any, table: Any, row: Any, like: Any) -> Any:
    """table[row] as a tuple as long as `like`, which can then stay in registers."""
    result = types.UniTuple(types.float64, len(like))

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = builder.load(_row(context, builder, table, args[0], args[1], len(like)), align=8)
        numbers = [builder.extract_element(vector, ir.IntType(32)(lane)) for lane in range(len(like))]
        return context.make_tuple(builder, result, numbers)

    return result(table, types.uint64, like), emit


def _add_lanes(typing: Any, table: Any, row: Any, terms: Any, factor: Any) -> Any:
    """table[row] += terms * factor"""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        width = len(terms)
        place = _row(context, builder, table, args[0], args[1], width)
        added = builder.fmul(_vector(builder, _members(builder, args[2], width)), _vector(builder, [args[3]] * width))
        builder.store(builder.fadd(builder.load(place, align=8), added), place, align=8)

    return types.void(table, types.uint64, terms, types.float64), emit


def _move_lanes(typing: Any, table: Any, row: Any, other: Any, other_row: Any, like: Any) -> Any:
    """other[other_row], table[row] = table[row], 0"""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        place = _row(context, builder, table, args[0], args[1], len(like))
        moved = builder.load(place, align=8)
        builder.store(moved, _row(context, builder, other, args[2], args[3], len(like)), align=8)
        builder.store(ir.Constant(moved.type, None), place, align=8)

    return types.void(table, types.uint64, other, types.uint64, like), emit


def _any_reaches(typing: Any, table: Any, row: Any, bars: Any, slopes: Any, size: Any) -> Any:
    """any(table[row] >= bars + slopes * size); a size of None drops the slopes."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        width = len(bars)
        bar = _vector(builder, _members(builder, args[2], width))
        if size != types.none:
            rise = builder.fmul(
                _vector(builder, _members(builder, args[3], width)), _vector(builder, [args[4]] * width)
            )
            bar = builder.fadd(bar, rise)
        sums = builder.load(_row(context, builder, table, args[0], args[1], width), align=8)
        reached = builder.bitcast(builder.fcmp_ordered(">=", sums, bar), ir.IntType(width))
        return builder.icmp_unsigned("!=", reached, ir.IntType(width)(0))

    return types.boolean(table, types.uint64, bars, slopes, size), emit


read_lanes = intrinsic(_read_lanes)
add_lanes = intrinsic(_add_lanes)
move_lanes = intrinsic(_move_lanes)
any_reaches = intrinsic(_any_reaches)
