"""Products of two sets of vectors. BLAS rounds a row by its neighbours and its threads; here each stands alone."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from kithlab.base.arrays import Array, FloatArray, IntArray
from kithlab.base.compiled import kernel
from kithlab.base.lanes import spread

# The sums of a tile fill the vector registers.
_ROWS, _COLUMNS = 4, 32


@dataclass(frozen=True, eq=False)
class FactorRows:
    """Some rows of left · rightᵀ, both in float32."""

    left: FloatArray
    right: FloatArray

    @cached_property
    def _panels(self) -> FloatArray:
        """`right` in the order in which it is read. The last panel overlaps the one before."""
        starts = np.minimum(np.arange(0, len(self.right), _COLUMNS), max(len(self.right) - _COLUMNS, 0))
        return self.right.take(starts[:, None] + np.arange(_COLUMNS), axis=0, mode="clip").transpose(0, 2, 1).copy()

    def __call__(self, rows: IntArray) -> FloatArray:
        block = np.empty((len(rows), max(len(self.right), _COLUMNS)), np.float32)
        _multiply(self.left.take(rows, axis=0), self._panels, block)
        return block[:, : len(self.right)]


@intrinsic  # type: ignore[untyped-decorator]
def _tile(typing: Any, left: Any, panel: Any, out: Any, rows: Any, column: Any) -> Any:
    """out[rows, column : column + _COLUMNS] = left[rows] @ panel"""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        vector = ir.VectorType(ir.FloatType(), _COLUMNS)
        vectors, read, written = (context.make_array(signature.args[n])(context, builder, args[n]) for n in range(3))
        factors, width = (builder.extract_value(each.shape, 1) for each in (vectors, written))
        fused = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(vector, [vector] * 3), f"llvm.fmuladd.v{_COLUMNS}f32"
        )
        sums = {row: cgutils.alloca_once_value(builder, vector(None)) for row in cgutils.unpack_tuple(builder, args[3])}
        with cgutils.for_range(builder, factors) as loop:
            line = builder.load(builder.gep(builder.bitcast(read.data, vector.as_pointer()), [loop.index]), align=4)
            for row, total in sums.items():
                factor = builder.load(builder.gep(vectors.data, [builder.add(builder.mul(row, factors), loop.index)]))
                builder.store(builder.call(fused, [spread(builder, factor, vector), line, builder.load(total)]), total)
        for row, total in sums.items():
            place = builder.gep(written.data, [builder.add(builder.mul(row, width), args[4])])
            builder.store(builder.load(total), builder.bitcast(place, vector.as_pointer()), align=4)

    return types.void(left, panel, out, rows, types.int64), emit


@kernel(allocates=False)
def _multiply(left: Array, panels: Array, out: Array) -> None:
    last = len(left) - 1
    # So many panels stay in the cache while every row passes them.
    for first in range(0, len(panels), 16):
        for row in range(0, len(left), _ROWS):
            rows = row, min(row + 1, last), min(row + 2, last), min(row + 3, last)
            for panel in range(first, min(first + 16, len(panels))):
                _tile(left, panels[panel], out, rows, min(panel * _COLUMNS, out.shape[1] - _COLUMNS))
