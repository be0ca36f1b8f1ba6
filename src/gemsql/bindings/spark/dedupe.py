"""`gemsql.spark.dedupe`."""

from collections.abc import Sequence

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from gemsql.bindings.spark import entity_inputs as inputs
from gemsql.bindings.spark.entity_inputs import TABLE
from gemsql.bindings.spark.frames import check_frame, collected, listed, readable, shape_of, spelled
from gemsql.bindings.spark.judging import scored_pairs
from gemsql.bindings.spark.reading import Numbered, read
from gemsql.bindings.spark.resolving import Resolver
from gemsql.bindings.spark.tasks import plain_errors
from gemsql.bindings.spark.unused_ids import with_unused_ids
from gemsql.errors import GemsqlError
from gemsql.inputs.entity_options import EntityOptions
from gemsql.matching.entities.clustering import DEDUPE_THRESHOLD
from gemsql.matching.entities.resolution import least_score
from gemsql.matching.entities.rules import Decisions
from gemsql.runtime.checks import checked_threshold
from gemsql.runtime.progress import notice


@plain_errors()
def dedupe(
    table: DataFrame,
    *,
    threshold: float | None = None,
    key: str | None = None,
    ignore: Sequence[str] | None = None,
    source: str | None = None,
    distinct_sources: Sequence[str] | None = None,
    merge_on: Sequence[str] | None = None,
    split_on: Sequence[str] | None = None,
    decisions: DataFrame | None = None,
    previous: DataFrame | None = None,
) -> DataFrame:
    """The table's rows and `cluster_id`, in no set order. The arguments are those of `gem_dedupe`."""
    check_frame(table, "table")
    for frame, role in ((decisions, "decisions table"), (previous, "previous table")):
        if frame is not None:
            check_frame(frame, role)
    if "cluster_id" in shape_of(table):
        raise GemsqlError("The table already has a column cluster_id, which dedupe adds. Rename or drop it first.")
    threshold = checked_threshold(threshold) or DEDUPE_THRESHOLD
    wanted, merging, splitting = map(listed, (distinct_sources, merge_on, split_on))
    options = EntityOptions(collected(table.limit(0), TABLE), key, None, None, source, wanted, merging, splitting)
    options.rules(Decisions())
    if key or "id" in shape_of(table) or previous is not None or decisions is not None:
        options.keys.check_filled()
        key = spelled(table, TABLE, key or "id", "")
    source = source and spelled(table, TABLE, source, "")
    merging, splitting = ([spelled(table, TABLE, name, "") for name in names] for names in (merging, splitting))
    earlier = (
        None if previous is None or key is None else inputs.read_previous(previous, key, table.schema[key].dataType)
    )

    numbered, whole = Numbered(table), F.col("whole")
    ruled = {name.casefold() for name in [*merging, *splitting, *([source] if source and wanted else [])]}
    # A struct needs a field.
    facts = readable(table, ruled, "whole") if ruled else F.lit(0)
    rows = numbered.rows.select("row", (whole[key] if key else F.col("row")).alias("key"), facts.alias("facts"))
    has_repeats, decided = False, Decisions()
    if key:
        has_repeats = inputs.check_keys(rows.select("key"), TABLE, key, must_be_unique=earlier is not None)
        if decisions is not None:
            decided = inputs.decided_rows(decisions, rows.select("row", "key"), key)
    if source and wanted:
        inputs.check_sources(numbered.rows.select(whole[source]), source, wanted)
    if earlier is not None:
        if numbered.count and not earlier.isEmpty() and rows.join(earlier, "key", "semi").isEmpty():
            notice(f"No row of previous has the {key} of a row of this table, so every entity is new.")
        old_ids = earlier.select(F.col("was").alias("key")).distinct().withColumn("is_old_id", F.lit(True))
        rows = rows.join(earlier, "key", "left").join(old_ids, "key", "left")

    reading = read([numbered], [key], [*listed(ignore), *listed(source)], is_stacked=source is not None)
    pairs = scored_pairs(reading, least_score(threshold))
    entities = Resolver(threshold, merging, splitting, source, wanted, decided).entities(
        reading, rows, pairs, numbered.count
    )
    if key and has_repeats:
        inputs.check_unshared(entities, key)
    if earlier is not None:
        entities = with_unused_ids(entities, earlier.select("was"))
    return numbered.rows.join(entities.select("row", "cluster_id"), "row").select("whole.*", "cluster_id")
