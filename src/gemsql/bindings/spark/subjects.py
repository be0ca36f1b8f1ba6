"""Takes documents to their rows, however they spell the subject."""

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from gemsql.bindings.spark.frames import Batches
from gemsql.enrichment.documents.names import NameIndex, parsed


def respellings(subjects: DataFrame, spellings: DataFrame) -> DataFrame:
    """(subject, respelled) for each of `spellings` that is no subject and means one. Both have the column `subject`."""
    strays = spellings.distinct().join(subjects, "subject", "anti").mapInArrow(_cores, "subject string, core string")
    named = subjects.distinct().mapInArrow(_cores, "subject string, core string")
    namesakes = named.groupBy("core").agg(F.collect_list("subject").alias("namesakes"))
    return strays.join(namesakes, "core").mapInArrow(_chosen, "subject string, respelled string")


def _cores(batches: Batches) -> Batches:
    for batch in batches:
        names = [parsed(subject or "") for subject in batch["subject"].to_pylist()]
        cores = pa.array([name and name.core for name in names], pa.string())
        yield pa.record_batch({"subject": batch["subject"], "core": cores}).filter(cores.is_valid())


def _chosen(batches: Batches) -> Batches:
    for batch in batches:
        chosen = [NameIndex(row["namesakes"]).find(row["subject"]) for row in batch.to_pylist()]
        yield pa.record_batch({"subject": batch["subject"], "respelled": pa.array(chosen, pa.string())})
