"""Names and words of many locales, from Faker, and invented ones that no model can have seen."""

import random
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

from faker import Faker

FITTING_LOCALES = """en_US en_GB en_IN de_DE fr_FR es_ES es_MX it_IT pt_BR nl_NL pl_PL sv_SE tr_TR ru_RU cs_CZ fi_FI
    id_ID ro_RO el_GR ja_JP zh_CN invented""".split()  # noqa: SIM905
# Nothing is fitted on these.
OTHER_LOCALES = ["da_DK", "hu_HU", "hr_HR", "uk_UA", "no_NO"]

_ONSETS = [*"bcdfghjklmnprstvwz", "", "br", "ch", "gr", "sh", "st", "th", "tr"]
_VOWELS = [*"aeiouaeo", "y", "ai", "ee", "ou"]
_CODAS = ["", "", "", "", *"nrsltm", "ck", "rd", "ng"]


@dataclass(frozen=True)
class Lexicon:
    given: list[str]
    family: list[str]
    streets: list[str]
    cities: list[str]
    jobs: list[str]
    legal_forms: list[str]
    colours: list[str]
    words: list[str]


def invented_word(rng: random.Random) -> str:
    syllables = rng.choice([2, 2, 2, 3])
    return "".join(rng.choice(_ONSETS) + rng.choice(_VOWELS) + rng.choice(_CODAS) for _ in range(syllables))


@cache
def lexicon_of(locale: str) -> Lexicon:
    fake, rng = Faker("en_US" if locale == "invented" else locale), random.Random(0)
    fake.seed_instance(0)

    def distinct(draw: Callable[[], str], times: int) -> list[str]:
        return sorted({invented_word(rng).title() if locale == "invented" else draw() for _ in range(times)})

    return Lexicon(
        distinct(fake.first_name, 1200),
        distinct(fake.last_name, 1500),
        distinct(fake.street_name, 600),
        distinct(fake.city, 400),
        distinct(fake.job, 200),
        sorted({fake.company_suffix() for _ in range(40)}),
        distinct(fake.color_name, 30),
        [word.lower() for word in distinct(fake.word, 3000)],
    )
