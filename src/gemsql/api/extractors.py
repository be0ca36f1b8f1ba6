"""`gemsql.train_extractor`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
from duckdb import DuckDBPyConnection

from gemsql.bindings.duckdb.connection import database_of
from gemsql.bindings.duckdb.enrich import with_opaque
from gemsql.enrichment.stored import save_extractor
from gemsql.enrichment.targets.columns import Options
from gemsql.inputs.names import comments_on
from gemsql.inputs.tables import read_table
from gemsql.runtime.sessions import check_device
from gemsql.runtime.store import folder_of


def train_extractor(
    con: DuckDBPyConnection,
    table: Any,
    documents: Any,
    *,
    name: str,
    subject: str | None = None,
    document_subject: str | None = None,
    text: str = "text",
    columns: Sequence[str] | None = None,
    seeds: Any = None,
    threshold: float | None = None,
    descriptions: Mapping[str, str] | None = None,
    as_of: str | None = None,
    decisions: Any = None,
    device: str | None = None,
) -> Path:
    """Learns as `thor_enrich` would, and stores the result for `thor_enrich(…, model := name)`. Returns its folder."""
    database = database_of(con)
    folder_of(database.models, name)
    rows, comments = read_table(con, table, "table"), {}
    cells = pa.Table.from_struct_array(rows.rows)
    if isinstance(rows.source, str):
        cells = with_opaque(cells, [str(kind) for kind in con.sql(f"FROM {rows.source}").types])
        comments = comments_on(rows.source, con.sql("SELECT _thor_comments()").fetchall()[0][0] or [])
    texts, known, decided = (
        None if given is None else pa.Table.from_struct_array(read_table(con, given, role).rows)
        for given, role in ((documents, "documents' table"), (seeds, "seeds table"), (decisions, "decisions table"))
    )
    options = Options(
        subject,
        document_subject,
        text,
        [columns] if isinstance(columns, str) else columns,
        threshold,
        descriptions=descriptions,
        as_of=as_of,
        comments=comments,
        device=check_device(device or database.device),
    )
    return save_extractor(database.models, name, cells, texts, known, options, decided)
