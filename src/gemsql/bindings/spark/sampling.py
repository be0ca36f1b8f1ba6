"""The bounded part of a table and its documents that the driver learns from. Content chooses it, never row order."""

from functools import reduce
from operator import add
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from gemsql.enrichment.targets.columns import Targets

SAMPLE_ROWS = 100_000
SAMPLE_BYTES = 50_000_000


class Sample(NamedTuple):
    table: pa.Table
    documents: pa.Table
    all_bytes: int  # of the documents that it was drawn from


def learning_sample(rows: DataFrame, texts: DataFrame, targets: Targets) -> Sample:
    """From the table's (subject, cells) and the documents' (subject, text). It has the user's column names."""
    filled = reduce(add, (F.col("cells")[column.name].isNotNull().cast("int") for column in targets.columns))
    fullest = rows.select("subject", "cells").orderBy(filled.desc(), F.xxhash64("cells")).limit(SAMPLE_ROWS)
    table = pa.Table.from_struct_array(fullest.toArrow()["cells"])
    is_whole, owner = len(table) < SAMPLE_ROWS, targets.document_subject

    if is_whole or owner is None:
        drawn, all_bytes = _draw(texts.drop("as_of").withColumn("teaches", F.lit(True)))
    else:
        # The documents of filled rows teach the most, and one draw from all documents could miss them.
        teaching = fullest.where(filled > 1).select("subject", F.lit(True).alias("teaches")).distinct()
        drawn, all_bytes = _draw(texts.drop("as_of").join(teaching, "subject", "left"))
    documents = pa.table({targets.text: drawn["text"]} | ({} if owner is None else {owner: drawn["subject"]}))

    if not is_whole:
        # Other rows add only their names: those that the drawn documents are about, or all if documents do not say.
        names = (rows.select("subject").distinct().toArrow() if owner is None else drawn)["subject"].unique()
        others = names.filter(pc.invert(pc.is_in(names, table[targets.subject].combine_chunks())))
        table = pa.concat_tables([table, pa.table({targets.subject: others})], promote_options="default")
    return Sample(table, documents, all_bytes)


def _draw(texts: DataFrame) -> tuple[pa.Table, int]:
    """About SAMPLE_BYTES, and at least one document, for each value of `teaches`. Also the bytes of them all."""
    lot = F.xxhash64("subject", "text") / 2.0**64
    groups = (
        texts.where(F.col("text") != "").groupBy("teaches").agg(F.sum(F.octet_length("text")), F.min(lot)).collect()
    )
    is_drawn = F.lit(False)
    for teaches, size, lowest in groups:
        is_drawn |= F.col("teaches").eqNullSafe(teaches) & (lot <= lowest + SAMPLE_BYTES / size)
    return texts.where(is_drawn).toArrow(), sum(size for _, size, _ in groups)
