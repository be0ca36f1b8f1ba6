"""Reads users' DataFrames, whatever their columns are called."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from typing import Any

import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import VariantType

from gemsql.errors import GemsqlError
from gemsql.inputs.tables import Table

Batches = Iterator[pa.RecordBatch]

# Spark's JSON would stop at milliseconds, and give two records one key.
_EXACT_TIMES = {
    "timestampFormat": "yyyy-MM-dd HH:mm:ss.SSSSSSXXX",
    "timestampNTZFormat": "yyyy-MM-dd HH:mm:ss.SSSSSS",
}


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


def readable(frame: DataFrame, needed: Collection[str] | None = None, inside: str | None = None) -> Column:
    """The columns as a struct that Python can read. `needed` is in folded case; `inside` is a struct that has them."""
    values = []
    for field in frame.schema:
        if needed is None or field.name.casefold() in needed:
            value = F.col(inside)[field.name] if inside else column(field.name)
            # Arrow cannot show what a VARIANT holds.
            values.append((value.cast("string") if field.dataType == VariantType() else value).alias(field.name))
    return F.struct(*values)


def as_json(values: Column) -> Column:
    """What to hash: Spark's own hashes refuse maps, and do not see which column is NULL."""
    return F.to_json(values, _EXACT_TIMES)


def shape_of(frame: DataFrame) -> frozenset[str]:
    return frozenset(map(str.casefold, frame.columns))


def collected(frame: DataFrame, title: str) -> Table:
    """A small frame on the driver."""
    return Table(title, None, frame.select(readable(frame)).toArrow()[0].combine_chunks())


def spelled(frame: DataFrame, title: str, name: str, fix: str) -> str:
    """A column's name as the frame spells it."""
    names = Table(title, None, pa.array([], pa.struct((own, pa.null()) for own in frame.columns)))
    names.column(name, fix)
    return frame.columns[names.place_of(name) or 0]


def listed(names: str | Iterable[str] | None) -> list[str]:
    return [names] if isinstance(names, str) else [*map(str, names or ())]
