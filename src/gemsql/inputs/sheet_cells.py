"""Finds the table among a sheet's cells, and gives each of its columns one type."""

import datetime as dt
from collections.abc import Mapping, Sequence
from itertools import compress
from typing import Any

import pyarrow as pa

from gemsql.errors import GemsqlError

# The header is among this many rows that are not empty, and names this share of the fullest one's columns.
TOP_ROWS, NAMED_SHARE = 30, 0.75


def table_of(rows: list[list[Any]], title: str, padded: Mapping[int, str]) -> pa.Table:
    """`rows` have None for an empty cell. `padded` has the format of each column whose numbers show leading zeros."""
    rows = [[None if cell.__class__ is str and not cell.strip() else cell for cell in row] for row in rows]
    numbers = [number for number, row in enumerate(rows) if row.count(None) < len(row)]
    if not numbers:
        raise GemsqlError(f"{title} is empty.")
    first = _header(rows, numbers[:TOP_ROWS], title)
    body = [rows[number] for number in numbers if number > first]
    columns: dict[str, pa.Array] = {}
    for place, (name, *cells) in enumerate(zip(rows[first], *body, strict=True)):
        if name is not None or cells.count(None) < len(cells):
            name = f"column{place}" if name is None else " ".join(_as_text(name).split())
            while name.casefold() in map(str.casefold, columns):
                name += f"_{place}"
            columns[name] = _typed(cells, padded.get(place))
    return pa.table(columns)


def _header(rows: list[list[Any]], top: list[int], title: str) -> int:
    """A title, a note or a heading over several columns fills fewer cells than the table's rows."""
    filled = [{place for place, cell in enumerate(rows[number]) if cell is not None} for number in top]
    fullest = max(filled, key=len)
    if len(fullest) == 1:
        # Only an empty row can set a title off from a single column.
        return top[1] if len(top) > 2 and top[1] > top[0] + 1 and top[2] == top[1] + 1 else top[0]
    # An index from pandas has no name.
    is_wide = [len(own) > 1 and (len(own) >= NAMED_SHARE * len(fullest) or fullest - own == {0}) for own in filled]
    number = next(compress(top, is_wide))
    names = [cell for cell in rows[number] if cell is not None]
    if 2 * sum(isinstance(name, str) for name in names) <= len(names) and not isinstance(names[0], str):
        raise GemsqlError(
            f"{title} has no header: its first full row, row {number + 1}, holds numbers or dates. "
            "Put the columns' names above it."
        )
    return number


def _typed(cells: Sequence[Any], padding: str | None) -> pa.Array:
    kinds = set(map(type, cells)) - {type(None)}
    if kinds and kinds <= {int, float} and not padding:
        numbers = pa.array(cells, pa.float64())
        is_whole = all(cell is None or (cell == int(cell) and abs(cell) <= 2**53) for cell in cells)
        return numbers.cast(pa.int64()) if is_whole else numbers
    if kinds == {dt.date, dt.datetime}:
        return pa.array([dt.datetime.combine(c, dt.time()) if type(c) is dt.date else c for c in cells])
    if len(kinds) == 1 and not padding:
        return pa.array(cells)
    return pa.array([None if cell is None else _as_text(cell, padding) for cell in cells], pa.string())


def _as_text(cell: Any, padding: str | None = None) -> str:
    if isinstance(cell, bool):
        return str(cell).lower()
    if not isinstance(cell, int | float) or cell != int(cell):
        return str(cell)
    if not padding or cell < 0 or len(str(int(cell))) > padding.count("0"):
        return str(int(cell))
    return padding.replace("0", "{}").format(*str(int(cell)).zfill(padding.count("0")))
