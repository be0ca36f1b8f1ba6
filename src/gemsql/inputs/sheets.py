"""Excel workbooks as tables. DuckDB would download an extension for them, so a sheet reaches it as a Parquet file."""

import os
import re
import tempfile
import threading
import uuid
import zipfile
from functools import cache, lru_cache
from typing import Any

from gemsql.errors import GemsqlError

_SHEET = re.compile(r"(.*\.xls[xm])(?:#(.+))?", re.IGNORECASE | re.DOTALL)
# The reader holds a sheet's whole rectangle, filled or not.
MAX_CELLS, MAX_BYTES = 100_000_000, 4 * 2**30
# A column's number format is taken from its first rows.
FORMATTED_ROWS = 100
_EXTENT = re.compile(rb'<(?:\w+:)?dimension ref="[A-Z]*\d*:([A-Z]+)(\d+)"')
_PADDED = r'0{2,}(?:(?:\\?[ -]|"[ -]")0+)*'
_converting = threading.Lock()


def split_sheet(name: str) -> tuple[str, str | None] | None:
    """The path and the sheet of `book.xlsx` or `book.xlsx#Orders`."""
    found = _SHEET.fullmatch(name)
    return found and (os.path.expanduser(found[1]), found[2])


def as_parquet(name: str) -> str:
    """A file that lasts as long as the process, in a folder that only its user can read."""
    path, sheet = split_sheet(name) or (os.path.expanduser(name), None)
    if not os.path.isfile(path):
        raise GemsqlError(f"There is no file {path!r}. Check the path.")
    status = os.stat(path)
    with _converting:
        return _converted(path, sheet, os.path.abspath(path), status.st_mtime_ns, status.st_size)


@lru_cache(64)
def _converted(path: str, sheet: str | None, *_version: object) -> str:
    """Cached, as DuckDB binds a macro several times."""
    import pyarrow.parquet as pq
    from python_calamine import CalamineError, CalamineWorkbook

    from gemsql.inputs.sheet_cells import table_of

    try:
        is_padded = _inspect(path)
        with CalamineWorkbook.from_path(path) as book:
            chosen = _chosen(book, path, sheet)
            title = f"The sheet {chosen.name!r} of {path!r}"
            rows = chosen.to_python(skip_empty_area=False, empty_as_none=True)
    except (CalamineError, zipfile.BadZipFile) as error:
        raise GemsqlError(
            f"The file {path!r} is not an Excel workbook, or is damaged or has a password ({error}). "
            "Save it again as .xlsx, without a password."
        ) from error
    file = os.path.join(_folder().name, f"{uuid.uuid4().hex}.parquet")
    pq.write_table(table_of(rows, title, _padded_columns(path, chosen.name) if is_padded else {}), file)
    return file


@cache
def _folder() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="gemsql-sheets-")


def _inspect(path: str) -> bool:
    """Refuses what would exhaust the memory, and says whether any number is shown with leading zeros."""
    with zipfile.ZipFile(path) as archive:
        if sum(part.file_size for part in archive.infolist()) > MAX_BYTES:
            raise GemsqlError(f"The file {path!r} unpacks to over {MAX_BYTES >> 30} GB. Save its table as CSV.")
        for part in (name for name in archive.namelist() if "/worksheets/" in name and name.endswith(".xml")):
            with archive.open(part) as file:
                extent = _EXTENT.search(file.read(4096))
            width = extent and sum((letter - 64) * 26**place for place, letter in enumerate(extent[1][::-1]))
            if extent and width and width * int(extent[2]) > MAX_CELLS:
                raise GemsqlError(
                    f"The file {path!r} has a sheet that reaches {(extent[1] + extent[2]).decode()}, and the limit is "
                    f"{MAX_CELLS:,} cells. Delete the rows and columns beyond its table."
                )
        styles = archive.read("xl/styles.xml") if "xl/styles.xml" in archive.namelist() else b""
    return b'formatCode="00' in styles


def _chosen(book: Any, path: str, name: str | None) -> Any:
    from python_calamine import SheetTypeEnum, SheetVisibleEnum

    known = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    if name is not None:
        if named := [sheet.name for sheet in known if sheet.name.casefold() == name.casefold()]:
            return book.get_sheet_by_name(named[0], load_merged_cells=False)
        raise GemsqlError(f"The file {path!r} has no sheet {name!r}. It has: {', '.join(s.name for s in known)}.")
    shown = (
        book.get_sheet_by_name(sheet.name, load_merged_cells=False)
        for sheet in known
        if sheet.visible == SheetVisibleEnum.Visible
    )
    filled = [sheet for sheet in shown if sheet.height]
    if not filled:
        raise GemsqlError(f"The file {path!r} is empty.")
    if len(filled) > 1:
        raise GemsqlError(
            f"The file {path!r} has several sheets: {', '.join(sheet.name for sheet in filled)}. "
            f"Name one, as in {f'{path}#{filled[0].name}'!r}."
        )
    return filled[0]


def _padded_columns(path: str, sheet: str) -> dict[int, str]:
    """Formats such as 00000, by which a postcode shows as 00501. Only the slower reader knows them."""
    from openpyxl import load_workbook

    book = load_workbook(path, read_only=True)
    try:
        cells = (cell for row in book[sheet].iter_rows(max_row=FORMATTED_ROWS) for cell in row)
        return {
            cell.column - 1: re.sub(r'[\\"]', "", cell.number_format)
            for cell in cells
            if isinstance(cell.value, int) and re.fullmatch(_PADDED, cell.number_format)
        }
    finally:
        book.close()
