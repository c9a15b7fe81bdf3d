"""Vector operations on the lanes of one candidate.

Settings that follow the same paths keep their sums side by side, one lane each. numba does not turn
so short a loop into one vector instruction, so these say it to LLVM directly. `lanes` is a tuple
whose length, known when compiling, is the number of lanes.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic


def _address(context: Any, builder: Any, array_type: Any, array: Any, start: Any, width: int) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [start]), ir.VectorType(ir.DoubleType(), width).as_pointer())


def _repeated(builder: Any, value: Any, width: int) -> Any:
    vector = ir.Constant(ir.VectorType(ir.DoubleType(), width), ir.Undefined)
    for lane in range(width):
        vector = builder.insert_element(vector, value, ir.Constant(ir.IntType(32), lane))
    return vector


def _add_lanes(typing: Any, lanes: Any, sums: Any, start: Any, terms: Any, factor: Any) -> Any:
    """sums[start : start + width] += terms * factor"""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        width, zero = len(lanes), context.get_constant(types.intp, 0)
        place = _address(context, builder, sums, args[1], args[2], width)
        added = builder.load(_address(context, builder, terms, args[3], zero, width), align=8)
        added = builder.fmul(added, _repeated(builder, args[4], width))
        builder.store(builder.fadd(builder.load(place, align=8), added), place, align=8)

    return types.void(lanes, sums, types.intp, terms, types.float64), emit


def _any_reaches(typing: Any, lanes: Any, sums: Any, start: Any, bars: Any, size: Any) -> Any:
    """any(sums[start : start + width] >= bars[:width] + bars[width:] * size); a size of None drops the slope"""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        width = len(lanes)

        def load(array_type: Any, array: Any, offset: Any) -> Any:
            return builder.load(_address(context, builder, array_type, array, offset, width), align=8)

        bar = load(bars, args[3], context.get_constant(types.intp, 0))
        if size != types.none:
            slope = load(bars, args[3], context.get_constant(types.intp, width))
            bar = builder.fadd(bar, builder.fmul(slope, _repeated(builder, args[4], width)))
        reached = builder.bitcast(builder.fcmp_ordered(">=", load(sums, args[1], args[2]), bar), ir.IntType(width))
        return builder.icmp_unsigned("!=", reached, ir.Constant(ir.IntType(width), 0))

    return types.boolean(lanes, sums, types.intp, bars, size), emit


add_lanes = intrinsic(_add_lanes)
any_reaches = intrinsic(_any_reaches)
