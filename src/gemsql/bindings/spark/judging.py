"""The scores of whole tables' candidate pairs, with no model, in work and shuffle that grow as the records do.

The judge reads a pair among its records' other candidates. So each record has one home, a task that gets all its
candidates, and likely matches share theirs. A pair whose records have two homes is heard in both, and the lower verdict
stands: each knows only the rivals of its own record.
"""

from functools import partial

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from gemsql.bindings.spark.components import connected
from gemsql.bindings.spark.frames import Batches
from gemsql.bindings.spark.reading import Reading
from gemsql.bindings.spark.tasks import PACKETS, by_task, kept, opened, packets, task_count, task_of
from gemsql.matching.search.candidates import SETTLED_OVERLAP
from gemsql.matching.shards.cells import unpack
from gemsql.matching.shards.census import Census
from gemsql.matching.shards.search import FOUND, ROUTES, Search, merged
from gemsql.matching.shards.shard import Shard
from gemsql.ml.logistic import sigmoid

# A judging task is this many times as large as others: the more pairs it has, the fewer of them need hearing.
JUDGING_SIZE = 3
_VERDICTS = "a long, b long, logit double, score double, views int"


def scored_pairs(reading: Reading, least: float, exclusive: tuple[bool, bool] | None = None) -> DataFrame:
    """(a, b, logit, score) for the pairs of records that score `least` or more. In two tables, `a` is the left one."""
    judge = partial(_judge, reading.census, exclusive, least)
    if task_count(reading.load) == 1:
        return kept(by_task(judge, _VERDICTS, 1, reading.records.withColumn("task", F.lit(0))).drop("views"))
    near, count = kept(_candidates(reading)), reading.census.frequencies.records
    tasks = task_count(reading.load * (1 + 2 * near.count() / count) / JUDGING_SIZE)
    homes = _homes(near, tasks, count / tasks / 2)

    ends = F.explode(F.array(F.struct("a", "b"), F.struct(F.col("b").alias("a"), F.col("a").alias("b"))))
    asked = near.select(ends.alias("ends")).select("ends.*").join(homes.toDF("a", "task"), "a")
    sent = asked.select(F.col("b").alias("record"), "task", F.col("a").alias("partner"), F.lit(False).alias("is_own"))
    own = homes.select("record", "task", F.lit(None).cast("long"), F.lit(True))
    # One shuffle serves both the grouping and the join.
    groups = sent.union(own).repartition("record").groupBy("record", "task")
    wanted = groups.agg(F.collect_set("partner").alias("partners"), F.max("is_own").alias("is_own"))
    verdicts = by_task(judge, _VERDICTS, tasks, wanted.join(reading.records, "record"))
    lowest = (F.min(name).alias(name) for name in ("logit", "score"))
    return kept(verdicts.groupBy("a", "b").agg(*lowest, F.sum("views").alias("views")).where("views = 2").drop("views"))


def _candidates(reading: Reading) -> DataFrame:
    """(a, b, overlap, is_best): each record `a` with its nearest few."""
    search, merges = Search.of(reading.census, task_count(ROUTES * reading.load)), task_count(reading.load)
    copies = reading.records.mapInArrow(
        partial(_send, search), "record long, side int, cells binary, copies long, task long"
    )
    found = by_task(partial(_search, search, merges), PACKETS, search.parts, copies)
    return by_task(partial(_merge, search.best), "a long, b long, overlap float, is_best boolean", merges, found)


def _homes(near: DataFrame, tasks: int, largest: float) -> DataFrame:
    """(record, task). Of a chain of likely matches that is too large, only best pairs stay together."""
    chains = connected(near.where(F.col("is_best") | (F.col("overlap") > SETTLED_OVERLAP)))
    large = chains.groupBy("component").count().where(F.col("count") > largest)
    bests = near.where("is_best").select(F.col("a").alias("node"), F.least("a", "b").alias("pair"))
    placed = chains.join(F.broadcast(large), "component", "left").join(bests, "node", "left")
    home = F.when(F.col("count").isNull(), F.col("component")).otherwise(F.coalesce("pair", "node"))
    return placed.select(F.col("node").alias("record"), task_of(home, tasks))


def _send(search: Search, batches: Batches) -> Batches:
    for batch in batches:
        rows, parts = search.routes(unpack(batch["cells"], len(search.census.layout.fields)))
        yield batch.take(rows).append_column("task", pa.array(parts))


def _search(search: Search, merges: int, records: pa.Table) -> pa.Table:
    found = search.in_part(Shard(search.census, records))
    return pa.table(packets(found, found["a"] % merges))


def _merge(best: int, rows: pa.Table) -> pa.Table:
    found, ranks = merged(opened(rows, FOUND), best)
    return pa.table({**{name: found[name] for name in ("a", "b", "overlap")}, "is_best": ranks == 0})


def _judge(census: Census, exclusive: tuple[bool, bool] | None, least: float, records: pa.Table) -> pa.Table:
    a, b, logits, views = Shard(census, records).judged(exclusive)
    scores = sigmoid(logits.astype(np.float64)).round(6)
    verdicts = {"a": a, "b": b, "logit": logits.astype(np.float64), "score": scores, "views": views}
    return pa.table(verdicts).filter(scores >= least)
