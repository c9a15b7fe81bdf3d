"""Cells that mean "no value": left out where that is plain, and asked about where they could be a value."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kithlab.base.arrays import BoolArray, FloatArray
from kithlab.data.reading.table import TEXT, Column, flags, matches, setting

_PLAIN = r"NULL (null) \N <NA> N/A n/a NaN NaT #N/A #NULL! #REF! #VALUE! #DIV/0! #NAME? #NUM! #NV"
_PLAIN += " #SPILL! [NULL] __HIVE_DEFAULT_PARTITION__"
# Each could be a name, but is no number and no code.
_DOUBTFUL = "NA na None none NONE null Null nil nan NAN undefined unknown Unknown UNKNOWN missing N.A. (blank) - ? ."
WORDS = frozenset(f"{_PLAIN} {_DOUBTFUL}".split()) | {"(not set)"}
_NO_IDS = {f"-{code}{end}" for code in (1, 99, 999, 9999) for end in ("", ".0")}
_NO_RATINGS = (-9999, -999, -99, -9, -1, 99, 999, 9999)


class Missing:
    def __init__(self, stated: tuple[str, ...] | None) -> None:
        self.stated = stated
        # For the one question: what is plainly missing among the ids, and each doubtful cell with its place.
        self._plain, self._doubts = set[str](), dict[str, str]()

    def find(self, column: Column, is_id: bool) -> BoolArray:
        cells, entries = column.cells, (entry.removeprefix(f"{column.role}=") for entry in self.stated or ())
        stated = [entry + end for entry in entries for end in ("", ".0", ",0", ".00", ",00")]
        gone = flags(cells.is_null(nan_is_null=True))
        if cells.type != TEXT:
            signed = is_id and cells.type in (pa.int64(), pa.int32(), pa.float64()) and str(pc.min(cells)) in _NO_IDS
            if not (pa.types.is_primitive(cells.type) and (stated or signed)):
                return gone
            cells = cells.cast(TEXT)
        elif not stated and pc.all(pc.ascii_is_decimal(cells)).as_py():
            return gone
        words = {"", *stated} | (set() if is_id and self.stated == () else WORDS)
        suspect = flags(pc.is_in(cells, pa.array(words | _NO_IDS if is_id else words, TEXT)))
        if is_id and (found := set(cells.filter(suspect).unique().to_pylist()) - {"", *stated}):
            others = cells.filter(~suspect & ~gone).unique()
            plain = found & (words if matches(others, r"[\d@]").all() else words & set(_PLAIN.split()))
            self._plain |= plain
            for word in sorted(found - plain):
                if self.stated is None and not (word in _NO_IDS and matches(others, r"^-\d").any()):
                    self._doubt(column, word, flags(pc.equal(cells, word)))
            suspect &= ~flags(pc.is_in(cells, pa.array(found - plain, TEXT)))
        return gone | suspect

    def doubt_ratings(self, column: Column, values: FloatArray, ids: list[Column], zeros: bool) -> None:
        """Codes beyond the other ratings; and with `zeros`, a 0 that is too far from them or too common."""
        levels, counts = np.unique(values, return_counts=True)
        real = levels[~np.isin(levels, _NO_RATINGS)]
        if self.stated is not None or not real.any():
            return
        high, above = abs(real).max(), real[real > 0]
        odd = [code for code in _NO_RATINGS if abs(code) > max(2 * high, 9) or (code < 0 <= real[0] and high >= 3)]
        if zeros and real[0] == 0 and len(above) > 1:
            none, lowest = counts[levels == 0][0], counts[levels == above[0]][0]
            apart = none >= 3 and above[0] > 2 * np.diff(above).min()
            odd += [0] * bool(apart or none > lowest + 3 * (none + lowest) ** 0.5)
        for code in np.intersect1d(odd, levels).astype(int):
            is_id = any(str(code) in map(str, end.cells.unique().to_pylist()) for end in ids)
            self._doubt(column, "rating=" * is_id + str(code), values == code)

    def _doubt(self, column: Column, word: str, rows: BoolArray) -> None:
        self._doubts.setdefault(word, column.about(int(rows.argmax()), f"may mean no value (rows: {rows.sum():,})."))

    def questions(self) -> list[str]:
        drop, keep = (",".join(sorted(words)) for words in (self._plain | set(self._doubts), self._plain))
        answers = f"To drop such rows give --missing '{drop}'; to keep them, --missing '{keep}'"
        return [f"{' '.join(self._doubts.values())} {setting('missing', answers)}"] * bool(self._doubts)
