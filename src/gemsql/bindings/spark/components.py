"""Connected components in Spark, by randomised contraction (Bögeholz, Brand and Todor, 2020).

Each round, every node joins the neighbour that draws the lowest number. That removes a fixed share of the nodes of any
graph, long chains and hubs included. The last few edges go to one executor.
"""

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from gemsql.bindings.spark.tasks import NUMBERS_PER_RECORD, by_task, kept, task_count
from gemsql.matching.entities.groups import components


def connected(edges: DataFrame) -> DataFrame:
    """(node, component) for the nodes of the edges (a, b). A component goes by one of its nodes.

    A node whose only edges lead to itself is left out.
    """
    rounds: list[DataFrame] = []
    edges = kept(edges.select("a", "b").where("a <> b"))
    while task_count(edges.count() / NUMBERS_PER_RECORD) > 1:
        near = edges.select(F.explode(F.array("a", "b")).alias("node"), "a", "b")
        draws = (F.struct(F.xxhash64(end, F.lit(len(rounds))).alias("draw"), F.col(end).alias("end")) for end in "ab")
        lots = near.select("node", F.least(*draws).alias("lot"))
        rounds.append(lots.groupBy("node").agg(F.min_by("lot.end", "lot.draw").alias("leader")))
        led = edges.join(rounds[-1].toDF("a", "x"), "a").join(rounds[-1].toDF("b", "y"), "b").where("x <> y")
        edges = kept(led.select(F.least("x", "y").alias("a"), F.greatest("x", "y").alias("b")).distinct())
    found = by_task(_in_one_task, "node long, component long", 1, edges.withColumn("task", F.lit(0)))
    for leaders in reversed(rounds):
        found = leaders.join(found.toDF("leader", "component"), "leader", "left")
        found = found.select("node", F.coalesce("component", "leader").alias("component"))
    return kept(found)


def with_components(frame: DataFrame, node: str, found: DataFrame) -> DataFrame:
    """Adds `component`. A node that has no edge is its own."""
    joined = frame.join(found.toDF(node, "component"), node, "left")
    return joined.withColumn("component", F.coalesce("component", node))


def _in_one_task(edges: pa.Table) -> pa.Table:
    nodes, ends = np.unique(np.append(edges["a"], edges["b"]), return_inverse=True)
    return pa.table({"node": nodes, "component": nodes[components(len(nodes), *ends.reshape(2, -1))]})
