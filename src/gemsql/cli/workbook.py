"""Writes rows as an Excel workbook, in which text stays text."""

import datetime as dt
from collections.abc import Callable
from pathlib import Path
from typing import Any

from duckdb import DuckDBPyRelation

from gemsql.errors import GemsqlError
from gemsql.inputs.names import identifier

MAX_ROWS, MAX_COLUMNS, MAX_CHARACTERS = 1_048_575, 16_384, 32_767
# Excel keeps 15 digits of a number, and knows no day before March 1900 rightly.
EXACT_DIGITS, FIRST_DAY = 15, dt.date(1900, 3, 1)
ROWS_AT_ONCE, WIDTHS = 10_000, (8, 45)
_NUMBERS = ("tinyint", "smallint", "integer", "bigint", "hugeint", "float", "double", "decimal")
_DAYS = {"date": "yyyy-mm-dd"} | dict.fromkeys(
    ("timestamp", "timestamp_s", "timestamp_ms", "timestamp_ns"), "yyyy-mm-dd hh:mm:ss"
)
_OTHER = "Write .csv or .parquet instead."


def write_workbook(result: DuckDBPyRelation, path: Path) -> int:
    """Returns the number of rows."""
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    if len(result.columns) > MAX_COLUMNS:
        raise GemsqlError(f"A sheet holds {MAX_COLUMNS:,} columns, and the result has more. {_OTHER}")
    names, kinds = result.columns, [kind.id.removeprefix("u") for kind in result.types]
    rows = result.project(", ".join(map(_expression, names, kinds, strict=True)))
    book = Workbook(path, {"constant_memory": True, "tmpdir": path.parent, "use_zip64": True})
    sheet, count = book.add_worksheet(), 0
    writers = [_writer(book, sheet, name, kind) for name, kind in zip(names, kinds, strict=True)]
    bold = book.add_format({"bold": True})
    for column, name in enumerate(names):
        sheet.write_string(0, column, name, bold)
    for part in rows.to_arrow_reader(ROWS_AT_ONCE):
        batch = list(zip(*(column.to_pylist() for column in part.columns), strict=True))
        if count + len(batch) > MAX_ROWS:
            raise GemsqlError(f"A sheet holds {MAX_ROWS:,} rows, and the result has more. {_OTHER}")
        for column, cells in enumerate(zip(names, *batch[:200], strict=True) if not count else ()):
            longest = max(len(str(cell)) for cell in cells)
            sheet.set_column(column, column, min(max(longest + 3, WIDTHS[0]), WIDTHS[1]))
        for number, row in enumerate(batch, count + 1):
            for column, cell in enumerate(row):
                if cell is not None:
                    writers[column](number, column, cell)
        count += len(batch)
    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, count, len(names) - 1)
    try:
        book.close()
    except FileCreateError as error:
        raise GemsqlError(f"Could not write {path.name!r}: {error}") from error
    return count


def _expression(name: str, kind: str) -> str:
    if kind == "timestamp_ns":
        return f"{identifier(name)}::TIMESTAMP"
    if kind in (*_NUMBERS, *_DAYS, "boolean"):
        return identifier(name)
    return f"to_json({identifier(name)})::VARCHAR" if kind in ("struct", "map") else f"{identifier(name)}::VARCHAR"


def _writer(book: Any, sheet: Any, name: str, kind: str) -> Callable[[int, int, Any], None]:
    style = book.add_format({"num_format": _DAYS.get(kind, "0")})

    def text(row: int, column: int, value: str) -> None:
        if len(value) > MAX_CHARACTERS:
            raise GemsqlError(f"A cell holds {MAX_CHARACTERS:,} characters, and one of {name!r} has more. {_OTHER}")
        if value.startswith("<r>") and value.endswith("</r>"):
            # XlsxWriter would take it for the markup of formatted text.
            sheet.write_rich_string(row, column, value[:1], value[1:2], value[2:])
        else:
            sheet.write_string(row, column, value)

    def number(row: int, column: int, value: Any) -> None:
        is_exact = kind in ("float", "double") or len(str(abs(value)).replace(".", "").strip("0")) <= EXACT_DIGITS
        if is_exact and abs(value) < 10**EXACT_DIGITS:
            sheet.write_number(row, column, value, style if isinstance(value, int) else None)
        else:
            text(row, column, str(value))

    def day(row: int, column: int, value: dt.date) -> None:
        if value.toordinal() >= FIRST_DAY.toordinal():
            sheet.write_datetime(row, column, value, style)
        else:
            text(row, column, str(value))

    return number if kind in _NUMBERS else day if kind in _DAYS else sheet.write_boolean if kind == "boolean" else text
