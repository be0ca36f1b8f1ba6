"""Reads a labels table, and finds the rows that its keys name."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gemsql.bindings.duckdb.tables import Table
from gemsql.errors import GemsqlError

YES, NO = ("1", "true", "yes", "y", "t"), ("0", "false", "no", "n", "f")
_COLUMNS = "A labels table has the columns left_id, right_id and label."


@dataclass(frozen=True)
class LabelledRows:
    """Row numbers of the two tables, each pair once."""

    left: np.ndarray
    right: np.ndarray
    is_match: np.ndarray


def read_labels(labels: Table, tables: list[Table], keys: list[str]) -> LabelledRows:
    """With one table, a pair is the same in either order."""
    text = [_as_text(labels.column(name, _COLUMNS)) for name in ("left_id", "right_id", "label")]
    answered = pc.not_equal(text[2].fill_null(""), "")
    left_ids, right_ids, answers = (column.filter(answered) for column in text)
    answers = pc.utf8_lower(answers)
    if len(odd := answers.filter(pc.invert(pc.is_in(answers, pa.array(YES + NO))))):
        raise GemsqlError(f"{labels.title} has the label {odd[0].as_py()!r}. Use 1/0, true/false or yes/no.")
    is_match = pc.is_in(answers, pa.array(YES)).to_numpy(zero_copy_only=False)
    left = _rows_of(left_ids, labels, "left_id", tables[0], keys[0])
    right = _rows_of(right_ids, labels, "right_id", tables[-1], keys[-1])
    if len(tables) == 1:
        left, right = np.minimum(left, right), np.maximum(left, right)
    _, first, pair = np.unique(left << 32 | right, return_index=True, return_inverse=True)
    if len(clash := np.flatnonzero(is_match != is_match[first][pair])):
        raise GemsqlError(
            f"{labels.title} calls the pair ({left_ids[clash[0]]}, {right_ids[clash[0]]}) both a match and a "
            "non-match. Delete the wrong one."
        )
    return LabelledRows(left[first], right[first], is_match[first])


def _as_text(column: pa.Array) -> pa.Array:
    return pc.utf8_trim_whitespace(column.cast(pa.string()))


def _rows_of(ids: pa.Array, labels: Table, column: str, table: Table, key: str) -> np.ndarray:
    keys = _as_text(table.column(key, "Name its key column with left_key and right_key (--left-key, --right-key)."))
    rows = pc.index_in(ids, keys, skip_nulls=True)
    if rows.null_count:
        raise GemsqlError(
            f"{labels.title} has {rows.null_count:,} rows whose {column} is not a key, such as "
            f"{ids.filter(rows.is_null())[0].as_py()!r}. {table.title} has no such {key}. Correct or delete them."
        )
    last = len(keys) - 1 - pc.index_in(ids, keys[::-1]).to_numpy()
    if len(repeated := np.flatnonzero(last != rows.to_numpy())):
        raise GemsqlError(
            f"{table.title} has {key} = {ids[repeated[0]].as_py()!r} on several rows, so its label is ambiguous. "
            "Make the key unique, or name another key column."
        )
    return np.asarray(rows.to_numpy(), np.int64)
