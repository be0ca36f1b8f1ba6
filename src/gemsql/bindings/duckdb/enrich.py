"""The UDFs behind `thor_enrich` and `thor_extract`. udfs/_thor_run.sql shows how they are chained."""

from __future__ import annotations

import threading
import uuid
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from typing import TYPE_CHECKING, Any

from gemsql.bindings.duckdb.jobs import Udf, one_list, table_of
from gemsql.errors import GemsqlError
from gemsql.runtime.background import Background
from gemsql.runtime.progress import progress

if TYPE_CHECKING:
    import pyarrow as pa

    from gemsql.bindings.duckdb.database import Database
    from gemsql.enrichment.extraction import Batch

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

    def open_job(query: Any, table: Any, documents: Any, options: Any) -> list[str]:
        name = uuid.uuid4().hex
        # Ctrl-C lands on the main thread, where it would leave the first job's imports half done for good.
        jobs(query)[name] = Background(
            lambda: _Job(table, documents, options[0].as_py() | {"device": database.device})
        ).result()
        return [name]

    def admit(query: Any, name: Any, sizes: Any) -> list[bool]:
        jobs(query)[name[0].as_py()].admit(sizes)
        return [True] * len(sizes)

    def start(query: Any, name: Any, table: Any, documents: Any, seeds: Any) -> Any:
        jobs(query)[name[0].as_py()].start(table, documents, seeds)
        return name

    def step(query: Any, name: Any) -> list[bool]:
        return [jobs(query)[name[0].as_py()].step()]

    def cells(query: Any, name: Any) -> Any:
        return jobs(query).pop(name[0].as_py()).cells()

    def evidence(query: Any, name: Any) -> Any:
        return jobs(query).pop(name[0].as_py()).evidence()

    return [
        Udf("_thor_open", open_job, "VARCHAR", side_effects=True),
        Udf("_thor_admit", admit, "BOOLEAN", side_effects=True),
        Udf("_thor_start", start, "VARCHAR", side_effects=True),
        Udf("_thor_step", step, "BOOLEAN", side_effects=True),
        Udf("_thor_cells", cells, CELLS, side_effects=True),
        Udf("_thor_evidence", evidence, EVIDENCE, side_effects=True),
    ]


class _Job:
    def __init__(self, table: Any, documents: Any, options: dict[str, Any]) -> None:
        """Takes the tables' shapes, and checks all that those can show."""
        import pyarrow.compute as pc

        from gemsql.enrichment.targets.columns import Options, resolve

        if options["columns"] is not None and not (
            isinstance(options["columns"], list) and all(isinstance(name, str) for name in options["columns"])
        ):
            raise GemsqlError("columns takes a list of names, as in columns := ['color', 'size'].")
        self._names = [pc.struct_field(shape, "name")[0].as_py() for shape in (table, documents)]
        self._types = pc.struct_field(table, "types")[0].as_py()
        columns, texts = (_as_table(pc.struct_field(shape, "rows")) for shape in (table, documents))
        self._layout = resolve(_with_opaque(columns, self._types).schema, texts.schema, Options(**options))

    def admit(self, sizes: Any) -> None:
        import pyarrow.compute as pc

        from gemsql.enrichment.documents.segmentation import check_size

        check_size(pc.max(sizes).as_py() or 0, self._layout)

    def start(self, table: Any, documents: Any, seeds: Any) -> None:
        import pyarrow.compute as pc

        from gemsql.enrichment import FINDINGS, learn
        from gemsql.inputs.files import check_queried_file

        for name, whole in zip(self._names, (table, documents), strict=True):
            check_queried_file(name, table_of(pc.struct_field(whole, "rows")))
        rows, self._row_numbers = _numbered(table)
        self._table = _with_opaque(rows, self._types)
        self._texts, self._document_numbers = _numbered(documents)
        self._learning = Background(partial(learn, self._table, self._texts, _as_table(seeds), self._layout.options))
        self._batches: Iterator[Batch] | None = None
        self._found = [FINDINGS.empty_table()]
        self._bar = _Bar(len(self._texts))

    def step(self) -> bool:
        """Waits briefly for the learning or reads one batch, and says whether that was the end."""
        if self._batches is None:
            if not self._learning.wait():
                return False
            self._batches = self._learning.result().stream(self._texts)
        self._bar.hold()
        batch = None
        try:
            batch = next(self._batches, None)
        finally:
            if batch is None:
                self._bar.close()
        if batch is not None:
            self._found.append(batch.findings)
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


def _with_opaque(table: pa.Table, types: list[str]) -> pa.Table:
    """UUID and JSON columns come as text, and must not be filled like it."""
    import pyarrow as pa

    for at, kind in enumerate(types):
        if kind.rstrip("[]") in ("UUID", "JSON") and kind.count("[") < 2:
            opaque = pa.list_(pa.binary()) if kind.endswith("]") else pa.binary()
            table = table.set_column(at, table.column_names[at], table[at].cast(opaque))
    return table
