"""Entity matching and NULL filling inside DuckDB."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from gemsql.bindings.duckdb.connection import connect, register
from gemsql.errors import GemsqlError

if TYPE_CHECKING:
    from gemsql.bindings.duckdb.training import train
    from gemsql.training.report import Report

__all__ = ["GemsqlError", "Report", "connect", "register", "train"]

# Imported when first used, since they bring in NumPy, Arrow and Numba.
_LATE = {"Report": "gemsql.training.report", "train": "gemsql.bindings.duckdb.training"}


def __getattr__(name: str) -> Any:
    if name not in _LATE:
        raise AttributeError(f"module 'gemsql' has no attribute {name!r}")
    return getattr(import_module(_LATE[name]), name)
