"""The fast stage: likeness to known values for text, patterns for numbers and dates, and what filled rows teach."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import permutations

import numpy as np
import pyarrow as pa

from gemsql.enrichment.documents.passages import MENTION, Finding, Passage, as_findings, identities, passage_of
from gemsql.enrichment.finders.lesson import Cells, Lesson
from gemsql.enrichment.finders.quantities import QuantityColumn, word_after
from gemsql.enrichment.finders.reader import Reader
from gemsql.enrichment.finders.tagger import FOLDS, Examples, Tagger, label
from gemsql.enrichment.phrases.scorer import PhraseScorer
from gemsql.enrichment.targets.columns import Targets
from gemsql.enrichment.targets.known_values import Known
from gemsql.enrichment.targets.typed_values import parse_typed
from gemsql.enrichment.text.numbers import Quantity, quantities
from gemsql.enrichment.text.sentences import Prose
from gemsql.enrichment.text.tokens import Array, text_keys
from gemsql.pretrained.encoder import encoder
from gemsql.runtime.sessions import check_device

# A list is judged by all that it holds, and a single value by whether it is right.
LIST_THRESHOLD = 0.35
SCALAR_THRESHOLD = 0.5
UNSURE = 0.08
CONSULTING_ROWS = 15  # filled ones, which can show how far the reader is to be believed
WEAK = 0.8  # the tagger's F1 on a column, below which it needs the reader
TOPIC_RAMP = (0.04, 0.35)  # from a passage that counts for nothing to one that counts in full
FAMILIAR_RAMP = (0.6, 0.85)
HALF_TRUSTED_AT = 2  # filled rows whose documents state the value


class FastFinder:
    def __init__(self, targets: Targets, lesson: Lesson, reader: Reader) -> None:
        known, sample, filled, cells = lesson.known, lesson.sample, lesson.filled, lesson.cells
        columns = self._columns = targets.columns
        self._is_text = np.array([column.is_text for column in columns])
        self._is_list = np.array([column.is_list for column in columns])
        known_text = [
            values if column.is_text else replace(values, values=[])
            for column, values in zip(columns, known, strict=True)
        ]
        self._scorer = PhraseScorer(columns, known_text, sample, device := check_device(targets.options.device))
        self._thresholds = np.where(self._is_list, LIST_THRESHOLD, SCALAR_THRESHOLD)
        if targets.options.threshold is not None:
            self._thresholds[:] = targets.options.threshold
        self._quantities = []
        for at, column in enumerate(columns):
            if not column.is_text and not pa.types.is_boolean(column.type):
                plain = QuantityColumn(at, column, known[at], [])
                cells, stated = _as_written(cells, filled, plain)
                self._quantities.append(QuantityColumn(at, column, known[at], stated, _counted(lesson, plain)))
        self._tagger, self._reader = None, reader
        self.consulted: list[int] = []  # the columns on which the tagger takes the reader's opinion
        if filled and (examples := label(filled, cells, lesson.refused, columns)).labels.any():
            self._tagger = Tagger(examples, known_text)
            prose, guesses = Prose([one.text for one in filled]), self._blind_guesses(known_text, lesson, device)
            quality = self._tagger.calibrate(guesses, guesses[:0])
            weak = np.flatnonzero(self._is_text & (self._tagger.examples > 1) & (quality < WEAK)).tolist()
            rows = len(np.unique(examples.subject[examples.labels.any(axis=1)]))
            if weak and rows >= CONSULTING_ROWS and lesson.can_ask(len(weak)) and _is_running_text(prose, examples):
                self.consulted = weak
                self._tagger.calibrate(guesses, self._answers(prose, keep=True))
            self._tagger.finish()
        stated_in = self.examples = self._tagger.examples if self._tagger else np.zeros(len(columns))
        filled_in = np.bincount([at for row in cells.values() for at in row], minlength=len(columns))
        # Filled rows count against guessing in either case: their documents teach, or never state the column.
        unstated = np.maximum(filled_in - 5, 0)
        self._trust = np.maximum(stated_in / (stated_in + HALF_TRUSTED_AT), unstated / (unstated + 20))

    def find(self, passages: Sequence[Passage]) -> tuple[Prose, list[Finding], Array]:
        """The findings, which may overlap and are as the text spells them, and the mentions that fell short."""
        prose, found, typed, on_topic = self._guess(passages, self._scorer)
        tagged = found[:0] if self._tagger is None else self._tagger.find(passages, found, self._answers(prose))
        found = self._blend(found, tagged)
        if self._tagger is not None:
            on_topic = np.maximum(on_topic, np.interp(self._tagger.familiarity(prose), FAMILIAR_RAMP, [0, 1]))
        # A number has already had to stand beside its column's name or unit.
        topic = np.where(self._is_text[found["column"]], on_topic[passage_of(prose, found["start"])], 1)
        found["score"] = np.round(found["score"] * topic, 4)
        self._prefer_whole(prose, found)
        is_kept = found["score"] >= self._thresholds[found["column"]]
        found, unsure = found[is_kept], found[~is_kept & (found["score"] >= UNSURE)]
        values = (
            " ".join(prose.joined[start:end].split()) if self._is_text[column] else typed[start, column]
            for start, end, column, _ in found.tolist()
        )
        return prose, as_findings(found, values), unsure

    def _prefer_whole(self, prose: Prose, found: Array) -> None:
        """Where a sentence holds a known value, a word of it is not the value: "Cape" of "Cape Town". A part
        of an unknown name is left to the reader."""
        likely = np.flatnonzero((found["score"] >= UNSURE) & ~self._is_list[found["column"]])
        texts = [prose.joined[start:end] for start, end, *_ in found[likely].tolist()]
        is_known = (
            self._scorer.lexicon.values.shares(text_keys(texts))[np.arange(len(likely)), found["column"][likely]] > 0
        )
        parts = likely[~is_known]
        by_edge = {
            (edge, int(found[edge][at]), int(found["column"][at])): at
            for at in likely[is_known]
            for edge in ("start", "end")
        }
        for at, (start, end, column, score) in zip(parts, found[parts].tolist(), strict=True):
            whole = by_edge.get(("start", start, column), by_edge.get(("end", end, column)))
            if (
                whole is not None
                and found["end"][whole] - found["start"][whole] > end - start
                and prose.is_running_text(*prose.sentence_around(start, end))
            ):
                found["score"][whole], found["score"][at] = max(score, found["score"][whole]), 0
            elif _cuts_name(prose, start, end):
                found["score"][at] = min(score, UNSURE)

    def _blind_guesses(self, known: Sequence[Known], lesson: Lesson, device: str) -> Array:
        """Guesses for the filled rows, each half by a scorer that lacks its values, as a row to fill would be met."""
        subjects = list(dict.fromkeys(passage.subject for passage in lesson.filled))
        if len(subjects) < FOLDS:
            return self._guess(lesson.filled, self._scorer)[1]
        starts = np.cumsum([1, *(len(passage.text) + 1 for passage in lesson.filled)])
        parts = []
        for half, others in permutations([set(subjects[::2]), set(subjects[1::2])]):
            own, shared = (
                {(at, text) for name in names for at, texts in lesson.cells[name].items() for text in texts}
                for names in (half, others)
            )
            hidden = own - shared
            left = [
                replace(one, values=[text for text in one.values if (at, text) not in hidden] or one.values)
                for at, one in enumerate(known)
            ]
            if places := [at for at, passage in enumerate(lesson.filled) if passage.subject in half]:
                passages = [lesson.filled[at] for at in places]
                prose, found, *_ = self._guess(passages, PhraseScorer(self._columns, left, passages, device))
                shift = (starts[places] - prose.text_start[:-1])[passage_of(prose, found["start"])]
                found["start"] += shift
                found["end"] += shift
                parts.append(found)
        return np.concatenate(parts)

    def _answers(self, prose: Prose, keep: bool = False) -> Array:
        found = self._reader.read_passages(prose, self.consulted, keep)
        return np.array([(one.start, one.end, one.column, one.score) for one in found], MENTION)

    def _guess(
        self, passages: Sequence[Passage], scorer: PhraseScorer
    ) -> tuple[Prose, Array, dict[tuple[int, int], str], Array]:
        """Also the value of each number and date, by its start and column."""
        prose, found, on_topic = scorer.find(passages)
        stated, typed = list(quantities(prose.joined)) if self._quantities else [], dict[tuple[int, int], str]()
        for column in self._quantities:
            own, values = column.find(prose, stated)
            found = np.concatenate([found, own], dtype=MENTION)
            typed |= {
                (start, column.position): value for start, value in zip(own["start"].tolist(), values, strict=True)
            }
        return prose, found, typed, np.interp(on_topic, TOPIC_RAMP, [0, 1])

    def _blend(self, guessed: Array, tagged: Array) -> Array:
        """The more rows teach a column, the less the guess counts. A filled list is seldom complete, so it cannot
        show that a guess is wrong."""
        tagged = tagged[self._is_text[tagged["column"]] | np.isin(identities(tagged), identities(guessed))]
        both = np.concatenate([guessed, tagged])
        _, places, groups = np.unique(identities(both), return_index=True, return_inverse=True)
        found = both[places]
        guess = np.bincount(groups[: len(guessed)], guessed["score"], len(found))
        tag = np.bincount(groups[len(guessed) :], tagged["score"], len(found))
        trust = self._trust[found["column"]]
        mixed = trust * tag + (1 - trust) * guess
        # Nor can the tagger rule out a good guess in a wording that it has not met: that is for the reader.
        least = np.where(self._is_list[found["column"]], guess, 2 * UNSURE * (guess >= SCALAR_THRESHOLD))
        found["score"] = np.maximum(mixed, least)
        found["score"] = np.where(np.isin(found["column"], self.consulted), tag, found["score"])
        return found

    def set_nearest(self, findings: Sequence[Finding]) -> None:
        values, columns = [one.value for one in findings], np.array([one.column for one in findings])
        nearest = self._scorer.lexicon.nearest(values, encoder(self._scorer.model).quick(values), columns)
        numbers = {column.position: column for column in self._quantities}
        for one, known in zip(findings, nearest, strict=True):
            one.nearest = numbers[one.column].nearest(one.value) if one.column in numbers else known


def _cuts_name(prose: Prose, start: int, end: int) -> bool:
    """Whether one capitalized word is followed by another, where capitals mark names."""
    token = prose.token_at(start)
    is_word = prose.end[token] == end and prose.joined[end] == " " and prose.sentence_first[token] != token
    is_cut = is_word and all(prose.is_capital[at] and not prose.has_digit[at] for at in (token, token + 1))
    return bool(is_cut and prose.is_running_text(*prose.sentence_around(start, end)))


def _is_running_text(prose: Prose, examples: Examples) -> bool:
    """Whether most values stand in sentences. The reader is poor on titles and lists of specifications."""
    at = np.flatnonzero(examples.labels.any(axis=1))
    spans = zip(examples.spans.start[at].tolist(), examples.spans.end[at].tolist(), strict=True)
    return sum(prose.is_running_text(*prose.sentence_around(*span)) for span in spans) >= 0.6 * len(at)


def _counted(lesson: Lesson, column: QuantityColumn) -> set[str]:
    """The words that filled rows' documents put after numbers that are mostly not their cells' values."""
    verdicts = defaultdict(list)
    for passage in lesson.filled:
        values = {parse_typed(text, column.column) for text in lesson.cells[passage.subject].get(column.position, ())}
        for one in quantities(passage.text) if values else ():
            verdicts[word_after(passage.text, one)].append(
                parse_typed(column.value(one) or "", column.column) in values
            )
    return {
        word
        for word, own in verdicts.items()
        if word and not column.is_named(word) and own.count(False) >= max(2, len(own) / 2)
    }


def _as_written(cells: Cells, filled: Sequence[Passage], column: QuantityColumn) -> tuple[Cells, list[Quantity]]:
    """Adds the documents' own spellings of a column's numbers or dates: 1,200 for 1200."""
    written, position = {subject: dict(row) for subject, row in cells.items()}, column.position
    stated = []
    for passage in filled:
        if texts := cells[passage.subject].get(position):
            values = {parse_typed(text, column.column) for text in texts} - {None}
            found = [
                one for one in quantities(passage.text) if parse_typed(column.value(one) or "", column.column) in values
            ]
            written[passage.subject][position] = [
                *written[passage.subject][position],
                *(passage.text[one.start : one.end] for one in found),
            ]
            stated += found
    return written, stated
