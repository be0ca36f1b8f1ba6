"""Records: rows of normalized text cells, one per field."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gemsql.errors import GemsqlError
from gemsql.records.leaves import Leaf, Path, folded
from gemsql.runtime.kernels import gathered, in_chunks, kernel
from gemsql.runtime.spill import parked
from gemsql.values.dates import month_first_votes
from gemsql.values.text import GROWTH, append_normalized, buffers_of, fold_scripts

MAX_RECORD_BYTES = 1_000_000
SAMPLED_CHARACTERS = 10_000


@dataclass(frozen=True)
class Records:
    """Cell (row, field) is `text[starts[row, field]:ends[row, field]]`; empty when the value is missing."""

    text: np.ndarray
    starts: np.ndarray
    ends: np.ndarray

    def __len__(self) -> int:
        return len(self.starts)

    @property
    def width(self) -> int:
        return int(self.starts.shape[1])

    def sizes(self) -> np.ndarray:
        return np.asarray(np.einsum("ij->i", self.ends) - np.einsum("ij->i", self.starts))

    def take(self, rows: np.ndarray | slice) -> Records:
        return Records(self.text, self.starts[rows], self.ends[rows])

    def compact(self) -> Records:
        """A copy that holds only these records' text."""
        offsets, text = _gathered(self.text, self.starts.ravel(), self.ends.ravel())
        return Records(text, offsets[:-1].reshape(self.ends.shape), offsets[1:].reshape(self.ends.shape))

    def cells(self, row: int) -> list[str]:
        return [self.text[s:e].tobytes().decode() for s, e in zip(self.starts[row], self.ends[row], strict=True)]

    def values(self, rows: np.ndarray, fields: np.ndarray) -> pa.Array:
        """The text of those cells; NULL where one is empty or its field is -1."""
        starts = self.starts[rows, fields]
        cells = Records(self.text, starts, np.where(fields < 0, starts, self.ends[rows, fields])).compact()
        offsets = pa.py_buffer(np.append(0, cells.ends))
        values = pa.LargeStringArray.from_buffers(len(rows), offsets, pa.py_buffer(cells.text))
        return values.take(pa.array(np.arange(len(rows)), mask=cells.starts == cells.ends))

    def column(self, field: int) -> pa.LargeStringArray:
        """Empty cells are empty text."""
        offsets, text = _gathered(self.text, self.starts[:, field].copy(), self.ends[:, field].copy())
        return pa.LargeStringArray.from_buffers(len(self), pa.py_buffer(offsets), pa.py_buffer(text))

    def blanked(self, field: int) -> Records:
        return Records(self.text, self.starts, np.where(np.arange(self.width) == field, self.starts, self.ends))

    def preview(self, row: int) -> str:
        return repr(", ".join(filter(None, self.cells(row)))[:80])

    def ranks(self) -> np.ndarray:
        """A 64-bit number that identifies each record's content, and puts much shorter records first."""
        parts = in_chunks(lambda rows: _fingerprints(self.text, self.starts[rows], self.ends[rows]), len(self), 65_536)
        size_class = np.minimum(8 * np.log2(self.sizes() + 1), 127).astype(np.uint64)
        return np.asarray(size_class << np.uint64(57) | np.concatenate(parts) >> np.uint64(7))

    @staticmethod
    def in_parts(part: Callable[[slice], Records], total: int, size: int) -> Records:
        """Those of consecutive parts, with their text in their own order and no room to spare."""

        def packed(rows: slice) -> tuple[np.ndarray, np.ndarray]:
            own = part(rows).compact()
            return own.text, (own.ends - own.starts).astype(np.int32)

        text, lengths = gathered(packed, total, size)
        offsets = np.zeros(lengths.size + 1, np.int64)
        np.cumsum(lengths, out=offsets[1:])
        offsets = parked(offsets)
        return Records(text, offsets[:-1].reshape(lengths.shape), offsets[1:].reshape(lengths.shape))

    @staticmethod
    def concatenate(parts: Sequence[Records]) -> Records:
        if len(parts) == 1:
            return parts[0]
        shifts = np.cumsum([0] + [len(part.text) for part in parts[:-1]])
        return Records(
            np.concatenate([part.text for part in parts]),
            np.concatenate([part.starts + shift for part, shift in zip(parts, shifts, strict=True)]),
            np.concatenate([part.ends + shift for part, shift in zip(parts, shifts, strict=True)]),
        )


def build_records(
    leaves: Sequence[Leaf], count: int, fields: Mapping[Path, int], width: int, month_first: Collection[int] = ()
) -> Records:
    """Each leaf goes to the field of its longest prefix in `fields`. Leaves under none are left out.

    In the fields of `month_first`, 03/07/2020 is in March.
    """
    # Plain text where an object used to be goes to that object's first field.
    containers = {path[:n]: field for path, field in reversed(list(fields.items())) for n in range(1, len(path))}
    placed = []
    # Sorted, so that a cell fed by several paths reads the same in any batch and any column order.
    for leaf in sorted(leaves, key=lambda leaf: (folded(leaf.path), leaf.path)):
        path = folded(leaf.path)
        field = next((fields[path[:n]] for n in range(len(path), -1, -1) if path[:n] in fields), containers.get(path))
        if field is not None:
            placed.append((leaf, field))
    _check_sizes([leaf for leaf, _ in placed], count)

    room = np.zeros(count * width, np.int64)
    sources = [
        (*buffers_of(fold_scripts(leaf.values)), leaf.rows * width + field, field in month_first)
        for leaf, field in placed
    ]
    for offsets, _, cells, _ in sources:
        np.add.at(room, cells, np.diff(offsets) + GROWTH)
    starts = np.cumsum(room) - room
    ends, text = starts.copy(), np.empty(room.sum(), np.uint8)
    for source in sources:
        append_normalized(*source, starts, ends, text)
    return Records(text, starts.reshape(count, width), ends.reshape(count, width))


def normalized(values: pa.LargeStringArray) -> pa.LargeStringArray:
    """One column's values as records hold them, for a look at their kind: long ones are cut, and blank ones NULL."""
    values = pc.utf8_slice_codeunits(values, 0, SAMPLED_CHARACTERS)
    rows, month_first = np.arange(len(values)), [0] * (month_first_votes(*buffers_of(values)) > 0)
    return build_records([Leaf((), rows, values.fill_null(""))], len(rows), {(): 0}, 1, month_first).values(
        rows, 0 * rows
    )


def _check_sizes(leaves: Sequence[Leaf], count: int) -> None:
    if sum(leaf.values.nbytes for leaf in leaves) <= MAX_RECORD_BYTES:
        return
    sizes = np.zeros(count, np.int64)
    for leaf in leaves:
        np.add.at(sizes, leaf.rows, np.diff(buffers_of(leaf.values)[0]))
    if sizes.max(initial=0) <= MAX_RECORD_BYTES:
        return
    row, by_path = sizes.argmax(), Counter[Path]()
    for leaf in leaves:
        by_path[leaf.path[:1]] += int(np.diff(buffers_of(leaf.values)[0])[leaf.rows == row].sum())
    column = "".join(by_path.most_common(1)[0][0]) or "its text"
    raise GemsqlError(
        f"A record holds {sizes[row]:,} bytes, most of them in {column}; the limit is {MAX_RECORD_BYTES:,}. "
        "Leave that column out, or shorten it with left(value, 10000)."
    )


@kernel
def _fingerprints(text: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    result = np.empty(len(starts), np.uint64)
    multiplier = np.uint64(0x9E3779B97F4A7C15)
    for row in range(len(starts)):
        state = np.uint64(1)
        for field in range(starts.shape[1]):
            for position in range(starts[row, field], ends[row, field]):
                state = (state ^ np.uint64(text[position])) * multiplier
                state ^= state >> np.uint64(29)
            state = (state ^ np.uint64(256)) * multiplier
        result[row] = state ^ state >> np.uint64(32)
    return result


@kernel
def _gathered(text: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    offsets = np.zeros(len(starts) + 1, np.int64)
    for cell in range(len(starts)):
        offsets[cell + 1] = offsets[cell] + ends[cell] - starts[cell]
    gathered = np.empty(offsets[-1], np.uint8)
    for cell in range(len(starts)):
        for step in range(ends[cell] - starts[cell]):
            gathered[offsets[cell] + step] = text[starts[cell] + step]
    return offsets, gathered
