"""gem_dedupe, gem_links, gem_changes and gem_golden."""

from typing import Any

import numpy as np
import pyarrow as pa

from gemsql.bindings.duckdb.jobs import Call
from gemsql.bindings.duckdb.whole import model_for
from gemsql.errors import GemsqlError
from gemsql.inputs.clusterings import read_clustering
from gemsql.inputs.entity_options import EntityOptions
from gemsql.inputs.golden_options import column_groups, standing_of
from gemsql.inputs.keys import places_among
from gemsql.matching.deduplication import Deduplication
from gemsql.matching.entities.changes import CHANGES, changes_between
from gemsql.matching.entities.golden import choose_members
from gemsql.matching.entities.links import links_of
from gemsql.matching.entities.rules import Reason


def dedupe(call: Call) -> dict[str, Any]:
    options = _options(call)
    found = _deduplicate(call, options)
    call.keep(found)
    clusters = found.resolution.clusters
    return {"_gem_n": np.arange(len(clusters)), "_gem_cluster": clusters, "_gem_id": options.lasting_ids(clusters)}


def links(call: Call) -> dict[str, Any]:
    options = _options(call)
    options.keys.check_names_every_row()
    found, ranks = _deduplicate(call, options), options.keys.ranks()
    a, b, scores, same_cluster, reasons = links_of(found.resolution)
    left, right = np.where(ranks[a] < ranks[b], (a, b), (b, a))
    order, (record_of,) = np.lexsort((ranks[right], ranks[left])), found.scored.corpus.record_of
    return {
        "_gem_place": np.arange(len(order)),
        "_gem_left": left[order],
        "_gem_right": right[order],
        "score": scores[order],
        "same_cluster": same_cluster[order],
        "reason": pa.array([reason.name.lower() for reason in Reason]).take(reasons[order]),
        "fields": found.scored.fields(record_of[left[order]], record_of[right[order]]),
    }


def changes(call: Call) -> dict[str, Any]:
    before, after = (read_clustering(call.tables[role], call.options["key"]) for role in ("before", "after"))
    was, same_id = before.key.rows_like(after.key), places_among(after.ids, before.ids)
    later, change, earlier = changes_between(before.clusters, after.clusters, was, same_id)
    # A cluster goes by one of its rows, so that its id keeps its type.
    rows = [np.append(np.unique(side.clusters, return_index=True)[1], -1) for side in (after, before)]
    return {"_gem_after": rows[0][later], "change": pa.array(CHANGES).take(change), "_gem_before": rows[1][earlier]}


def golden(call: Call) -> dict[str, Any]:
    given, table = call.options, call.tables["table"]
    key, clusters, _ = read_clustering(table, given["key"])
    if table.place_of("members") is not None:
        raise GemsqlError(
            f"{table.title} already has a column members, which gem_golden adds. Rename or drop it first."
        )
    groups = column_groups(table, given["together"])
    standing = standing_of(table, given["source"], given["prefer"] or [], given["newest"])
    chosen = choose_members(clusters, standing, key.ranks(), [[table.rows.field(n) for n in group] for group in groups])
    gives = np.zeros((len(clusters), len(table.columns)), bool)
    for group, rows in zip(groups, chosen, strict=True):
        gives[rows[:, None], group] = True
    gives_list = pa.FixedSizeListArray.from_arrays(gives.ravel(), gives.shape[1]).cast(pa.list_(pa.bool_()))
    return {"_gem_n": np.arange(len(clusters)), "_gem_cluster": clusters, "_gem_gives": gives_list}


def _options(call: Call) -> EntityOptions:
    if call.tables["table"].place_of("cluster_id") is not None:
        raise GemsqlError(
            "The table already has a column cluster_id, which gem_dedupe adds. Rename or drop it first, as in: "
            "WITH t AS (SELECT * RENAME (cluster_id AS old_cluster_id) FROM your_table) FROM gem_dedupe('t')"
        )
    given: dict[str, Any] = {**call.options, **call.tables, "device": call.database.device}
    return EntityOptions(**{name: value for name, value in given.items() if name != "model"})


def _deduplicate(call: Call, options: EntityOptions) -> Deduplication:
    return options.deduplicate(call.hashes["table"], model_for(call, options.table, options.table)[0])
