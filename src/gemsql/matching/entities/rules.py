"""What the user says of a table's rows, whatever their scores."""

from collections.abc import Collection
from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gemsql.records.leaves import rows_of
from gemsql.values.comparable import comparable


class Reason(IntEnum):
    """Why two rows are together or apart. Of those that keep them apart, the first that applies is given."""

    SCORE, DECISION, SPLIT_ON, DISTINCT_SOURCES, MERGE_ON = range(5)


class Decisions(NamedTuple):
    """Pairs of rows, and whether each is one entity."""

    a: np.ndarray = np.empty(0, np.int64)
    b: np.ndarray = np.empty(0, np.int64)
    is_match: np.ndarray = np.empty(0, bool)


class Values(NamedTuple):
    """A column's real values: row `rows[i]` holds `spellings[codes[i]]`. A list gives its row several."""

    name: str
    rows: np.ndarray
    codes: np.ndarray
    spellings: pa.Array

    def by_row(self, count: int) -> np.ndarray:
        """One code for each row, or -1."""
        codes = np.full(count, -1, np.int64)
        codes[self.rows] = self.codes
        return codes

    def only(self, kept: np.ndarray) -> Values:
        return self._replace(rows=self.rows[kept], codes=self.codes[kept])


@dataclass(frozen=True)
class Rules:
    """`sources` numbers each row's source among the distinct ones, and `previous` its earlier cluster; -1 is none."""

    merge_on: list[Values] = field(default_factory=list)
    split_on: list[Values] = field(default_factory=list)
    sources: np.ndarray | None = None
    decisions: Decisions = field(default_factory=Decisions)
    previous: np.ndarray | None = None

    @property
    def forbid_anything(self) -> bool:
        return bool(self.split_on) or self.sources is not None or not self.decisions.is_match.all()


def values_of(name: str, column: pa.Array, placeholders: Collection[str] = ()) -> Values:
    """`placeholders` are keys, as `keyed_values` gives them."""
    rows, keys, text = keyed_values(column, placeholders)
    codes = keys.dictionary_encode().indices.to_numpy().astype(np.int64)
    examples = np.empty(codes.max(initial=-1) + 1, np.int64)
    examples[codes] = np.arange(len(codes))
    return Values(name, rows, codes, text.take(examples))


def keyed_values(column: pa.Array, placeholders: Collection[str] = ()) -> tuple[np.ndarray, pa.Array, pa.Array]:
    """The row, the key and the text of each real value.

    Text is compared without case, spaces and punctuation. A number keeps its sign and its point.
    """
    leaves = rows_of(column).leaves
    rows = np.concatenate([np.empty(0, np.int64), *(leaf.rows for leaf in leaves)])
    text = pa.concat_arrays([pa.array([], pa.large_string()), *(leaf.values for leaf in leaves)])
    keys = comparable(text)
    if pa.types.is_integer(column.type) or pa.types.is_floating(column.type) or pa.types.is_decimal(column.type):
        keys = pc.if_else(keys.is_valid(), text, keys)
    is_real = np.asarray(keys.is_valid()) & ~np.asarray(pc.is_in(keys, pa.array(placeholders, keys.type)))
    return rows[is_real], keys.filter(is_real), text.filter(is_real)
