"""Draws a lesson from a table and its documents: bounded samples, chosen by content and never by order."""

import heapq
import math
from collections.abc import Iterator, Sequence
from itertools import batched
from operator import itemgetter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gemsql.enrichment.documents.passages import Passage
from gemsql.enrichment.documents.segmentation import Segmenter
from gemsql.enrichment.documents.slices import slices, text_bytes
from gemsql.enrichment.finders.lesson import WINDOW, Cells, Lesson
from gemsql.enrichment.finders.teaching import taught_by_reader
from gemsql.enrichment.targets.columns import Targets
from gemsql.enrichment.targets.known_values import Known, as_text, cell_values
from gemsql.enrichment.text.tokens import stable_hash
from gemsql.runtime.background import checkpoint

# How much text each kind of learning reads, whatever the size of the job.
SAMPLE_BYTES = 200_000
FILLED_BYTES = 300_000


def draw_lesson(table: pa.Table, documents: pa.Table, known: list[Known], segmenter: Segmenter) -> Lesson:
    targets = segmenter.targets
    values, refused = _cell_values(table, targets), _refused(targets)
    sample = _Draw(segmenter, targets.text_budget(SAMPLE_BYTES), None)
    filled = _Draw(segmenter, targets.text_budget(FILLED_BYTES), {*pc.unique(values["subject"]).to_pylist(), *refused})
    windows = 0
    for _, rows in slices(documents, targets):
        texts, lots = as_text(rows[targets.text]), _lots(rows, targets)
        windows += int(np.ceil(pc.utf8_length(texts).fill_null(0).to_numpy() / WINDOW).sum())
        sample.offer(rows, lots)
        filled.offer(rows, lots)
        checkpoint()
    cells = _cells(values, filled.passages)
    return taught_by_reader(targets, Lesson(known, sample.passages, filled.passages, cells, refused, windows))


class _Draw:
    """About `size` bytes of passages: of all that were offered, those of the documents with the lowest lots."""

    def __init__(self, segmenter: Segmenter, size: int, subjects: set[str] | None) -> None:
        self._segmenter, self._size, self._subjects = segmenter, size, subjects
        self._drawn: list[tuple[int, Passage]] = []
        self._highest = math.inf  # no lot from here on can still be drawn

    @property
    def passages(self) -> list[Passage]:
        return [passage for _, passage in self._drawn]

    def offer(self, rows: pa.RecordBatch, lots: list[int]) -> None:
        places = sorted((at for at, lot in enumerate(lots) if lot < self._highest), key=lots.__getitem__)
        owner = self._segmenter.targets.document_subject
        if places and self._subjects is not None and owner is not None:
            spellings = as_text(rows[owner]).to_pylist()
            places = [at for at in places if self._segmenter.subject_of(spellings[at]) in self._subjects]
        if not places or self._subjects == set():
            return
        drawn, size = [], 0
        for lot, passage in heapq.merge(self._drawn, self._passages(rows, lots, places), key=itemgetter(0)):
            drawn.append((lot, passage))
            if (size := size + passage.size) >= self._size:
                self._highest = lot
                break
        self._drawn = drawn

    def _passages(self, rows: pa.RecordBatch, lots: list[int], places: list[int]) -> Iterator[tuple[int, Passage]]:
        for group in batched(places, 256, strict=False):
            for passage in self._segmenter.passages(pa.concat_batches([rows.slice(at, 1) for at in group])):
                if self._subjects is None or passage.subject in self._subjects:
                    yield lots[group[passage.document]], passage


def _refused(targets: Targets) -> Cells:
    positions, refused = (
        {column.name: at for at, column in enumerate(targets.columns)},
        dict[str, dict[int, list[str]]](),
    )
    for (subject, name), verdicts in targets.decisions.items():
        if wrong := [value for value, is_right in verdicts.items() if not is_right]:
            refused.setdefault(subject, {})[positions[name]] = wrong
    return refused


def _lots(rows: pa.RecordBatch, targets: Targets) -> list[int]:
    """A shuffle that depends on the documents' content, so that their order cannot change what is learned."""
    names = [name for name in (targets.document_subject, targets.text) if name is not None]
    openings = [pc.utf8_slice_codeunits(as_text(rows[name]), 0, 200).fill_null("").to_pylist() for name in names]
    sizes = text_bytes(rows[targets.text]).tolist()
    return [stable_hash("\n".join(parts)) << 32 | size for size, *parts in zip(sizes, *openings, strict=True)]


def _cell_values(table: pa.Table, targets: Targets) -> pa.Table:
    subjects = as_text(table[targets.subject])
    parts = [pa.table({"subject": subjects[:0], "column": np.zeros(0, np.int64), "value": subjects[:0]})]
    for position, column in enumerate(targets.columns[1:], 1):
        rows, values = cell_values(table, column)
        parts.append(
            pa.table({"subject": subjects.take(rows), "column": np.full(len(rows), position), "value": values})
        )
    return pa.concat_tables(parts)


def _cells(values: pa.Table, passages: Sequence[Passage]) -> Cells:
    cells: Cells = {passage.subject: {} for passage in passages}
    for cell in values.filter(pc.is_in(values["subject"], pa.array(list(cells), pa.large_string()))).to_pylist():
        cells[cell["subject"]].setdefault(cell["column"], []).append(cell["value"])
    return cells
