"""A table's key column, by which labels name its rows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gemsql.errors import GemsqlError
from gemsql.inputs.content_keys import CONTENT_PREFIX, content_keys
from gemsql.inputs.tables import Table

# What a spreadsheet takes for the start of a formula. An apostrophe before it keeps the cell text.
FORMULA_START = r"[=+\-@\t\r]"
_UUID = r"^[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}$"
_NAME_IT = "Name its key column with key, or with left_key and right_key (--left-key, --right-key)."


@dataclass(frozen=True)
class Key:
    table: Table
    name: str

    @cached_property
    def values(self) -> pa.Array:
        values = self.table.column(self.name, _NAME_IT)
        if pa.types.is_nested(values.type):
            raise GemsqlError(f"{self.table.title} has nested values in {self.name!r}. {_NAME_IT}")
        return decoded(values)

    @property
    def is_by_content(self) -> bool:
        """Labels name the rows of a table that has no key by their content, which outlasts sorting and new rows."""
        return self.name == "id" and self.table.place_of(self.name) is None

    @cached_property
    def text(self) -> pa.Array:
        return content_keys(self.table.rows) if self.is_by_content else as_text(self.values)

    def rows_of(self, ids: pa.Array) -> pa.Array:
        """The row that each id, given as text, names; NULL where there is none."""
        if self.is_by_content and pc.all(pc.starts_with(ids, CONTENT_PREFIX), min_count=0).as_py():
            return pc.index_in(ids, self.text)
        keys, unguarded = self._comparable_keys, pc.replace_substring_regex(ids, f"^'({FORMULA_START})", r"\1")
        rows = pc.coalesce(*(pc.index_in(self._comparable(form), keys, skip_nulls=True) for form in (ids, unguarded)))
        self._check_unique(keys, rows.drop_null().to_numpy())
        return rows

    def check_filled(self, as_text: bool = False) -> None:
        """As text, an empty key is missing too."""
        if missing := (self.text if as_text else self.values).null_count:
            raise GemsqlError(
                f"{self.table.title} has no {self.name} in {missing:,} of its rows: it is NULL or empty. "
                "Fill it in, or name another key column."
            )

    def check_unshared(self, clusters: np.ndarray) -> None:
        """A cluster is named by its smallest key, so a shared key would merge clusters."""
        rows = pa.table({"key": self.values, "cluster": clusters})
        spread = rows.group_by("key").aggregate([("cluster", "min"), ("cluster", "max")])
        if len(shared := spread["key"].filter(pc.not_equal(spread["cluster_min"], spread["cluster_max"]))):
            raise GemsqlError(
                f"{self.table.title} has {self.name} = {shared[0]} on rows that are not duplicates. "
                "Give every row its own key, name another key column, or leave the column out."
            )

    def check_names_every_row(self) -> None:
        is_whole = pa.types.is_integer(self.values.type)
        self.check_filled(as_text=not is_whole)
        self._check_unique(self.values if is_whole else self._comparable_keys, np.arange(len(self.values)))

    def rows_like(self, other: Key) -> np.ndarray:
        """The row that has the key of each row of another table, or -1."""
        if other.values.type == self.values.type:
            return places_among(other.values, self.values)
        return np.asarray(self.rows_of(other.text).fill_null(-1), np.int64)

    def ranks(self) -> np.ndarray:
        return np.asarray(pc.rank(self.text if self.is_by_content else self.values, tiebreaker="first"), np.int64)

    @cached_property
    def _comparable_keys(self) -> pa.Array:
        return self.text if pa.types.is_integer(self.values.type) else self._comparable(self.text)

    def _check_unique(self, keys: pa.Array, rows: np.ndarray) -> None:
        codes = keys.dictionary_encode(null_encoding="encode").indices.to_numpy()
        if len(repeated := rows[np.bincount(codes)[codes[rows]] > 1]):
            raise GemsqlError(
                f"{self.table.title} has {self.name} = {self.text[repeated[0]].as_py()!r} on several rows, so it "
                "is ambiguous. Make the key unique, or name another key column."
            )

    def _comparable(self, text: pa.Array) -> pa.Array:
        """Numbers and UUIDs have several spellings. Other text has one: 007 is not 7."""
        kind = self.values.type
        if pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind):
            return plain_numbers(text)
        return pc.if_else(pc.match_substring_regex(text, _UUID), pc.utf8_lower(text), text)


def decoded(column: pa.Array) -> pa.Array:
    return column.dictionary_decode() if pa.types.is_dictionary(column.type) else column


def places_among(values: pa.Array, known: pa.Array) -> np.ndarray:
    """-1 for a value that is not there. Values of different types are compared as text."""
    if values.type != known.type:
        values, known = as_text(values), as_text(known)
    return np.asarray(pc.index_in(values, known).fill_null(-1), np.int64)


def as_text(column: pa.Array) -> pa.Array:
    """Trimmed, and NULL where that leaves nothing."""
    if pa.types.is_floating(column.type) and pc.all(pc.less(pc.abs(column), 2.0**63)).as_py():
        # pandas turns whole numbers into floats, and Arrow writes large ones with an exponent.
        whole = column.cast(pa.int64(), safe=False).cast(pa.string())
        column = pc.if_else(pc.equal(pc.floor(column), column), whole, column.cast(pa.string()))
    if pa.types.is_binary(column.type):
        column = pa.array([value and value.hex() for value in column.to_pylist()], pa.string())
    text = pc.utf8_trim_whitespace(column.cast(pa.string()))
    return pc.if_else(pc.equal(text, ""), None, text)


def plain_numbers(text: pa.Array) -> pa.Array:
    """Without the zeros that do not change a number."""
    text = pc.replace_substring_regex(text, r"^\+?(-?)0*(\d+(\.\d*)?)$", r"\1\2")
    return pc.replace_substring_regex(text, r"^(-?\d+)(?:[.,]0*|(\.\d*[1-9])0*)$", r"\1\2")
