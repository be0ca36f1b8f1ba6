"""`gemsql.spark.join` with a stored model: the pairs of DuckDB's `JOIN … ON gem_match(l, r)`."""

from functools import partial
from pathlib import Path

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from gemsql.bindings.spark.candidates import candidates, prepare
from gemsql.bindings.spark.frames import Batches, as_json, packed, readable, shape_of
from gemsql.inputs.arguments import distinct_rows
from gemsql.matching.model import load_model
from gemsql.matching.model_choice import find_model
from gemsql.matching.scoring.cascade import Cascade


def stored_join(
    left: DataFrame, right: DataFrame, store: Path, model: str | None, threshold: float | None, device: str
) -> DataFrame:
    found, swapped = find_model(store, model, shape_of(left), shape_of(right), device)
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
    record = readable(frame, needed)
    return frame.select(
        F.unhex(F.md5(as_json(record))).alias("key"), record.alias("record"), packed(frame.columns).alias("row")
    )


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
