"""Entity matching and NULL filling inside DuckDB."""

from gemsql.bindings.duckdb.connection import connect, register
from gemsql.errors import GemsqlError

__all__ = ["GemsqlError", "connect", "register"]
