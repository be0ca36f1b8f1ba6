"""The values that each column is known to hold: the table's own, an enum's labels, and the seeds."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gemsql.enrichment.targets.columns import Column, Targets, find_column
from gemsql.enrichment.text.tokens import Array, stable_hash
from gemsql.errors import GemsqlError
from gemsql.values.text import PLACEHOLDERS

MAX_VALUE_CHARACTERS = 200  # Anything longer is prose, which no document repeats.
MAX_VALUES = 100_000  # of one column's own; with more, they are identifiers and a sample shows their shape
MAX_LABELS = 30
LABELS_REPEAT = 0.6
# "NA" may be a name, and a float column spells infinity as "inf": neither is worth learning from.
_NO_VALUES = pa.array([*PLACEHOLDERS, "na", "inf", "-inf"], pa.large_string())


@dataclass(frozen=True)
class Known:
    """One column's distinct values, shuffled the same way every time, so that a prefix is a fair sample."""

    values: list[str]
    repeats: float  # the share of cells that repeat another: near 1 where new values are rare

    @property
    def is_vocabulary(self) -> bool:
        """Whether the column draws on a few fixed labels."""
        return self.repeats == 1 or (len(self.values) <= MAX_LABELS and self.repeats >= LABELS_REPEAT)


def as_text(values: pa.ChunkedArray | pa.Array) -> pa.Array:
    """The form in which subjects and values are compared."""
    text = values.cast(pa.large_string())
    return text.combine_chunks() if isinstance(text, pa.ChunkedArray) else text


def same_value(value: str) -> str:
    """Equal for values that differ only in case and spacing."""
    return " ".join(value.casefold().split())


def cell_values(table: pa.Table, column: Column) -> tuple[Array, pa.Array]:
    """The row and the text of every informative value in a column."""
    cells = table[column.name].combine_chunks()
    if pa.types.is_nested(cells.type):
        rows, values = pc.list_parent_indices(cells).to_numpy(), as_text(cells.flatten())
    else:
        rows, values = np.arange(len(cells)), as_text(cells)
    usable = _usable(values)
    return rows[usable.to_numpy(zero_copy_only=False)], values.filter(usable)


def enum_labels(table: pa.Table, column: Column) -> list[str]:
    cells = table[column.name].combine_chunks()
    return list((cells.values if column.is_list else cells).dictionary.to_pylist())


def known_values(table: pa.Table, seeds: pa.Table | None, targets: Targets) -> list[Known]:
    seeded = _seeds(seeds, table.schema) if seeds is not None else {}
    known = []
    for column in targets.columns:
        cells = cell_values(table, column)[1]
        distinct = pc.unique(cells)
        repeats = (len(cells) - len(distinct)) / (len(cells) + 1)
        if len(distinct) > MAX_VALUES:
            distinct = distinct.sort().take(np.linspace(0, len(distinct) - 1, MAX_VALUES, dtype=np.int64))
        values = set(distinct.to_pylist())
        values.update(enum_labels(table, column) if column.is_enum else seeded.get(column.name, ()))
        shuffled = sorted(values, key=lambda value: (stable_hash(value), value))
        known.append(Known(shuffled, 1.0 if column.is_enum else repeats))
    return known


def _usable(values: pa.Array) -> pa.Array:
    says_something = pc.match_substring_regex(values, r"[\pL\pN]")
    placeholder = pc.is_in(pc.utf8_lower(pc.utf8_trim_whitespace(values)), _NO_VALUES)
    short = pc.less_equal(pc.utf8_length(values), MAX_VALUE_CHARACTERS)
    return pc.and_(pc.and_not(says_something, placeholder), short).fill_null(False)


def _seeds(seeds: pa.Table, table: pa.Schema) -> dict[str, list[str]]:
    fix = "It needs column_name and value, and has"
    names, values = (
        seeds[find_column(seeds.schema, name, "The seeds table", fix)] for name in ("column_name", "value")
    )
    if pa.types.is_nested(names.type) or pa.types.is_nested(values.type):
        raise GemsqlError("The seeds table needs one column name and one value in each row. Unnest its lists.")
    pairs = pa.table({"name": as_text(names), "value": as_text(values)}).filter(_usable(as_text(values)))
    seeded: dict[str, list[str]] = {}
    for group in pairs.group_by("name").aggregate([("value", "distinct")]).to_pylist():
        name = find_column(table, group["name"], "The table", "Each column_name in seeds must be one of")
        seeded.setdefault(name, []).extend(group["value_distinct"])
    return seeded
