"""The UDFs behind `thor_enrich` and `thor_extract`. udfs/_thor_run.sql shows how they are chained."""

from __future__ import annotations

import threading
import uuid
from collections.abc import Callable
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

from gemsql.bindings.duckdb.jobs import Udf, one_list, table_of
from gemsql.errors import GemsqlError
from gemsql.runtime.progress import progress

if TYPE_CHECKING:
    import pyarrow as pa

    from gemsql.bindings.duckdb.database import Database

CELLS = "STRUCT(_thor_number BIGINT, _thor_new MAP(VARCHAR, VARCHAR[]))[]"
EVIDENCE = (
    "STRUCT(row_number BIGINT, document_number BIGINT, column_name VARCHAR, value VARCHAR, score DOUBLE, "
    "span_start BIGINT, span_end BIGINT, nearest_seed VARCHAR)[]"
)
ABANDONED_SECONDS = 1.0


def udfs(database: Database) -> list[Udf]:
    # DuckDB evaluates the annotations of a UDF, and pyarrow is not imported yet.
    def jobs(query: pa.ChunkedArray) -> dict[str, _Job]:
        return database.queries.get(query[0].as_py(), "thor", dict)

    def start(query: Any, table: Any, documents: Any, seeds: Any, types: Any, options: Any) -> list[str]:
        name = uuid.uuid4().hex
        jobs(query)[name] = _Job(table, documents, seeds, types[0].as_py(), options[0].as_py())
        return [name]

    def step(query: Any, name: Any) -> list[bool]:
        return [jobs(query)[name[0].as_py()].step()]

    def cells(query: Any, name: Any) -> Any:
        return jobs(query).pop(name[0].as_py()).cells()

    def evidence(query: Any, name: Any) -> Any:
        return jobs(query).pop(name[0].as_py()).evidence()

    return [
        Udf("_thor_start", start, "VARCHAR", side_effects=True),
        Udf("_thor_step", step, "BOOLEAN", side_effects=True),
        Udf("_thor_cells", cells, CELLS, side_effects=True),
        Udf("_thor_evidence", evidence, EVIDENCE, side_effects=True),
    ]


class _Job:
    def __init__(self, table: Any, documents: Any, seeds: Any, types: list[str], options: dict[str, Any]) -> None:
        import pyarrow as pa

        from gemsql.enrichment import EVIDENCE, Options, learn

        if options["columns"] is not None and not (
            isinstance(options["columns"], list) and all(isinstance(name, str) for name in options["columns"])
        ):
            raise GemsqlError("columns takes a list of names, as in columns := ['color', 'size'].")
        self._table, self._row_numbers = _numbered(table)
        for at, kind in enumerate(types):
            if kind.rstrip("[]") in ("UUID", "JSON"):
                opaque = pa.list_(pa.binary()) if kind.endswith("]") else pa.binary()
                column = self._table[at].cast(opaque) if kind.count("[") < 2 else self._table[at]
                self._table = self._table.set_column(at, self._table.column_names[at], column)
        texts, self._document_numbers = _numbered(documents)
        extractor = learn(self._table, texts, _as_table(seeds), Options(**options))
        self._layout = extractor.layout
        self._batches = extractor.stream(texts)
        self._found = [EVIDENCE.empty_table()]
        self._bar = _Bar(len(texts))

    def step(self) -> bool:
        """Reads one batch, and says whether that was the end."""
        self._bar.hold()
        batch = None
        try:
            batch = next(self._batches, None)
        finally:
            if batch is None:
                self._bar.close()
        if batch is not None:
            self._found.append(batch.evidence)
            self._bar.show(batch.documents_done)
        return batch is None

    def cells(self) -> pa.Array:
        import pyarrow as pa

        from gemsql.enrichment import new_cells

        changes: dict[int, list[tuple[str, Any]]] = {}
        for name, cells in new_cells(self._table, pa.concat_tables(self._found), self._layout).items():
            for row, cell in enumerate(cells):
                if cell is not None:
                    changes.setdefault(row, []).append((name, cell))
        numbers = self._row_numbers.take(pa.array(list(changes), pa.int64()))
        new = pa.array(list(changes.values()), pa.map_(pa.string(), pa.list_(pa.string())))
        return one_list(_thor_number=numbers, _thor_new=new)

    def evidence(self) -> pa.Array:
        import pyarrow as pa
        import pyarrow.compute as pc

        table = pa.concat_tables(self._found)
        found = {name: table[name].combine_chunks() for name in table.column_names}
        rows = pc.index_in(found.pop("subject"), self._table[self._layout.subject].cast(pa.string()).combine_chunks())
        documents = self._document_numbers.take(found.pop("document"))
        return one_list(row_number=self._row_numbers.take(rows), document_number=documents, **found)


class _Bar:
    """A progress bar that spans many UDF calls. No call says that a query was interrupted, so it times out."""

    def __init__(self, total: int) -> None:
        self._total, self._shown = total, 0
        self._open = ExitStack()
        self._advance: Callable[[int], None] | None = None
        self._timer: threading.Timer | None = None

    def hold(self) -> None:
        if self._timer is not None:
            self._timer.cancel()
            self._timer.join()

    def show(self, done: int) -> None:
        if self._advance is None:
            self._advance, self._shown = self._open.enter_context(progress("Reading documents", self._total)), 0
        self._advance(done - self._shown)
        self._shown = done
        self._timer = threading.Timer(ABANDONED_SECONDS, self.close)
        self._timer.start()

    def close(self) -> None:
        self._advance = None
        self._open.close()


def _numbered(column: pa.ChunkedArray) -> tuple[pa.Table, pa.Array]:
    import pyarrow.compute as pc

    return _as_table(pc.struct_field(column, "rows")), table_of(pc.struct_field(column, "numbers"))


def _as_table(rows: pa.ChunkedArray) -> pa.Table:
    import pyarrow as pa

    return pa.Table.from_struct_array(table_of(rows))
