"""The pairs that pass the gate, found by a shuffle on signatures."""

from dataclasses import replace
from functools import partial
from itertools import groupby, pairwise

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from gemsql.bindings.spark.frames import Batches
from gemsql.bindings.spark.routing import SLOT_BITS, Routes, plan_routes, slots_of
from gemsql.matching.join_index import ROWS_AT_ONCE
from gemsql.matching.scoring.cascade import Cascade, Prepared
from gemsql.matching.search.index import Index, Signatures
from gemsql.matching.shards.cells import as_bytes
from gemsql.records.leaves import rows_of
from gemsql.values.text import buffers_of

COPIES_PER_BATCH = 10_000
# Rows are counted as one more slot, after the real ones.
ROW_COUNT = 2**SLOT_BITS


def prepare(cascade: Cascade, side: int, records: pa.StructArray) -> Prepared:
    return cascade.prepare(cascade.layout.records(side, rows_of(records)))


def candidates(cascade: Cascade, left: DataFrame, right: DataFrame) -> DataFrame:
    """(left_key, right_key) from each side's (key, record). It runs one job at once, to size the shuffle."""
    if cascade.gate.floor == 0:
        return left.select(F.col("key").alias("left_key")).crossJoin(right.select(F.col("key").alias("right_key")))
    # Every task gets a copy of this, and none of these needs the networks.
    signer = replace(cascade, evidence=None, prompt=None)
    routes = _routes(signer, left, right)
    copy = "task long, side int, key binary, ids binary, weights binary, norm double"
    copies = (frame.mapInArrow(partial(_send, signer, routes, side), copy) for side, frame in enumerate((left, right)))
    tasks = DataFrame.union(*copies).repartition("task").sortWithinPartitions("task", F.desc("side"))
    return tasks.mapInArrow(partial(_search, cascade.gate.floor), "left_key binary, right_key binary").distinct()


def _routes(cascade: Cascade, *frames: DataFrame) -> Routes:
    left, right = (
        frame.mapInArrow(partial(_count, cascade, side), "side int, slot long, size long")
        for side, frame in enumerate(frames)
    )
    found = left.union(right).groupBy("side", "slot").agg(F.sum("size").alias("size")).toArrow()
    sizes = np.zeros((2, ROW_COUNT + 1), np.int64)
    sizes[found["side"].to_numpy(), found["slot"].to_numpy()] = found["size"].to_numpy()
    return plan_routes(sizes[:, ROW_COUNT], sizes[:, :ROW_COUNT])


def _count(cascade: Cascade, side: int, batches: Batches) -> Batches:
    sizes = np.zeros(ROW_COUNT + 1, np.int64)
    for batch in batches:
        _, slots = slots_of(prepare(cascade, side, batch["record"]).signatures, cascade.gate.floor)
        sizes += np.append(np.bincount(slots, minlength=ROW_COUNT), len(batch))
    used = np.flatnonzero(sizes)
    yield pa.record_batch({"side": np.full(len(used), side, np.int32), "slot": used, "size": sizes[used]})


def _send(cascade: Cascade, routes: Routes, side: int, batches: Batches) -> Batches:
    """Each copy holds all its row's signatures, so that a task can apply the gate by itself."""
    for batch in batches:
        prepared = prepare(cascade, side, batch["record"])
        offsets, ids, weights, norms = signatures = prepared.signatures
        signed = pa.record_batch(
            {
                "side": np.full(len(batch), side, np.int32),
                "key": batch["key"],
                "ids": as_bytes(offsets, ids),
                "weights": as_bytes(offsets, weights),
                "norm": norms,
            }
        )
        hashes = prepared.ranks.astype(np.uint32)
        rows, tasks = routes.tasks(side, *slots_of(signatures, cascade.gate.floor), hashes)
        for start in range(0, len(rows), COPIES_PER_BATCH):
            part = slice(start, start + COPIES_PER_BATCH)
            yield signed.take(rows[part]).add_column(0, "task", pa.array(tasks[part]))


def _search(floor: float, batches: Batches) -> Batches:
    """A task's right rows come first and are indexed. Its left rows stream past them."""
    indexed = None
    for (task, side), runs in groupby(_runs(batches), lambda run: (run["task"][0].as_py(), run["side"][0].as_py())):
        if side == 1:
            right = pa.concat_batches(list(runs))
            indexed, index = task, Index(_signatures(right))
        elif task == indexed:
            for left in runs:
                signatures = _signatures(left)
                for rows in np.split(np.arange(len(left)), range(ROWS_AT_ONCE, len(left), ROWS_AT_ONCE)):
                    a, b, _ = index.search(signatures, rows, floor)
                    yield pa.record_batch({"left_key": left["key"].take(a), "right_key": right["key"].take(b)})


def _runs(batches: Batches) -> Batches:
    """The batches, cut wherever the task or the side changes."""
    for batch in batches:
        runs = 2 * batch["task"].to_numpy() + batch["side"].to_numpy()
        for start, stop in pairwise(np.flatnonzero(np.diff(runs, prepend=-1, append=-1))):
            yield batch.slice(start, stop - start)


def _signatures(rows: pa.RecordBatch) -> Signatures:
    (id_offsets, ids), (offsets, weights) = (buffers_of(rows[n].cast(pa.large_binary())) for n in ("ids", "weights"))
    ids, weights = ids[id_offsets[0] : id_offsets[-1]], weights[offsets[0] : offsets[-1]]
    # Arrow's arrays are read-only, for which Numba would compile each kernel again.
    return Signatures(offsets - offsets[0], ids.copy().view(np.uint32), weights.copy(), np.array(rows["norm"]))
