"""The default method: the fast stage, the reader where that has too little to go on, and the check."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from gemsql.enrichment.check.asked_statuses import asked_statuses
from gemsql.enrichment.check.claims import STATED
from gemsql.enrichment.check.entailment import Entailment
from gemsql.enrichment.check.forms import field_lines, is_answer, is_tick
from gemsql.enrichment.check.statuses import Check
from gemsql.enrichment.documents.names import parsed
from gemsql.enrichment.documents.passages import MENTION, Finding, Passage, disjoint, passage_of
from gemsql.enrichment.finders.fast import SCALAR_THRESHOLD, FastFinder
from gemsql.enrichment.finders.flags import FlagColumn, flag_spellings
from gemsql.enrichment.finders.lesson import Cells, Lesson
from gemsql.enrichment.finders.quantities import QuantityColumn
from gemsql.enrichment.finders.reader import Reader
from gemsql.enrichment.finders.vocabulary import Vocabulary
from gemsql.enrichment.targets.columns import Column, Targets
from gemsql.enrichment.targets.known_values import Known, same_value
from gemsql.enrichment.text.numbers import quantities
from gemsql.enrichment.text.sentences import Prose
from gemsql.enrichment.text.tokens import Array
from gemsql.runtime.sessions import check_device
from gemsql.values.text import PLACEHOLDERS

READER_THRESHOLD = 0.4
FEW_VALUES, FEW_EXAMPLES = 10, 5
REFUSALS = 2  # for different rows, after which a value is taken for no value of the column


class DefaultFinder:
    batch_bytes = 100_000

    def __init__(self, targets: Targets, lesson: Lesson) -> None:
        columns, known, device = targets.columns, lesson.known, check_device(targets.options.device)
        self._columns, self._threshold = columns, targets.options.threshold
        entailment = Entailment(columns[0].label, device)
        self._asks = asked_statuses(columns, known)
        self._reader, self._check = Reader(columns, device, lesson.answers), Check(columns, self._asks, entailment)
        spellings = {
            at: pair for at, column in enumerate(columns) if at and (pair := flag_spellings(column, known[at]))
        }
        self._flags = [
            FlagColumn(at, columns[at], pair, entailment) for at, pair in spellings.items() if columns[at].wanted
        ]
        valued = [at for at in range(1, len(columns)) if at not in spellings]
        self._numbers = {at: QuantityColumn(at, columns[at], known[at], []) for at in valued if not columns[at].is_text}
        self._vocabularies = {
            at: Vocabulary(columns[at], known[at], entailment)
            for at in valued
            if columns[at].is_text and known[at].is_vocabulary and at not in lesson.taught
        }

        self._fast, examples, consulted = None, np.zeros(len(columns)), []
        cells = {name: {at: row[at] for at in row.keys() - spellings} for name, row in lesson.cells.items()}
        known = [Known([], 0) if at in spellings else values for at, values in enumerate(known)]
        if self._numbers or any(known[at].values for at in valued):
            self._fast = FastFinder(targets, replace(lesson, known=known, cells=cells), self._reader)
            examples, consulted = self._fast.examples, self._fast.consulted
        if lesson.filled:
            prose = Prose([passage.text for passage in lesson.filled])
            true = disjoint(list(self._true_findings(prose, lesson.filled, cells)))
            self._check.learn_from(prose, lesson.filled, true)
            for flag in self._flags:
                flag.learn_from(prose, lesson.filled, lesson.cells)

        wanted = [at for at in valued if columns[at].wanted and at not in (*lesson.taught, *consulted)]
        self.unknown = [at for at in wanted if not known[at].values]
        # The reader is asked about these only where the fast stage found nothing.
        self._sparse = [
            at
            for at in wanted
            if 0 < len(known[at].values) < FEW_VALUES and examples[at] < FEW_EXAMPLES and not columns[at].is_list
        ]
        self._single = [at for at in wanted if not columns[at].is_list and at not in (*self.unknown, *self._sparse)]
        self._fields = {at: field_lines(columns[at].label) for at in wanted}
        refusals = Counter((at, same_value(text)) for row in lesson.refused.values() for at in row for text in row[at])
        self._never = {
            (at, text)
            for (at, text), count in refusals.items()
            if count >= REFUSALS
            and columns[at].is_text
            and at in valued
            and text not in map(same_value, known[at].values)
        }
        if asked := len(self.unknown + consulted):
            self.batch_bytes = min(self.batch_bytes, max(20_000 // asked, 1_000))

    def find(self, passages: Sequence[Passage]) -> tuple[Prose, list[Finding]]:
        if self._fast:
            prose, found, unsure = self._fast.find(passages)
        else:
            prose, found, unsure = Prose([one.text for one in passages]), [], np.zeros(0, MENTION)
        found = disjoint(self._in_vocabulary(prose, found))
        found = self._checked(prose, passages, found, found)
        if read := self._in_vocabulary(prose, self._read(prose, self._to_ask(prose, found, unsure), found)):
            read = self._best_named(prose, passages, read)
            found = disjoint(found + read)
            fresh = [one for one in found if one.was_read]
            found = [one for one in found if not one.was_read] + self._checked(prose, passages, fresh, found)
        if self._fast:
            self._fast.set_nearest(found)
        flags = (one for column in self._flags for one in column.find(prose, passages))
        found += [one for one in flags if one.score >= (self._threshold or SCALAR_THRESHOLD)]
        return prose, sorted(found, key=lambda one: (one.start, one.column))

    def _checked(
        self, prose: Prose, passages: Sequence[Passage], found: list[Finding], beside: list[Finding]
    ) -> list[Finding]:
        found = [one for one in found if self._is_value(prose, one)]
        self._check.judge(prose, passages, found, beside)
        return [one for one in found if self._placed(one)]

    def _is_value(self, prose: Prose, one: Finding) -> bool:
        """A tick and "unknown" are no values, and a form's "yes" is no item of a list, unless the table has them."""
        value = same_value(one.value)
        if (one.column, value) in self._never or is_tick(prose.joined, one.start, one.end):
            return False
        if one.column in self._vocabularies and one.value in self._vocabularies[one.column].labels:
            return True
        return value not in PLACEHOLDERS and not (self._columns[one.column].is_list and is_answer(one.value))

    def _placed(self, one: Finding) -> bool:
        """A value goes to the column of its kind that asks for its status, and counts as stated there."""
        base = self._asks[one.column].kin or one.column
        for at in (one.column, base, *(at for at, asks in enumerate(self._asks) if base and asks.kin == base)):
            if one.status in self._asks[at].statuses:
                one.column, one.status = at, STATED
                return True
        one.column = base
        return one.status != STATED

    def _in_vocabulary(self, prose: Prose, found: list[Finding]) -> list[Finding]:
        kept = [one for one in found if one.column not in self._vocabularies]
        for at, vocabulary in self._vocabularies.items():
            kept += vocabulary.respell(prose, [one for one in found if one.column == at])
        return kept

    def _to_ask(self, prose: Prose, found: list[Finding], unsure: Array) -> list[tuple[int, int, int]]:
        """Whole passages for columns that the fast stage cannot know, and the sentences where it may have missed."""
        stated = [one for one in found if one.status == STATED]
        has = set(
            zip(passage_of(prose, [one.start for one in stated]).tolist(), (one.column for one in stated), strict=True)
        )
        bounds = [(start, end - 1) for start, end in pairwise(prose.text_start.tolist())]
        asked = [(*span, column) for span in bounds for column in self.unknown]
        asked += [
            (*span, column) for at, span in enumerate(bounds) for column in self._sparse if (at, column) not in has
        ]
        # Among a form's other lines the reader can overlook a field.
        taken = _taken(prose, found)
        for column, field in self._fields.items():
            lines = field.finditer(prose.joined)
            asked += [(*line.span(), column) for line in lines if not taken[slice(*line.span("value"))].any()]
        for column in self._single:
            tokens = prose.end.searchsorted(unsure["start"][unsure["column"] == column], "right")
            if column in self._vocabularies:
                tokens = np.union1d(tokens, self._vocabularies[column].related(prose))
            tokens = tokens[~taken[prose.start[tokens]]]
            open_ = [at for at in tokens.tolist() if (prose.text[at], column) not in has]
            sentences = {prose.sentence_around(prose.start[at], prose.end[at]) for at in open_}
            asked += [
                (*span, column)
                for span in sorted(sentences)
                if (column in self._vocabularies and span[1] - span[0] < 60) or prose.is_running_text(*span)
            ]
        return asked

    def _read(self, prose: Prose, asked: list[tuple[int, int, int]], found: list[Finding]) -> list[Finding]:
        taken = _taken(prose, found)
        read = [one for one in self._reader.read(prose, asked) if one.score >= (self._threshold or READER_THRESHOLD)]
        stated = list(quantities(prose.joined)) if any(one.column in self._numbers for one in read) else []
        ends = np.array([one.end for one in stated], np.int64)
        kept = []
        for one in read:
            if one.column in self._numbers:
                at = int(ends.searchsorted(one.start, "right"))
                if (
                    at == len(stated)
                    or stated[at].start >= one.end
                    or not (value := self._numbers[one.column].value(stated[at]))
                ):
                    continue
                one.start, one.end, one.value = stated[at].start, stated[at].end, value
                if not self._numbers[one.column].is_plausible(value):
                    continue
            if one.column in self.unknown or not taken[one.start : one.end].any():
                kept.append(one)
        return kept

    def _best_named(self, prose: Prose, passages: Sequence[Passage], read: list[Finding]) -> list[Finding]:
        """The reader gives a name to any column that takes names. Where the text puts one column's name before it, it
        is no other's, and the row's own name is a value only there, or in a column of names."""
        subjects = [passages[at].subject for at in passage_of(prose, [one.start for one in read]).tolist()]
        follows = [self._follows_label(prose, one) for one in read]
        labelled = {one.start for one, is_labelled in zip(read, follows, strict=True) if is_labelled}
        return [
            one
            for one, subject, is_labelled in zip(read, subjects, follows, strict=True)
            if is_labelled or not (one.start in labelled or _is_own_name(one.value, subject, self._columns[one.column]))
        ]

    def _follows_label(self, prose: Prose, one: Finding) -> bool:
        column, before = self._columns[one.column], prose.joined[max(one.start - 80, 0) : one.start]
        return not column.is_list and bool(re.search(rf"\b{re.escape(column.label)}(?::| is| was) +$", before, re.I))

    def _true_findings(self, prose: Prose, passages: Sequence[Passage], cells: Cells) -> Iterator[Finding]:
        for offset, passage in zip(prose.text_start.tolist(), passages, strict=False):
            stated = list(quantities(passage.text)) if self._numbers else []
            for column, values in cells[passage.subject].items():
                if column in self._numbers:
                    spans = [
                        (one.start, one.end, text)
                        for one in stated
                        if (text := self._numbers[column].value(one)) in values
                    ]
                else:
                    spans = [(*span, value) for value in values for span in _places(value, passage.text)]
                yield from (
                    Finding(offset + start, offset + end, column, end - start, value) for start, end, value in spans
                )


def _is_own_name(value: str, subject: str, column: Column) -> bool:
    name, own = parsed(value), parsed(subject)
    return bool(name and own and name.core == own.core and "name" not in column.label.split())


def _taken(prose: Prose, found: list[Finding]) -> Array:
    taken = np.zeros(len(prose.joined), bool)
    for one in found:
        taken[one.start : one.end] |= one.column > 0
    return taken


def _places(value: str, text: str) -> Iterator[tuple[int, int]]:
    lowered, value = text.lower(), value.lower().strip()
    start = lowered.find(value) if len(lowered) == len(text) else -1
    while start >= 0:
        end = start + len(value)
        if not (text[start - 1 : start].isalnum() or text[end : end + 1].isalnum()):
            yield start, end
        start = lowered.find(value, end)
