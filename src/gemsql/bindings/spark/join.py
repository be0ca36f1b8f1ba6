"""`gemsql.spark.join`."""

import os
from functools import partial

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import VariantType

from gemsql.bindings.spark.candidates import candidates, prepare
from gemsql.bindings.spark.frames import Batches, check_frame, column, packed
from gemsql.inputs.arguments import distinct_rows
from gemsql.matching.model import load_model
from gemsql.matching.model_choice import find_model
from gemsql.matching.scoring.cascade import Cascade
from gemsql.runtime.checks import checked_threshold
from gemsql.runtime.sessions import check_device
from gemsql.runtime.store import resolve_store

# Spark's JSON would stop at milliseconds, and give two records one key.
_EXACT_TIMES = {
    "timestampFormat": "yyyy-MM-dd HH:mm:ss.SSSSSSXXX",
    "timestampNTZFormat": "yyyy-MM-dd HH:mm:ss.SSSSSS",
}


def join(
    left: DataFrame,
    right: DataFrame,
    model: str | None = None,
    *,
    threshold: float | None = None,
    models: str | os.PathLike[str] | None = None,
    device: str | None = None,
) -> DataFrame:
    """The pairs of DuckDB's `JOIN … ON gem_match(l, r)`, as (l STRUCT, r STRUCT, score DOUBLE).

    `model` names a model in the driver's folder `models`; None takes the one that fits the columns.
    """
    check_frame(left, "left table")
    check_frame(right, "right table")
    checked_threshold(threshold)
    device = check_device(device)
    store = resolve_store(models)
    left_shape, right_shape = (frozenset(map(str.casefold, frame.columns)) for frame in (left, right))
    found, swapped = find_model(store, model, left_shape, right_shape, device)
    # A copy that has never run holds no ONNX session, so it can travel with the tasks.
    stored = load_model(store, found.name, device)

    layout = stored.cascade.layout
    frames = (right, left) if swapped else (left, right)
    sides = [_keyed(frame, layout.columns(side)) for side, frame in enumerate(frames)]
    # Rows that repeat what the model reads are matched once, however many there are.
    records = [side.select("key", "record").dropDuplicates(["key"]) for side in sides]
    pairs = _attach(candidates(stored.cascade, *records), *records)
    matches = pairs.mapInArrow(
        partial(_matches, stored.cascade, threshold or stored.threshold),
        "left_key binary, right_key binary, score double",
    )
    rows = _attach(matches, *(side.select("key", "row") for side in sides))
    return rows.select(*(("right", "left") if swapped else ("left", "right")), "score").toDF("l", "r", "score")


def _keyed(frame: DataFrame, needed: list[str]) -> DataFrame:
    """(key, record, row), where the record is what the model reads.

    The key is its content and not a row number, which could change each time that Spark computes the frame.
    """
    values = [
        # Arrow cannot show what a VARIANT holds.
        column(field.name).cast("string").alias(field.name)
        if isinstance(field.dataType, VariantType)
        else column(field.name)
        for field in frame.schema
        if field.name.casefold() in needed
    ]
    key = F.unhex(F.md5(F.to_json(F.struct(*values), _EXACT_TIMES)))
    return frame.select(key.alias("key"), F.struct(*values).alias("record"), packed(frame.columns).alias("row"))


def _attach(pairs: DataFrame, left: DataFrame, right: DataFrame) -> DataFrame:
    """Adds the columns `left` and `right`, from each side's (key, value)."""
    return pairs.join(left.toDF("left_key", "left"), "left_key").join(right.toDF("right_key", "right"), "right_key")


def _matches(cascade: Cascade, threshold: float, batches: Batches) -> Batches:
    for batch in batches:
        (left_positions, a), (right_positions, b) = (
            distinct_rows(pa.chunked_array([batch[key]])) for key in ("left_key", "right_key")
        )
        left = prepare(cascade, 0, batch["left"].take(left_positions))
        right = prepare(cascade, 1, batch["right"].take(right_positions))
        scores = cascade.score(left, right, a, b)[0]
        yield (
            batch.select(["left_key", "right_key"]).append_column("score", pa.array(scores)).filter(scores >= threshold)
        )
