"""Tables that say the same things in other words, or in another language."""

import random
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
from babel import Locale
from worlds import Task

LANGUAGES = ["en"] * 6 + ["fr", "es", "it", "pt", "nl", "pl", "ru", "tr", "ja", "zh", "sv"]


def _names(language: str, topic: str) -> dict[str, str]:
    locale = Locale(language)
    if topic == "units":
        return {code: own["long"] for code, own in locale.unit_display_names.items() if "long" in own}
    if topic == "calendar":
        parts = {"month": locale.months, "day": locale.days, "quarter": locale.quarters}
        return {f"{part}{n}": name for part, own in parts.items() for n, name in own["stand-alone"]["wide"].items()}
    return dict(getattr(locale, topic))


def translated(seed: int) -> Task:
    rng = random.Random(seed)
    languages = rng.sample(LANGUAGES, 2)
    languages[0] = "da" if languages[0] == languages[1] else languages[0]
    things = []
    for topic in rng.sample(["territories", "currencies", "units", "units", "scripts", "calendar"], rng.choice([1, 2])):
        one, other = (_names(language, topic) for language in languages)
        things += [[one[code], other[code]] for code in sorted(one.keys() & other.keys())]
    return _task(f"translated-{seed}", list({own[0]: own for own in things}.values()), rng, shuffled=False)


def reworded(seed: int) -> Task:
    rng = random.Random(seed)
    lines = Path(__file__).with_name("wordings.txt").read_text("utf-8").splitlines()[1:]
    *topics, qualifiers = ([thing.split("=") for thing in line.split(": ")[1].split(", ")] for line in lines)
    things = [thing for topic in rng.sample(topics, rng.choice([1, 1, 2, 6])) for thing in topic]
    if rng.random() < 0.4:
        # Things that share a word and differ in another.
        things = [
            [f"{rng.choice(qualifier)} {rng.choice(thing)}" for _ in range(3)]
            for thing in things[:60]
            for qualifier in rng.sample(qualifiers, rng.choice([1, 2, 3]))
        ]
    return _task(f"reworded-{seed}", things, rng, shuffled=True)


def _task(name: str, things: Sequence[list[str]], rng: random.Random, shuffled: bool) -> Task:
    """With `shuffled`, any wording can stand on either side, and a side can hold several."""
    things = rng.sample(things, min(len(things), rng.choice([10, 20, 40, 80, 160, 300])))
    overlap, kept = rng.choice([0, 0.2, 0.5, 0.8, 1, 1]), rng.choice([1, 1, 1, 0.5, 0.2])
    has_many, is_one_table = shuffled and rng.random() < 0.4, rng.random() < 0.3
    sides: list[list[tuple[str, int]]] = [[], []]
    for number, wordings in enumerate(things):
        wordings = list(dict.fromkeys(rng.sample(wordings, len(wordings)) if shuffled else wordings))
        # One wording alone would make a plain copy, of which a few are enough.
        is_shared = rng.random() < overlap * (1 if len(wordings) > 1 else 0.3)
        for side in (0, 1) if is_shared else [rng.randrange(2)]:
            own = (wordings[1:] or wordings)[: 9 if has_many else 1] if side else wordings[: rng.random() < kept]
            sides[side] += [(wording, number) for wording in own]
    sides = [sides[0] + sides[1]] if is_one_table or not all(sides) else sides[:: rng.choice([1, -1])]
    tables = [pa.table({"text": pa.array([text for text, _ in side], pa.string())}) for side in sides]
    return Task(name, tables, [np.array([number for _, number in side], np.int64) for side in sides])
