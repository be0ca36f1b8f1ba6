"""Builds a stored index, and adds and removes rows without building it again."""

from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from gemsql.errors import GemsqlError
from gemsql.matching.deduplication import deduplicate
from gemsql.matching.learning.columns import learn_corpus
from gemsql.matching.learning.stacked import find_stacked, unstacked
from gemsql.matching.lookup.by_meaning import meaning_of_index, stored_meaning
from gemsql.matching.lookup.reading import LOOKUP, ROW, Reading
from gemsql.matching.lookup.row_keys import RowKeys, build_keys
from gemsql.matching.lookup.scorer import fit_scorer
from gemsql.matching.lookup.segments import Segment, build_segment
from gemsql.matching.model import Model
from gemsql.matching.search.encoded import encode
from gemsql.matching.search.tokens import Frequencies
from gemsql.matching.stored_index import read_part, read_removed, read_settings
from gemsql.records.leaves import Rows
from gemsql.records.records import Records
from gemsql.runtime.array_store import read_arrays, read_index_manifest, write_arrays, write_index_manifest, writing

# The columns to read are chosen on about this many rows.
SURVEYED_ROWS = 50_000
# Added rows take in the last segment while it is no larger than this many times theirs, which keeps segments few.
MERGE_RATIO = 2
# The teacher's least mean score for a duplicate: a lookup's score of 0.5 should mean as likely as not.
DUPLICATE_THRESHOLD = 0.5


class Update(NamedTuple):
    """`replaced` counts the added rows whose key was already there."""

    manifest: dict[str, Any]
    replaced: int
    removed: int


def build_index(
    folder: Path,
    rows: Rows,
    keys: pa.Array,
    about: dict[str, Any],
    model: Model | None = None,
    swapped: bool = False,
    meaning: bool | str | None = False,
    device: str = "auto",
) -> dict[str, Any]:
    """Returns the manifest, which `about` goes into. With `swapped`, the rows are the model's left side."""
    if model is not None and meaning:
        raise GemsqlError("A stored model has its own evidence. Leave out either model or meaning.")
    row_keys = build_keys(keys)
    # A shuffle that the rows' order cannot change.
    order = np.argsort(row_keys.hashes * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(16), kind="stable")
    order = row_keys.rows[order].astype(np.int64)
    lots = np.argsort(order)
    if model is None:
        stacked = find_stacked(rows, lots)
        rows = unstacked(rows, stacked)
        surveyed = rows.only(np.sort(order[:SURVEYED_ROWS]))
        reading = Reading.with_text((corpus := learn_corpus([surveyed])).layout, stacked)
        meant = meaning_of_index(corpus, surveyed, reading.layout, rows.count, meaning, device)
    else:
        meant, reading = None, Reading(model.cascade.layout, {}, LOOKUP if swapped else ROW)
    records = reading.layout.records(reading.row_side, rows)
    if not (is_filled := records.sizes() > 0).any():
        raise GemsqlError("The table has no values to index, apart from its key and ignored columns.")
    encoded = encode(records)
    segment, frequencies = build_segment(encoded), encoded.frequencies
    del encoded

    def clusters_of(chosen: np.ndarray) -> np.ndarray:
        return deduplicate(rows.only(chosen), lots[chosen], threshold=DUPLICATE_THRESHOLD).resolution.clusters

    scorer = None if model else fit_scorer(segment, frequencies, order[is_filled[order]], clusters_of)
    layers = {f"layer{n}": layer for n, layer in enumerate(scorer.layers)} if scorer else {}
    vectors = meant and meant.vectors(reading.layout, ROW, rows, device)
    with writing(folder):
        manifest = about | reading.as_dict() | {
            "model": model.name if model else None,
            "features": scorer.comparison.reads if scorer else None,
            "records": frequencies.records,
            "weights": write_arrays(folder, {"frequencies": frequencies.weights, **layers}),
            "meaning": meant and asdict(meant),
            "segments": [_written(folder, segment, row_keys, vectors)],
        }  # fmt: skip
        write_index_manifest(folder, manifest)
    return manifest


def update_index(
    folder: Path, added: Rows | None, added_keys: pa.Array, removed_keys: pa.Array, device: str = "auto"
) -> Update:
    """An added row replaces the one that has its key. Only the keys of the rows that stay are read."""
    with writing(folder):
        manifest = read_index_manifest(folder)
        reading, frequencies, _ = read_settings(folder, manifest)
        records = reading.rows(added) if added and added.count else None
        replaced = removed = 0
        for entry in manifest["segments"]:
            keys, gone = RowKeys(**read_arrays(folder, entry["keys"])), read_removed(folder, entry)
            leaving = np.union1d(gone, keys.rows_of(removed_keys))
            now_gone = np.union1d(leaving, keys.rows_of(added_keys))
            removed, replaced = removed + len(leaving) - len(gone), replaced + len(now_gone) - len(leaving)
            if len(now_gone) > len(gone):
                entry |= {"removed": write_arrays(folder, {"rows": now_gone}), "count": len(keys.rows) - len(now_gone)}
        manifest["segments"] = [entry for entry in manifest["segments"] if entry["count"]]
        if records is not None:
            meant, vectors = stored_meaning(manifest), None
            if meant and added:
                vectors = meant.vectors(reading.layout, ROW, unstacked(added, reading.stacked), device)
            _append(folder, manifest["segments"], records, added_keys, frequencies, vectors)
        write_index_manifest(folder, manifest)
    return Update(manifest, replaced, removed)


def _append(
    folder: Path, entries: list[Any], records: Records, keys: pa.Array, frequencies: Frequencies, vectors: Any
) -> None:
    while entries and entries[-1]["count"] <= MERGE_RATIO * len(records):
        part = read_part(folder, entries.pop())
        staying = np.setdiff1d(np.arange(len(part.keys.rows)), part.removed)
        records = Records.concatenate([part.segment.records(staying), records])
        keys = pa.concat_arrays([part.keys.take(staying), keys])
        vectors = None if part.vectors is None else np.concatenate([part.vectors[staying], vectors])
    entries.append(_written(folder, build_segment(encode(records, frequencies)), build_keys(keys), vectors))


def _written(folder: Path, segment: Segment, keys: RowKeys, vectors: Any) -> dict[str, Any]:
    files = {"rows": write_arrays(folder, segment._asdict()), "keys": write_arrays(folder, keys._asdict())}
    files |= {} if vectors is None else {"vectors": write_arrays(folder, {"vectors": vectors})}
    return {"count": len(keys.rows), **files, "removed": None}
