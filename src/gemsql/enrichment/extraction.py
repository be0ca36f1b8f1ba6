"""Learn once from a table, then find values in any batch of documents."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol

import pyarrow as pa

from gemsql.enrichment.check.claims import STATED, STATUSES
from gemsql.enrichment.documents.passages import Finding, Passage, batches, passage_of
from gemsql.enrichment.documents.segmentation import Segmenter, check_documents
from gemsql.enrichment.filling import FINDINGS, fill, is_refused
from gemsql.enrichment.finders.default import DefaultFinder
from gemsql.enrichment.finders.lesson import Lesson
from gemsql.enrichment.finders.paper import PaperFinder
from gemsql.enrichment.notices import report_unfillable
from gemsql.enrichment.sampling import draw_lesson
from gemsql.enrichment.targets.columns import Options, Targets, resolve
from gemsql.enrichment.targets.decisions import read_decisions
from gemsql.enrichment.targets.known_values import known_values
from gemsql.enrichment.text.sentences import Prose


class Batch(NamedTuple):
    findings: pa.Table
    documents: set[int]  # that reached a row
    subjects: set[str]  # that they reached


class Finder(Protocol):
    batch_bytes: int  # about a second's work

    def find(self, passages: Sequence[Passage]) -> tuple[Prose, list[Finding]]: ...


@dataclass(frozen=True)
class Extractor:
    """What `learn` returns. A document's findings do not depend on the rest of its batch."""

    targets: Targets
    segmenter: Segmenter
    finder: Finder | None

    @property
    def layout(self) -> Targets:
        """The manual's name for what `fill` takes."""
        return self.targets

    def extract(self, documents: pa.Table | pa.RecordBatch) -> pa.Table:
        """A row of `FINDINGS` for each mention. With `rejected` or `as_of`, also for those that fill nothing."""
        return pa.concat_tables([FINDINGS.empty_table(), *(batch.findings for batch in self.stream(documents))])

    def stream(self, documents: pa.Table | pa.RecordBatch) -> Iterator[Batch]:
        """The same, a bounded amount of text at a time."""
        check_documents(documents, self.targets)
        if self.finder is not None:
            size = self.targets.text_budget(self.finder.batch_bytes)
            for passages in batches(self.segmenter.passages(documents), size):
                rows = self._rows(passages, *self.finder.find(passages))
                found = pa.table(list(zip(*rows, strict=True)) or [()] * len(FINDINGS), schema=FINDINGS)
                yield Batch(found, {one.document for one in passages}, {one.subject for one in passages})

    def _rows(self, passages: list[Passage], prose: Prose, found: list[Finding]) -> Iterator[tuple[object, ...]]:
        targets = self.targets
        shows_all = targets.options.rejected or targets.as_of is not None
        for one, at in zip(found, passage_of(prose, [one.start for one in found]).tolist(), strict=True):
            passage, column = passages[at], targets.columns[one.column]
            is_shown = column.wanted and (shows_all or one.status == STATED)
            if is_shown and not is_refused(targets, passage.subject, column.name, one.value):
                shift = passage.offset - int(prose.text_start[at])
                span = one.start + shift, one.end + shift
                sentence = " ".join(prose.joined[slice(*prose.sentence_around(one.start, one.end))].split())
                yield (
                    *(passage.subject, column.name, one.value, one.score, passage.document),
                    *(passage.origins.span(*span) if passage.origins else span),
                    *(one.nearest, sentence, STATUSES[one.status], passage.written, passage.source),
                )


def learn(
    table: pa.Table,
    documents: pa.Table,
    seeds: pa.Table | None = None,
    options: Options | None = None,
    decisions: pa.Table | None = None,
) -> Extractor:
    """`documents` may be a sample of them; those about filled rows teach the most."""
    targets = with_decisions(resolve(table.schema, documents.schema, options or Options()), table, decisions)
    segmenter = Segmenter(table, targets)
    if targets.options.method == "paper":
        known = known_values(table, seeds, targets)
        report_unfillable(table, targets, known)
        return Extractor(targets, segmenter, PaperFinder(targets, known))
    lesson = lesson_of(table, documents, seeds, segmenter)
    return Extractor(targets, segmenter, DefaultFinder(targets, lesson) if lesson.sample else None)


def with_decisions(targets: Targets, table: pa.Table, decisions: pa.Table | None) -> Targets:
    return targets if decisions is None else replace(targets, decisions=read_decisions(decisions, table, targets))


def lesson_of(table: pa.Table, documents: pa.Table, seeds: pa.Table | None, segmenter: Segmenter) -> Lesson:
    targets = segmenter.targets
    check_documents(documents, targets)
    if targets.decisions:
        table = fill(table, FINDINGS.empty_table(), targets)
    known = known_values(table, seeds, targets)
    report_unfillable(table, targets, known)
    return draw_lesson(table, documents, known, segmenter)
