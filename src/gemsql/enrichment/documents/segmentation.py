"""Phase 1: documents become passages, each about one row of the table."""

from collections.abc import Iterator
from itertools import groupby

import pyarrow as pa
import pyarrow.compute as pc

from gemsql.enrichment.documents.dates import document_times
from gemsql.enrichment.documents.markup import readable
from gemsql.enrichment.documents.names import NameIndex
from gemsql.enrichment.documents.passages import Passage, batches
from gemsql.enrichment.documents.slices import slices, text_bytes
from gemsql.enrichment.documents.subjects import SubjectFinder
from gemsql.enrichment.targets.columns import Targets
from gemsql.enrichment.targets.known_values import as_text
from gemsql.enrichment.text.tokens import stable_hash
from gemsql.errors import GemsqlError

MAX_DOCUMENT_BYTES = 20_000_000
PASSAGE_CHARACTERS = 8_000
PIECE_CHARACTERS = 200_000


class Segmenter:
    def __init__(self, table: pa.Table, targets: Targets) -> None:
        self.targets = targets
        subjects = pc.unique(as_text(table[targets.subject])).drop_null().to_pylist()
        self._subjects = frozenset(subjects)
        self._is_plain = targets.options.method == "paper"  # which takes text and subjects as they are
        self._names = NameIndex(() if self._is_plain else subjects)
        self._finder = SubjectFinder(subjects, self._names) if targets.document_subject is None and subjects else None

    def passages(self, documents: pa.Table | pa.RecordBatch) -> Iterator[Passage]:
        for batch in batches(self._documents(documents)):
            for part in batch if self._finder is None else self._by_subject(batch, self._finder):
                yield from _shortened(part)

    def subject_of(self, spelling: str | None) -> str | None:
        return spelling if spelling is None or spelling in self._subjects else self._names.find(spelling)

    def _documents(self, documents: pa.Table | pa.RecordBatch) -> Iterator[Passage]:
        owner = self.targets.document_subject
        for offset, rows in slices(documents, self.targets):
            texts, times = rows[self.targets.text].to_pylist(), document_times(rows, self.targets.as_of)
            subjects = [""] * len(texts) if owner is None else map(self.subject_of, as_text(rows[owner]).to_pylist())
            for at, (subject, text) in enumerate(zip(subjects, texts, strict=True)):
                if text and subject is not None and self._subjects:
                    shown, origins = (text, None) if self._is_plain else readable(text)
                    yield Passage(offset + at, 0, subject, shown, origins, stable_hash(text) >> 1, times[at])

    @staticmethod
    def _by_subject(documents: list[Passage], finder: SubjectFinder) -> Iterator[Passage]:
        for is_long, group in groupby(documents, lambda document: len(document.text) > PIECE_CHARACTERS):
            if not is_long:
                yield from finder.split(list(group))
                continue
            # Pieces bound the memory that a long document takes. Its subject carries over from one to the next.
            for document in group:
                carried = None
                for piece in _shortened(document, PIECE_CHARACTERS):
                    for part in finder.split([piece], carried):
                        carried = part.subject
                        yield part


def check_documents(documents: pa.Table | pa.RecordBatch, targets: Targets) -> None:
    """Refuses a text that is too large, or a date that is none, before the work begins."""
    for _, rows in slices(documents, targets):
        check_size(int(text_bytes(rows[targets.text]).max()), targets.text)
        document_times(rows, targets.as_of)


def check_size(size: int, text: str) -> None:
    if size > MAX_DOCUMENT_BYTES:
        raise GemsqlError(
            f"A document has {size:,} bytes, and the limit is {MAX_DOCUMENT_BYTES:,}. Split it into several rows, "
            f"or leave it out with WHERE strlen({text}) <= {MAX_DOCUMENT_BYTES}."
        )


def _shortened(passage: Passage, limit: int = PASSAGE_CHARACTERS) -> Iterator[Passage]:
    """Cuts at the strongest boundary in the second half of each stretch."""
    text, start = passage.text, 0
    while start < len(text):
        end = start + limit
        if end < len(text):
            cuts = (text.rfind(mark, start + limit // 2, end) for mark in ("\n\n", "\n", ". ", "。", " "))
            end = next((cut + 1 for cut in cuts if cut >= 0), end)
        yield passage._replace(offset=passage.offset + start, text=text[start:end])
        start = end
