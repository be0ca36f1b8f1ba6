"""How an index reads rows and lookups into records."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from gemsql.errors import GemsqlError
from gemsql.matching.learning.stacked import unstacked
from gemsql.records.fields import MAX_FIELDS, FieldLayout
from gemsql.records.leaves import Path, Rows, folded
from gemsql.records.records import Records

LOOKUP, ROW = 0, 1
TEXT: Path = ("(text)",)


@dataclass(frozen=True)
class Reading:
    """`stacked` names the columns that are read as one. Lookups are one side of `layout`, and rows the other."""

    layout: FieldLayout
    stacked: dict[Path, Path]
    row_side: int = ROW

    @staticmethod
    def with_text(layout: FieldLayout, stacked: dict[Path, Path]) -> Reading:
        """A table's layout with one more field, for a lookup that is text alone."""
        last = min(len(layout.fields), MAX_FIELDS - 1)
        paths = {path: min(field, last - 1) for path, field in layout.sides[0].items()}
        # Text stands for the only column, where there is one.
        lookups = paths if len(layout.columns(0)) == 1 else paths | {TEXT: last}
        return Reading(FieldLayout((*layout.fields[:last], TEXT), (lookups, paths), layout.month_first), stacked)

    def rows(self, rows: Rows) -> Records:
        return self._records(self.row_side, rows)

    def lookups(self, rows: Rows) -> Records:
        side = 1 - self.row_side
        if TEXT in self.layout.sides[side]:
            rows = replace(rows, leaves=[leaf if leaf.path else replace(leaf, path=TEXT) for leaf in rows.leaves])
        return self._records(side, rows)

    @cached_property
    def columns(self) -> list[list[str]]:
        """Of each side, as the user's table has them, in folded case."""
        parts: dict[str, list[str]] = {TEXT[0]: []}
        for path, (joint,) in self.stacked.items():
            parts.setdefault(joint.casefold(), []).append(path[0])
        return [[name for joint in self.layout.columns(side) for name in parts.get(joint, [joint])] for side in (0, 1)]

    def as_dict(self) -> dict[str, Any]:
        sides = [[[list(path), field] for path, field in side.items()] for side in self.layout.sides]
        return {
            "fields": [list(path) for path in self.layout.fields],
            "sides": sides,
            "month_first": list(self.layout.month_first),
            "stacked": [[list(path), list(joint)] for path, joint in self.stacked.items()],
            "row_side": self.row_side,
        }

    def _records(self, side: int, rows: Rows) -> Records:
        given = rows.columns or list(dict.fromkeys(leaf.path[0] for leaf in rows.leaves if leaf.path))
        known = {*self.columns[side], *(path[0] for path in self.layout.sides[side])}
        is_bare = rows.columns is None and len(self.layout.columns(side)) == 1
        if (rows.columns or rows.leaves) and not is_bare and known.isdisjoint(folded(tuple(given))):
            raise GemsqlError(
                f"The record has no indexed column: it has {', '.join(given) or 'only text'}, and the index reads "
                f"{', '.join(self.columns[side])}. Give it one of those."
            )
        return self.layout.records(side, unstacked(rows, self.stacked) if self.stacked else rows)
