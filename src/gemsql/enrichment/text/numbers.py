"""Numbers and dates as people write them: "816 000 t", "€450k", "three", "1.2 million", "5 March 2021"."""

import re
from collections.abc import Iterator
from datetime import date
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

from gemsql.enrichment.text import english
from gemsql.enrichment.text.units import CURRENCY, UNIT, Unit, unit_named

_MONTH = "|".join(f"{name[:3]}(?:{name[3:]})?\\.?" for name in (*english.MONTHS, "sept"))
_DAY = r"\d{1,2}(?:st|nd|rd|th)?"
_DATE = (
    rf"\b(?:\d{{4}}[-/]\d\d?[-/]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{{4}}"
    rf"|{_DAY}(?: of)? (?:{_MONTH}),? \d{{4}}|(?:{_MONTH}) {_DAY},? \d{{4}})(?!\d)"
)
MULTIPLIERS: dict[str, int] = english.NUMBERS["multipliers"]
_WORD_VALUES = {word: value for value, word in enumerate(english.NUMBERS["small"].split())}
_WORD_VALUES |= {word: 10 * value for value, word in enumerate(english.NUMBERS["tens"].split(), 2)}
_SMALL = rf"(?:{'|'.join(_WORD_VALUES)})\b"
_LARGE = rf"(?:{'|'.join(name for name in MULTIPLIERS if len(name) > 3)})\b"
_WORDS = rf"(?:{_SMALL}|(?:half )?a(?= {_LARGE}))(?:[ -]{_SMALL}| {_LARGE}(?: and(?= {_SMALL}))?){{0,12}}(?! of\b)"
_DIGITS = (
    r"\d{1,3}(?P<mark>[ ,'’\u00a0\u202f\u2009])\d{3}(?:(?P=mark)\d{3}){0,8}(?!\d)(?:[.,]\d{1,12})?"
    r"|(?P<dotted>\d{1,3}(?:(?:\.\d{3}){2,8}(?:,\d\d?)?|\.\d{3},\d\d?))|\d{1,30}(?P<comma>,)\d\d?|\d{1,30}(?:\.\d{1,30})?"
)
# A number that is part of a code, a time or a fraction is no value by itself.
_NUMBER = (
    rf"(?:(?<!\w)(?P<currency>{CURRENCY})\s?|(?<![\w.,/:#])(?<!\w[-−]))"
    rf"(?P<amount>(?:(?P<digits>[-−]?(?>{_DIGITS}))(?![.,/:]?\d| \d+/\d)|(?P<words>(?>{_WORDS})))"
    rf"(?:\s?(?P<times>{'|'.join(MULTIPLIERS)}|(?(currency)[mb]|[mb](?=\s?(?:{CURRENCY}|euro|dollar))))\b)?)"
    rf"(?:[\s-]?(?P<unit>{UNIT})(?![\w/²³])|\s?(?P<rate>[^\W\d_]+/[^\W\d_]+)|(?!\w))"
)
_QUANTITY = re.compile(rf"(?P<date>{_DATE})|{_NUMBER}", re.I)
_RANGE = re.compile(r"-?\s?(?:to|or|through|[-–—/])\s?|(?P<and> and )", re.I)
_RANGE_GOES_ON = re.compile(r"[-–—]\d|\+")
_BETWEEN = re.compile(r"\bbetween $", re.I)
_BOUND = re.compile(rf"(?<!\w)(?:{english.NUMBERS['bounds']}) ?$", re.I)


class Quantity(NamedTuple):
    start: int
    end: int
    value: Fraction | date
    unit: Unit | None
    through: int  # where its unit ends


def quantities(text: str) -> Iterator[Quantity]:
    """Exact ones only: never an end of a range, a choice or a bound."""
    matches = list(_QUANTITY.finditer(text))
    in_range = set()
    for one, other in pairwise(matches):
        joint = _RANGE.fullmatch(text, one.end(), other.start())
        if joint and (not joint["and"] or _BETWEEN.search(text, max(one.start() - 9, 0), one.start())):
            in_range |= {one.start(), other.start()}
    for match in matches:
        if match.start() in in_range:
            continue
        if match["date"]:
            if day := _date(match["date"]):
                yield Quantity(*match.span(), day, None, match.end())
            continue
        unit = unit_named(match["currency"] or match["unit"] or "")
        unit = unit or (Unit(match["rate"].lower(), match["rate"].lower()) if match["rate"] else None)
        # Without a unit, 3,4 may be a list.
        is_unclear = match["comma"] and not (unit or match["times"])
        is_bound = _BOUND.search(text, max(match.start() - 16, 0), match.start())
        if not (is_unclear or is_bound or _RANGE_GOES_ON.match(text, match.end())):
            yield Quantity(*match.span("amount"), _amount(match), unit, match.end())


def _amount(match: re.Match[str]) -> Fraction:
    times = {"": 1, "m": 10**6, "b": 10**9, **MULTIPLIERS}[(match["times"] or "").lower()]
    if match["words"]:
        return _spelled(match["words"].lower()) * times
    digits = match["digits"].replace("−", "-").replace(match["mark"] or ("." if match["dotted"] else "_"), "")
    return Fraction(digits.replace(",", ".")) * times


def _spelled(text: str) -> Fraction:
    total, group = Fraction(0), Fraction(0)
    for word in re.split("[ -]", text.replace("half a", "half")):
        if MULTIPLIERS.get(word, 0) >= 1_000:
            total, group = total + group * MULTIPLIERS[word], Fraction(0)
        elif word in MULTIPLIERS:
            group *= MULTIPLIERS[word]
        else:
            group += Fraction(1, 2) if word == "half" else {"a": 1, "and": 0, **_WORD_VALUES}[word]
    return total + group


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
