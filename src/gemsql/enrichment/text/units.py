"""Units of measure, and exact conversion between them."""

import re
from fractions import Fraction
from typing import NamedTuple

from gemsql.enrichment.text import english


class Unit(NamedTuple):
    name: str
    measures: str
    size: Fraction = Fraction(1)
    zero: Fraction = Fraction(0)  # where its scale starts, for temperatures

    @property
    def is_currency(self) -> bool:
        return self.name in _CURRENCIES


def _units() -> dict[str, Unit]:
    units: dict[str, Unit] = {}
    for measures, group in english.UNITS.items():
        for spellings in group:
            name = spellings.split("|")[0]
            if isinstance(group, dict):
                unit = Unit(name, measures, *map(Fraction, re.findall(r"-?[^-]+", group[spellings])))
            else:
                unit = Unit(name, name)
            units |= dict.fromkeys(spellings.split("|"), unit)
    return units


_CURRENCIES = {spellings.split("|")[0] for spellings in english.UNITS["currencies"]}
_UNITS = _units()


def _pattern(spellings: list[str]) -> str:
    words = (re.escape(name).replace(r"\ ", r"\.?\s") + "s?" * (len(name) > 2) for name in spellings)
    return "|".join(sorted(words, key=len, reverse=True))


UNIT = _pattern(list(_UNITS))
CURRENCY = _pattern([name for name, unit in _UNITS.items() if unit.is_currency and len(name) <= 3 and name != "yen"])


def unit_named(text: str) -> Unit | None:
    name = " ".join(text.lower().replace(".", "").split())
    return _UNITS.get(name) or (_UNITS.get(name[:-1]) if len(name) > 3 and name[-1] == "s" else None)


def converted(value: Fraction, source: Unit, target: Unit) -> Fraction | None:
    # A pound is a weight or a currency, whichever the column holds.
    if source.name == "pound" and target.name != "pound":
        source = _UNITS["£" if target.is_currency else "lb"]
    elif target.name == "pound" and source.name != "pound":
        target = _UNITS["£" if source.is_currency else "lb"]
    if source.measures != target.measures:
        return value if {source.name, target.name} == {"ton", "t"} else None
    return (value * source.size + source.zero - target.zero) / target.size
