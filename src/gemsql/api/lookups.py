"""A file's rows looked up in an index, and the page about an index."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from duckdb import DuckDBPyConnection

from gemsql.api.outcomes import Outcome, left_out, shown_row
from gemsql.api.table_calls import joined_names, query
from gemsql.evaluation.search_page import render_index, render_lookups
from gemsql.inputs.files import is_table_file
from gemsql.inputs.names import literal
from gemsql.inputs.tables import read_table, register_frame
from gemsql.matching.learning.columns import learn_corpus, without_named
from gemsql.matching.profile import profile_corpus
from gemsql.matching.search.pairs import places_in_runs
from gemsql.records.leaves import rows_of


def look_up(con: DuckDBPyConnection, name: str, records: str, count: int | None) -> Outcome[np.ndarray]:
    """`records` is a file, or else one record. Each row comes with its best keys, or once with none.

    The review is each row's best score.
    """
    is_file = is_table_file(records)
    table = read_table(con, records if is_file else pa.table({"record": [records]}), "table")
    rows = pa.Table.from_struct_array(table.rows)
    most = (1 if is_file else 5) if count is None else count
    call = f"gem_search({literal(name)}, {'_gem_row' if is_file else 'record'}, k := {most})"
    hits = query(con, f"SELECT {call} FROM {register_frame(con, rows, 'table')[0]} _gem_row")[0].combine_chunks()
    sizes = pc.list_value_length(hits).fill_null(0).to_numpy()
    lines = np.maximum(sizes, 1)
    owners, places = np.repeat(np.arange(len(rows)), lines), places_in_runs(lines)
    found = hits.flatten().take(pa.array((np.cumsum(sizes) - sizes)[owners] + places, mask=sizes[owners] == 0))
    names, (key,) = joined_names(rows.column_names, ["key"])
    frame = pa.table([*rows.take(owners).columns, *found.flatten()], [*names, key, "score"])
    keys, scores = found.filter(places == 0).flatten()
    best = scores.fill_null(0).to_numpy()

    def render(_: Any) -> str:
        return render_lookups(name, keys.to_pylist(), best, lambda row: shown_row(table, row, None))

    return Outcome(frame, lambda: best, render)


def index_page(con: DuckDBPyConnection, name: str, table: Any, key: str | None, ignore: Sequence[str]) -> str:
    rows = rows_of(read_table(con, table, "table").rows)
    corpus = learn_corpus(without_named([rows], [key], ignore))
    return render_index(name, rows.count, profile_corpus([rows], corpus, [left_out(key, ignore)], {}))
