"""`gemsql.spark.enrich`."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial, reduce
from operator import or_

import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import DoubleType, FloatType, NullType

from gemsql.bindings.spark.frames import Batches, check_frame, column, packed
from gemsql.bindings.spark.sampling import learning_sample
from gemsql.bindings.spark.shipping import Parcel
from gemsql.bindings.spark.subjects import respellings
from gemsql.enrichment import Options, fill, learn
from gemsql.enrichment.documents.segmentation import Segmenter
from gemsql.enrichment.notices import report_counts
from gemsql.enrichment.stored import open_extractor, stored_targets
from gemsql.enrichment.targets.columns import Targets, resolve
from gemsql.enrichment.targets.known_values import as_text
from gemsql.errors import GemsqlError
from gemsql.runtime.sessions import check_device
from gemsql.runtime.store import resolve_store

# Text is slow to read for its size, so partitions as Spark cuts them would leave most cores idle.
BYTES_PER_TASK = 1_000_000
MENTION = (
    "subject string, column_name string, value string, score double, span_start long, status string, as_of double, "
    "source long"
)
_KEPT = [part.split()[0] for part in MENTION.split(", ")]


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
    descriptions: Mapping[str, str] | None = None,
    as_of: str | None = None,
    decisions: DataFrame | None = None,
    model: str | None = None,
    models: str | os.PathLike[str] | None = None,
    device: str | None = None,
) -> DataFrame:
    """The table with its NULL cells filled from the documents. The arguments are those of `thor_enrich`."""
    check_frame(table, "table")
    check_frame(documents, "documents' table")
    for frame, role in ((seeds, "seeds table"), (decisions, "decisions table")):
        if frame is not None:
            check_frame(frame, role)
    if model is not None and seeds is not None:
        raise GemsqlError(f"The extractor {model!r} has done its learning. Leave seeds out, or train it again.")
    columns = [columns] if isinstance(columns, str) else columns
    comments = {field.name: field.metadata["comment"] for field in table.schema if field.metadata.get("comment")}
    options = Options(subject, document_subject, text, columns, threshold, mode, method, descriptions, as_of)
    options, store = replace(options, comments=comments, device=check_device(device)), resolve_store(models)
    # As in DuckDB, a column that has no type, being all NULL, becomes text.
    untyped = {field.name: F.lit(None).cast("string") for field in table.schema if field.dataType == NullType()}
    table = table.select(*(untyped.get(name, column(name)).alias(name) for name in table.columns))
    shapes = table.limit(0).toArrow().schema, documents.limit(0).toArrow().schema
    targets = resolve(*shapes, options) if model is None else stored_targets(store, model, *shapes, options)

    name = _subject_text(table, targets.subject)
    held = [column(each.name) for each in targets.columns[1:] if each.name in table.columns]
    cells = F.struct(name.alias(targets.subject), *held)
    rows = table.select(name.alias("subject"), cells.alias("cells"), packed(table.columns).alias("row"))
    texts = _texts(documents, rows, targets)

    decided = None if decisions is None else decisions.toArrow()
    if model is None:
        sample = learning_sample(rows, texts, targets)
        known, size = _with_decided(sample.table, rows, decided), sample.all_bytes
        given = replace(options, as_of=None)
        extractor = learn(known, sample.documents, None if seeds is None else seeds.toArrow(), given, decided)
        extractor = replace(extractor, targets=replace(extractor.targets, as_of=targets.as_of))
    else:
        # With a subject column, each task knows the subjects of its own documents.
        names = rows.select("cells").limit(0) if targets.document_subject else rows.select("cells")
        known = _with_decided(pa.Table.from_struct_array(names.toArrow()["cells"]), rows, decided)
        extractor = open_extractor(store, model, known, shapes[1], options, decided)
        size = texts.agg(F.sum(F.octet_length("text"))).collect()[0][0] or 0
    parcel = Parcel(extractor, table.sparkSession)
    mentions = texts.repartition(size // BYTES_PER_TASK + 1).mapInArrow(partial(_extract, parcel), MENTION)
    filled = rows.join(_by_subject(mentions), "subject", "left").select("cells", "row", "mentions")
    return filled.mapInArrow(partial(_fill, extractor.targets), rows.select("row").schema).select("row.*")


def _texts(documents: DataFrame, rows: DataFrame, targets: Targets) -> DataFrame:
    """(subject, text, as_of) of the documents that may reach a row, with the subject as the table spells it."""
    owner = F.lit("") if targets.document_subject is None else _subject_text(documents, targets.document_subject)
    dates = F.lit(0) if targets.as_of is None else column(targets.as_of)
    texts = documents.select(
        owner.alias("subject"), column(targets.text).cast("string").alias("text"), dates.alias("as_of")
    )
    if targets.document_subject is None:
        return texts
    subjects = rows.select("subject")
    if targets.options.method != "paper":
        # Kept, since it takes Python to compute and the documents are read several times.
        others = respellings(subjects, texts.select("subject")).localCheckpoint()
        texts = texts.join(others, "subject", "left").select(
            F.coalesce("respelled", "subject").alias("subject"), "text", "as_of"
        )
    has_gap = reduce(
        or_, (F.col("cells")[one.name].isNull() for one in targets.columns[1:] if one.wanted), F.lit(False)
    )
    about = texts.where(F.col("text") != "").groupBy("subject").agg(F.count("*").alias("documents"))
    owned = rows.groupBy("subject").agg(F.count("*").alias("rows"), F.count_if(has_gap).alias("gaps"))
    is_stray, is_waiting = F.col("rows").isNull(), F.col("documents").isNull() & (F.col("gaps") > 0)
    counts = about.join(owned, "subject", "full").agg(
        *(F.sum(F.when(is_stray, F.col("documents"))), F.sum("documents"), F.min(F.when(is_stray, F.col("subject")))),
        *(F.sum(F.when(is_waiting, F.col("gaps"))), F.sum("rows"), F.min(F.when(is_waiting, F.col("subject")))),
    )
    strays, all_documents, stray, waiting, all_rows, row = counts.collect()[0]
    report_counts(strays or 0, all_documents or 0, stray, waiting or 0, all_rows or 0, row)
    return texts.join(subjects, "subject", "semi")


def _with_decided(table: pa.Table, rows: DataFrame, decisions: pa.Table | None) -> pa.Table:
    """Adds the rows that decisions are about, which a sample may lack."""
    names = [name for name in decisions.column_names if name.lower() == "subject"] if decisions else []
    if decisions is None or not names or pa.types.is_nested(decisions[names[0]].type):
        return table
    lacking = {*as_text(decisions[names[0]]).to_pylist()} - {None, *table[0].to_pylist()}
    if not lacking:
        return table
    wanted = rows.sparkSession.createDataFrame([(name,) for name in lacking], "subject string")
    more = pa.Table.from_struct_array(rows.join(wanted, "subject", "semi").select("cells").toArrow()["cells"])
    return pa.concat_tables([table, more], promote_options="default")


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
        documents = {targets.text: batch["text"]} | ({targets.as_of: batch["as_of"]} if targets.as_of else {})
        if targets.document_subject is not None:
            # The extractor knows only the sample's subjects, and every one of these is in the table.
            documents[targets.document_subject] = batch["subject"]
            extractor = replace(extractor, segmenter=Segmenter(pa.table({targets.subject: batch["subject"]}), targets))
        for found in extractor.stream(pa.table(documents)):
            yield from found.findings.select(_KEPT).to_batches()


def _by_subject(mentions: DataFrame) -> DataFrame:
    """Only a value's best mention counts, so a subject with very many documents still makes a small row."""
    order = (-F.coalesce("as_of", F.lit(-float("inf")))).alias("age"), (-F.col("score")).alias("rank")
    best = F.min(F.struct(*order, "span_start", "source", "score", "as_of")).alias("best")
    values = mentions.groupBy("subject", "column_name", "value", "status").agg(best)
    mention = F.struct("subject", "column_name", "value", "status", "best.*")
    return values.groupBy("subject").agg(F.collect_list(mention).alias("mentions"))


def _fill(targets: Targets, batches: Batches) -> Batches:
    for batch in batches:
        mentions = pa.Table.from_struct_array(batch["mentions"].flatten())
        cells = fill(pa.Table.from_struct_array(batch["cells"]), mentions, targets)
        new = {name: cells[name].combine_chunks() for name in cells.column_names[1:]}
        fields, olds = list(batch["row"].type), batch["row"].flatten()
        values = [new.get(field.name, old) for field, old in zip(fields, olds, strict=True)]
        yield pa.record_batch({"row": pa.StructArray.from_arrays(values, fields=fields)})
