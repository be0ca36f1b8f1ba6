"""`gemsql.spark.enrich`."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import DoubleType, FloatType, NullType

from gemsql.bindings.spark.frames import Batches, check_frame, column, packed
from gemsql.bindings.spark.sampling import learning_sample
from gemsql.bindings.spark.shipping import Parcel
from gemsql.enrichment import Options, fill, learn
from gemsql.enrichment.documents.segmentation import Segmenter
from gemsql.enrichment.targets.columns import Targets, resolve

# Text is slow to read for its size, so partitions as Spark cuts them would leave most cores idle.
BYTES_PER_TASK = 1_000_000
MENTION = "subject string, column_name string, value string, score double, span_start long"


def enrich(
    table: DataFrame,
    documents: DataFrame,
    *,
    subject: str | None = None,
    document_subject: str | None = None,
    text: str = "text",
    columns: Sequence[str] | None = None,
    seeds: DataFrame | None = None,
    threshold: float | None = None,
    mode: str = "fill",
    method: str = "default",
) -> DataFrame:
    """The table with its NULL cells filled from the documents. The arguments are those of `thor_enrich`."""
    check_frame(table, "table")
    check_frame(documents, "documents' table")
    if seeds is not None:
        check_frame(seeds, "seeds table")
    columns = [columns] if isinstance(columns, str) else columns
    options = Options(subject, document_subject, text, columns, threshold, mode, method)
    # As in DuckDB, a column that has no type, being all NULL, becomes text.
    untyped = {field.name: F.lit(None).cast("string") for field in table.schema if field.dataType == NullType()}
    table = table.select(*(untyped.get(name, column(name)).alias(name) for name in table.columns))
    targets = resolve(table.limit(0).toArrow().schema, documents.limit(0).toArrow().schema, options)

    name = _subject_text(table, targets.subject)
    cells = F.struct(name.alias(targets.subject), *(column(each.name) for each in targets.columns[1:]))
    rows = table.select(name.alias("subject"), cells.alias("cells"), packed(table.columns).alias("row"))
    owner = F.lit("") if targets.document_subject is None else _subject_text(documents, targets.document_subject)
    texts = documents.select(owner.alias("subject"), column(targets.text).cast("string").alias("text"))
    if targets.document_subject is not None:
        texts = texts.join(rows.select("subject"), "subject", "semi")

    sample = learning_sample(rows, texts, targets)
    extractor = learn(sample.table, sample.documents, None if seeds is None else seeds.toArrow(), options)
    mentions = texts.repartition(sample.all_bytes // BYTES_PER_TASK + 1).mapInArrow(
        partial(_extract, Parcel(extractor)), MENTION
    )
    filled = rows.join(_by_subject(mentions), "subject", "left").select("cells", "row", "mentions")
    return filled.mapInArrow(partial(_fill, extractor.layout), rows.select("row").schema).select("row.*")


def _subject_text(frame: DataFrame, name: str) -> Column:
    """Subjects are compared as text, in which 7.0 must equal 7."""
    value = column(name)
    if frame.schema[name].dataType in (FloatType(), DoubleType()):
        whole = value.try_cast("long")
        return F.when(value == whole, whole.cast("string")).otherwise(value.cast("string"))
    return value.cast("string")


def _extract(parcel: Parcel, batches: Batches) -> Batches:
    extractor = parcel.unpack()
    targets = extractor.layout
    for batch in batches:
        documents = {targets.text: batch["text"]}
        if targets.document_subject is not None:
            # The extractor knows only the sample's subjects, and every one of these is in the table.
            documents[targets.document_subject] = batch["subject"]
            extractor = replace(extractor, segmenter=Segmenter(pa.table({targets.subject: batch["subject"]}), targets))
        for found in extractor.stream(pa.table(documents)):
            yield from found.findings.select(["subject", "column_name", "value", "score", "span_start"]).to_batches()


def _by_subject(mentions: DataFrame) -> DataFrame:
    """Only a value's best mention counts, so a subject with very many documents still makes a small row."""
    best = F.min(F.struct((-F.col("score")).alias("rank"), "span_start", "score")).alias("best")
    values = mentions.groupBy("subject", "column_name", "value").agg(best)
    mention = F.struct("subject", "column_name", "value", "best.score", "best.span_start")
    return values.groupBy("subject").agg(F.collect_list(mention).alias("mentions"))


def _fill(targets: Targets, batches: Batches) -> Batches:
    for batch in batches:
        mentions = pa.Table.from_struct_array(batch["mentions"].flatten())
        cells = fill(pa.Table.from_struct_array(batch["cells"]), mentions, targets)
        new = {name: cells[name].combine_chunks() for name in cells.column_names[1:]}
        fields, olds = list(batch["row"].type), batch["row"].flatten()
        values = [new.get(field.name, old) for field, old in zip(fields, olds, strict=True)]
        yield pa.record_batch({"row": pa.StructArray.from_arrays(values, fields=fields)})
