"""Ids for the entities all of whose keys name another entity, as `matching.entities.ids` gives them."""

import pyarrow as pa
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F
from pyspark.sql.types import StringType

from gemsql.bindings.spark.frames import Batches
from gemsql.bindings.spark.tasks import kept
from gemsql.matching.entities.ids import id_variant


def with_unused_ids(entities: DataFrame, old_ids: DataFrame) -> DataFrame:
    """Fills the NULL ids of (row, key, cluster, cluster_id)."""
    waiting = entities.where(F.col("cluster_id").isNull()).groupBy("cluster").agg(F.min("key").alias("key"))
    if waiting.isEmpty():
        return entities
    used, kind = entities.select("key").union(old_ids).toDF("unused"), entities.schema["key"].dataType
    if isinstance(kind, StringType):
        given = _variants(waiting, used)
    else:
        start = min(used.agg(F.min("unused")).collect()[0][0], 0)
        given = waiting.select(
            "cluster", (start - F.row_number().over(Window.orderBy("key"))).cast(kind).alias("unused")
        )
    return entities.join(given, "cluster", "left").withColumn("cluster_id", F.coalesce("cluster_id", "unused"))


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
