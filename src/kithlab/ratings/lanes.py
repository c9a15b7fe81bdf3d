"""One vector addition, which numba would otherwise do number by number."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from kithlab.arrays import FloatArray


def aligned_table(rows: int, lanes: int) -> FloatArray:
    """Zeros, placed so that no row straddles two cache lines."""
    room = np.zeros((rows + 1) * lanes)
    start = -room.ctypes.data // room.itemsize % lanes
    return room[start : start + rows * lanes].reshape(rows, lanes)


def _add_lanes(_: Any, table: Any, row: Any, terms: Any) -> Any:
    """table[row] += terms, for a contiguous float64 table as wide as the tuple, and an unsigned row."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        lanes = ir.VectorType(ir.DoubleType(), len(terms))
        addend = ir.Constant(lanes, None)
        for lane in range(len(terms)):
            term = builder.extract_value(arguments[2], lane)
            addend = builder.insert_element(addend, term, ir.IntType(32)(lane))
        data = context.make_array(table)(context, builder, arguments[0]).data
        offset = builder.mul(arguments[1], ir.IntType(64)(len(terms)))
        address = builder.bitcast(builder.gep(data, [offset]), lanes.as_pointer())
        builder.store(builder.fadd(builder.load(address, align=8, typ=lanes), addend), address, align=8)

    return types.void(table, types.uint64, terms), generate


add_lanes = intrinsic(_add_lanes)
