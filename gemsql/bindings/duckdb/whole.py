"""gem_join and gem_dedupe."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import ChunkedArray as Column

from gemsql.bindings.duckdb.database import Database
from gemsql.bindings.duckdb.jobs import one_list, table_of
from gemsql.bindings.duckdb.values import checked_threshold, fields_of, record_values
from gemsql.errors import GemsqlError
from gemsql.matching.catalog import find_model, shape_of
from gemsql.matching.columns import without_named
from gemsql.matching.whole_tables import CARDINALITIES, dedupe_table, join_tables
from gemsql.records.leaves import rows_of
from gemsql.runtime.kernels import on_each


def _read(table: Column) -> tuple[Any, ...]:
    """Row numbers, hashes and rows."""
    numbers, hashes, packed = fields_of(table_of(table))
    return numbers.to_numpy(), hashes.to_numpy(), record_values(packed)


def join(database: Database, left: Column, right: Column, options: Column) -> pa.Array:
    given = options[0].as_py()
    threshold, cardinality = checked_threshold(given["threshold"]), (given["cardinality"] or "auto").lower()
    if cardinality not in CARDINALITIES:
        raise GemsqlError(f"Unknown cardinality {given['cardinality']!r}. Use one of: {', '.join(CARDINALITIES)}.")
    numbers, hashes, values = zip(*map(_read, (left, right)), strict=True)
    tables = without_named(on_each(rows_of, values), [None, None], given["ignore"] or [])
    model, swapped = None, False
    if given["model"] is not None:
        shapes = shape_of(values[0].type), shape_of(values[1].type)
        model, swapped = find_model(database.models, given["model"], *shapes, database.device)
    step, exclusive = -1 if swapped else 1, CARDINALITIES[cardinality]
    if exclusive and swapped:
        exclusive = exclusive[1], exclusive[0]
    *rows, scores = join_tables(tables[::step], hashes[::step], model, threshold, exclusive)
    return one_list(l=numbers[0][rows[::step][0]], r=numbers[1][rows[::step][1]], score=scores)


def dedupe(database: Database, table: Column, options: Column) -> pa.Array:
    given = options[0].as_py()
    numbers, hashes, values = _read(table)
    rows = rows_of(values)
    columns = [column.casefold() for column in rows.columns or ()]
    if "cluster_id" in columns:
        raise GemsqlError(
            "The table already has a column cluster_id, which gem_dedupe adds. Rename or drop it first, as in: "
            "WITH t AS (SELECT * RENAME (cluster_id AS old_cluster_id) FROM your_table) FROM gem_dedupe('t')"
        )
    key = given["key"] or "id"
    if given["key"] is not None and key.casefold() not in columns:
        raise GemsqlError(
            f"key names {key!r}, which is not a column. The columns are: {', '.join(rows.columns or ())}."
        )
    (rows,) = without_named([rows], [given["key"]], given["ignore"] or [])
    model = None
    if given["model"] is not None:
        shape = shape_of(values.type)
        model = find_model(database.models, given["model"], shape, shape, database.device)[0]
    labels = dedupe_table(rows, model, checked_threshold(given["threshold"]))
    if key.casefold() in columns:
        _check_key(key, values.field(columns.index(key.casefold())), labels)
    # Rows that stand alone are numbered after the clusters, by their content.
    alone = np.flatnonzero(labels < 0)
    labels[alone[np.argsort(hashes[alone])]] = labels.max(initial=0) + 1 + np.arange(len(alone))
    return one_list(n=numbers, cluster=np.unique(labels, return_inverse=True)[1] + 1)


def _check_key(name: str, keys: pa.Array, labels: np.ndarray) -> None:
    """A cluster is named by its smallest key, so a missing or shared key would merge clusters."""
    fix = "Give every row its own key, name another column with key := '…', or leave the column out."
    if keys.null_count:
        raise GemsqlError(f"The key column {name!r} is NULL in {keys.null_count:,} rows. {fix}")
    if keys.type.num_fields:
        raise GemsqlError(f"The key column {name!r} is nested. {fix}")
    spread = pa.table({"key": keys, "label": labels}).group_by("key").aggregate([("label", "min"), ("label", "max")])
    shared = spread["key"].filter(pc.not_equal(spread["label_min"], spread["label_max"]))
    if len(shared):
        raise GemsqlError(f"The key column {name!r} has {shared[0]} on rows that are not duplicates. {fix}")
