"""The rows that pass between a macro and Python. Beyond a share of the memory limit they wait in files."""

import threading
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from gemsql.runtime.spill import ArrowPile, Budget, let_go, parked, parked_arrow

HELD_SHARE = 1 / 16
# What a job without a budget needs at its peak, for each row and for each byte of the rows.
ROW_BYTES, TIMES_THE_ROWS = 1200, 12
MOST_TEXT_BYTES = 2**31 - 1
PART_BYTES = 2**23


@dataclass
class _Batch:
    """`values` has the numbers, the hashes and the rows, or is None while they are in a file."""

    first: int
    count: int
    size: int
    values: Any


class Batches:
    """Those of one transaction, by their handles."""

    def __init__(self) -> None:
        self.budget: Budget | None = None
        self._batches: dict[int, _Batch] = {}
        self._piles: dict[pa.DataType, tuple[ArrowPile, list[_Batch]]] = {}
        self._lock, self._held = threading.Lock(), 0

    def add(self, handle: int, numbers: pa.Array, hashes: pa.Array, rows: pa.StructArray) -> None:
        values = pa.StructArray.from_arrays([numbers.cast(pa.int64()), hashes, rows], ["number", "hash", "row"])
        batch = _Batch(numbers[0].as_py(), len(rows), rows.get_total_buffer_size(), values)
        with self._lock:
            self._batches[handle], self._held = batch, self._held + batch.size
            if self.budget and self._held > HELD_SHARE * self.budget.limit and batch.first >= 0:
                if values.type not in self._piles:
                    self._piles[values.type] = ArrowPile(self.budget), []
                pile, piled = self._piles[values.type]
                pile.add(values)
                piled.append(batch)
                batch.values = None

    def take(self, handles: dict[str, list[int]]) -> tuple[dict[str, list[pa.StructArray]], Budget | None]:
        """Each table's batches in order, and the budget if a job on them would exceed it."""
        with self._lock:
            for pile, piled in self._piles.values():
                for batch, values in zip(piled, pile.arrays(), strict=True):
                    batch.values = values
            self._piles.clear()
            taken = {role: list(map(self._batches.pop, own)) for role, own in handles.items()}
            everything = [batch for batches in taken.values() for batch in batches]
            self._held -= sum(batch.size for batch in everything)
        needed = sum(ROW_BYTES * batch.count + TIMES_THE_ROWS * batch.size for batch in everything)
        ordered = {role: [b.values for b in sorted(own, key=lambda b: b.first)] for role, own in taken.items()}
        return ordered, self.budget if self.budget and needed > self.budget.limit else None


def gathered(batches: list[pa.StructArray], in_chunks: bool) -> tuple[np.ndarray, Any]:
    """The hashes and the rows, in the order of their numbers. `in_chunks` spares the rows a copy.

    The first batch only shows the columns.
    """
    filled = batches[1:] or [batches[0][:0]]
    numbers, hashes = (np.concatenate([batch.field(part).to_numpy() for batch in filled]) for part in (0, 1))
    rows = [batch.field(2) for batch in filled]
    if not (numbers[1:] > numbers[:-1]).all():
        order = np.argsort(numbers)
        hashes, rows = hashes[order], [_joined(rows).take(order)]
    return parked(hashes), pa.chunked_array(rows) if in_chunks else _joined(rows)


def in_parts(results: Iterable[dict[str, Any]], budget: Budget | None) -> list[pa.StructArray]:
    """A function's rows, which it gives as one or more sets of columns, in at least one part."""
    parts: list[pa.StructArray] = []
    pile, held = None, 0
    for columns in results:
        rows = pa.StructArray.from_arrays(list(columns.values()), list(columns))
        step = max(len(rows) * PART_BYTES // max(rows.nbytes, 1), 1)
        for start in range(0, max(len(rows), 1), step):
            held += (part := rows[start : start + step]).nbytes
            if budget and parts and held > HELD_SHARE * budget.limit:
                pile = (pile or ArrowPile(budget)).add(part)
            else:
                parts.append(part)
    return parts + (pile.arrays() if pile else [])


def _joined(rows: list[pa.StructArray]) -> pa.StructArray:
    """A column at a time, so that only one is ever in memory twice."""
    if len(rows) == 1:
        return rows[0]
    columns = []
    for place, field in enumerate(rows[0].type):
        parts = [batch.field(place) for batch in rows]
        if sum(part.nbytes for part in parts) > MOST_TEXT_BYTES:
            parts = [part.cast(_roomy(field.type)) for part in parts]
        columns.append(parked_arrow(pa.concat_arrays(parts)))
        let_go()
    return pa.StructArray.from_arrays(columns, [field.name for field in rows[0].type])


def _roomy(kind: pa.DataType) -> pa.DataType:
    """With offsets that reach beyond 2 GB."""
    if pa.types.is_struct(kind):
        return pa.struct([field.with_type(_roomy(field.type)) for field in kind])
    if pa.types.is_list(kind):
        return pa.list_(_roomy(kind.value_type))
    if pa.types.is_map(kind):
        return pa.map_(_roomy(kind.key_type), _roomy(kind.item_type))
    return {pa.string(): pa.large_string(), pa.binary(): pa.large_binary()}.get(kind, kind)
