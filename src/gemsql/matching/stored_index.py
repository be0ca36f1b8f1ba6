"""gem_search: opens a stored index, and looks records up in it."""

import os
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from gemsql.errors import GemsqlError
from gemsql.matching.learning.stacked import unstacked
from gemsql.matching.lookup.by_meaning import stored_meaning, with_nearest
from gemsql.matching.lookup.reading import LOOKUP, Reading
from gemsql.matching.lookup.row_keys import RowKeys
from gemsql.matching.lookup.scorer import Scorer, comparison_for
from gemsql.matching.lookup.segments import Segment, joined, nearest
from gemsql.matching.model import layout_of
from gemsql.matching.model_choice import open_model
from gemsql.matching.search.encoded import Encoded, encode
from gemsql.matching.search.pairs import places_in_runs
from gemsql.matching.search.tokens import MAX_WEIGHT, Frequencies
from gemsql.records.fields import MAX_FIELDS
from gemsql.records.leaves import Rows
from gemsql.records.records import Records
from gemsql.runtime.array_store import damaged, index_folder, read_arrays, read_index_manifest
from gemsql.runtime.kernels import in_chunks

MAX_RESULTS = 1000
# At least this many rows are scored for each lookup.
SCORED_ROWS = 16
OPEN_INDEXES = 8

# A row's key, and its score.
type Hit = tuple[str, float]
# Each file's identity, size and time, by its name.
type Stamp = dict[str, tuple[int, ...]]

_opened: dict[Path, tuple[Stamp, StoredIndex]] = {}


@dataclass(frozen=True)
class Part:
    segment: Segment
    keys: RowKeys
    removed: np.ndarray
    vectors: np.ndarray | None


@dataclass(frozen=True)
class StoredIndex:
    """Either `scorer` scores, or the stored model that the manifest names."""

    folder: Path
    manifest: dict[str, Any]
    reading: Reading
    frequencies: Frequencies
    scorer: Scorer | None
    parts: list[Part]

    def search(self, lookups: Rows, count: int, device: str = "auto") -> list[list[Hit]]:
        """Each lookup's best `count` rows, best first."""
        if not 1 <= count <= MAX_RESULTS:
            raise GemsqlError(f"k must be from 1 to {MAX_RESULTS:,}, not {count}.")
        records, meant = self.reading.lookups(lookups), stored_meaning(self.manifest)
        vectors = None
        if meant is not None:
            vectors = meant.vectors(self.reading.layout, LOOKUP, unstacked(lookups, self.reading.stacked), device)

        def chunk(part: slice) -> list[list[Hit]]:
            return self._search(
                encode(records.take(part), self.frequencies), None if vectors is None else vectors[part], count, device
            )

        try:
            return list(chain.from_iterable(in_chunks(chunk, len(records), 1 + 4096 // (count + SCORED_ROWS))))
        except (ValueError, IndexError) as error:
            raise damaged(self.folder, str(error)) from error

    def _search(self, queries: Encoded, vectors: np.ndarray | None, count: int, device: str) -> list[list[Hit]]:
        found: list[list[Hit]] = [[] for _ in range(len(queries))]
        if not self.parts:
            return found
        scored = max(SCORED_ROWS, 2 * count)
        hits = [nearest(part.segment, part.removed, queries, scored) for part in self.parts]
        if vectors is not None:
            hits = [
                with_nearest(own, vectors, p.vectors, p.removed, scored)
                for p, own in zip(self.parts, hits, strict=True)
            ]
        records = Records.concatenate([p.segment.records(own.rows) for p, own in zip(self.parts, hits, strict=True)])
        (asked, rows, overlaps), keys = (
            joined(hits),
            [p.keys for p, own in zip(self.parts, hits, strict=True) for _ in range(len(own.rows))],
        )
        # The nearest of all parts together, so that the answer does not depend on when a row was added.
        places = np.arange(len(asked))
        if len(hits) > 1 and vectors is None:
            places = np.lexsort((-overlaps, asked))[places_in_runs(np.bincount(asked)) < scored]
        scores = self._scores(queries, records.take(places), asked[places], np.arange(len(places)), device)
        if vectors is not None and (meant := stored_meaning(self.manifest)):
            theirs = np.concatenate([np.asarray(p.vectors)[own.rows] for p, own in zip(self.parts, hits, strict=True)])
            scores = meant.scores(queries, encode(records, self.frequencies), asked, scores, (vectors, theirs))
        scores = scores.round(6)
        best_first = np.argsort(-scores, kind="stable")
        for place, score in zip(places[best_first].tolist(), scores[best_first].tolist(), strict=True):
            if len(own := found[asked[place]]) < count:
                own.append((keys[place].spelled(rows[place]), score))
        return found

    def _scores(self, queries: Encoded, records: Records, a: np.ndarray, b: np.ndarray, device: str) -> np.ndarray:
        if self.scorer is not None:
            return self.scorer.scores(queries, encode(records, self.frequencies), a, b)
        cascade = open_model(self.folder.parent.parent, self.manifest["model"], device).cascade
        if cascade.layout != self.reading.layout:
            raise GemsqlError(
                f"The model {self.manifest['model']!r} now reads other columns than when the index "
                f"{self.folder.name!r} was built. Build the index again."
            )
        ours, theirs = cascade.prepare(queries.records), cascade.prepare(records)
        return (cascade.score(ours, theirs, a, b) if self.reading.row_side else cascade.score(theirs, ours, b, a))[0]


def open_index(store: Path, name: str) -> StoredIndex:
    """The index as it is stored now. A file is read and checked again only when it has changed."""
    folder = index_folder(store, name)
    while True:
        stamp = _stamp(folder)
        if (known := _opened.get(folder)) and known[0] == stamp:
            return known[1]
        manifest = read_index_manifest(folder)
        unchanged = (
            {
                entry["rows"]["file"]: part
                for entry, part in zip(known[1].manifest["segments"], known[1].parts, strict=True)
                if all(known[0].get(entry[role]["file"]) == stamp.get(entry[role]["file"]) for role in ("rows", "keys"))
            }
            if known
            else {}
        )
        try:
            index = _load(folder, manifest, unchanged)
        except GemsqlError:
            # A save that finished meanwhile has removed the old files.
            if read_index_manifest(folder) == manifest:
                raise
        else:
            _opened[folder] = stamp, index
            for oldest in list(_opened)[:-OPEN_INDEXES]:
                _opened.pop(oldest, None)
            return index


def read_settings(folder: Path, manifest: dict[str, Any]) -> tuple[Reading, Frequencies, Scorer | None]:
    """All that an index has apart from its rows."""
    arrays, layout = dict(read_arrays(folder, manifest["weights"])), layout_of(manifest)
    weights, width = arrays.pop("frequencies").copy(), len(layout.fields)
    fields = [field for side in layout.sides for field in side.values()]
    if not 0 <= min(fields) <= max(fields) < width <= MAX_FIELDS:
        raise ValueError("a field is out of range")
    if weights.dtype != np.uint8 or weights.ndim != 1 or len(weights).bit_count() != 1 or weights.max() > MAX_WEIGHT:
        raise ValueError("the frequencies are not a table of weights")
    stacked = {tuple(path): tuple(joint) for path, joint in manifest["stacked"]}
    scorer = None
    if manifest["model"] is None:
        layers = [arrays[f"layer{n}"].astype(np.float64) for n in range(len(arrays))]
        scorer = Scorer(comparison_for(width, tuple(manifest["features"])), layers)
    return Reading(layout, stacked, manifest["row_side"]), Frequencies(weights, manifest["records"]), scorer


def read_removed(folder: Path, entry: dict[str, Any]) -> np.ndarray:
    return read_arrays(folder, entry["removed"])["rows"] if entry["removed"] else np.empty(0, np.int64)


def read_part(folder: Path, entry: dict[str, Any]) -> Part:
    keys = RowKeys(**read_arrays(folder, entry["keys"]))
    vectors = read_arrays(folder, entry["vectors"])["vectors"] if "vectors" in entry else None
    return Part(Segment(**read_arrays(folder, entry["rows"])), keys, read_removed(folder, entry), vectors)


def _load(folder: Path, manifest: dict[str, Any], unchanged: dict[str, Part]) -> StoredIndex:
    try:
        settings, parts = read_settings(folder, manifest), []
        for entry in manifest["segments"]:
            known = unchanged.get(entry["rows"]["file"])
            parts.append(replace(known, removed=read_removed(folder, entry)) if known else read_part(folder, entry))
            if parts[-1].segment.lengths.shape[1] != len(settings[0].layout.fields):
                raise ValueError("its rows have the wrong width")
    except (KeyError, TypeError, ValueError, IndexError) as error:
        raise damaged(folder, repr(error)) from error
    return StoredIndex(folder, manifest, *settings, parts)


def _stamp(folder: Path) -> Stamp:
    try:
        with os.scandir(folder) as files:
            return {file.name: ((status := file.stat()).st_ino, status.st_size, status.st_mtime_ns) for file in files}
    except OSError:
        return {}
