"""A segment's keys, as text, and the way back from a key to its row."""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from gemsql.runtime.kernels import kernel
from gemsql.values.text import buffers_of


class RowKeys(NamedTuple):
    """`hashes` are in ascending order, and `rows` has the row of each."""

    offsets: np.ndarray
    text: np.ndarray
    hashes: np.ndarray
    rows: np.ndarray

    def spelled(self, row: int) -> str:
        return self.text[self.offsets[row] : self.offsets[row + 1]].tobytes().decode()

    def take(self, rows: np.ndarray) -> pa.LargeStringArray:
        keys = pa.LargeStringArray.from_buffers(len(self.rows), pa.py_buffer(self.offsets), pa.py_buffer(self.text))
        keys.validate(full=True)
        return keys.take(rows)

    def rows_of(self, keys: pa.LargeStringArray) -> np.ndarray:
        """Of those that it has."""
        hashes = _hashes(*buffers_of(keys))
        places = np.searchsorted(self.hashes, hashes).clip(max=len(self.hashes) - 1)
        return np.asarray(self.rows[places[self.hashes[places] == hashes]], np.int64)


def build_keys(keys: pa.LargeStringArray) -> RowKeys:
    offsets, text = buffers_of(keys)
    hashes = _hashes(offsets, text)
    rows = np.argsort(hashes)
    return RowKeys(offsets - offsets[0], text[offsets[0] : offsets[-1]], hashes[rows], rows.astype(np.uint32))


@kernel
def _hashes(offsets: np.ndarray, text: np.ndarray) -> np.ndarray:
    """FNV-1a. Stored indexes hold these, so it must never change."""
    hashes = np.empty(len(offsets) - 1, np.uint64)
    for key in range(len(hashes)):
        state: Any = np.uint64(0xCBF29CE484222325)
        for position in range(offsets[key], offsets[key + 1]):
            state = (state ^ np.uint64(text[position])) * np.uint64(0x100000001B3)
        hashes[key] = state
    return hashes
