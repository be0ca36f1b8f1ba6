"""Checks `dedupe`'s arguments against whole DataFrames. The rows at fault go to the checks that DuckDB's tables get."""

from functools import partial

import numpy as np
import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import DataType, NumericType, StringType

from gemsql.bindings.spark.frames import Batches, collected, column, spelled
from gemsql.bindings.spark.tasks import kept
from gemsql.errors import GemsqlError
from gemsql.inputs.clusterings import read_clustering
from gemsql.inputs.decisions import read_decisions
from gemsql.inputs.entity_options import LISTED_SOURCES, source_places
from gemsql.inputs.keys import Key, as_text
from gemsql.inputs.labels import COLUMNS
from gemsql.inputs.tables import Table
from gemsql.matching.entities.rules import Decisions

TABLE, PREVIOUS, DECISIONS = "The table", "The previous table", "The decisions table"


def check_keys(keys: DataFrame, title: str, name: str, must_be_unique: bool) -> bool:
    """`keys` has one column. Returns whether a key is on several rows."""
    counts = keys.toDF("key").groupBy("key").count()
    is_missing = F.col("key").isNull() | (F.lit(must_be_unique) & (F.trim(F.col("key").cast("string")) == ""))
    fault = counts.where(is_missing | (F.col("count") > 1)).orderBy(is_missing.desc(), "key").limit(1).toArrow()
    if len(fault):
        key = _key(title, name, pa.repeat(fault["key"][0], fault["count"][0].as_py()))
        key.check_names_every_row() if must_be_unique else key.check_filled()
    return len(fault) > 0


def check_unshared(clusters: DataFrame, name: str) -> None:
    """Of (key, cluster)."""
    spread = clusters.groupBy("key").agg(F.count_distinct("cluster").alias("clusters"))
    if len(shared := spread.where("clusters > 1").limit(1).toArrow()):
        _key(TABLE, name, pa.repeat(shared["key"][0], 2)).check_unshared(np.arange(2))


def check_sources(sources: DataFrame, name: str, wanted: list[str]) -> None:
    """`sources` has one column."""
    is_wanted = F.trim(F.col("source").cast("string")).isin(wanted)
    known = (
        sources.toDF("source").distinct().orderBy(is_wanted.desc(), "source").limit(len(wanted) + LISTED_SOURCES + 2)
    )
    source_places(collected(known.toDF(name), TABLE), name, wanted, "distinct_sources")


def read_previous(previous: DataFrame, name: str, kind: DataType) -> DataFrame:
    """(key, was), both of the key's type. An earlier key that no such value can hold is NULL."""
    read_clustering(collected(previous.limit(0), PREVIOUS), name)
    if not isinstance(kind, NumericType | StringType):
        raise GemsqlError(f"previous needs a key that is a number or text. Cast {name!r} to one.")
    names = [spelled(previous, PREVIOUS, own, "") for own in (name, "cluster_id")]
    earlier = kept(previous.select(*map(column, names)).toDF("key", "was"))
    check_keys(earlier.select("key"), PREVIOUS, name, must_be_unique=True)
    key, was = (_exactly(earlier, own, kind) for own in ("key", "was"))
    if len(fault := earlier.where(was.isNull()).limit(1).toArrow()):
        read_clustering(Table(PREVIOUS, None, fault.rename_columns(names).to_struct_array().combine_chunks()), name)
        raise GemsqlError(
            f"{PREVIOUS} has the cluster_id {fault['was'][0].as_py()!r}, which the key column {name!r} could not hold. "
            "Ids have the key's type, so cast the key to a string."
        )
    return earlier.select(key.alias("key"), was.alias("was"))


def decided_rows(decisions: DataFrame, keys: DataFrame, name: str) -> Decisions:
    """Between the row numbers of `keys`, which is (row, key). Only the rows that are named come to the driver."""
    labels = collected(decisions, DECISIONS)
    none = keys.limit(0).toArrow()["key"].combine_chunks()
    read_decisions(Table(DECISIONS, None, labels.rows[:0]), [_key(TABLE, name, none)])
    ids = pa.concat_arrays([as_text(labels.column(end, "")) for end in COLUMNS[:2]]).unique()
    named = keys.mapInArrow(partial(_named, name, ids), keys.schema).toArrow()
    a, b, is_match = read_decisions(labels, [_key(TABLE, name, named["key"].combine_chunks())])
    return Decisions(named["row"].to_numpy()[a], named["row"].to_numpy()[b], is_match)


def _named(name: str, ids: pa.Array, batches: Batches) -> Batches:
    for batch in batches:
        yield batch.take(_key(TABLE, name, batch["key"]).rows_of(ids).drop_null().unique())


def _exactly(frame: DataFrame, name: str, kind: DataType) -> Column:
    """NULL where a cast would change the value, as it rounds 1.5 or reads 007."""
    own, value = frame.schema[name].dataType, F.col(name)
    return value if own == kind else F.when(value.try_cast(kind).try_cast(own) == value, value.try_cast(kind))


def _key(title: str, name: str, values: pa.Array) -> Key:
    return Key(Table(title, None, pa.StructArray.from_arrays([values], [name])), name)
