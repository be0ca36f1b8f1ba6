"""gem_join, gem_dedupe and thor_enrich as the Python calls and the commands run them: a frame, and its review."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from duckdb import DuckDBPyConnection

from gemsql.api.frames import collected, frames_like
from gemsql.api.table_calls import Finished, call_function, joined_rows
from gemsql.evaluation.differences import Record, record_at
from gemsql.evaluation.review import Review, Sources, review_clusters, review_join
from gemsql.evaluation.review_page import render_review
from gemsql.inputs.tables import Table
from gemsql.matching.profile import KEY, FieldProfile, profile_corpus
from gemsql.matching.search.corpus import Corpus
from gemsql.records.leaves import Path, folded, rows_of


@dataclass(frozen=True)
class Outcome[Reviewed]:
    """`review` is worked out when it is first called."""

    frame: Any
    review: Callable[[], Reviewed]
    render: Callable[[Reviewed], str]

    def page(self) -> str:
        return self.render(self.review())


def run_join(con: DuckDBPyConnection, left: Any, right: Any, arguments: Mapping[str, Any]) -> Outcome[Review]:
    given = collected(left), collected(right)
    if isinstance(within := arguments.get("within"), list | tuple):
        arguments = {**arguments, "within": [[own, own] if isinstance(own, str) else own for own in within]}
    done = call_function(con, "count(*)", "gem_join", {"left table": given[0], "right table": given[1]}, arguments)
    (joining, decisions), kind, (*rows, scores) = done.workings, frames_like(*given), joined_rows(done)
    frame = kind.joined(list(map(kind.own, given, done.tables, strict=True)), rows, scores)
    keys = [done.call.options["left_key"], done.call.options["right_key"]]
    sources = _sources(done, keys, joining.scored.corpus, {}, -1 if joining.swapped else 1)
    return Outcome(frame, cache(lambda: review_join(sources, joining, decisions)), render_review)


def run_dedupe(con: DuckDBPyConnection, table: Any, arguments: Mapping[str, Any]) -> Outcome[Review]:
    done = call_function(con, "cluster_id", "gem_dedupe", {"table": (table := collected(table))}, arguments)
    (found,), kind = done.workings, frames_like(table)
    frame = kind.with_column(kind.own(table, done.tables[0]), "cluster_id", done.result[0])
    sources = _sources(done, [done.call.options["key"]], found.scored.corpus, found.stacked)
    return Outcome(frame, cache(lambda: review_clusters(sources, found)), render_review)


def run_enrich(con: DuckDBPyConnection, table: Any, documents: Any, arguments: Mapping[str, Any]) -> Outcome[Any]:
    # Imported here, as matching has no use for enrichment's libraries.
    from gemsql.evaluation.fill_review import FillReview, render_fills

    kind, columns = frames_like(table := collected(table)), arguments.get("columns")
    columns = [columns] if isinstance(columns, str) else columns
    named = {name.lower() for name in (*(columns or ()), *(arguments.get("descriptions") or ()))}
    tables = {"table": kind.fillable(table, named), "documents": collected(documents)}
    done = call_function(con, "*", "thor_enrich", tables, {**arguments, "columns": columns})
    (read, findings, targets, cells), frame = done.workings, kind.own(table, done.tables[0])
    for name, new in cells.items():
        if (changed := np.array([cell is not None for cell in new], bool)).any():
            place = read.column_names.index(name) - read.num_columns
            frame = kind.with_cells(frame, place, changed, done.result.column(place))
    review = FillReview(done.names[0], read, done.tables[1], findings, targets, cells)
    return Outcome(frame, lambda: review, render_fills)


def shown_row(table: Table, row: int, key: str | None, name: str | None = None) -> Record:
    """Under its key or, where there is none, its number among the rows."""
    place = table.place_of(key or "id")
    label = f"row {row + 1}" if place is None else str(table.rows.field(place)[row].as_py())
    return record_at(table.rows, row, key or "id", f"{name}: {label}" if name else label)


def left_out(key: str | None, ignore: Iterable[str] | None, source: str | None = None) -> dict[Path, str]:
    """Why the arguments leave each column unused."""
    reasons: dict[Path, str] = {(key or "id",): KEY, ("id",): KEY}
    reasons |= {(source,): "it names the source"} if source else {}
    reasons |= {path: "it is ignored" for name in ignore or () for path in ((name,), tuple(name.split(".")))}
    return {folded(path): reason for path, reason in reasons.items()}


def _sources(
    done: Finished, keys: Sequence[str | None], corpus: Corpus, stacked: Mapping[Path, Path], step: int = 1
) -> Sources:
    tables, options = list(done.call.tables.values())[: len(keys)], done.call.options
    sizes = [len(table.rows) for table in tables]

    def shown(row: int) -> Record:
        side = int(row >= sizes[0])
        return shown_row(tables[side], row - side * sizes[0], keys[side], done.names[side] if len(keys) > 1 else None)

    def profile() -> list[FieldProfile]:
        rows = [rows_of(table.rows) for table in tables]
        reasons = [left_out(key, options["ignore"], options.get("source")) for key in keys]
        fields = profile_corpus(rows[::step], corpus, reasons[::step], stacked)
        return sorted((own._replace(side=own.side ^ (step < 0)) for own in fields), key=lambda own: own.side)

    return Sources(done.names, sizes, shown, profile)
