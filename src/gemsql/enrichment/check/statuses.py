"""Gives each finding its status: by a form's answer or heading, by a denial, or else by the network."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gemsql.enrichment.check.asked_statuses import Asks, status_named
from gemsql.enrichment.check.claims import DENIED, OTHER_SUBJECT, STATED, SUBJECT, UNRELATED, VERDICTS, value_claim
from gemsql.enrichment.check.doubts import Doubts, word_keys
from gemsql.enrichment.check.entailment import Entailment, may_be_alias
from gemsql.enrichment.check.forms import answered, has_remark
from gemsql.enrichment.documents.passages import Finding, Passage, passage_of
from gemsql.enrichment.targets.columns import Column
from gemsql.enrichment.text import english
from gemsql.enrichment.text.denial import denied_characters
from gemsql.enrichment.text.sentences import Prose
from gemsql.enrichment.text.tokens import Array
from gemsql.pretrained.encoder import chosen_model

# How sure the network must be to overrule a finding. Lists come from running text of which it has seen less.
SURE, SURE_FOR_LISTS = 0.5, 0.8
SURE_QUALITY = 0.93  # from here the fast stage is not misled by these texts, and only a cue raises a doubt
TRIED = 12  # true values of each column, to see whether the network understands it
MISJUDGED = 0.25
HEADING_WORDS = 4
_PRONOUN = re.compile(r"(?:He|She|It|They|His|Her|Its|Their)\b")
_LEAD_IN = re.compile(r"[\W\d]*([^\W\d][^:\n]{0,40}):")


class _Question(NamedTuple):
    findings: list[Finding]
    sentence: str
    claim: str
    possible: Array  # which verdicts can count


class Check:
    def __init__(self, columns: Sequence[Column], asks: Sequence[Asks], entailment: Entailment) -> None:
        self._columns, self._asks, self._entailment = columns, asks, entailment
        self._encoder = chosen_model()
        self._own_words = word_keys([column.label for column in columns])
        self._labels = [word_keys([column.label]) for column in columns]
        self._familiar = word_keys([])
        self._is_sure = np.zeros(len(columns), bool)
        # For each column, the verdicts that its true values get too. Any sentence is unrelated to "col 3".
        self._misjudged: list[set[int]] = [set() if _says_something(one.label) else {UNRELATED} for one in asks]

    def learn_from(self, prose: Prose, passages: Sequence[Passage], true: list[Finding], quality: Array) -> None:
        """`true` are the places where filled rows' documents hold their cells' values. `quality` is the fast
        stage's F1 on each column of those rows."""
        self._is_sure = quality >= SURE_QUALITY
        places = Counter((int(passage_of(prose, [one.start])[0]), one.column, one.value) for one in true)
        alone = [one for one in true if places[int(passage_of(prose, [one.start])[0]), one.column, one.value] == 1]
        tried, counts = [], Counter[int]()
        for question in self._questions(prose, passages, true, true):
            first = question.findings[0]
            if first in alone and counts[first.column] < TRIED and not self._columns[first.column].is_list:
                counts[first.column] += 1
                tried.append(question)
        verdicts = Counter(zip((one.findings[0].column for one in tried), self._verdicts(tried), strict=True))
        for (column, verdict), count in verdicts.items():
            if verdict != STATED and count >= max(2, MISJUDGED * counts[column]):
                self._misjudged[column].add(verdict)
        self._familiar = word_keys([prose.joined[slice(*prose.sentence_around(one.start, one.end))] for one in true])

    def judge(self, prose: Prose, passages: Sequence[Passage], findings: list[Finding], beside: list[Finding]) -> None:
        """Sets each status, whatever the column asks for. `beside` is all that was found, these included."""
        questions = self._questions(prose, passages, findings, beside)
        for question, verdict in zip(questions, self._verdicts(questions), strict=True):
            for one in question.findings:
                one.status = min(verdict, OTHER_SUBJECT)

    def _verdicts(self, questions: Sequence[_Question]) -> list[int]:
        chances = self._entailment.verdicts([(one.sentence, one.claim) for one in questions])
        verdicts = []
        for question, own in zip(questions, chances, strict=True):
            against = own * question.possible
            least = SURE_FOR_LISTS if self._columns[question.findings[0].column].is_list else SURE
            verdicts.append(int(against.argmax()) if against.sum() > least else STATED)
        return verdicts

    def _questions(
        self, prose: Prose, passages: Sequence[Passage], findings: list[Finding], beside: list[Finding]
    ) -> list[_Question]:
        """Settles what rules can, and returns the rest."""
        doubts = Doubts(prose, beside, self._own_words, self._familiar, self._encoder)
        denied, questions = denied_characters(prose), list[_Question]()
        for one, at in zip(findings, passage_of(prose, [one.start for one in findings]).tolist(), strict=True):
            if one.column == 0:
                continue
            start, end = prose.sentence_around(one.start, one.end)
            is_list, is_prose = self._columns[one.column].is_list, prose.is_running_text(start, end)
            is_denied = denied[one.start] and denied[one.end - 1]
            answer, above = answered(prose.joined, one.start, one.end), _heading_status(prose, one, start)
            if answer is not None or above is not None:
                one.status = answer or above or STATED
            elif is_denied and (is_list or not is_prose):
                one.status = DENIED
            elif is_list and questions and _continues(prose, questions[-1].findings[-1], one):
                questions[-1].findings.append(one)
            elif self._is_in_doubt(one, doubts, start := _with_antecedent(prose, doubts, start), end, is_prose) or (
                is_list and has_remark(prose.joined, one.start, one.end)
            ):
                questions.append(self._question(one, prose, passages[at], doubts, start, end))
        return questions

    def _is_in_doubt(self, one: Finding, doubts: Doubts, start: int, end: int, is_prose: bool) -> bool:
        if self._asks[one.column].kin is not None or STATED not in self._asks[one.column].statuses:
            return True
        if self._columns[one.column].is_list:
            near = min(end, one.end + 25)
            return doubts.count("strong_cue", start, near) + doubts.count("event", one.start, near) > 0
        if not is_prose:
            return end - start < 80 and doubts.count("strong_cue", start, end) > 0
        if not self._columns[one.column].is_text and not doubts.is_beside_label(one, self._labels[one.column]):
            # Any number looks like any other.
            return UNRELATED not in self._misjudged[one.column] or doubts.count("cue", start, end) > 0
        is_trusted = (self._is_sure[one.column] and not one.was_read) or UNRELATED in self._misjudged[one.column]
        is_new = not is_trusted and doubts.count("new_word", start, end) > 0
        return is_new or doubts.count("cue", start, end) > 0

    def _question(
        self, one: Finding, prose: Prose, passage: Passage, doubts: Doubts, start: int, end: int
    ) -> _Question:
        text, rename = prose.joined, self._entailment.renamed
        written = text[one.start : one.end]
        sentence = (
            rename(text[start : one.start], passage.subject) + written + rename(text[one.end : end], passage.subject)
        )
        possible = np.ones(len(VERDICTS), bool)
        possible[[STATED, *self._misjudged[one.column]]] = False
        is_list = self._columns[one.column].is_list
        is_alias = written[0].isupper() and re.match(r",? [a-z]", text[one.end : end]) and SUBJECT not in sentence
        possible[UNRELATED] &= not (is_list or (one.was_read and is_alias))
        has_party = doubts.count("party", start, end) > 0
        possible[OTHER_SUBJECT] &= has_party or not (is_list or may_be_alias(sentence, passage))
        return _Question([one], sentence, value_claim(self._asks[one.column].label, written), possible)


def _says_something(label: str) -> bool:
    return any(len(word) > 2 and word.isalpha() and word not in english.CUES["blank"] for word in label.split())


def _continues(prose: Prose, previous: Finding, one: Finding) -> bool:
    """The items of an enumeration share a verdict."""
    return previous.column == one.column and prose.joined[previous.end : one.start].strip(" ,") in ("", "and", "or")


def _with_antecedent(prose: Prose, doubts: Doubts, start: int) -> int:
    """A pronoun may mean someone whom the sentence before brought in."""
    first = prose.token_at(start)
    if not _PRONOUN.match(prose.joined, start) or prose.is_break[first - 1]:
        return start
    earlier = prose.sentence_around(int(prose.start[first - 1]), int(prose.end[first - 1]))[0]
    return earlier if doubts.count("party", earlier, start - 1) else start


def _heading_status(prose: Prose, one: Finding, start: int) -> int | None:
    """From the line's own label, as in "Father: diabetes", or from a short heading over its block."""
    if lead_in := _LEAD_IN.match(prose.joined, start, one.start):
        words = lead_in[1].split()
        if len(words) <= HEADING_WORDS and (status := status_named(words, in_heading=True)):
            return status
    token = prose.token_at(one.start)
    line = prose.heading[token]
    if line == 0 or line == prose.line[token]:
        return None
    first, after = prose.line.searchsorted([line, line + 1])
    heading = prose.joined[prose.start[first] : prose.start[after - 1]]
    has_gap = not heading.startswith("#") and "\n\n" in prose.joined[prose.end[after - 1] : one.start].lstrip()
    words = re.findall(r"[^\W\d_]+", heading)
    return None if has_gap or len(words) > HEADING_WORDS else status_named(words, in_heading=True)
