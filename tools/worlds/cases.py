"""Kinds of table that are easy to get wrong, in locales that nothing was fitted on, each with the bars it must meet."""

from typing import Any, NamedTuple

from worlds import Task, generate
from worlds.buildings import Buildings
from worlds.firms import Firms
from worlds.ledgers import Ledgers
from worlds.lexicon import OTHER_LOCALES
from worlds.people import People
from worlds.products import Products

# Far from the seeds that the judge is fitted on.
FIRST_SEED = 1_000_000
# A few typos, and no other mishap unless a case names it.
PLAIN = {
    "rows": 500, "noise": 1, "typos": 0.08, "number_typos": False, "clutter": False, "systems": 1, "overlap": 0.8,
    "ratio": 1, "again": (0, 0), "duplicates": "some", "is_one_table": False, "are_public": False, "models": False,
}  # fmt: skip
ONE_TABLE = {"is_one_table": True}
RESIDENTS = {"family": People, "has_born": True, "has_street": True, "has_city": True}
CONTACTS = {"family": People, "has_phone": True, "has_email": True, "name_form": "whole"}
ADDRESSES = {"family": Buildings, "has_city": True, "has_postcode": True, "street_abbreviations": 0.5}
VARIANTS = {"family": Products, "variants": 1, "has_price": True, "flourishes": 0.4, "shuffled": 0.5}


class Case(NamedTuple):
    """It holds with `precision` or with at most `wrong` wrong pairs, and with `recall`."""

    fixed: dict[str, Any]
    precision: float = 0.97
    recall: float = 0.9
    wrong: int = 0


CASES = {
    "households": Case(RESIDENTS | ONE_TABLE | {"households": 0.5, "juniors": 0.15, "number_typos": True}),
    "twins": Case(RESIDENTS | ONE_TABLE | {"households": 0.6, "twins": 0.3, "has_phone": True, "shared_phone": 1}),
    "nicknames": Case(RESIDENTS | {"nicknames": 0.6, "locale": "en_IE"}),
    "swapped names": Case(RESIDENTS | {"swapped": 0.33, "name_form": "parts"}),
    "strangers": Case(RESIDENTS | {"overlap": 0, "has_street": False}, wrong=2),
    "new rows": Case(RESIDENTS | {"rows": 2000, "ratio": 40, "overlap": 0.25}),
    "rare duplicates": Case(RESIDENTS | ONE_TABLE | {"rows": 2000, "duplicates": "rare"}, wrong=1),
    "phones and e-mails": Case(CONTACTS | {"initials": 0.4, "half_names": 0.3, "gaps": 0.1}),
    "placeholders": Case(CONTACTS | ONE_TABLE | {"has_street": True, "made_up": 0.25}),
    "sister firms": Case({"family": Firms, "has_street": True, "has_city": True, "sisters": 0.3, "abbreviations": 0.7}),
    "distinct addresses": Case(ADDRESSES | ONE_TABLE | {"duplicates": "none", "streets": 5}, wrong=2),
    "flats": Case(ADDRESSES | {"flats": 0.7, "lettered": 0.1}),
    "dense variants": Case(VARIANTS | ONE_TABLE | {"duplicates": "most"}),
    "sparse variants": Case(VARIANTS | {"overlap": 0.5}),
    "invoice numbers": Case(
        {"family": Ledgers, "has_reference": True, "pricing": "fees", "step": 1, "bare_numbers": True}
    ),
    "payments": Case(
        {"family": Ledgers, "has_reference": True, "has_day": True, "has_method": True, "a_day": 12} | ONE_TABLE,
        precision=0.96,
    ),
    "events": Case({"family": Ledgers, "has_time": True, "pricing": "own", "duplicates": "none"} | ONE_TABLE, wrong=2),
}


def generate_case(name: str, seed: int, **changed: Any) -> Task:
    fixed = PLAIN | {"locale": OTHER_LOCALES[seed % len(OTHER_LOCALES)]} | CASES[name].fixed | changed
    return generate(FIRST_SEED + 100 * list(CASES).index(name) + seed, is_quiet=True, **fixed)
