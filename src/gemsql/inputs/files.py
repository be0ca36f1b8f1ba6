"""Files as tables. DuckDB reads them as a query would; this stops the cases where it would guess wrong in silence."""

import os
import re
from functools import lru_cache

import duckdb
import pyarrow as pa
import pyarrow.compute as pc

from gemsql.errors import GemsqlError
from gemsql.inputs.names import identifier, literal
from gemsql.inputs.sheets import as_parquet, split_sheet
from gemsql.runtime.progress import notice

_CSV = re.compile(r"\.(csv|tsv|txt)(\.gz|\.zst)?$", re.IGNORECASE)
_JSON = re.compile(r"\.(json|jsonl|ndjson)(\.gz|\.zst)?$", re.IGNORECASE)
_FENCE = r"^\s*(```+|~~~+)\w*\s*$"
_UNNAMED = re.compile(r"column\d+")
_DELIMITERS = ",;\t|"
# Left to guess, DuckDB can take keys that start with ' or # for quotes and comments.
_VERBATIM = """, all_varchar = true, quote = '"', escape = '"', comment = ''"""


def is_file(name: str) -> bool:
    """A pattern or a URL is left for DuckDB to find."""
    path, _ = split_sheet(name) or (os.path.expanduser(name), None)
    return os.path.isfile(path) or bool(re.search(r"[*?]|://", name))


def is_table_file(path: str) -> bool:
    """As opposed to documents, which is what a .txt file is taken for here."""
    return bool(split_sheet(path) or re.search(r"\.(csv|tsv|json|jsonl|ndjson|parquet)(\.gz|\.zst)?$", path.lower()))


def is_csv(path: str) -> bool:
    return bool(_CSV.search(path))


def file_sql(path: str, as_text: bool = False) -> str:
    if split_sheet(path):
        # Now, so that a fault is not wrapped in DuckDB's error.
        as_parquet(path)
        return f"gem_sheet({literal(path)})"
    if path.lower().endswith((".xls", ".ods", ".numbers")):
        raise GemsqlError(f"The file {path!r} is in a format that gemsql does not read. Save it as .xlsx or CSV.")
    if is_csv(path) and as_text:
        return f"read_csv({literal(path)}{_VERBATIM})"
    # `FROM 'a.txt'` finds no reader.
    return f"read_csv({literal(path)})" if is_csv(path) and ".txt" in path.lower() else literal(path)


def reading_fault(error: duckdb.Error) -> str:
    """The cause, without DuckDB's list of the options that it tried."""
    return known_fault(error) or re.split(r"\n\n|\nPossible|\nThe search space", str(error))[0].strip()


def known_fault(error: duckdb.Error) -> str | None:
    if re.search(r"not utf-8 encoded|invalid utf-8|UTF-16 encoding is not", str(error), re.IGNORECASE):
        return 'it is not UTF-8 text. Save it as UTF-8 (in Excel: "CSV UTF-8").'
    if "Error when sniffing file" in str(error):
        return "it is not regular CSV. Look for mixed line endings, an unclosed quote, or a line with extra fields."
    return None


def readable_path(name: str) -> str:
    """For a table function's argument, before DuckDB opens it: DuckDB's own error would be a page of its options."""
    if split_sheet(name):
        return as_parquet(name)
    if (is_csv(name) or _JSON.search(name)) and os.path.isfile(path := os.path.expanduser(name)):
        status = os.stat(path)
        if fault := _fault_of(os.path.abspath(path), status.st_mtime_ns, status.st_size):
            raise GemsqlError(f"The file {name!r} cannot be read: {fault}")
    return name


@lru_cache(64)
def _fault_of(path: str, *_version: int) -> str | None:
    """Cached, as DuckDB binds a macro several times. A UDF must not query its own database, so this opens another."""
    try:
        with duckdb.connect() as con:
            con.execute(f"SELECT count(COLUMNS(*)) FROM {file_sql(path)}").fetchall()
    except duckdb.InvalidInputException as error:
        return reading_fault(error)
    except duckdb.Error:
        # The query will meet it too, unless it came from this connection's settings.
        pass
    return None


def check_file(con: duckdb.DuckDBPyConnection, path: str, title: str, rows: pa.StructArray, as_text: bool) -> None:
    if _JSON.search(path):
        _check_json(path, title, rows)
    if not is_csv(path):
        return
    names = [field.name for field in rows.type]
    if re.match(_FENCE, names[0]) or _has_fence(rows):
        raise GemsqlError(f"{title} is inside a Markdown code fence. Delete the fence's lines, and any outside them.")
    if len(names) == 1 and any(delimiter in names[0] for delimiter in _DELIMITERS):
        raise GemsqlError(
            f"{title} reads as the single column {names[0]!r}, because its lines have different numbers of fields. "
            "Delete any note, total or line of spaces among the rows, and quote the values that hold the delimiter."
        )
    if names == ["column0"] and not len(rows):
        raise GemsqlError(f"{title} is empty.")
    if os.path.isfile(path):
        _check_skipped_lines(con, path, title, names, as_text)
    # An index from pandas is an unnamed first column, and a spreadsheet can add unnamed empty ones.
    used = [name for name, column in zip(names, rows.flatten(), strict=True) if column.null_count < len(rows)]
    if used and 2 * sum(bool(_UNNAMED.fullmatch(name)) for name in used[1:] or used) >= len(used[1:] or used):
        raise GemsqlError(
            f"{title} does not start with a header that names its columns. Put their names on its first line, and "
            "delete any title or empty row above them."
        )
    for name, column in zip(names, rows.flatten(), strict=True):
        if not as_text and _has_decimal_commas(column):
            notice(
                f"{title} has commas in the numbers of {name!r}, so they are read as text. If they are decimal "
                f"commas, read it with read_csv({literal(path)}, decimal_separator = ',')."
            )


def check_queried_file(name: str, rows: pa.StructArray) -> None:
    """For a table function's argument. A UDF must not query its own database, so this opens another."""
    if isinstance(rows, pa.ChunkedArray):
        rows = rows.chunk(0)
    if _JSON.search(name) and os.path.isfile(name):
        _check_json(name, f"The file {name!r}", rows)
    elif is_csv(name) and os.path.isfile(name):
        with duckdb.connect() as con:
            check_file(con, name, f"The file {name!r}", rows, as_text=False)


def csv_dialect(con: duckdb.DuckDBPyConnection, path: str, as_text: bool) -> tuple[str, int]:
    """The delimiter, and the number of lines above the header."""
    return con.execute(f"SELECT Delimiter, SkipRows FROM sniff_csv(?{_VERBATIM * as_text})", [path]).fetchall()[0]


def _check_skipped_lines(
    con: duckdb.DuckDBPyConnection, path: str, title: str, names: list[str], as_text: bool
) -> None:
    """DuckDB skips a title, and just as quietly a header and rows that are narrower than the rows below."""
    delimiter, skipped = csv_dialect(con, path, as_text)
    if not skipped:
        return
    lines = con.execute(
        "FROM read_csv(?, delim = ?, skip = 0, header = false, auto_detect = false, null_padding = true, "
        "strict_mode = false, parallel = false, columns = {'a': 'VARCHAR', 'b': 'VARCHAR'}) LIMIT ?",
        [path, delimiter, skipped],
    ).fetchall()
    if any(first and second and (first.strip(), second.strip()) != tuple(names[:2]) for first, second in lines):
        raise GemsqlError(
            f"{title} has fewer fields on its first lines than below, so line {skipped + 1} would be taken for the "
            "header. Delete any title above the header, and give every line the same number of fields."
        )


def _has_decimal_commas(column: pa.Array) -> bool:
    return bool(
        pa.types.is_string(column.type)
        and pc.any(pc.match_substring(column, ",")).as_py()
        and pc.all(pc.match_substring_regex(column, r"^-?[\d.]+(,\d+)?$")).as_py()
    )


def _has_fence(rows: pa.StructArray) -> bool:
    """A fence's lines have no delimiter, so DuckDB takes each line for one value."""
    first = rows.field(0)
    is_lines = rows.type.num_fields == 1 and pa.types.is_string(first.type)
    return bool(is_lines and pc.any(pc.match_substring_regex(first, _FENCE)).as_py())


def _check_json(path: str, title: str, rows: pa.StructArray) -> None:
    # DuckDB names the column json when it finds no object with a key.
    is_keyless = [field.name for field in rows.type] == ["json"]
    cells = [cell for row in rows[:2].to_pylist() for cell in (row or {}).values()]
    if len(rows) <= 1 and all(cell in ([], {}) or (is_keyless and cell in (None, "null", "{}")) for cell in cells):
        raise GemsqlError(f"{title} is empty: it holds no records.")
    if len(rows) != 1 or "id" in (field.name.casefold() for field in rows.type):
        return
    for field in rows.type:
        if pa.types.is_list(field.type) and pa.types.is_struct(field.type.value_type):
            cause = "starts with a byte-order mark" if field.name == "json" else f"wraps its records in {field.name!r}"
            raise GemsqlError(
                f"{title} reads as one row, because it {cause}. Unwrap it first, with: "
                f"SELECT unnest({identifier(field.name)}, max_depth := 2) FROM {literal(path)}"
            )
