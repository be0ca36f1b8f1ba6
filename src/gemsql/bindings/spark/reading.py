"""From whole DataFrames to their distinct records, and the count of those records' tokens."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import partial, reduce

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from gemsql.bindings.spark.frames import Batches, as_json, packed, readable
from gemsql.bindings.spark.tasks import BYTES_PER_RECORD, PACKETS, by_task, kept, opened, packets, task_count
from gemsql.matching.search.tokens import Frequencies
from gemsql.matching.shards.cells import pack, unpack
from gemsql.matching.shards.census import COUNT, Census, bucket_count, count_tokens, total_counts
from gemsql.matching.shards.survey import Survey, sample_size, take_survey

MOST_COUNTING_TASKS = 1024


class Numbered:
    """A table, read once and kept as `rows`: (row, whole), which is a number of its own and its columns."""

    def __init__(self, table: DataFrame) -> None:
        self._table, number = table, F.monotonically_increasing_id()
        self.rows = kept(table.select(number.alias("row"), packed(table.columns).alias("whole")))
        self.count = self.rows.count()

    def values(self, needed: Collection[str] | None = None) -> DataFrame:
        """(row, tie, values): a hash of all the row's content, and the `needed` columns as Python can read them."""
        tie = F.xxhash64(as_json(readable(self._table, inside="whole")))
        return self.rows.select("row", tie.alias("tie"), readable(self._table, needed, "whole").alias("values"))

    def sample(self, size: int) -> pa.StructArray:
        """About `size` rows, in a random order that their own cannot change."""
        # The copies of a row are all drawn or none, and there can be millions.
        drawn = self.values().where(F.col("tie") / 2.0**64 + 0.5 <= size / max(self.count, 1))
        if self.count > size:
            drawn = drawn.dropDuplicates(["tie"])
        rows = drawn.select(F.xxhash64("tie").alias("lot"), "values").toArrow()
        return rows.sort_by("lot")["values"].combine_chunks()


@dataclass(frozen=True)
class Reading:
    """`rows` is (side, row, tie, record, cells), in which a blank row's record is NULL.

    `records` is (record, side, copies, cells). `load` is their number, or more if they are long.
    """

    rows: DataFrame
    records: DataFrame
    census: Census
    load: float


def read(
    tables: Sequence[Numbered], keys: Sequence[str | None], ignore: Sequence[str], is_stacked: bool = False
) -> Reading:
    totals = [table.count for table in tables]
    survey = take_survey([table.sample(sample_size(max(totals))) for table in tables], totals, keys, ignore, is_stacked)
    schema, width = "side int, row long, tie long, cells binary", len(survey.layout.fields)
    parts = [
        table.values(survey.columns[side] or None).mapInArrow(partial(_cells, survey, side), schema)
        for side, table in enumerate(tables)
    ]
    record = F.when(F.length("cells") > width, F.xxhash64("side", "cells"))
    rows = kept(reduce(DataFrame.union, parts).withColumn("record", record))
    records = kept(
        rows.where(F.col("record").isNotNull()).groupBy("record", "side", "cells").agg(F.count("*").alias("copies"))
    )
    count, size = records.agg(F.count("*"), F.coalesce(F.sum(F.length("cells")), F.lit(0))).collect()[0]
    load = max(count, size / BYTES_PER_RECORD)
    return Reading(rows, records, _census(survey, records, count, bucket_count(count, size), load), load)


def _cells(survey: Survey, side: int, batches: Batches) -> Batches:
    for batch in batches:
        cells, sides = pack(survey.records(side, batch["values"])), np.full(len(batch), side, np.int32)
        yield pa.record_batch({"side": sides, "row": batch["row"], "tie": batch["tie"], "cells": cells})


def _census(survey: Survey, records: DataFrame, count: int, buckets: int, load: float) -> Census:
    """Each task totals one range of the buckets, so that the driver gets only the result."""
    tasks, is_one_table = min(1 << task_count(load).bit_length() - 1, MOST_COUNTING_TASKS), len(survey.columns) == 1
    span, width = buckets // tasks, len(survey.layout.fields)

    def counted(batches: Batches) -> Batches:
        for batch in batches:
            counts = count_tokens(unpack(batch["cells"], width), batch["side"].to_numpy(), buckets)
            yield packets(counts, counts["bucket"] // span)

    def totalled(rows: pa.Table) -> pa.Table:
        weights, bits = total_counts(opened(rows, COUNT), span, count, is_one_table)
        return pa.table({"task": rows["task"][:1], "weights": [weights.tobytes()], "bits": [bits.tobytes()]})

    counts = records.select("side", "cells").mapInArrow(counted, PACKETS)
    weights, bits = np.ones((tasks, span), np.uint8), np.zeros((tasks, span // 8), np.uint8)
    for task, own, shared in by_task(totalled, "task long, weights binary, bits binary", tasks, counts).collect():
        weights[task], bits[task] = np.frombuffer(own, np.uint8), np.frombuffer(shared, np.uint8)
    return Census(survey.layout, is_one_table, Frequencies(weights.ravel(), count), bits.ravel())
