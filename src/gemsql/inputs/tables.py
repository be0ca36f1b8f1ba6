"""Reads whatever the Python API and the CLI accept as a table: a name, a file, a frame or a relation."""

import os
import uuid
from dataclasses import dataclass
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa

from gemsql.errors import GemsqlError
from gemsql.inputs.arguments import fields_of, record_values
from gemsql.inputs.files import check_file, file_sql, is_file, reading_fault
from gemsql.inputs.names import find_table, table_names

LISTED_TABLES = 20


@dataclass(frozen=True)
class Table:
    """`title` is how a message names it. `source` is how a query does, or else the frame itself."""

    title: str
    source: Any
    rows: pa.StructArray

    @property
    def columns(self) -> list[str]:
        return [field.name for field in self.rows.type]

    def place_of(self, name: str) -> int | None:
        folded = [column.casefold() for column in self.columns]
        return folded.index(name.casefold()) if name.casefold() in folded else None

    def column(self, name: str, fix: str) -> pa.Array:
        if (place := self.place_of(name)) is None:
            raise GemsqlError(f"{self.title} has no column {name!r}. Its columns are: {', '.join(self.columns)}. {fix}")
        return self.rows.field(place)


def read_table(con: duckdb.DuckDBPyConnection, table: Any, role: str, as_text: bool = False) -> Table:
    """Rows that are NULL throughout are left out. `as_text` keeps a CSV file's values as they are spelled."""
    if not isinstance(table, str | os.PathLike):
        return _read_frame(con, table, role)
    name = os.fspath(table)
    title = f"The {role} {name!r}"
    if isinstance(table, str) and (sql := find_table(con, name)):
        return Table(title, sql, _rows(con, sql, title))
    if not is_file(name):
        known = table_names(con)
        listed = ", ".join(known[:LISTED_TABLES]) + ", …" * (len(known) > LISTED_TABLES)
        advice = f"The tables are: {listed}." if known else "Check the path, or name the table's database (--db)."
        raise GemsqlError(f"{title} is neither a table nor a file. {advice}")
    sql = file_sql(name, as_text)
    rows = _rows(con, sql, title)
    check_file(con, name, title, rows, as_text)
    return Table(title, sql, rows)


def register_frame(con: duckdb.DuckDBPyConnection, frame: Any, role: str) -> tuple[str, Any]:
    """The name of a temporary view of a frame, and the frame as the view reads it."""
    view = f"_gem_{uuid.uuid4().hex}"
    if isinstance(frame, pa.RecordBatchReader):
        frame = frame.read_all()
    elif hasattr(frame, "reset_index") and any(frame.index.names):
        # DuckDB does not see a pandas index, and a named one is usually the key.
        frame = frame.reset_index(drop=set(frame.index.names) <= set(getattr(frame, "columns", ())))
    try:
        con.register(view, frame)
    except duckdb.Error as error:
        if isinstance(frame, duckdb.DuckDBPyRelation):
            # It belongs to another connection.
            return register_frame(con, frame.to_arrow_table(), role)
        raise GemsqlError(
            f"The {role} is a {type(frame).__name__} that DuckDB cannot read. Give a table's name, a file's path, "
            "a pandas or Polars frame, an Arrow table or a DuckDB relation."
        ) from error
    return view, frame


def _read_frame(con: duckdb.DuckDBPyConnection, frame: Any, role: str) -> Table:
    view, frame = register_frame(con, frame, role)
    try:
        return Table(f"The {role}", frame, _rows(con, view, f"The {role}"))
    finally:
        con.unregister(view)


def _rows(con: duckdb.DuckDBPyConnection, sql: str, title: str) -> pa.StructArray:
    try:
        rows = record_values(con.sql(f"SELECT _gem_record(_gem_row) FROM {sql} _gem_row").to_arrow_table()[0])
    except duckdb.InterruptException:
        raise
    except duckdb.Error as error:
        raise GemsqlError(f"{title} cannot be read: {reading_fault(error)}") from error
    is_filled = np.any([np.asarray(column.is_valid()) for column in fields_of(rows)], axis=0)
    return rows if is_filled.all() else rows.filter(is_filled)
