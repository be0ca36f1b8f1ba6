"""Reads a labels table, and finds the rows that its keys name."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gemsql.errors import GemsqlError
from gemsql.inputs.keys import Key, as_text, plain_numbers
from gemsql.inputs.tables import Table
from gemsql.runtime.progress import notice

COLUMNS = ("left_id", "right_id", "label")
YES, NO = ("1", "true", "yes", "y", "t"), ("0", "false", "no", "n", "f")


@dataclass(frozen=True)
class LabelledRows:
    """Row numbers of the two tables."""

    left: np.ndarray
    right: np.ndarray
    is_match: np.ndarray

    def __len__(self) -> int:
        return len(self.left)

    def take(self, chosen: np.ndarray | slice) -> LabelledRows:
        return LabelledRows(self.left[chosen], self.right[chosen], self.is_match[chosen])

    def plus(self, left: int, right: int, is_match: bool) -> LabelledRows:
        return LabelledRows(
            np.append(self.left, left), np.append(self.right, right), np.append(self.is_match, is_match)
        )


NO_ROWS = LabelledRows(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0, bool))


def read_labels(labels: Table, keys: list[Key], may_be_gone: bool = False) -> tuple[LabelledRows, LabelledRows]:
    """The answered pairs, each once, and those whose label is empty. With one table, a pair has no order.

    With `may_be_gone`, a pair whose row is not there is passed over.
    """
    left_ids, right_ids, answers = (_text_column(labels, name) for name in COLUMNS)
    is_answered = np.asarray(answers.is_valid())
    answers = plain_numbers(pc.utf8_lower(answers))
    if len(odd := answers.filter(is_answered & ~np.asarray(pc.is_in(answers, pa.array(YES + NO))))):
        raise GemsqlError(
            f"{labels.title} has the label {odd[0].as_py()!r}. Use 1/0, true/false or yes/no, or leave it empty."
        )
    left = _rows_of(left_ids, is_answered, f"{labels.title} has a left_id", keys[0], may_be_gone)
    right = _rows_of(right_ids, is_answered, f"{labels.title} has a right_id", keys[-1], may_be_gone)
    if len(gone := np.flatnonzero(is_answered & ((left < 0) | (right < 0)))):
        notice(
            f"{labels.title} names rows that are gone in {len(gone):,} of its {is_answered.sum():,} decisions, such as "
            f"({left_ids[gone[0]]}, {right_ids[gone[0]]}). Those are passed over."
        )
    if len(keys) == 1:
        left, right = np.minimum(left, right), np.maximum(left, right)
    pairs = LabelledRows(left, right, np.asarray(pc.is_in(answers, pa.array(YES))))
    is_there = (left >= 0) & (right >= 0)
    answered = pairs.take(is_answered & is_there)
    _, first, pair = np.unique(answered.left << 32 | answered.right, return_index=True, return_inverse=True)
    if len(clashes := np.flatnonzero(is_answered & is_there)[answered.is_match != answered.is_match[first][pair]]):
        raise GemsqlError(
            f"{labels.title} calls the pair ({left_ids[clashes[0]]}, {right_ids[clashes[0]]}) both a match and a "
            "non-match. Delete the wrong one."
        )
    return answered.take(first), pairs.take(~is_answered & is_there)


def _text_column(labels: Table, name: str) -> pa.Array:
    fix = "A labels table has the columns left_id, right_id and label, each with one value a row."
    if pa.types.is_nested((column := labels.column(name, fix)).type):
        raise GemsqlError(f"{labels.title} has nested values in {name!r}. {fix}")
    return as_text(column)


def _rows_of(ids: pa.Array, is_needed: np.ndarray, subject: str, key: Key, may_be_gone: bool) -> np.ndarray:
    rows = np.asarray(key.rows_of(ids).fill_null(-1), np.int64)
    if len(unknown := ids.filter(is_needed & (rows < 0))):
        first = unknown[0].as_py()
        if first is None:
            raise GemsqlError(f"{subject} that is empty, in a row with a label. Fill it in, or delete the row.")
        others = f" ({len(unknown) - 1:,} more like it)" * (len(unknown) > 1)
        fix = "Correct or delete the label, and check that left and right are not swapped."
        if pc.any(pc.equal(pc.utf8_ltrim(key.text, "0"), first)).as_py():
            fix = "The labels have lost their leading zeros: keep left_id and right_id as text."
        elif may_be_gone and not unknown.null_count:
            return rows
        elif not key.is_by_content and pa.types.is_floating(key.values.type):
            fix = f"Its {key.name} was read as a number. If it is text, read the file with all_varchar = true."
        raise GemsqlError(f"{subject} of {first!r}{others}. {key.table.title} has no such {key.name}. {fix}")
    return rows
