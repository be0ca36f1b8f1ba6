"""gem_join and gem_dedupe."""

from typing import Any

import numpy as np

from gemsql.bindings.duckdb.jobs import Call
from gemsql.errors import GemsqlError
from gemsql.inputs.keys import Key
from gemsql.inputs.tables import Table
from gemsql.matching.learning.columns import without_named
from gemsql.matching.model import Model
from gemsql.matching.model_choice import find_model, shape_of
from gemsql.matching.whole_tables import dedupe_table, join_tables
from gemsql.records.leaves import rows_of
from gemsql.runtime.checks import checked_threshold
from gemsql.runtime.kernels import on_each


def join(call: Call) -> dict[str, Any]:
    given, tables = call.options, [call.tables["left"], call.tables["right"]]
    threshold = checked_threshold(given["threshold"])
    rows = without_named(on_each(rows_of, [table.rows for table in tables]), [None, None], given["ignore"])
    model, swapped = _model(call, *tables)
    hashes = [call.hashes["left"], call.hashes["right"]]
    left, right, scores = join_tables(rows, hashes, model, threshold, given["cardinality"] or "auto", swapped)
    return {"l": left, "r": right, "score": scores}


def dedupe(call: Call) -> dict[str, Any]:
    given, table = call.options, call.tables["table"]
    if table.place_of("cluster_id") is not None:
        raise GemsqlError(
            "The table already has a column cluster_id, which gem_dedupe adds. Rename or drop it first, as in: "
            "WITH t AS (SELECT * RENAME (cluster_id AS old_cluster_id) FROM your_table) FROM gem_dedupe('t')"
        )
    key = Key(table, given["key"] or "id") if given["key"] or table.place_of("id") is not None else None
    if key is not None:
        key.check_filled()
    (rows,) = without_named([rows_of(table.rows)], [given["key"]], given["ignore"])
    model = _model(call, table, table)[0]
    clusters = dedupe_table(rows, call.hashes["table"], model, checked_threshold(given["threshold"]))
    if key is not None:
        key.check_unshared(clusters)
    return {"_gem_n": np.arange(len(clusters)), "_gem_cluster": clusters}


def _model(call: Call, left: Table, right: Table) -> tuple[Model | None, bool]:
    if (name := call.options["model"]) is None:
        return None, False
    shapes = shape_of(left.rows.type), shape_of(right.rows.type)
    return find_model(call.database.models, name, *shapes, call.database.device)
