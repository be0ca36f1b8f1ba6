"""thor_documents."""

from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from gemsql.bindings.duckdb.batches import PART_BYTES
from gemsql.bindings.duckdb.jobs import Call
from gemsql.enrichment.documents.loaders import DOCUMENTS, document_files, loaded
from gemsql.errors import GemsqlError
from gemsql.runtime.background import checkpoint
from gemsql.runtime.progress import progress


def files(call: Call) -> Iterator[dict[str, Any]]:
    if not call.options["may_open_files"]:
        raise GemsqlError("thor_documents reads files, and this database has enable_external_access turned off.")
    if not call.options["pattern"]:
        raise GemsqlError("thor_documents takes a folder or a pattern, as in thor_documents('notes/**').")
    paths, rows, size = document_files(call.options["pattern"]), [], 0
    with progress("Opening files", len(paths)) as advance:
        for row in loaded(paths):
            rows.append(row)
            advance(1)
            checkpoint()
            if (size := size + len(str(row["text"]))) > PART_BYTES:
                yield _columns(rows)
                rows, size = [], 0
    yield _columns(rows)


def _columns(rows: list[dict[str, object]]) -> dict[str, Any]:
    return {field.name: pa.array([row[field.name] for row in rows], field.type) for field in DOCUMENTS}
