"""Ids for the entities all of whose keys name another entity, as `matching.entities.ids` gives them."""

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import StringType

from gemsql.bindings.spark.frames import Batches
from gemsql.bindings.spark.tasks import by_task, kept
from gemsql.matching.entities.ids import id_variant, unused_ids


def with_unused_ids(entities: DataFrame, old_ids: DataFrame) -> DataFrame:
    """Fills the NULL ids of (row, key, cluster, cluster_id)."""
    waiting = entities.where(F.col("cluster_id").isNull()).groupBy("cluster").agg(F.min("key").alias("key"))
    if waiting.isEmpty():
        return entities
    used = entities.select("key").union(old_ids).toDF("unused")
    given = (_variants if isinstance(entities.schema["key"].dataType, StringType) else _numbers)(waiting, used)
    return entities.join(given, "cluster", "left").withColumn("cluster_id", F.coalesce("cluster_id", "unused"))


def _numbers(waiting: DataFrame, used: DataFrame) -> DataFrame:
    """They count down from the lowest that is used, so one task gives them all."""
    lowest = used.agg(F.min("unused")).toArrow()[0].combine_chunks()

    def numbered(rows: pa.Table) -> pa.Table:
        rows = rows.sort_by("key")
        return pa.table({"cluster": rows["cluster"], "unused": unused_ids(rows["key"].combine_chunks(), lowest)})

    schema = waiting.toDF("cluster", "unused").schema
    return kept(by_task(numbered, schema, 1, waiting.withColumn("task", F.lit(0))))


def _variants(waiting: DataFrame, used: DataFrame, number: int = 2) -> DataFrame:
    """Two keys never have the same variant, so each needs only the first that is not used."""

    def named(batches: Batches) -> Batches:
        for batch in batches:
            names = [id_variant(key, number) for key in batch["key"].to_pylist()]
            yield batch.append_column("unused", pa.array(names, pa.string()))

    tried = kept(waiting.mapInArrow(named, "cluster long, key string, unused string"))
    given = tried.join(used, "unused", "anti").select("cluster", "unused")
    taken = tried.join(used, "unused", "semi").select("cluster", "key")
    return given if taken.isEmpty() else given.union(_variants(taken, used, number + 1))
