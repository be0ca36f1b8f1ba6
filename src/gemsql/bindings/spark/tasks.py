"""Runs Python on groups of rows, and keeps a step's result where the loss of an executor cannot take it."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pyarrow as pa
from pyspark import StorageLevel
from pyspark.errors import PythonException
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from gemsql.errors import GemsqlError
from gemsql.matching.shards.cells import as_bytes, joined_bytes

# A task holds this many records, and no more than this many bytes of them each. Every size of task follows from it.
RECORDS_PER_TASK, BYTES_PER_RECORD = 100_000, 300
# Rows of integers take a small part of a record's memory.
NUMBERS_PER_RECORD = 3
PACKETS = "task long, packet binary"


def task_count(load: float) -> int:
    """For a load in records."""
    return max(int(np.ceil(load / RECORDS_PER_TASK)), 1)


def task_of(value: Column | str, tasks: int) -> Column:
    return F.pmod(F.xxhash64(value), F.lit(tasks)).alias("task")


def by_task(work: Callable[..., pa.Table], schema: Any, tasks: int, *frames: DataFrame) -> DataFrame:
    """`work` on the rows of each value of `task`, in one frame or in two."""
    groups = [frame.repartition(tasks, "task").groupBy("task") for frame in frames]
    # Spark reads the function's own parameters to choose how to call it.
    if len(groups) == 1:
        return groups[0].applyInArrow(lambda rows: work(rows), schema)
    return groups[0].cogroup(groups[1]).applyInArrow(lambda rows, others: work(rows, others), schema)


def packets(items: np.ndarray, tasks: np.ndarray) -> pa.RecordBatch:
    """As `PACKETS`: each task's items in one row, since Spark's cost is by the row."""
    used, sizes = np.unique(tasks, return_counts=True)
    packed = as_bytes(np.append(0, np.cumsum(sizes)), np.asarray(items).take(np.argsort(tasks)))
    return pa.record_batch({"task": used.astype(np.int64), "packet": packed})


def opened(rows: pa.Table, kind: np.dtype) -> np.ndarray:
    return joined_bytes(rows["packet"]).view(kind)


def kept(frame: DataFrame) -> DataFrame:
    """Computes a frame now, and forgets how: in the checkpoint folder if there is one, or else on two executors."""
    spark = frame.sparkSession
    # A Spark Connect client has no context.
    context = getattr(spark, "sparkContext", None) if "connect" not in type(spark).__module__ else None
    if spark.conf.get("spark.checkpoint.dir", None) or (context and context.getCheckpointDir()):
        return frame.checkpoint()
    is_alone = re.fullmatch(r"local(\[.*\])?", spark.conf.get("spark.master", None) or "")
    return frame.localCheckpoint(storageLevel=StorageLevel(True, True, False, False, 1 if is_alone else 2))


@contextmanager
def plain_errors() -> Iterator[None]:
    """Bad input that an executor met is raised as it is on one machine."""
    try:
        yield
    except PythonException as error:
        if found := re.search(r"^gemsql\.errors\.GemsqlError: (.*)", str(error), re.MULTILINE):
            raise GemsqlError(found[1]) from error
        raise
