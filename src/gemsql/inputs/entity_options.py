"""The arguments of gem_dedupe and gem_links, read against their table."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gemsql.errors import GemsqlError
from gemsql.inputs.clusterings import Clustering, read_clustering
from gemsql.inputs.decisions import read_decisions
from gemsql.inputs.keys import Key, as_text
from gemsql.inputs.tables import Table
from gemsql.matching.deduplication import Deduplication, deduplicate
from gemsql.matching.entities.ids import lasting_ids
from gemsql.matching.entities.rules import Decisions, Rules, Values, values_of
from gemsql.matching.learning.columns import without_named
from gemsql.matching.model import Model
from gemsql.records.leaves import rows_of
from gemsql.runtime.checks import checked_threshold
from gemsql.runtime.progress import notice

LISTED_SOURCES = 20


@dataclass(frozen=True)
class EntityOptions:
    table: Table
    key: str | None = None
    threshold: float | None = None
    ignore: Sequence[str] | None = None
    source: str | None = None
    distinct_sources: Sequence[str] | None = None
    merge_on: Sequence[str] | None = None
    split_on: Sequence[str] | None = None
    decisions: Table | None = None
    previous: Table | None = None
    meaning: bool | None = None
    device: str = "auto"

    @cached_property
    def keys(self) -> Key:
        return Key(self.table, self.key or "id")

    @cached_property
    def earlier(self) -> Clustering | None:
        return read_clustering(self.previous, self.key) if self.previous else None

    def deduplicate(
        self, tie_breaks: np.ndarray, model: Model | None, decided: Decisions | None = None
    ) -> Deduplication:
        """`decided` stands for `decisions`, where they are already read."""
        threshold, has_key = checked_threshold(self.threshold), self.key or self.table.place_of("id") is not None
        if self.previous:
            self.keys.check_names_every_row()
        elif has_key:
            self.keys.check_filled()
        rules = self.rules(decided or read_decisions(self.decisions, [self.keys]))
        ignored = [*(self.ignore or ()), *filter(None, [self.source])]
        (rows,) = without_named([rows_of(self.table.rows)], [self.key], ignored)
        found = deduplicate(
            rows, tie_breaks, model, threshold, rules, self.source is not None, self.meaning, self.device
        )
        if has_key and not self.previous:
            self.keys.check_unshared(found.resolution.clusters)
        return found

    def lasting_ids(self, clusters: np.ndarray) -> pa.Array:
        """Each row's cluster_id as text, or NULLs where there is no `previous`."""
        if self.earlier is None or not len(self.earlier.ids):
            return pa.nulls(len(clusters), pa.string())
        return lasting_ids(clusters, self.keys.values, self._previous_clusters, self._previous_ids).cast(pa.string())

    @cached_property
    def _previous_clusters(self) -> np.ndarray:
        assert self.earlier is not None
        clusters = self.earlier.clusters_of(self.keys)
        if len(self._previous_ids) and len(clusters) and (clusters < 0).all():
            notice(f"No row of previous has the {self.keys.name} of a row of this table, so every entity is new.")
        return clusters

    @cached_property
    def _previous_ids(self) -> pa.Array:
        assert self.earlier is not None
        kind, ids = self.keys.values.type, self.earlier.ids
        if not any(
            is_a(kind) for is_a in (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal, pa.types.is_string)
        ):
            raise GemsqlError(f"previous needs a key that is a number, text or a UUID. Cast {self.keys.name!r} to one.")
        try:
            return ids.cast(kind)
        except (pa.ArrowInvalid, pa.ArrowNotImplementedError) as error:
            raise GemsqlError(
                f"{self.earlier.key.table.title} has a cluster_id that the key column {self.keys.name!r} could not "
                f"hold ({error}). Ids have the key's type, so cast the key to VARCHAR."
            ) from error

    def rules(self, decisions: Decisions) -> Rules:
        read: dict[str, Values] = {}

        def values(argument: str, name: str) -> Values:
            column = self.table.column(str(name), f"Name one of them in {argument}.")
            kind = column.type.value_type if pa.types.is_list(column.type) and argument == "merge_on" else column.type
            if pa.types.is_nested(kind):
                raise GemsqlError(
                    f"{argument} names {name!r}, which is nested. Select the part to compare as a column."
                )
            if name.casefold() not in read:
                read[name.casefold()] = values_of(name, column)
            return read[name.casefold()]

        return Rules(
            [values("merge_on", name) for name in self.merge_on or ()],
            [values("split_on", name) for name in self.split_on or ()],
            self._sources(),
            decisions,
            self.earlier and self._previous_clusters,
        )

    def _sources(self) -> np.ndarray | None:
        if self.source is None:
            if self.distinct_sources:
                raise GemsqlError("distinct_sources needs source, the column that names each row's system.")
            return None
        places = source_places(self.table, self.source, self.distinct_sources or (), "distinct_sources")
        return places if self.distinct_sources else None


def source_places(table: Table, source: str, names: Sequence[str], argument: str) -> np.ndarray:
    """The place of each row's source among `names`, or -1."""
    column = table.column(source, "Name one of them as source.")
    if pa.types.is_nested(column.type):
        raise GemsqlError(f"source names {source!r}, which is nested. Name a plain column.")
    sources, wanted = as_text(column), pa.array(names, pa.string())
    known = sources.unique().drop_null().sort()
    if len(known) and len(unknown := wanted.filter(pc.invert(pc.is_in(wanted, known)))):
        listed = ", ".join(known[:LISTED_SOURCES].to_pylist()) + ", …" * (len(known) > LISTED_SOURCES)
        raise GemsqlError(f"{argument} names {unknown[0].as_py()!r}, which no row has in {source!r}. It has: {listed}.")
    return np.asarray(pc.index_in(sources, wanted, skip_nulls=True).fill_null(-1), np.int64)
