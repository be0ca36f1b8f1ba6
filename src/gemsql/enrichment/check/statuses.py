"""Gives each finding its status: by a form's answer or heading, by a denial, or else by the network."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gemsql.enrichment.check.asked_statuses import Asks, status_named
from gemsql.enrichment.check.claims import DENIED, OTHER_SUBJECT, STATED, SUBJECT, UNRELATED, VERDICTS, value_claim
from gemsql.enrichment.check.doubts import Doubts, word_keys
from gemsql.enrichment.check.entailment import PRONOUN, Entailment, may_be_alias
from gemsql.enrichment.check.forms import answered, has_remark
from gemsql.enrichment.documents.passages import Finding, Passage, passage_of
from gemsql.enrichment.targets.columns import Column
from gemsql.enrichment.text import english
from gemsql.enrichment.text.denial import denied_characters
from gemsql.enrichment.text.sentences import Prose
from gemsql.enrichment.text.tokens import Array
from gemsql.pretrained.encoder import chosen_model

# How sure the network must be to overrule a finding. It has seen less of lists in text that is not about the row.
SURE, SURE_FOR_LISTS = 0.5, 0.8
SHORT_LINE = 80  # characters; a longer one that is no sentence is a title or specifications, which it cannot read
TRIED = 12  # true values of each column, to see whether the network understands it
MISJUDGED = 0.25
HEADING_WORDS = 4
_LEAD_IN = re.compile(r"[\W\d]*([^\W\d][^:\n]{0,40}):")


class _Question(NamedTuple):
    findings: list[Finding]
    sentence: str
    claim: str
    possible: Array  # which verdicts can count
    least: float  # the probability that they need


class Check:
    def __init__(self, columns: Sequence[Column], asks: Sequence[Asks], entailment: Entailment) -> None:
        self._columns, self._asks, self._entailment = columns, asks, entailment
        self._encoder = chosen_model()
        self._own_words = word_keys([column.label for column in columns])
        self._labels = [word_keys([column.label]) for column in columns]
        self._familiar = word_keys([])
        self._exemplified: set[int] = set()  # the columns whose values stand in filled rows' documents
        # For each column, the verdicts that its true values get too. Any sentence is unrelated to "col 3".
        self._misjudged: list[set[int]] = [set() if _says_something(one.label) else {UNRELATED} for one in asks]

    def learn_from(self, prose: Prose, passages: Sequence[Passage], true: list[Finding]) -> None:
        """`true` are the places where filled rows' documents hold their cells' values."""
        self._exemplified = {one.column for one in true}
        places = Counter((int(passage_of(prose, [one.start])[0]), one.column, one.value) for one in true)
        alone = [one for one in true if places[int(passage_of(prose, [one.start])[0]), one.column, one.value] == 1]
        tried, counts = [], Counter[int]()
        for question in self._questions(prose, passages, true, true):
            first = question.findings[0]
            if first in alone and counts[first.column] < TRIED:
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
            verdicts.append(int(against.argmax()) if against.sum() > question.least else STATED)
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
            else:
                start = self._with_antecedent(prose, doubts, passages[at], start)
                if self._has_aside(one, prose, doubts, start) or self._is_in_doubt(one, doubts, start, end, is_prose):
                    questions.append(self._question(one, prose, passages[at], doubts, start, end))
        return questions

    def _with_antecedent(self, prose: Prose, doubts: Doubts, passage: Passage, start: int) -> int:
        """A pronoun may mean someone whom the sentence before brought in."""
        first = prose.token_at(start)
        if not PRONOUN.match(prose.joined, start) or prose.is_break[first - 1]:
            return start
        earlier = prose.sentence_around(int(prose.start[first - 1]), int(prose.end[first - 1]))[0]
        if doubts.count("party", earlier, start - 1):
            return earlier
        if PRONOUN.match(prose.joined, earlier) or not doubts.count("name", earlier, start - 1):
            return start
        is_other = SUBJECT not in self._entailment.renamed(prose.joined[earlier:start], passage.subject)
        return earlier if is_other else start

    def _has_aside(self, one: Finding, prose: Prose, doubts: Doubts, start: int) -> bool:
        """Whether a field or an item has a remark after it, or an item an unfamiliar label: "On order: oxygen"."""
        lead_in = _LEAD_IN.match(prose.joined, start, one.start)
        if not self._columns[one.column].is_list:
            return lead_in is not None and one.start - lead_in.end() < 3 and prose.joined.startswith(" (", one.end)
        is_new = lead_in and doubts.count("new_word", *lead_in.span(1)) and self._is_particular(one, doubts)
        return bool(is_new) or has_remark(prose.joined, one.start, one.end)

    def _is_in_doubt(self, one: Finding, doubts: Doubts, start: int, end: int, is_prose: bool) -> bool:
        if self._asks[one.column].kin is not None or STATED not in self._asks[one.column].statuses:
            return True
        column, is_understood = self._columns[one.column], UNRELATED not in self._misjudged[one.column]
        if column.is_list and not (is_prose and is_understood and self._is_particular(one, doubts)):
            near = min(end, one.end + 25)
            return doubts.count("strong_cue", start, near) + doubts.count("event", one.start, near) > 0
        # Any number looks like any other.
        is_bare = not column.is_text and not doubts.is_beside_label(one, self._labels[one.column])
        if not is_prose:
            return end - start < SHORT_LINE and (
                doubts.count("strong_cue", start, end) > 0 or (is_bare and is_understood)
            )
        is_new = is_bare or doubts.count("new_word", start, end) > 0
        return (is_new and is_understood) or doubts.count("cue", start, end) > 0

    def _is_particular(self, one: Finding, doubts: Doubts) -> bool:
        """Reference text says what is so in general, and its lists are too many to be read one by one."""
        return one.was_read or one.column in self._exemplified or not doubts.is_in_reference_text(one)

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
        has_party, least = doubts.count("party", start, end) > 0, SURE
        if self._columns[one.column].is_list:
            # A list's own items are no names for the subject.
            if not self._is_particular(one, doubts) or may_be_alias(sentence.replace(written, "it"), passage):
                possible[UNRELATED], least = False, SURE_FOR_LISTS
                possible[OTHER_SUBJECT] &= has_party
        else:
            is_alias = written[0].isupper() and re.match(r",? [a-z]", text[one.end : end]) and SUBJECT not in sentence
            possible[UNRELATED] &= not (one.was_read and is_alias)
            possible[OTHER_SUBJECT] &= has_party or not may_be_alias(sentence, passage)
        return _Question([one], sentence, value_claim(self._asks[one.column].label, written), possible, least)


def _says_something(label: str) -> bool:
    return any(len(word) > 2 and word.isalpha() and word not in english.CUES["blank"] for word in label.split())


def _continues(prose: Prose, previous: Finding, one: Finding) -> bool:
    """The items of an enumeration share a verdict."""
    return previous.column == one.column and prose.joined[previous.end : one.start].strip(" ,") in ("", "and", "or")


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
