"""Finds the merge_on values that unlike rows share, from a few rows of each common one."""

from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from gemsql.bindings.spark.reading import Reading
from gemsql.bindings.spark.tasks import by_task, task_count, task_of
from gemsql.matching.entities.placeholders import PROBED_PAIRS, SOME_ROWS, are_unlike, report_placeholders, suspect_from
from gemsql.matching.shards.census import Census
from gemsql.matching.shards.shard import Shard


def find_placeholders(values: DataFrame, reading: Reading, columns: list[str]) -> dict[str, list[str]]:
    """Their keys in each column. `values` is (row, rule, key, spelling), in which `rule` is a place in `columns`."""
    counts = values.groupBy("rule", "key").count()
    usual = counts.groupBy("rule").agg(F.percentile_approx("count", 0.5), F.max("count")).collect()
    if all(most < SOME_ROWS for _, _, most in usual):
        return {}
    least = F.create_map(*(F.lit(part) for rule, median, _ in usual for part in (rule, suspect_from(median))))
    suspects = values.join(counts.where(F.col("count") >= least[F.col("rule")]), ["rule", "key"])
    probes = suspects.where(F.pmod(F.xxhash64("row"), F.col("count")) < 2 * PROBED_PAIRS).join(reading.rows, "row")
    tasks = task_count(reading.load)
    probes = probes.select(
        *(F.xxhash64("rule", "key").alias("record"), "side", F.lit(1).alias("copies"), "cells"),
        *("rule", "key", "spelling", "count", task_of("key", tasks)),
    )
    schema = "rule int, key string, spelling string, count long"
    found = by_task(partial(_unlike, reading.census), schema, tasks, probes).toArrow().sort_by("key")
    by_column = {name: found.filter(pc.equal(found["rule"], rule)) for rule, name in enumerate(columns)}
    for name, own in by_column.items():
        report_placeholders(name, own["spelling"].to_pylist(), own["count"].to_numpy())
    return {name: own["key"].to_pylist() for name, own in by_column.items()}


def _unlike(census: Census, probes: pa.Table) -> pa.Table:
    """A probe's `record` numbers its value."""
    shard = Shard(census, probes)
    firsts = shard.order[np.unique(shard.ids, return_index=True)[1]]
    unlike = are_unlike(shard.corpus, np.arange(len(probes)), shard.ids)
    return probes.select(["rule", "key", "spelling", "count"]).take(firsts[unlike])
