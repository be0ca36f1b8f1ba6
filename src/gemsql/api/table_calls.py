"""Runs a table function's own SQL on names, files and frames, and keeps its workings for a report."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa
from duckdb import DuckDBPyConnection

from gemsql.bindings.duckdb.connection import database_of
from gemsql.bindings.duckdb.failures import is_interruption, message_of
from gemsql.bindings.duckdb.jobs import Call
from gemsql.errors import GemsqlError
from gemsql.inputs.files import is_table_file
from gemsql.inputs.names import constant, find_table, identifier, literal
from gemsql.inputs.tables import read_table, register_frame

# The arguments that are tables, and whether a CSV file's values are kept as they are spelled.
TABLE_ARGUMENTS = {"decisions": True, "previous": False, "seeds": True}


@dataclass(frozen=True)
class Finished:
    """`names` are the tables' short names, and `workings` what the function gave `Call.keep`."""

    result: pa.Table
    names: list[str]
    call: Call
    workings: tuple[Any, ...]

    @cached_property
    def tables(self) -> list[pa.Table]:
        return [pa.Table.from_struct_array(table.rows) for table in list(self.call.tables.values())[: len(self.names)]]


def call_function(
    con: DuckDBPyConnection, select: str, function: str, tables: Mapping[str, Any], arguments: Mapping[str, Any]
) -> Finished:
    """`tables` are by their role in messages. An argument that is None keeps its default."""
    database = database_of(con)
    sources = [constant(source_name(con, table, role)) for role, table in tables.items()]
    for name, value in arguments.items():
        if value is not None and name in TABLE_ARGUMENTS:
            value = source_name(con, value, f"{name} table", TABLE_ARGUMENTS[name])
        sources += [] if value is None else [f"{identifier(name)} := {constant(value)}"]
    kept = database.kept = list[Any]()
    try:
        result = query(con, f"SELECT {select} FROM {function}({', '.join(sources)})")
    finally:
        database.kept = None
    call, *workings = kept[-1]
    return Finished(result, [_short_name(table, role) for role, table in tables.items()], call, tuple(workings))


def query(con: DuckDBPyConnection, sql: str) -> pa.Table:
    """Raises what gemsql's functions raised, without DuckDB's wrapping."""
    try:
        return con.sql(sql).to_arrow_table()
    except duckdb.Error as error:
        if is_interruption(error):
            raise KeyboardInterrupt from None
        raise GemsqlError(message_of(error)) from None


def source_name(con: DuckDBPyConnection, table: Any, role: str, as_text: bool = False) -> str:
    """The name under which a table function finds it. A file loses its empty rows, and a frame none."""
    if isinstance(table, str) and (name := find_table(con, table)):
        return name
    title = f"The {role}"
    if isinstance(table, str | os.PathLike):
        if role == "documents" and not is_table_file(path := os.fspath(table)):
            table = query(con, f"FROM thor_documents({literal(path)})")
        else:
            read = read_table(con, table, role, as_text)
            table, title = pa.Table.from_struct_array(read.rows), read.title
    name = register_frame(con, table, role)[0]
    database_of(con).titles[name] = title
    return name


def joined_names(left: Sequence[Any], right: Sequence[Any]) -> tuple[list[Any], list[Any]]:
    """For flat columns: a name that both sides have, or `score`, gets left_ or right_ before it."""
    folded = [{str(name).casefold() for name in side} for side in (left, right)]
    clashing, taken = (folded[0] & folded[1]) | {"score"}, folded[0] | folded[1]

    def free(name: Any, prefix: str) -> Any:
        if str(name).casefold() not in clashing:
            return name
        while (name := f"{prefix}{name}").casefold() in taken:
            pass
        taken.add(name.casefold())
        return name

    return [free(name, "left_") for name in left], [free(name, "right_") for name in right]


def joined_rows(finished: Finished) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Left rows, right rows (-1 for none) and scores (NaN for none), in the left table's order."""
    left, right, scores = finished.workings[0].pairs
    order = np.lexsort((right, -scores, left, left < 0))
    return left[order], right[order], np.where((left < 0) | (right < 0), np.nan, scores)[order]


def _short_name(table: Any, role: str) -> str:
    return os.path.basename(os.path.normpath(table)) if isinstance(table, str | os.PathLike) else f"the {role}"
