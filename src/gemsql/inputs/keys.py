"""A table's key column, by which labels name its rows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gemsql.errors import GemsqlError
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
        return values

    @cached_property
    def text(self) -> pa.Array:
        return as_text(self.values)

    def rows_of(self, ids: pa.Array) -> pa.Array:
        """The row that each id, given as text, names; NULL where there is none."""
        keys, unguarded = self._comparable(self.text), pc.replace_substring_regex(ids, f"^'({FORMULA_START})", r"\1")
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
        self.check_filled(as_text=True)
        self._check_unique(self._comparable(self.text), np.arange(len(self.text)))

    def _check_unique(self, keys: pa.Array, rows: np.ndarray) -> None:
        codes = keys.dictionary_encode(null_encoding="encode").indices.to_numpy()
        if len(repeated := rows[np.bincount(codes)[codes[rows]] > 1]):
            raise GemsqlError(
                f"{self.table.title} has {self.name} = {self.text[repeated[0]].as_py()!r} on several rows, so a label "
                "for it is ambiguous. Make the key unique, or name another key column."
            )

    def _comparable(self, text: pa.Array) -> pa.Array:
        """Numbers and UUIDs have several spellings. Other text has one: 007 is not 7."""
        kind = self.values.type
        if pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind):
            return plain_numbers(text)
        return pc.if_else(pc.match_substring_regex(text, _UUID), pc.utf8_lower(text), text)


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
