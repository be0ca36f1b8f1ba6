"""Columns that hold a few fixed labels: a fill is the table's own spelling, whatever the text calls it."""

import re
from collections.abc import Sequence

import numpy as np

from gemsql.enrichment.check.claims import STATED, value_claim
from gemsql.enrichment.check.entailment import Entailment
from gemsql.enrichment.documents.passages import Finding
from gemsql.enrichment.targets.columns import Column
from gemsql.enrichment.targets.known_values import MAX_LABELS, Known
from gemsql.enrichment.text import english
from gemsql.enrichment.text.sentences import Prose
from gemsql.enrichment.text.tokens import Array, fold
from gemsql.pretrained.encoder import chosen_model, encoder, unit

RELATED = 0.35  # likeness of a word to a label or the column's name, from which the reader is asked
ENTAILED, LEAD = 0.6, 0.3  # how sure the network must be of a label, and how much surer than of the next
UNCLEAR = 0.2  # from here a value may mean a label, so it is not taken for a new one
TRIED_LABELS = 6
REACH = 25  # characters around a value in which its label may stand
_WORD = re.compile(r"\d+(?:[.,]\d+)*|[^\W\d_]+|[+#]|(?<=\w)-$")
_TURNS = re.compile(r"\b(?:non|semi|un|anti|ex|not|no)\b|-free\b", re.I)
_NUMERALS = {word: str(value) for value, word in enumerate(english.NUMBERS["small"].split())}


def _words(text: str) -> tuple[str, ...]:
    """In British spelling, and with small numbers as digits."""
    words = (re.sub(r"(?<=\w{3}[tb])er$", "re", word) for word in map(fold, _WORD.findall(text)))
    return tuple(_NUMERALS.get(word, word) for word in words)


class Vocabulary:
    def __init__(self, column: Column, known: Known, entailment: Entailment) -> None:
        self._column, self._entailment = column, entailment
        self.labels, self._model = frozenset(known.values), chosen_model()
        labels = sorted(known.values, key=lambda label: (-len(label), label))
        self._by_letters = {"".join(_words(label)): label for label in labels}
        labels = [label for label in labels if _words(label)] if len(labels) <= MAX_LABELS else []
        self._by_words = {_words(label): label for label in labels}
        groups = (_words(group) for group in english.SAME_WORDS)
        self._usual = {word: group[0] for group in groups if group[:1] in self._by_words for word in group[1:]}
        spellings = (r"[\s-]?".join(map(re.escape, _WORD.findall(label))) for label in labels)
        self._written = re.compile(rf"(?<!\w)(?:{'|'.join(spellings) or '(?!)'})(?![\w+#])", re.I)
        self._plain = [label for label in labels if not any(map(str.isdigit, label))]
        self._vectors = unit(encoder(self._model).quick([*column.label.split(), *self._usual, *self._plain]))

    def related(self, prose: Prose) -> Array:
        """The tokens whose sentence may name a label in other words."""
        likeness = (unit(encoder(self._model).quick(prose.vocabulary)) @ self._vectors.T).max(axis=1, initial=0)
        return np.flatnonzero((likeness > RELATED)[prose.word] & prose.is_content)

    def respell(self, prose: Prose, findings: Sequence[Finding]) -> list[Finding]:
        """A value that is plainly no label stays as it is written, unless the column is an enum."""
        for one in findings:
            self._widen(prose.joined, one)
        # A name has no synonyms: a city that is not in the table is a new city.
        keys = [(one.value, _is_name(prose, one)) for one in findings]
        labels = {(value, is_name): self._spelled(value, is_name) for value, is_name in set(keys)}
        unknown = sorted(value for (value, is_name), label in labels.items() if not (label or is_name))
        meant = dict(zip(unknown, self._meant(unknown), strict=True))
        kept = []
        for one, (value, is_name) in zip(findings, keys, strict=True):
            label = labels[value, is_name] or (value if is_name else meant[value])
            if label is not None and (label in self.labels or not self._column.is_enum):
                one.value = label
                kept.append(one)
        return kept

    def _widen(self, text: str, one: Finding) -> None:
        """To the whole label that a value is part of, or stands just before: "detached" in "semi detached"."""
        for label in self._written.finditer(text, max(one.start - REACH, 0), one.end + REACH):
            holds = label.start() <= one.start and one.end <= label.end()
            if holds or (text[one.end : label.start()] == " " and self._spelled(one.value, False) is None):
                one.start, one.end, one.value = *label.span(), " ".join(label[0].split())
                return

    def _spelled(self, value: str, is_name: bool) -> str | None:
        """The label that a value is, or holds: "gas-fired" holds Gas, and "semi-detached" does not hold Detached."""
        words = _words(value)
        if value in self.labels or "".join(words) in self._by_letters:
            return value if value in self.labels else self._by_letters["".join(words)]
        if is_name or any(word[0].isdigit() for word in words):
            return None
        for spelling in (words, [self._usual.get(word, word) for word in words]):
            held = [own for own in self._by_words if all(any(_same(a, b) for b in spelling) for a in own)]
            if longest := max(held, key=len, default=None):
                label = self._by_words[longest]
                is_turned = _TURNS.search(value) and not _TURNS.search(label)
                return None if is_turned or any(not set(own) <= set(longest) for own in held) else label
        return None

    def _meant(self, values: list[str]) -> list[str | None]:
        """For each value: the one label that it entails, itself if it is near none, and None if that is unclear."""
        name, asked = self._column.label, [value for value in values if not any(map(str.isdigit, value))]
        if len(self._plain) < 2 or not asked:
            return list(values)
        likeness = unit(encoder(self._model).quick(asked)) @ self._vectors[-len(self._plain) :].T
        tried = [[self._plain[at] for at in row] for row in np.argsort(-likeness, kind="stable")[:, :TRIED_LABELS]]
        pairs = [
            (f"The {name} is {value.lower()}.", value_claim(name, label.lower()))
            for value, labels in zip(asked, tried, strict=True)
            for label in labels
        ]
        meant: dict[str, str | None] = {}
        chances = self._entailment.verdicts(pairs)[:, STATED].reshape(len(asked), -1)
        for value, labels, own in zip(asked, tried, chances, strict=True):
            second, best = np.sort(own)[-2:]
            is_clear = best >= ENTAILED and best - second >= LEAD
            meant[value] = labels[own.argmax()] if is_clear else None if best >= UNCLEAR else value
        return [meant.get(value, value) for value in values]


def _is_name(prose: Prose, one: Finding) -> bool:
    """Capitalized where a plain word would not be."""
    first, words = prose.token_at(one.start), one.value.split()
    opens = prose.sentence_first[first] == first or not prose.is_word[first - 1]
    return words[-1].istitle() and words[0][0].isupper() and (len(words) > 1 or not opens)


def _same(word: str, other: str) -> bool:
    """True for "electric" and "electrical", and not for "green" and "greek"."""
    shorter, longer = sorted((word, other), key=len)
    return word == other or (
        len(shorter) > 3
        and longer.startswith(shorter)
        and longer.removeprefix(shorter) in ("al", "d", "ed", "en", "ly", "y", "ity")
    )
