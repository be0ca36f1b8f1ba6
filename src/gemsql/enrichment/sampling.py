"""Draws a lesson from a table and its documents: bounded samples, chosen by content and never by order."""

from collections.abc import Iterable, Sequence
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gemsql.enrichment.documents.passages import Passage, batches
from gemsql.enrichment.documents.segmentation import Segmenter
from gemsql.enrichment.finders.lesson import WINDOW, Cells, Lesson
from gemsql.enrichment.finders.teaching import taught_by_reader
from gemsql.enrichment.targets.columns import Targets
from gemsql.enrichment.targets.known_values import Known, as_text, cell_values
from gemsql.enrichment.text.tokens import Array, stable_hash

# How much text each kind of learning reads, whatever the size of the job.
SAMPLE_BYTES = 200_000
FILLED_BYTES = 300_000


def draw_lesson(table: pa.Table, documents: pa.Table, known: list[Known], segmenter: Segmenter) -> Lesson:
    targets = segmenter.targets
    order = _fixed_order(documents, targets)
    sample = _first(_in_order(segmenter, documents, order), targets.text_budget(SAMPLE_BYTES))
    values, refused = _cell_values(table, targets), _refused(targets)
    teaching = {*pc.unique(values["subject"]).to_pylist(), *refused}
    if targets.document_subject is not None:
        spellings = as_text(documents[targets.document_subject]).dictionary_encode(null_encoding="encode")
        teaches = np.array([segmenter.subject_of(name) in teaching for name in spellings.dictionary.to_pylist()], bool)
        order = order[teaches[spellings.indices.to_numpy()][order]]
    passages = _in_order(segmenter, documents, order) if teaching else ()
    filled = _first((passage for passage in passages if passage.subject in teaching), targets.text_budget(FILLED_BYTES))
    lengths = pc.utf8_length(as_text(documents[targets.text])).fill_null(0).to_numpy()
    windows = int(np.ceil(lengths / WINDOW).sum())
    return taught_by_reader(targets, Lesson(known, sample, filled, _cells(values, filled), refused, windows))


def _refused(targets: Targets) -> Cells:
    positions, refused = (
        {column.name: at for at, column in enumerate(targets.columns)},
        dict[str, dict[int, list[str]]](),
    )
    for (subject, name), verdicts in targets.decisions.items():
        if wrong := [value for value, is_right in verdicts.items() if not is_right]:
            refused.setdefault(subject, {})[positions[name]] = wrong
    return refused


def _fixed_order(documents: pa.Table, targets: Targets) -> Array:
    """A shuffle that depends on the documents' content, so that their order cannot change what is learned."""
    names = [name for name in (targets.document_subject, targets.text) if name is not None]
    openings = [pc.utf8_slice_codeunits(as_text(documents[name]), 0, 200).fill_null("").to_pylist() for name in names]
    lengths = pc.binary_length(as_text(documents[targets.text])).fill_null(0).to_numpy()
    hashes = np.fromiter((stable_hash("\n".join(parts)) for parts in zip(*openings, strict=True)), np.uint64)
    return np.lexsort((lengths, hashes))


def _in_order(segmenter: Segmenter, documents: pa.Table, order: Array) -> Iterable[Passage]:
    targets = segmenter.targets
    needed = documents.select([name for name in (targets.document_subject, targets.text) if name is not None])
    for low in range(0, len(order), 256):
        yield from segmenter.passages(pa.concat_tables(needed.slice(at, 1) for at in order[low : low + 256]))


def _first(passages: Iterable[Passage], size: int) -> list[Passage]:
    return [passage for batch in islice(batches(passages, size), 1) for passage in batch]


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
