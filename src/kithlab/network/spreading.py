"""Multiplying a sparse matrix by many vectors at once, which lie side by side in the lanes of a narrow table."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from kithlab.base.arrays import Array, FloatArray, Sparse
from kithlab.base.compiled import kernel
from kithlab.base.lanes import aligned_table, spread
from kithlab.network.loop.arguments import Csr
from kithlab.network.loop.packing import pattern

LANES = 16


def single(matrix: Sparse) -> Csr:
    """In the form that `multiply` takes."""
    return pattern(matrix := matrix.tocsr())._replace(values=matrix.data.astype(np.float32))


def lane_table(rows: int) -> FloatArray:
    return aligned_table(rows, LANES // 2).view(np.float32)


@intrinsic  # type: ignore[untyped-decorator]
def _gather(typing: Any, out: Any, table: Any, rows: Any, factors: Any, row: Any, start: Any, stop: Any) -> Any:
    """out[row] = factors[start:stop] @ table[rows[start:stop]]. numba's own loop keeps no vector in registers."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        vector, word = ir.VectorType(ir.FloatType(), LANES), ir.IntType(64)
        data = [context.make_array(signature.args[n])(context, builder, args[n]).data for n in range(4)]
        written, read = (builder.bitcast(each, vector.as_pointer()) for each in data[:2])
        sums = cgutils.alloca_once_value(builder, vector(None))
        with cgutils.for_range(builder, args[6], args[5]) as loop:
            other, factor = (builder.load(builder.gep(each, [loop.index])) for each in data[2:])
            term = builder.load(builder.gep(read, [builder.zext(other, word)]), align=4)
            term = builder.fmul(term, spread(builder, factor, vector))
            builder.store(builder.fadd(builder.load(sums), term), sums)
        builder.store(builder.load(sums), builder.gep(written, [args[4]]), align=4)

    return types.void(out, table, rows, factors, types.int64, types.int64, types.int64), emit


@kernel(allocates=False)
def multiply(matrix: Csr, table: Array, out: Array) -> None:
    """out = matrix @ table"""
    for row in range(len(out)):
        _gather(out, table, matrix.columns, matrix.values, row, matrix.starts[row], matrix.starts[row + 1])
