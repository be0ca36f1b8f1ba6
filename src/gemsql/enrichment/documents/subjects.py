"""Which subject each sentence is about, for documents that do not say."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from rapidfuzz.distance import OSA
from rapidfuzz.process import cdist

from gemsql.enrichment.documents.names import NameIndex, written_names
from gemsql.enrichment.documents.passages import Passage
from gemsql.enrichment.text.english import VERBS
from gemsql.enrichment.text.sentences import Prose, role_of
from gemsql.enrichment.text.tokens import (
    Array,
    TextTokens,
    best_disjoint,
    fold,
    look_up,
    span_hashes,
    span_sums,
    stable_hash,
)

LONGEST_NAME = 16  # tokens
SHORTEST_MISSPELLED_WORD = 5
SHORTEST_UNCAPITALIZED_MISSPELLING = 7  # below it, a slip is usually another word: couch for cough
_PRONOUNS = frozenset({"it", "its", "they", "their", "he", "his", "she", "her", "this", "these"})
_COMPARISONS = frozenset({"unlike", "like", "than"})
_VERBS = frozenset(VERBS)


class SubjectFinder:
    def __init__(self, subjects: Sequence[str], spellings: NameIndex) -> None:
        self.subjects, self._spellings = sorted(subjects), spellings
        names = TextTokens(self.subjects)
        first, last = names.whole_texts()
        self._keys, self._subject = np.unique(names.keys(first, last), return_index=True)
        self._longest = min(int((last - first).max(initial=0)) + 3, LONGEST_NAME)
        self._is_identifier = span_sums(names.has_digit, first, last) > 0
        self._words: dict[str, list[str]] = defaultdict(list)
        for word in sorted({fold(word) for word in names.vocabulary}):
            if len(word) >= SHORTEST_MISSPELLED_WORD:
                self._words[word[:2]].append(word)

    def split(self, documents: Sequence[Passage], carried: str | None = None) -> list[Passage]:
        """A passage for each run of sentences about one subject.

        A subject holds until a heading or the opening of a sentence names another. Under a heading that names a
        subject, other names are only talked about, unless they open a line. `carried` is the subject that the
        first text starts with.
        """
        texts = [document.text for document in documents]
        prose = Prose(texts)
        first, last, subject = self._mentions(prose)
        leads = self._leads_sentence(prose, first, last)
        opens_line = (
            prose.is_break[prose.sentence_first[first] - 1] & ~prose.in_heading[prose.sentence_first[first] - 1]
        )
        runs = [] if carried is None else [(0, 0, len(texts[0]), carried)]
        titled, sentence = False, -1
        for at, token in enumerate(first.tolist()):
            text, name = int(prose.text[token]), self.subjects[subject[at]]
            is_new = not runs or runs[-1][0] != text
            takes_over = prose.in_heading[token] or (leads[at] and (opens_line[at] or not titled))
            if prose.sentence[token] == sentence or not (is_new or takes_over):
                continue
            sentence = prose.sentence[token]
            if not is_new and runs[-1][3] == name:
                continue
            titled = bool(prose.in_heading[token])
            start = 0 if is_new else int(prose.start[prose.sentence_first[token]] - prose.text_start[text])
            if not is_new:
                runs[-1] = (text, runs[-1][1], start, runs[-1][3])
            runs.append((text, start, len(texts[text]), name))
        return [
            documents[at]._replace(offset=documents[at].offset + start, subject=name, text=texts[at][start:end])
            for at, start, end, name in runs
        ]

    def _mentions(self, prose: Prose) -> tuple[Array, Array, Array]:
        first, last = prose.spans(prose.is_word, prose.is_word, prose.is_break, self._longest)
        exact = look_up(self._keys, prose.keys(first, last))
        respelled = np.array([stable_hash(word) for word in self._respell(prose.vocabulary)], np.uint64)
        near = look_up(self._keys, span_hashes(respelled[prose.word], prose.is_word, first, last))
        named = np.flatnonzero((exact >= 0) | (near >= 0))
        first, last, is_exact = first[named], last[named], exact[named] >= 0
        subject = self._subject[np.where(is_exact, exact[named], near[named])]
        length = prose.end[last] - prose.start[first]
        distinctive = (length >= SHORTEST_UNCAPITALIZED_MISSPELLING) | prose.is_capital[first]
        usable = is_exact | (distinctive & ~self._is_identifier[subject])
        first, last, subject, usable, is_exact = self._with_spellings(prose, first, last, subject, usable, is_exact)
        usable &= span_sums(prose.is_content, first, last) > 0
        usable &= ~prose.map(lambda word: word.lower() in _COMPARISONS)[first - 1]
        kept = np.flatnonzero(usable)
        kept = kept[best_disjoint(first[kept], last[kept] + 1, (last - first + 0.5 * is_exact)[kept])]
        return first[kept], last[kept], subject[kept]

    def _with_spellings(
        self, prose: Prose, first: Array, last: Array, subject: Array, usable: Array, is_exact: Array
    ) -> tuple[Array, ...]:
        """Adds the names that spell a subject otherwise. Part of another body's name is no mention."""
        added, in_other = [], np.zeros(len(prose.joined), bool)
        for start, end, has_form in written_names(prose.joined):
            if (found := self._spellings.find(prose.joined[start:end])) is not None:
                added.append((start, end, bisect_left(self.subjects, found)))
            elif has_form:
                in_other[start:end] = True
        starts, ends, named = np.array(added, np.int64).reshape(-1, 3).T
        in_other &= bool(self._spellings)
        return (
            np.r_[first, np.searchsorted(prose.end, starts, "right")],
            np.r_[last, np.searchsorted(prose.start, ends) - 1],
            np.r_[subject, named],
            np.r_[usable & ~(in_other[prose.start[first]] & in_other[prose.end[last]]), np.ones(len(added), bool)],
            np.r_[is_exact, np.ones(len(added), bool)],
        )

    def _respell(self, vocabulary: list[str]) -> list[str]:
        """Each word, or the one word of the subjects' names that is a single slip away from it."""
        words = [fold(word) for word in vocabulary]
        by_prefix = defaultdict(list)
        for at, word in enumerate(words):
            if len(word) >= SHORTEST_MISSPELLED_WORD and word[:2] in self._words and role_of(word) == "content":
                by_prefix[word[:2]].append(at)
        for prefix, places in by_prefix.items():
            choices = self._words[prefix]
            slips = cdist([words[at] for at in places], choices, scorer=OSA.distance, score_cutoff=1, dtype=np.int8)
            for row in np.flatnonzero((slips <= 1).sum(axis=1) == 1):
                words[places[row]] = choices[slips[row].argmin()]
        return words

    @staticmethod
    def _leads_sentence(prose: Prose, first: Array, last: Array) -> Array:
        """Whether a name comes before the verb of a sentence that goes on to say something."""
        opening = prose.sentence_first[first]
        predicate = prose.has_role("auxiliary", "introducer")
        predicate |= prose.map(lambda word: word in _VERBS or word.lower() in _PRONOUNS)
        says_more = span_sums(prose.is_word, last, prose.sentence_last[last]) > 2
        return (span_sums(predicate, opening, first) == predicate[first]) & says_more
