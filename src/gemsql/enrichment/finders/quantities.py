"""Number and date columns: which of a text's quantities each can hold exactly, in its own unit."""

import re
from bisect import bisect
from collections import Counter
from collections.abc import Sequence, Set
from datetime import date
from fractions import Fraction

import numpy as np
from scipy.special import expit

from gemsql.enrichment.documents.passages import mentions
from gemsql.enrichment.targets.columns import Column
from gemsql.enrichment.targets.known_values import Known
from gemsql.enrichment.targets.typed_values import parse_typed, typed_text
from gemsql.enrichment.text import english
from gemsql.enrichment.text.numbers import MULTIPLIERS, Quantity
from gemsql.enrichment.text.sentences import Prose, role_of
from gemsql.enrichment.text.tokens import Array, fold, same_stem, span_sums
from gemsql.enrichment.text.units import Unit, converted, unit_named
from gemsql.pretrained.encoder import chosen_model, encoder, unit

CUE_REACH = 6  # tokens
_SCALED_CURRENCY = re.compile(r"\b(?:([km]|bn) ?(usd|eur|gbp)|(usd|eur|gbp) ?([km]|bn))\b")
_WORD_AFTER = re.compile(r"[ -]([^\W\d_]+)")
_IN_DESCRIPTION = re.compile(r"\(([^()]+)\)|\bin ([^,.?()]+)")


def named_unit(column: Column) -> tuple[Unit | None, int, list[str]]:
    """The unit and scale that a column's name or description gives, and the other words of its label."""
    measure, scale, words = _ending_unit(column.name_words, least_words=1)
    for aside in _IN_DESCRIPTION.findall((column.description or "").lower()):
        described, times, _ = _ending_unit("".join(aside), least_words=0)
        measure, scale = measure or described, max(scale, times)
    return measure, scale, words if column.label == column.name_words else _ending_unit(column.label, 1)[2]


def _ending_unit(label: str, least_words: int) -> tuple[Unit | None, int, list[str]]:
    scales = {"m": "million", "k": "thousand", "bn": "billion"}
    words = _SCALED_CURRENCY.sub(lambda one: f"{scales[one[1] or one[4]]} {one[2] or one[3]}", label).split()
    scale = max((MULTIPLIERS.get(word.removesuffix("s"), 1) for word in words[least_words:]), default=1)
    words = [word for word in words if word.removesuffix("s") not in MULTIPLIERS]
    for length in (2, 1):
        ending = " ".join(words[-length:])
        # "founded_year" holds a year, and "age_years" a number of them.
        measure = unit_named("inch" if ending == "in" and words[0] in _LENGTHS else ending)
        if measure and len(words) >= length + least_words and ending not in ("year", "month", "day"):
            return measure, scale, words[:-length]
    return None, scale, words


_LENGTHS = ("width", "height", "depth", "length", "size", "diameter")


def word_after(text: str, one: Quantity) -> str:
    """What a bare number counts: "bathroom" in "3 bathrooms"."""
    word = None if one.unit else _WORD_AFTER.match(text, one.through)
    return fold(word[1]) if word and role_of(word[1]) == "content" else ""


class QuantityColumn:
    """Scores a column's candidates by its name nearby, its unit and the range of its known values."""

    def __init__(
        self, position: int, column: Column, known: Known, examples: Sequence[Quantity], counted: Set[str] = frozenset()
    ) -> None:
        """`examples` are the places where filled rows' documents state their cells' values. `counted` are
        the words that follow other numbers there, and never those."""
        self._counted = counted
        self.position, self.column = position, column
        measure, self._scale, words = named_unit(column)
        seen = Counter(example.unit for example in examples)
        # None stands for numbers that are written bare. With no entry at all, nothing tells the unit.
        self._units = [measure] if measure else [one for one, _ in seen.most_common(1)]
        self._model = chosen_model()
        words = [word for word in words if word not in english.NAME_FILLERS]
        self._words = [fold(word) for word in words]
        groups = (group.split() for group in english.OPPOSITES)
        self._opposites = [rival for group in groups if any(map(self.is_named, group)) for rival in group]
        self._vectors = unit(encoder(self._model).quick(words))
        parsed = ((parse_typed(text, column), text) for text in known.values)
        self._known = sorted((_magnitude(value), text) for value, text in parsed if value is not None)
        self._range = _extent([size for size, _ in self._known])

    def nearest(self, text: str) -> str | None:
        size = _magnitude(parse_typed(text, self.column) or Fraction(0))
        at = bisect(self._known, (size, ""))
        return min(self._known[max(at - 1, 0) : at + 1], key=lambda known: abs(known[0] - size), default=(0, None))[1]

    def value(self, one: Quantity) -> str | None:
        """As text that casts to the column's type, if the column can hold it."""
        if not isinstance(amount := one.value, Fraction):
            return typed_text(amount, self.column)
        own = self._units[0] if self._units else None
        if own and one.unit:
            exact = converted(amount, one.unit, own)
            return None if exact is None else typed_text(exact / self._scale, self.column)
        # With nothing to tell its unit, only a value like the known ones will do.
        is_bare = one.unit is None and own is None
        fits = is_bare or ((one.unit is None or not self._units) and self._is_plausible(amount / self._scale))
        return typed_text(amount / self._scale, self.column) if fits else None

    def find(self, prose: Prose, stated: Sequence[Quantity]) -> tuple[Array, list[str]]:
        """The mentions, and their values."""
        held = [(one, text) for one in stated if (text := self.value(one)) is not None]
        held = [(one, text) for one, text in held if word_after(prose.joined, one) not in self._counted]
        usable, values = [one for one, _ in held], [text for _, text in held]
        start, end = (np.array([one[side] for one in usable], np.int64) for side in (0, 1))
        first, last = (
            np.searchsorted(prose.end, start, "right"),
            np.searchsorted(prose.start, [one.through for one in usable]) - 1,
        )
        has_unit = np.array([one.unit is not None and any(self._units) for one in usable], bool)
        plausible = np.array([self.is_plausible(text) for text in values], bool)
        # Nothing can name a column that is called just "year" or "date".
        cues = self._cues(prose, first, last) if self._words else 0.65
        log_odds = -3.5 + 3.5 * cues + 3.2 * has_unit + np.where(plausible, 1.5, -0.2)
        if not self._known:
            # With no value to compare with, a unit alone shows too little.
            log_odds -= 1.5
        return mentions(start, end, self.position, expit(log_odds)), values

    def _cues(self, prose: Prose, first: Array, last: Array) -> Array:
        """Whether a word like the column's name is near, with no other candidate in between."""
        vectors = unit(encoder(self._model).quick(prose.vocabulary))
        likeness = np.clip(((vectors @ self._vectors.T).max(axis=1, initial=0) - 0.3) / 0.2, 0, 1)[prose.word]
        opposed = prose.map(lambda word: any(same_stem(fold(word), rival) for rival in self._opposites))
        cue = np.where(
            prose.map(lambda word: any(map(self.is_named, word.split("-")))),
            1,
            np.where(opposed, -1, likeness * prose.is_content),
        )
        opening = np.maximum.reduce([first - CUE_REACH, prose.sentence_first[first], np.r_[0, last + 1][:-1]])
        before = span_sums(cue, np.minimum(opening, first), first)
        # "250 employees", but not the next label of "weight 3, height 4"
        after = cue[last + 1] + cue[np.minimum(last + 2, len(cue) - 1)] * prose.is_content[last + 1]
        return np.clip(np.where(before < 0, before, np.maximum(before, after)), -1, 1)

    def is_named(self, word: str) -> bool:
        """Also by a short form: "bed" for bedrooms."""
        word = fold(word)
        return any(
            same_stem(word, own) or (len(word) == 3 and len(own) > 6 and own.startswith(word)) for own in self._words
        )

    def is_plausible(self, text: str) -> bool:
        return self._is_plausible(parse_typed(text, self.column))

    def _is_plausible(self, value: Fraction | date | None) -> bool:
        return not isinstance(value, Fraction) or self._range[0] <= value <= self._range[1]


def _magnitude(value: Fraction | date) -> float:
    return float(value.toordinal() if isinstance(value, date) else value)


def _extent(values: list[float]) -> tuple[float, float]:
    """The known range, widened by its own width or, for amounts that vary a lot, by a factor."""
    if not values:
        return -np.inf, np.inf
    low, high = min(values), max(values)
    margin = max(high - low, abs(high) * (0.1 if len(values) > 2 else 0.5))
    return (max(low - margin, low / 10) if low >= 0 else low - margin), high + 2 * margin
