"""thor_enrich and thor_extract."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import ChunkedArray as Column

from gemsql.bindings.duckdb.database import Database
from gemsql.bindings.duckdb.jobs import Call
from gemsql.enrichment import FINDINGS, learn, new_cells
from gemsql.enrichment.documents.segmentation import check_size
from gemsql.enrichment.targets.columns import Options, Targets, resolve
from gemsql.errors import GemsqlError
from gemsql.runtime.background import checkpoint
from gemsql.runtime.progress import progress


def check(database: Database, arguments: Column, table: Column, documents: Column) -> list[bool]:
    """Refuses all that the tables' columns can show to be wrong, before their rows fill the memory."""
    given = arguments[0].as_py()
    empty = [pa.schema(shape.type).empty_table() for shape in (table, documents)]
    resolve(_with_opaque(empty[0], given["types"]).schema, empty[1].schema, _options(database, given))
    return [True]


def admit(_: Database, text: Column, sizes: Column) -> pa.Array:
    check_size(pc.max(sizes).as_py() or 0, text[0].as_py())
    return pa.repeat(True, len(sizes))


def cells(call: Call) -> dict[str, Any]:
    table, found, targets = _read(call)
    changes: dict[int, list[tuple[str, Any]]] = {}
    for name, column in new_cells(table, found, targets).items():
        for row, cell in enumerate(column):
            if cell is not None:
                changes.setdefault(row, []).append((name, cell))
    new = pa.array(list(changes.values()), pa.map_(pa.string(), pa.list_(pa.string())))
    return {"_thor_number": np.array(list(changes), np.int64), "_thor_new": new}


def findings(call: Call) -> dict[str, Any]:
    table, found, targets = _read(call)
    columns = {name: found[name].combine_chunks() for name in found.column_names}
    rows = pc.index_in(columns.pop("subject"), table[targets.subject].cast(pa.string()).combine_chunks())
    return {"row_number": rows, "document_number": columns.pop("document"), **columns}


def _read(call: Call) -> tuple[pa.Table, pa.Table, Targets]:
    """The table, and what the documents say of it."""
    tables = {role: _as_table(table.rows) for role, table in call.tables.items()}
    table, documents = _with_opaque(tables["table"], call.options["types"]), tables["documents"]
    extractor = learn(table, documents, tables.get("seeds"), _options(call.database, call.options))
    found, done = [FINDINGS.empty_table()], 0
    checkpoint()
    with progress("Reading documents", len(documents)) as advance:
        for batch in extractor.stream(documents):
            found.append(batch.findings)
            advance(batch.documents_done - done)
            done = batch.documents_done
            checkpoint()
    return table, pa.concat_tables(found), extractor.targets


def _options(database: Database, given: dict[str, Any]) -> Options:
    columns = given["columns"]
    if columns is not None and not (isinstance(columns, list) and all(isinstance(name, str) for name in columns)):
        raise GemsqlError("columns takes a list of names, as in columns := ['color', 'size'].")
    return Options(**{name: value for name, value in given.items() if name != "types"}, device=database.device)


def _as_table(rows: pa.StructArray) -> pa.Table:
    return pa.Table.from_struct_array(rows)


def _with_opaque(table: pa.Table, types: list[str]) -> pa.Table:
    """UUID, JSON and VARIANT columns come as text, and must not be filled like it."""
    for at, kind in enumerate(types):
        if kind.rstrip("[]") in ("UUID", "JSON") and kind.count("[") < 2:
            opaque = pa.list_(pa.binary()) if kind.endswith("]") else pa.binary()
            table = table.set_column(at, table.column_names[at], table[at].cast(opaque))
        elif "VARIANT" in kind or "BIGNUM" in kind:
            table = table.set_column(at, table.column_names[at], pa.nulls(len(table), pa.binary()))
    return table
