"""Generated people with typos and gaps, for timing. Every name is made of random syllables."""

import numpy as np
import pyarrow as pa

ONSETS = [*"bcdfghjklmnprstvwz", "br", "ch", "gr", "sh", "st", "th"]
VOWELS = [*"aeiouaeoy", "ai", "ee", "ou"]
CODAS = ["", "", "", *"nrsltm", "ck", "rd", "ng"]
LETTERS = "abcdefghijklmnopqrstuvwxyz"
TYPO_RATE, GAP_RATE = 0.12, 0.08


def _words(rng: np.random.Generator, count: int, syllables: int) -> np.ndarray:
    words = np.full(count, "", object)
    for _ in range(syllables):
        words += rng.choice(ONSETS, count).astype(object) + rng.choice(VOWELS, count) + rng.choice(CODAS, count)
    return words


def _skewed(rng: np.random.Generator, values: np.ndarray, count: int) -> np.ndarray:
    """A few values are common and most are rare, as with real names."""
    weights = 1 / (np.arange(len(values)) + 10.0)
    return rng.choice(values, count, p=weights / weights.sum())


def _people(count: int, seed: int, land: int) -> dict[str, np.ndarray]:
    names, rng = np.random.default_rng(land), np.random.default_rng(seed + 1)
    first = _skewed(rng, _words(names, 4_000, 2), count)
    last = _skewed(rng, _words(names, 40_000, 2), count)
    street = _skewed(rng, _words(names, 20_000, 2), count) + rng.choice([" street", " road", " lane"], count)
    return {
        "first_name": first,
        "surname": last,
        "dob": (np.datetime64("1940-01-01") + rng.integers(0, 24_000, count)).astype(str).astype(object),
        "address": rng.integers(1, 300, count).astype(str).astype(object) + " " + street,
        "city": _skewed(rng, _words(names, 1_500, 3), count),
        "postcode": rng.integers(10_000, 99_999, count).astype(str).astype(object),
    }


def _typo(text: str, kind: int, at: float, draw: int) -> str:
    place = int(at * (len(text) - 1))
    other = str(draw % 10) if text[place].isdigit() else LETTERS[draw % 26]
    changes = (other + text[place + 1], text[place + 1], text[place + 1] + text[place])
    return text[:place] + changes[0 if text[place].isdigit() else kind] + text[place + 2 :]


def _copies(people: dict[str, np.ndarray], who: np.ndarray, rng: np.random.Generator) -> pa.Table:
    columns = {"id": rng.permutation(len(who)), "person": who}
    for name, values in people.items():
        values = values[who]
        wrong = np.flatnonzero(rng.random(len(who)) < TYPO_RATE)
        draws = rng.integers(0, 3, len(wrong)), rng.random(len(wrong)), rng.integers(0, 260, len(wrong))
        values[wrong] = list(map(_typo, values[wrong], *draws, strict=True))
        columns[name] = pa.array(values, pa.string(), mask=rng.random(len(who)) < GAP_RATE)
    return pa.table(columns).sort_by("id")


def two_tables(rows: int, seed: int = 0, clustered: float = 0.0, land: int = 0) -> tuple[pa.Table, pa.Table]:
    """Four in five people are in both tables. `person` is the truth: drop it before matching.

    A share `clustered` of each table's rows are further copies of a few of its people. Each `land` has its own names.
    """
    rng = np.random.default_rng(seed)
    distinct = rows - int(rows * clustered)
    only_one = distinct // 5
    people = _people(distinct + only_one, seed, land)
    repeated = np.arange(only_one, only_one + max((rows - distinct) // 3, 1))
    sides = (np.arange(distinct), np.arange(only_one, distinct + only_one))
    left, right = (_copies(people, np.append(who, rng.choice(repeated, rows - distinct)), rng) for who in sides)
    return left, right
