"""Which paths of each side are evidence, and the field that each one fills."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from gemsql.records.leaves import Path, Rows, folded
from gemsql.records.records import Records, build_records
from gemsql.values.dates import month_first_votes
from gemsql.values.text import buffers_of

# Field sets are 64-bit masks. Beyond this, the emptiest paths share the last field.
MAX_FIELDS = 64
# A nested key that is rarer than this joins its column's field: there is too little of it to learn from.
MIN_NESTED_SHARE = 0.02
ID: Path = ("id",)


@dataclass(frozen=True)
class FieldLayout:
    """Both sides share one list of fields, so that paths of the same name meet in the same one.

    `month_first` holds each side's fields in which dates are spelled month first.
    """

    fields: tuple[Path, ...]
    sides: tuple[dict[Path, int], dict[Path, int]]
    month_first: tuple[list[int], list[int]]

    @property
    def is_symmetric(self) -> bool:
        return self.sides[0] == self.sides[1]

    @cached_property
    def names(self) -> list[str]:
        return [".".join(path) for path in self.fields]

    def columns(self, side: int) -> list[str]:
        """The top-level columns that a table needs, in folded case."""
        return list(dict.fromkeys(path[0] for path in self.sides[side]))

    def field_of(self, side: int, path: Path) -> int | None:
        """That of the path's longest prefix."""
        path, fields = folded(path), self.sides[side]
        return next((fields[path[:n]] for n in range(len(path), -1, -1) if path[:n] in fields), None)

    def records(self, side: int, rows: Rows) -> Records:
        leaves, columns = rows.leaves, self.columns(side)
        if rows.columns is None and len(columns) == 1:
            # A bare value stands for the side's only column, unless it is an object that has that column.
            leaves = [
                leaf if folded(leaf.path[:1]) in (ID, (columns[0],)) else replace(leaf, path=(columns[0], *leaf.path))
                for leaf in leaves
            ]
        return build_records(leaves, rows.count, self.sides[side], len(self.fields), self.month_first[side])


def choose_layout(tables: Sequence[Rows]) -> FieldLayout:
    """`tables` is the two sides, or the one table to deduplicate."""
    spelled: dict[Path, Path] = {}
    filled = [_filled_paths(rows, spelled) for rows in tables]
    totals = sum(filled, Counter[Path]())
    # Columns keep the table's order. Nested keys are sorted, as their order depends on which row comes first.
    columns = {column: rank for rank, column in enumerate(dict.fromkeys(path[:1] for path in totals))}
    paths = sorted(totals, key=lambda path: (columns[path[:1]], path))
    fullest = set(sorted(paths, key=lambda path: -totals[path])[: MAX_FIELDS - 1])
    own = paths if len(paths) <= MAX_FIELDS else [path for path in paths if path in fullest]
    number = {path: field for field, path in enumerate(own)}
    fields = [spelled[path] for path in own] + [("other columns",)] * (len(own) < len(paths) or not paths)
    # Where either table could pass for the other, the sides must be alike for their order not to matter.
    if all({path[:1] for path in totals} <= {folded((name,)) for name in rows.columns or ()} for rows in tables):
        filled = [totals]
    sides = [{path: number.get(path, len(own)) for path in paths if path in side} for side in filled]
    return FieldLayout(tuple(fields), (sides[0], sides[-1]), _month_first(tables, number))


def _month_first(tables: Sequence[Rows], fields: dict[Path, int]) -> tuple[list[int], list[int]]:
    """A side whose own dates do not tell follows the other."""
    votes = np.zeros((len(tables), MAX_FIELDS), np.int64)
    for side, rows in enumerate(tables):
        for leaf in rows.leaves:
            if (field := fields.get(folded(leaf.path))) is not None:
                votes[side, field] += month_first_votes(*buffers_of(leaf.values))
    chosen = np.where(votes == 0, votes[::-1], votes) > 0
    return np.flatnonzero(chosen[0]).tolist(), np.flatnonzero(chosen[-1]).tolist()


def _filled_paths(rows: Rows, spelled: dict[Path, Path]) -> Counter[Path]:
    counts = Counter[Path]()
    for leaf in rows.leaves:
        counts[folded(leaf.path)] += len(leaf.rows)
    filled = Counter[Path]()
    for leaf in rows.leaves:
        path = leaf.path if counts[folded(leaf.path)] >= MIN_NESTED_SHARE * rows.filled else leaf.path[:1]
        filled[folded(path)] += len(leaf.rows)
        spelled.setdefault(folded(path), path)
    return filled
