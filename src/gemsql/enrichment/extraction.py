"""Phase 2: learn once from a table, then find values in any batch of documents."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple, Protocol

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gemsql.enrichment.documents.passages import Passage, batches, passage_of
from gemsql.enrichment.documents.segmentation import Segmenter, check_sizes
from gemsql.enrichment.finders.default import DefaultFinder
from gemsql.enrichment.finders.paper import PaperFinder
from gemsql.enrichment.finders.tagger import Cells
from gemsql.enrichment.targets.columns import Options, Targets, resolve
from gemsql.enrichment.targets.known_values import Known, as_text, cell_values, known_values
from gemsql.enrichment.text.tokens import Array, TextTokens, stable_hash
from gemsql.runtime.progress import notice

# How much text each kind of learning reads, whatever the size of the job.
SAMPLE_BYTES = 200_000
FILLED_BYTES = 300_000

# `document` is a position in the batch. `subject` and `value` are text that casts to the table's types.
FINDINGS = pa.schema(
    {
        "subject": pa.string(),
        "column_name": pa.string(),
        "value": pa.string(),
        "score": pa.float64(),
        "document": pa.int64(),
        "span_start": pa.int64(),
        "span_end": pa.int64(),
        "nearest_seed": pa.string(),
    }
)


class Batch(NamedTuple):
    findings: pa.Table
    documents_done: int


class Finder(Protocol):
    batch_bytes: int  # about a second's work

    def find(self, passages: Sequence[Passage]) -> tuple[TextTokens, Array, list[str], list[str | None]]: ...


@dataclass(frozen=True)
class Extractor:
    """What `learn` returns. It can be pickled, and a document's findings does not depend on the rest of its batch."""

    targets: Targets
    segmenter: Segmenter
    finder: Finder | None

    @property
    def layout(self) -> Targets:
        """The manual's name for what `fill` takes."""
        return self.targets

    def extract(self, documents: pa.Table | pa.RecordBatch) -> pa.Table:
        """A row of `FINDINGS` for each mention."""
        return pa.concat_tables([FINDINGS.empty_table(), *(batch.findings for batch in self.stream(documents))])

    def stream(self, documents: pa.Table | pa.RecordBatch) -> Iterator[Batch]:
        """The same, a bounded amount of text at a time."""
        check_sizes(documents, self.targets)
        if self.finder is not None:
            size = self.targets.text_budget(self.finder.batch_bytes)
            for passages in batches(self.segmenter.passages(documents), size):
                yield Batch(self._findings(passages, self.finder), passages[-1].document)

    def _findings(self, batch: list[Passage], finder: Finder) -> pa.Table:
        tokens, found, values, nearest = finder.find(batch)
        at, columns = passage_of(tokens, found), self.targets.columns
        shift = np.array([passage.offset for passage in batch])[at] - tokens.text_start[at]
        findings = [
            pa.array([passage.subject for passage in batch]).take(at),
            pa.array([column.name for column in columns]).take(found["column"]),
            values,
            found["score"],
            np.array([passage.document for passage in batch])[at],
            found["start"] + shift,
            found["end"] + shift,
            nearest,
        ]
        wanted = np.array([column.wanted for column in columns])[found["column"]]
        return pa.table(findings, schema=FINDINGS).filter(wanted)


def learn(
    table: pa.Table, documents: pa.Table, seeds: pa.Table | None = None, options: Options | None = None
) -> Extractor:
    """`documents` may be a sample of them; those about filled rows teach the most."""
    targets = resolve(table.schema, documents.schema, options or Options())
    check_sizes(documents, targets)
    known = known_values(table, seeds, targets)
    segmenter = Segmenter(table, targets)
    if len(table):
        _report_empty_columns(targets, known)
        _report_respelled_subjects(table, documents, targets)
    if targets.options.method == "paper":
        return Extractor(targets, segmenter, PaperFinder(targets, known))

    order = _fixed_order(documents, targets)
    sample = _first(_in_order(segmenter, documents, order), targets.text_budget(SAMPLE_BYTES))
    if not sample or not any(column.values for column in known):
        return Extractor(targets, segmenter, None)
    values = _cell_values(table, targets)
    subjects = pc.unique(values["subject"])
    if targets.document_subject is not None:
        order = order[
            pc.is_in(as_text(documents[targets.document_subject]), subjects).to_numpy(zero_copy_only=False)[order]
        ]
    teaching = set(subjects.to_pylist())
    passages = _in_order(segmenter, documents, order) if teaching else ()
    filled = _first((passage for passage in passages if passage.subject in teaching), targets.text_budget(FILLED_BYTES))
    return Extractor(targets, segmenter, DefaultFinder(targets, known, sample, filled, _cells(values, filled)))


def _report_empty_columns(targets: Targets, known: Sequence[Known]) -> None:
    if len(targets.columns) == 1:
        notice("The table has no text, enum or text-list column to fill. Name number and date columns in columns.")
    for column, values in zip(targets.columns[1:], known[1:], strict=True):
        if column.wanted and not values.values:
            notice(f"The column {column.name!r} has no values to learn from, so it stays NULL. Give it some in seeds.")


def _report_respelled_subjects(table: pa.Table, documents: pa.Table, targets: Targets) -> None:
    """Keys can differ by letter case alone, so these documents are reported and not attached."""
    if targets.document_subject is None:
        return
    subjects, owners = pc.unique(as_text(table[targets.subject])), as_text(documents[targets.document_subject])
    strays = pc.unique(owners.filter(pc.invert(pc.is_in(owners, subjects)))).drop_null()
    rows = pc.index_in(*(pc.utf8_lower(pc.utf8_trim_whitespace(names)) for names in (strays, subjects)))
    if len(near := rows.drop_null()):
        notice(
            f"The documents about {strays.filter(rows.is_valid())[0].as_py()!r} fill nothing, because the table spells "
            f"it {subjects[near[0].as_py()].as_py()!r}. {len(near):,} subjects differ only in letter case or outer "
            "spaces. Spell them alike, for example with lower(trim(…)) in both tables."
        )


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
