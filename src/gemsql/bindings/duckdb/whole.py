"""gem_join and gem_dedupe. Each is started, awaited in short turns (`_gem_awaited`), then collected."""

import uuid
from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import ChunkedArray as Column

from gemsql.bindings.duckdb.database import Database
from gemsql.bindings.duckdb.jobs import one_list, table_of
from gemsql.errors import GemsqlError
from gemsql.inputs.arguments import checked_threshold, fields_of, record_values
from gemsql.inputs.files import check_queried_file
from gemsql.matching.learning.columns import without_named
from gemsql.matching.model_choice import find_model, shape_of
from gemsql.matching.whole_tables import CARDINALITIES, dedupe_table, join_tables
from gemsql.records.leaves import check_columns, rows_of
from gemsql.runtime.background import Background
from gemsql.runtime.kernels import on_each

_FIX_KEY = "Give every row its own key, name another column with key := '…', or leave the column out."


def fits(_: Database, shape: Column) -> pa.Array:
    """Refuses too many columns before the table is gathered. `shape` is a NULL list of its rows."""
    check_columns(shape.type.value_type)
    return pa.repeat(True, len(shape))


def start_join(database: Database, query: Column, left: Column, right: Column, options: Column) -> list[str]:
    return _start(database, query, lambda: _join(database, left, right, options[0].as_py()))


def start_dedupe(database: Database, query: Column, table: Column, options: Column) -> list[str]:
    return _start(database, query, lambda: _dedupe(database, table, options[0].as_py()))


def wait(database: Database, query: Column, name: Column) -> list[bool]:
    return [_jobs(database, query)[name[0].as_py()].wait()]


def joined(database: Database, query: Column, name: Column) -> pa.Array:
    return _jobs(database, query).pop(name[0].as_py()).result()


# A UDF has one return type.
clustered = joined


def _jobs(database: Database, query: Column) -> dict[str, Background]:
    return database.queries.get(query[0].as_py(), "whole", dict)


def _start(database: Database, query: Column, work: Callable[[], pa.Array]) -> list[str]:
    name = uuid.uuid4().hex
    _jobs(database, query)[name] = Background(work)
    return [name]


def _read(table: Column, name: str) -> tuple[Any, ...]:
    """Row numbers, hashes and rows."""
    numbers, hashes, packed = fields_of(table_of(table))
    rows = record_values(packed)
    check_queried_file(name, rows)
    return numbers.to_numpy(), hashes.to_numpy(), rows


def _join(database: Database, left: Column, right: Column, given: dict[str, Any]) -> pa.Array:
    threshold, cardinality = checked_threshold(given["threshold"]), (given["cardinality"] or "auto").lower()
    if cardinality not in CARDINALITIES:
        raise GemsqlError(f"Unknown cardinality {given['cardinality']!r}. Use one of: {', '.join(CARDINALITIES)}.")
    numbers, hashes, values = zip(*map(_read, (left, right), given["tables"], strict=True), strict=True)
    tables = without_named(on_each(rows_of, values), [None, None], given["ignore"])
    model, swapped = None, False
    if given["model"] is not None:
        shapes = shape_of(values[0].type), shape_of(values[1].type)
        model, swapped = find_model(database.models, given["model"], *shapes, database.device)
    step, exclusive = -1 if swapped else 1, CARDINALITIES[cardinality]
    if exclusive and swapped:
        exclusive = exclusive[1], exclusive[0]
    *rows, scores = join_tables(tables[::step], hashes[::step], model, threshold, exclusive)
    return one_list(l=numbers[0][rows[::step][0]], r=numbers[1][rows[::step][1]], score=scores)


def _dedupe(database: Database, table: Column, given: dict[str, Any]) -> pa.Array:
    numbers, hashes, values = _read(table, given["table"])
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
    keys = values.field(columns.index(key.casefold())) if key.casefold() in columns else None
    if keys is not None:
        _check_filled(key, keys)
    (rows,) = without_named([rows], [given["key"]], given["ignore"])
    model = None
    if given["model"] is not None:
        shape = shape_of(values.type)
        model = find_model(database.models, given["model"], shape, shape, database.device)[0]
    labels = dedupe_table(rows, model, checked_threshold(given["threshold"]))
    if keys is not None:
        _check_unshared(key, keys, labels)
    # Rows that stand alone are numbered after the clusters, by their content.
    alone = np.flatnonzero(labels < 0)
    labels[alone[np.argsort(hashes[alone])]] = labels.max(initial=0) + 1 + np.arange(len(alone))
    return one_list(n=numbers, cluster=np.unique(labels, return_inverse=True)[1] + 1)


def _check_filled(name: str, keys: pa.Array) -> None:
    if keys.null_count:
        raise GemsqlError(f"The key column {name!r} is NULL in {keys.null_count:,} rows. {_FIX_KEY}")
    if keys.type.num_fields:
        raise GemsqlError(f"The key column {name!r} is nested. {_FIX_KEY}")


def _check_unshared(name: str, keys: pa.Array, labels: np.ndarray) -> None:
    """A cluster is named by its smallest key, so a shared key would merge clusters."""
    spread = pa.table({"key": keys, "label": labels}).group_by("key").aggregate([("label", "min"), ("label", "max")])
    shared = spread["key"].filter(pc.not_equal(spread["label_min"], spread["label_max"]))
    if len(shared):
        raise GemsqlError(f"The key column {name!r} has {shared[0]} on rows that are not duplicates. {_FIX_KEY}")
