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
from gemsql.enrichment.notices import report_unreached
from gemsql.enrichment.stored import open_extractor, stored_targets
from gemsql.enrichment.targets.columns import Options, Targets, resolve
from gemsql.errors import GemsqlError
from gemsql.inputs.names import comments_on
from gemsql.runtime.background import checkpoint
from gemsql.runtime.progress import progress


def check(database: Database, arguments: Column, table: Column, documents: Column) -> list[bool]:
    """Refuses all that the tables' columns can show to be wrong, before their rows fill the memory."""
    given = arguments[0].as_py()
    empty = [pa.schema(shape.type).empty_table() for shape in (table, documents)]
    schemas, options = (with_opaque(empty[0], given["types"]).schema, empty[1].schema), _options(database, given)
    if given["model"] is None:
        resolve(*schemas, options)
    else:
        stored_targets(database.models, given["model"], *schemas, options)
    return [True]


def admit(_: Database, text: Column, sizes: Column) -> pa.Array:
    check_size(pc.max(sizes).as_py() or 0, text[0].as_py())
    return pa.repeat(True, len(sizes))


def cells(call: Call) -> dict[str, Any]:
    table, found, targets = _read(call)
    changes: dict[int, list[tuple[str, Any]]] = {}
    filled = new_cells(table, found, targets)
    call.keep(table, found, targets, filled)
    for name, column in filled.items():
        for row, cell in enumerate(column):
            if cell is not None:
                changes.setdefault(row, []).append((name, cell))
    new = pa.array(list(changes.values()), pa.map_(pa.string(), pa.list_(pa.string())))
    return {"_thor_number": np.array(list(changes), np.int64), "_thor_new": new}


def findings(call: Call) -> dict[str, Any]:
    table, found, targets = _read(call)
    if call.options["subject"] is None and targets.subject != table.column_names[0]:
        raise GemsqlError(f"The subject is not the table's first column, so name it: subject := '{targets.subject}'.")
    if not targets.options.rejected:
        found = found.filter(pc.equal(found["status"], "stated"))
    columns = {name: found[name].combine_chunks() for name in found.column_names if name not in ("as_of", "source")}
    rows = pc.index_in(columns.pop("subject"), table[targets.subject].cast(pa.string()).combine_chunks())
    return {"row_number": rows, "document_number": columns.pop("document"), **columns}


def _read(call: Call) -> tuple[pa.Table, pa.Table, Targets]:
    """The table, and what the documents say of it."""
    tables = {role: _as_table(table.rows) for role, table in call.tables.items()}
    table, documents = with_opaque(tables["table"], call.options["types"]), tables["documents"]
    options, model, decisions = _options(call.database, call.options), call.options["model"], tables.get("decisions")
    if model is None:
        extractor = learn(table, documents, tables.get("seeds"), options, decisions)
    elif "seeds" in tables:
        raise GemsqlError(
            f"The extractor {model!r} has done its learning. Leave seeds out, or train it again with them."
        )
    else:
        extractor = open_extractor(call.database.models, model, table, documents.schema, options, decisions)
    found, read, reached, done = [FINDINGS.empty_table()], np.zeros(len(documents), bool), set[str](), 0
    checkpoint()
    with progress("Reading documents", len(documents)) as advance:
        for batch in extractor.stream(documents):
            found.append(batch.findings)
            read[list(batch.documents)] = True
            reached |= batch.subjects
            advance(max(batch.documents) - done)
            done = max(batch.documents)
            checkpoint()
    report_unreached(table, documents, extractor.targets, read, reached)
    return table, pa.concat_tables(found), extractor.targets


def _options(database: Database, given: dict[str, Any]) -> Options:
    columns, descriptions = given["columns"], given["descriptions"]
    if columns is not None and not (isinstance(columns, list) and all(isinstance(name, str) for name in columns)):
        raise GemsqlError("columns takes a list of names, as in columns := ['color', 'size'].")
    # Arrow gives a MAP as pairs, and a STRUCT as a dict.
    if isinstance(descriptions, list) and all(isinstance(pair, tuple) for pair in descriptions):
        descriptions = dict(descriptions)
    own = {name: value for name, value in given.items() if name not in ("types", "model", "table", "comments")}
    comments = comments_on(given["table"], given["comments"] or [])
    return Options(**own | {"descriptions": descriptions}, comments=comments, device=database.device)


def _as_table(rows: pa.StructArray) -> pa.Table:
    return pa.Table.from_struct_array(rows)


def with_opaque(table: pa.Table, types: list[str]) -> pa.Table:
    """UUID, JSON and VARIANT columns come as text, and must not be filled like it."""
    for at, kind in enumerate(types):
        if kind.rstrip("[]") in ("UUID", "JSON") and kind.count("[") < 2:
            opaque = pa.list_(pa.binary()) if kind.endswith("]") else pa.binary()
            table = table.set_column(at, table.column_names[at], table[at].cast(opaque))
        elif "VARIANT" in kind or "BIGNUM" in kind:
            table = table.set_column(at, table.column_names[at], pa.nulls(len(table), pa.binary()))
    return table
