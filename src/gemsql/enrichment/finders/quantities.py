"""Numbers and dates: where a text states one that a column can hold exactly, in the column's unit."""

import re
from bisect import bisect
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date
from decimal import Decimal
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from scipy.special import expit

from gemsql.enrichment.documents.passages import mentions
from gemsql.enrichment.targets.columns import Column
from gemsql.enrichment.targets.known_values import Known
from gemsql.enrichment.text import english
from gemsql.enrichment.text.sentences import Prose
from gemsql.enrichment.text.tokens import Array, fold, same_stem, span_sums
from gemsql.pretrained.encoder import chosen_model, encoder, unit

_MONTH = "|".join(f"{name[:3]}(?:{name[3:]})?\\.?" for name in (*english.MONTHS, "sept"))
_DAY = r"\d{1,2}(?:st|nd|rd|th)?"
_DATE = (
    rf"\b(?:\d{{4}}[-/]\d\d?[-/]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{{4}}"
    rf"|{_DAY}(?: of)? (?:{_MONTH}),? \d{{4}}|(?:{_MONTH}) {_DAY},? \d{{4}})(?!\d)"
)
_UNIT_OF = {fold(name): names.split()[0] for names in english.UNITS for name in names.split()}
_SIGN = "[$€£¥]"
# A number that is part of a code, a range, a time or a fraction is no value by itself.
_NUMBER = (
    rf"(?P<sign>{_SIGN} ?)?(?<![\w.,/:#–−-])(?<!\d )"
    rf"(?P<number>[-−]?(?:\d+(?P<comma>,)\d\d?|(?:\d{{1,3}}(?:,\d{{3}})+|\d+)(?:\.\d+)?))"
    rf"(?![.,/:–-]?\d| \d{{3}}\b| (?:to|or|-|–) {_SIGN}?\d)"
    rf"(?=(?P<gap>[ -]?)(?P<unit>°?[^\W\d_]+(?:/[^\W\d_]+)?|[%°\"']|{_SIGN})?)"
)
_QUANTITY = re.compile(rf"(?P<date>{_DATE})|{_NUMBER}", re.I)
_RANGE_START = re.compile(r"\d (?:to|or|-|–) $")
CUE_REACH = 6  # tokens


class Quantity(NamedTuple):
    start: int
    end: int
    value: Decimal | date
    unit: str | None


def quantities(text: str) -> Iterator[Quantity]:
    for match in _QUANTITY.finditer(text):
        if match["date"]:
            if day := _date(match["date"]):
                yield Quantity(*match.span(), day, None)
            continue
        word = fold(match["unit"] or "")
        measure = _UNIT_OF.get((match["sign"] or word).strip(), word if "/" in word else None)
        is_code = word and not match["gap"] and word not in _UNIT_OF
        is_scaled = word in english.MULTIPLIERS or (match["sign"] and word in ("m", "k", "b"))
        # Without a unit, 3,4 may be a list.
        is_unclear = match["comma"] and measure is None
        if not (
            is_code or is_scaled or is_unclear or _RANGE_START.search(text, max(match.start() - 6, 0), match.start())
        ):
            yield Quantity(*match.span("number"), _number(match["number"]), measure)


def typed_text(text: str, column: Column) -> str:
    """A span that `QuantityColumn` accepted, as text that casts to the column's type."""
    if pa.types.is_date(column.type):
        return str(_date(text))
    return str(int(_number(text))) if pa.types.is_integer(column.type) else f"{_number(text):f}"


def parse_known(text: str, column: Column) -> Decimal | date | None:
    try:
        return date.fromisoformat(text) if pa.types.is_date(column.type) else Decimal(text)
    except ValueError, ArithmeticError:
        return None


def _number(text: str) -> Decimal:
    return Decimal(re.sub(r",(?=\d\d?$)", ".", text).replace(",", "").replace("−", "-"))


def _date(text: str) -> date | None:
    """None for a day that does not exist, and for 03/04/2020, which has two readings."""
    numbers = [int(digits) for digits in re.findall(r"\d+", text)]
    month = next((at for at, name in enumerate(english.MONTHS, 1) if name[:3] in text.lower()), None)
    if month:
        readings = {(numbers[1], month, numbers[0])}
    elif text[:4].isdigit():
        readings = {(numbers[0], numbers[1], numbers[2])}
    else:
        orders = ((numbers[0], numbers[1]), (numbers[1], numbers[0]))
        readings = {(numbers[2], month, day) for month, day in orders if month <= 12}
    try:
        return date(*readings.pop()) if len(readings) == 1 else None
    except ValueError:
        return None


def _fits(value: Decimal | date, kind: pa.DataType) -> bool:
    if isinstance(value, date) or pa.types.is_date(kind):
        return isinstance(value, date) and pa.types.is_date(kind)
    if pa.types.is_integer(kind):
        limits = np.iinfo(str(kind))
        return value == int(value) and limits.min <= value <= limits.max
    if pa.types.is_decimal(kind):
        fraction = f"{value:f}".partition(".")[2].rstrip("0")
        return len(fraction) <= kind.scale and value.copy_abs() < 10 ** (kind.precision - kind.scale)
    return abs(value) < 1e38 and Decimal(str(np.dtype(f"float{kind.bit_width}").type(value))) == value


class QuantityColumn:
    """Scores a column's candidates by its name nearby, its unit and the range of its known values."""

    def __init__(self, position: int, column: Column, known: Known, examples: Sequence[Quantity]) -> None:
        """`examples` are the places where filled rows' documents state their cells' values."""
        self.position, self.column = position, column
        words = column.label.split()
        named_unit = _UNIT_OF.get(fold(words[-1])) if len(words) > 1 and words[-1] != "year" else None
        seen = Counter(example.unit for example in examples)
        self._units = {named_unit} if named_unit else {measure for measure, _ in seen.most_common(1)}
        self._model = chosen_model()
        words = [word for word in (words[:-1] if named_unit else words) if word not in english.NAME_FILLERS]
        self._words = [fold(word) for word in words]
        groups = (group.split() for group in english.OPPOSITES)
        self._opposites = [rival for group in groups if any(map(self._is_named, group)) for rival in group]
        self._vectors = unit(encoder(self._model).quick(words))
        parsed = ((parse_known(text, column), text) for text in known.values)
        self._known = sorted((_magnitude(value), text) for value, text in parsed if value is not None)
        self._range = _extent([size for size, _ in self._known])

    def nearest(self, text: str) -> str | None:
        size = _magnitude(parse_known(text, self.column) or Decimal(0))
        at = bisect(self._known, (size, ""))
        return min(self._known[max(at - 1, 0) : at + 1], key=lambda known: abs(known[0] - size), default=(0, None))[1]

    def find(self, prose: Prose, stated: Sequence[Quantity]) -> Array:
        usable = [one for one in stated if _fits(one.value, self.column.type) and self._in_unit(one)]
        start, end = (np.array([one[side] for one in usable], np.int64) for side in (0, 1))
        first, last = np.searchsorted(prose.end, start, "right"), np.searchsorted(prose.start, end) - 1
        has_unit = np.array([one.unit is not None and one.unit in self._units for one in usable], bool)
        plausible = np.array([self._is_plausible(one) for one in usable], bool)
        # Nothing can name a column that is called just "year" or "date".
        cues = self._cues(prose, first, last) if self._words else 0.65
        log_odds = -3.5 + 3.5 * cues + 3.2 * has_unit + np.where(plausible, 1.5, -0.2)
        return mentions(start, end, self.position, expit(log_odds))

    def _cues(self, prose: Prose, first: Array, last: Array) -> Array:
        """Whether a word like the column's name is near, with no other candidate in between."""
        vectors = unit(encoder(self._model).quick(prose.vocabulary))
        likeness = np.clip(((vectors @ self._vectors.T).max(axis=1, initial=0) - 0.3) / 0.2, 0, 1)[prose.word]
        opposed = prose.map(lambda word: any(same_stem(fold(word), rival) for rival in self._opposites))
        cue = np.where(prose.map(self._is_named), 1, np.where(opposed, -1, likeness * prose.is_content))
        opening = np.maximum.reduce([first - CUE_REACH, prose.sentence_first[first], np.r_[0, last + 1][:-1]])
        before = span_sums(cue, np.minimum(opening, first), first)
        # "250 employees", but not the next label of "weight 3, height 4"
        after = cue[last + 1] + cue[np.minimum(last + 2, len(cue) - 1)] * prose.is_content[last + 1]
        return np.clip(np.where(before < 0, before, np.maximum(before, after)), -1, 1)

    def _is_named(self, word: str) -> bool:
        return any(same_stem(fold(word), own) for own in self._words)

    def _is_plausible(self, one: Quantity) -> bool:
        return not isinstance(one.value, Decimal) or self._range[0] <= one.value <= self._range[1]

    def _in_unit(self, one: Quantity) -> bool:
        """With nothing to tell the column's unit, only a value like the known ones may bring its own."""
        if self._units - {None}:
            return one.unit in self._units or (one.unit is None and self._is_plausible(one))
        return one.unit is None or (not self._units and self._is_plausible(one))


def _magnitude(value: Decimal | date) -> float:
    return float(value.toordinal() if isinstance(value, date) else value)


def _extent(values: list[float]) -> tuple[float, float]:
    """The known range, widened by its own width or, for amounts that vary a lot, by a factor."""
    if not values:
        return -np.inf, np.inf
    low, high = min(values), max(values)
    margin = max(high - low, abs(high) * (0.1 if len(values) > 2 else 0.5))
    return (max(low - margin, low / 10) if low >= 0 else low - margin), high + 2 * margin
