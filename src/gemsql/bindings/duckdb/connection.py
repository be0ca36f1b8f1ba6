"""Puts the SQL functions on a connection."""

from __future__ import annotations

import os
import threading
import uuid
from functools import cache
from importlib import import_module, resources
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gemsql.bindings.duckdb.database import Database
from gemsql.bindings.duckdb.interrupts import interrupt_on_ctrl_c
from gemsql.errors import GemsqlError
from gemsql.runtime.sessions import check_device
from gemsql.runtime.store import resolve_store

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

# Each has `udfs(database) -> list[Udf]`.
UDF_MODULES = ("gemsql.bindings.duckdb.match", "gemsql.bindings.duckdb.enrich")

_lock = threading.Lock()
_databases: dict[str, Database] = {}
# DuckDB holds no reference to a UDF once the connection that registered it closes.
_callables: list[Any] = []


def connect(
    database: str | os.PathLike[str] = ":memory:",
    *,
    models: str | os.PathLike[str] | None = None,
    device: str | None = None,
    **options: Any,
) -> DuckDBPyConnection:
    """`duckdb.connect(database, **options)`, then `register`."""
    import duckdb

    return register(duckdb.connect(os.fspath(database), **options), models=models, device=device)


def register(
    con: DuckDBPyConnection, models: str | os.PathLike[str] | None = None, device: str | None = None
) -> DuckDBPyConnection:
    """Adds gemsql's SQL functions to `con`, and returns it. Writes nothing to the database.

    Each cursor needs its own call. `models` and `device` belong to the database: left out, they stay as they are.
    """
    if isinstance(con, str | os.PathLike):
        raise GemsqlError(f"The first argument is a DuckDB connection, not {con!r}. Get one with gemsql.connect().")
    with _lock:
        database = _find(con) or _add(con)
        if models is not None:
            database.models = resolve_store(models)
        if device is not None:
            database.device = check_device(device)
        database.watch(con, con.execute("SELECT current_connection_id()").fetchall()[0][0])
    con.execute(_macros())
    interrupt_on_ctrl_c(con)
    return con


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
    token = uuid.uuid4().hex
    database = _databases[token] = Database(_default_store(con), check_device(None))
    create: Any = con.create_function
    for module in UDF_MODULES:
        for udf in import_module(module).udfs(database):
            _callables.append(udf.function)
            options = {"null_handling": "special", "side_effects": udf.side_effects}
            kind = "native" if udf.parameters else "arrow"
            create(udf.name, udf.function, udf.parameters, udf.returns, type=kind, **options)
    _callables.append(lambda: token)
    create("_gem_database", _callables[-1], [], "VARCHAR")
    return database


def _default_store(con: DuckDBPyConnection) -> Path:
    file = con.execute("SELECT path FROM duckdb_databases() WHERE database_name = current_database()").fetchall()[0][0]
    return resolve_store(None, Path(file).parent if file and Path(file).is_file() else Path())


@cache
def _macros() -> str:
    """In name order, which puts the shared steps (`_*.sql`) before the macros that call them."""
    files = sorted(resources.files("gemsql.udfs").iterdir(), key=lambda file: file.name)
    return "\n".join(file.read_text("utf-8") for file in files if file.name.endswith(".sql"))
