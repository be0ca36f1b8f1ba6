"""Reads whatever the Python API and the CLI accept as a table."""

from __future__ import annotations

import os
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import duckdb
import pyarrow as pa

from gemsql.bindings.duckdb.values import record_values
from gemsql.errors import GemsqlError

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection


@dataclass(frozen=True)
class Table:
    """`sql` is how a query names it; `title` is how a message does."""

    title: str
    sql: str | None
    rows: pa.StructArray

    @property
    def columns(self) -> list[str]:
        return [field.name for field in self.rows.type]

    def column(self, name: str, fix: str) -> pa.Array:
        folded = [column.casefold() for column in self.columns]
        if name.casefold() not in folded:
            raise GemsqlError(f"{self.title} has no column {name!r}. Its columns are: {', '.join(self.columns)}. {fix}")
        return self.rows.flatten()[folded.index(name.casefold())]


def quoted(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def read_table(con: DuckDBPyConnection, table: Any, role: str) -> Table:
    name = os.fspath(table)
    query = "SELECT _gem_record(_gem_row) FROM query_table(?) _gem_row"
    try:
        rows = record_values(con.sql(query, params=[name]).to_arrow_table().column(0))
    except duckdb.Error as error:
        raise GemsqlError(f"Cannot read the {role} {name!r}: {error}") from error
    return Table(f"The {role} {name!r}", f"query_table({quoted(name)})", rows)
