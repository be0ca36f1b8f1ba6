"""From scored records to entities. Rows that anything could put together meet in one task, which applies the rules."""

from dataclasses import dataclass, field, replace
from functools import partial, reduce

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import LongType, StructType

from gemsql.bindings.spark.components import connected, with_components
from gemsql.bindings.spark.frames import Batches
from gemsql.bindings.spark.placeholders import find_placeholders
from gemsql.bindings.spark.reading import Reading
from gemsql.bindings.spark.tasks import NUMBERS_PER_RECORD, by_task, kept, task_count, task_of
from gemsql.inputs.keys import as_text, places_among
from gemsql.matching.entities.ids import lasting_ids
from gemsql.matching.entities.resolution import Links, resolve
from gemsql.matching.entities.rules import Decisions, Rules, keyed_values, values_of
from gemsql.matching.search.encoded import encode
from gemsql.matching.shards.cells import unpack


@dataclass(frozen=True)
class Resolver:
    """The rules, by the names of fields of `facts`. `decisions` is between row numbers."""

    threshold: float
    merge_on: list[str]
    split_on: list[str]
    source: str | None
    distinct_sources: list[str]
    decisions: Decisions
    placeholders: dict[str, list[str]] = field(default_factory=dict)

    def entities(self, reading: Reading, rows: DataFrame, pairs: DataFrame, count: int) -> DataFrame:
        """(row, key, cluster, cluster_id) from `count` rows of (row, key, facts), and of (was, is_old_id) if any.

        `cluster_id` is NULL for an entity that needs an id which was never used.
        """
        # A row is a node of its own where it says too little for a score, and else its record is.
        node = F.coalesce("record", F.xxhash64("row")).alias("node")
        members = kept(_scorable(reading).join(rows, "row").select("*", node))
        edges, resolver = [pairs.where(F.col("score") >= self.threshold).select("a", "b")], self
        if self.merge_on:
            resolver = replace(self, placeholders=find_placeholders(self._values(members), reading, self.merge_on))
            edges.append(resolver._values(members).select("node", F.xxhash64("rule", "key")))
        if "was" in members.columns:
            edges.append(members.where(F.col("was").isNotNull()).select("node", F.xxhash64(F.lit("was"), "was")))
        if self.decisions.is_match.any():
            edges.append(self._decided(members))
        found, tasks = connected(reduce(DataFrame.union, edges)), task_count(count / NUMBERS_PER_RECORD)
        sent = [
            with_components(frame, end, found).select("*", task_of("component", tasks)).drop("component", "node")
            for frame, end in ((members, "node"), (pairs.drop("logit"), "a"))
        ]
        kind = members.schema["key"].dataType
        schema = StructType().add("row", LongType()).add("key", kind).add("cluster", LongType()).add("cluster_id", kind)
        return kept(by_task(resolver._resolve, schema, tasks, *sent))

    def _values(self, members: DataFrame) -> DataFrame:
        """Those of the merge_on columns, apart from placeholders."""
        schema = "row long, node long, rule int, key string, spelling string"
        return members.select("row", "node", "facts").mapInArrow(partial(Resolver._read_values, self), schema)

    def _read_values(self, batches: Batches) -> Batches:
        for batch in batches:
            for rule, name in enumerate(self.merge_on):
                rows, keys, text = keyed_values(batch["facts"].field(name), self.placeholders.get(name, ()))
                values = {
                    "rule": np.full(len(rows), rule, np.int32),
                    "key": keys.cast("string"),
                    "spelling": text.cast("string"),
                }
                yield pa.record_batch({name: batch[name].take(rows) for name in ("row", "node")} | values)

    def _decided(self, members: DataFrame) -> DataFrame:
        """Each decided match is a node, to which its two rows lead."""
        a, b, is_match = self.decisions
        ends = pa.table({"row": np.append(a[is_match], b[is_match]), "pair": np.tile(np.arange(is_match.sum()), 2)})
        named = members.join(F.broadcast(members.sparkSession.createDataFrame(ends)), "row")
        return named.select("node", F.xxhash64(F.lit("decided"), "pair"))

    def _resolve(self, members: pa.Table, pairs: pa.Table) -> pa.Table:
        rows = members.combine_chunks().to_batches()[0]
        records = rows["record"].drop_null().unique().sort()
        a, b = (places_among(pairs[end].combine_chunks(), records) for end in "ab")
        a, b = np.minimum(a, b), np.maximum(a, b)
        links = Links(a, b, pairs["score"].to_numpy()).take(np.lexsort((b, a)))
        keys = rows["key"]
        old_ids, previous = keys[:0], np.full(len(rows), -1)
        if has_previous := "was" in rows.schema.names:
            old_ids = pa.concat_arrays([rows["was"].drop_null(), keys.filter(rows["is_old_id"])]).unique()
            previous = places_among(rows["was"], old_ids)
        rules = replace(self._rules(rows), previous=previous if has_previous else None)
        record_of, ties = places_among(rows["record"], records), rows["tie"].to_numpy()
        clusters = resolve(record_of, ties, links.take(links.a >= 0), self.threshold, rules).clusters
        firsts = np.append(0, np.unique(clusters, return_index=True)[1])
        ids = lasting_ids(clusters, keys, previous, old_ids, is_whole=False)
        return pa.table(
            {"row": rows["row"], "key": keys, "cluster": rows["row"].take(firsts[clusters]), "cluster_id": ids}
        )

    def _rules(self, rows: pa.RecordBatch) -> Rules:
        facts, sources = rows["facts"], None
        values = {
            name: values_of(name, facts.field(name), self.placeholders.get(name, ()))
            for name in {*self.merge_on, *self.split_on}
        }
        if self.distinct_sources:
            sources = places_among(as_text(facts.field(self.source)), pa.array(self.distinct_sources))
        a, b = (places_among(pa.array(end), rows["row"]) for end in self.decisions[:2])
        is_here = (a >= 0) & (b >= 0)
        decisions = Decisions(a[is_here], b[is_here], self.decisions.is_match[is_here])
        return Rules(
            [*map(values.__getitem__, self.merge_on)], [*map(values.__getitem__, self.split_on)], sources, decisions
        )


def _scorable(reading: Reading) -> DataFrame:
    """(row, tie, record), in which the record of a row that says too little for a score is NULL."""
    frequencies, width = reading.census.frequencies, len(reading.census.layout.fields)

    def without_vague(batches: Batches) -> Batches:
        for batch in batches:
            is_vague = encode(unpack(batch["cells"], width), frequencies).vague
            yield batch.select(["row", "tie"]).append_column("record", pc.if_else(is_vague, None, batch["record"]))

    return reading.rows.mapInArrow(without_vague, "row long, tie long, record long")
