"""`gemsql.spark.join` with no model: the pairs of DuckDB's `gem_join`."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from gemsql.bindings.spark.components import connected
from gemsql.bindings.spark.judging import scored_pairs
from gemsql.bindings.spark.reading import Numbered, Reading, read
from gemsql.bindings.spark.tasks import NUMBERS_PER_RECORD, by_task, kept, task_count, task_of
from gemsql.matching.entities.resolution import Links
from gemsql.matching.entities.row_pairs import most_pairs, pair_rows, too_many_pairs
from gemsql.matching.shards.cells import unpack


def judged_join(
    frames: Sequence[DataFrame],
    keys: Sequence[str | None],
    ignore: Sequence[str],
    threshold: float,
    exclusive: tuple[bool, bool] | None,
) -> DataFrame:
    tables = [Numbered(frame) for frame in frames]
    reading, rows = read(tables, keys, ignore), sum(table.count for table in tables)
    matches = scored_pairs(reading, threshold, exclusive)
    if exclusive and any(exclusive):
        pairs = _best_first(reading, matches, exclusive, task_count(rows / NUMBERS_PER_RECORD))
    else:
        pairs = _all_copies(reading, matches, rows)
    pairs = pairs.join(tables[0].rows.toDF("left", "l"), "left").join(tables[1].rows.toDF("right", "r"), "right")
    return pairs.select("l", "r", "score")


def _all_copies(reading: Reading, matches: DataFrame, rows: int) -> DataFrame:
    """(left, right, score), of rows."""
    if rows > reading.census.frequencies.records:
        _check_size(reading, matches, most_pairs(rows))
    left, right = (reading.rows.where(F.col("side") == side).select("record", "row") for side in (0, 1))
    return matches.join(left.toDF("a", "left"), "a").join(right.toDF("b", "right"), "b")


def _check_size(reading: Reading, matches: DataFrame, limit: int) -> None:
    repeated = reading.records.where("copies > 1").select("record", "copies")
    sizes = matches.join(repeated.toDF("a", "x"), "a", "left").join(repeated.toDF("b", "y"), "b", "left").fillna(1)
    size = F.col("x") * F.col("y")
    total, worst = sizes.agg(F.sum(size), F.max_by(F.struct("a", "x", "y"), size)).collect()[0]
    if total and total > limit:
        cells = reading.records.where(F.col("record") == worst.a).toArrow()["cells"]
        raise too_many_pairs(
            total, limit, worst.x, worst.y, unpack(cells, len(reading.census.layout.fields)).preview(0)
        )


def _best_first(reading: Reading, matches: DataFrame, exclusive: tuple[bool, bool], tasks: int) -> DataFrame:
    """(left, right, score), of rows. Pairs that compete for a row are settled in one task."""
    homes = connected(matches).select("node", task_of("component", tasks))
    rows = reading.rows.select("record", "row", "tie").join(homes.toDF("record", "task"), "record")
    pairs = matches.join(homes.toDF("a", "task"), "a")
    return kept(by_task(partial(_pair, exclusive), "left long, right long, score double", tasks, rows, pairs))


def _pair(exclusive: tuple[bool, bool], rows: pa.Table, pairs: pa.Table) -> pa.Table:
    rows = rows.sort_by([("record", "ascending"), ("tie", "ascending")])
    pairs = pairs.sort_by([("logit", "descending"), ("a", "ascending"), ("b", "ascending")])
    records, starts, copies = np.unique(rows["record"], return_index=True, return_counts=True)
    links = Links(np.searchsorted(records, pairs["a"]), np.searchsorted(records, pairs["b"]), np.array(pairs["score"]))
    left, right, scores = pair_rows(links, starts, copies, exclusive, None, str)
    return pa.table({"left": rows["row"].take(left), "right": rows["row"].take(right), "score": scores})
