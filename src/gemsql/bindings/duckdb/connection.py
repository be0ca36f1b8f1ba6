"""Puts the SQL functions on a connection."""

import os
import threading
import uuid
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib import resources
from pathlib import Path
from typing import Any

import duckdb
from duckdb import DuckDBPyConnection

from gemsql.bindings.duckdb.database import Database
from gemsql.bindings.duckdb.interrupts import listen_for_ctrl_c
from gemsql.bindings.duckdb.table_functions import TABLE_FUNCTIONS
from gemsql.bindings.duckdb.udfs import Udf, udfs
from gemsql.errors import GemsqlError
from gemsql.runtime.memory import spare_capped_memory
from gemsql.runtime.sessions import check_device
from gemsql.runtime.store import resolve_store

_lock = threading.Lock()
_databases: dict[str, Database] = {}
# DuckDB holds no reference to a UDF once the connection that registered it closes.
_callables: list[Any] = []
_registered: weakref.WeakSet[DuckDBPyConnection] = weakref.WeakSet()
_bare_cursor = DuckDBPyConnection.cursor


def connect(
    database: str | os.PathLike[str] = ":memory:",
    *,
    models: str | os.PathLike[str] | None = None,
    device: str | None = None,
    **options: Any,
) -> DuckDBPyConnection:
    """`duckdb.connect(database, **options)`, then `register`."""
    return register(duckdb.connect(os.fspath(database), **options), models=models, device=device)


def register(
    con: DuckDBPyConnection, models: str | os.PathLike[str] | None = None, device: str | None = None
) -> DuckDBPyConnection:
    """Adds gemsql's SQL functions to `con`, and returns it. Writes nothing to the database.

    Its cursors get them too. `models` and `device` belong to the database: left out, they stay as they are.
    """
    if isinstance(con, str | os.PathLike):
        raise GemsqlError(f"The first argument is a DuckDB connection, not {con!r}. Get one with gemsql.connect().")
    with _lock:
        database = _find(con) or _add(con)
        if models is not None:
            database.models = resolve_store(models)
        if device is not None:
            database.device = check_device(device)
        number = con.execute("SELECT current_connection_id()").fetchall()[0][0]
        database.watch(con, number)
    with _names_as_written(con):
        con.execute(f"CREATE OR REPLACE TEMP MACRO _gem_connection() AS {number};\n{_macros()}")
    listen_for_ctrl_c()
    _registered.add(con)
    DuckDBPyConnection.cursor = _cursor  # type: ignore[method-assign]
    return con


def _cursor(self: DuckDBPyConnection) -> DuckDBPyConnection:
    """A new cursor, with gemsql's functions if this connection has them.

    Temporary macros belong to one cursor, DuckDB has no hook for a new one, and JupySQL opens one for each cell.
    """
    return register(_bare_cursor(self)) if self in _registered else _bare_cursor(self)


def database_of(con: DuckDBPyConnection) -> Database:
    """Registers `con` first, which changes nothing if that was done."""
    database = _find(register(con))
    assert database is not None
    return database


def _find(con: DuckDBPyConnection) -> Database | None:
    # Calling a missing function would abort the user's transaction.
    if not con.execute("SELECT 1 FROM duckdb_functions() WHERE function_name = '_gem_database'").fetchall():
        return None
    return _databases[con.execute("SELECT _gem_database()").fetchall()[0][0]]


def _add(con: DuckDBPyConnection) -> Database:
    spare_capped_memory()
    token = uuid.uuid4().hex
    database = _databases[token] = Database(_default_store(con), check_device(None))
    functions = [*udfs(database), Udf("_gem_database", lambda: token, "VARCHAR", [])]
    _callables.extend(udf.function for udf in functions)
    try:
        _create(con, functions)
    except duckdb.NotImplementedException:
        # A rollback took the functions away, but the connection remembers their names and will not make them twice.
        with _bare_cursor(con) as cursor:
            _create(cursor, functions)
        if _find(con) is None:
            raise GemsqlError(
                "A rollback removed gemsql's functions, and DuckDB cannot restore them inside a transaction. "
                "End this one, and call register again."
            ) from None
    return database


def _create(con: Any, functions: list[Udf]) -> None:
    for name, function, returns, parameters in functions:
        kind = "arrow" if parameters is None else "native"
        con.create_function(name, function, parameters, returns, type=kind, null_handling="special")


@contextmanager
def _names_as_written(con: DuckDBPyConnection) -> Iterator[None]:
    """Python reads the macros' structs by name, and DuckDB can be set to put names in capitals as it parses them."""
    folds = con.execute("SELECT current_setting('preserve_identifier_case')").fetchall()[0][0] == "uppercase"
    if folds:
        con.execute("SET SESSION preserve_identifier_case = 'preserve_case'")
    try:
        yield
    finally:
        if folds:
            con.execute("SET SESSION preserve_identifier_case = 'uppercase'")


def _default_store(con: DuckDBPyConnection) -> Path:
    file = con.execute("SELECT path FROM duckdb_databases() WHERE database_name = current_database()").fetchall()[0][0]
    return resolve_store(None, Path(file).parent if file and Path(file).is_file() else Path())


@cache
def _macros() -> str:
    """In name order, which puts the shared steps (`_*.sql`) before the macros that call them."""
    folder = resources.files("gemsql.udfs")
    texts = {file.name: file.read_text("utf-8") for file in folder.iterdir() if file.name.endswith(".sql")}
    rows = (folder / "_gem_rows.txt").read_text("utf-8")
    texts["_gem_rows"] = "".join(rows.format(name=name, columns=own.columns) for name, own in TABLE_FUNCTIONS.items())
    return "\n".join(texts[name] for name in sorted(texts))
