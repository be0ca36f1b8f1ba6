"""Reads users' DataFrames, whatever their columns are called."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from gemsql.errors import GemsqlError

Batches = Iterator[pa.RecordBatch]


def check_frame(frame: Any, role: str) -> None:
    if not isinstance(frame, DataFrame):
        raise GemsqlError(
            f"The {role} is a {type(frame).__name__}, not a Spark DataFrame. "
            "Make one with spark.table, spark.read or spark.createDataFrame."
        )
    if frame.isStreaming:
        raise GemsqlError(f"The {role} is a stream. Call gemsql on each batch, inside foreachBatch.")
    if repeated := [name for name, count in Counter(map(str.casefold, frame.columns)).items() if count > 1]:
        raise GemsqlError(f"The {role} has several columns named {repeated[0]!r}. Rename or drop all but one.")


def column(name: str) -> Column:
    """Spark would read a dot in a bare name as a path into a struct."""
    return F.col("`" + name.replace("`", "``") + "`")


def packed(names: Iterable[str]) -> Column:
    """Columns as one struct. It keeps their names apart from ours, and from mapInArrow, which does not quote them."""
    return F.struct(*map(column, names))
