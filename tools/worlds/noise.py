"""What typing, exporting and neglect do to any table."""

import datetime as dt

from worlds.world import Thing, View, World, joined

# Two records of one thing can plainly disagree on these. On a birth date or an amount, they are two things.
MISTAKABLE = {"city", "postcode", "phone", "job", "sex", "sector", "venue", "size", "price", "method", "spec0", "spec1"}
PLACEHOLDERS = ["N/A", "-", "unknown", ""]


def misspelt(world: World, text: str) -> str:
    places = [place for place, character in enumerate(text) if character.isalnum()]
    if len(places) < 3:
        return text
    at = world.choice(places[1:] if world.maybe(0.8) else places)
    other = world.choice("0123456789" if text[at].isdigit() else [c for c in text if c.isalpha()] + [*"aeinrst"])
    edits = [
        other + text[at + 1 :],
        text[at + 1 : at + 2] + text[at] + text[at + 2 :],
        text[at + 1 :],
        text[at:][:1] + text[at:],
    ]
    return text[:at] + world.choice(edits[:2] if text[at].isdigit() and world.maybe(0.85) else edits)


def shortened(world: World, word: str) -> str:
    if len(word) < 6:
        return word
    consonants = word[0] + "".join(letter for letter in word[1:] if letter not in "aeiou")
    return world.choice([word[:3], word[:4] + ".", consonants[:3] + word[-1], consonants])


def with_typo(world: World, value: object, in_numbers: bool) -> object:
    if isinstance(value, dt.date):
        shift = world.choice([1, 2, 3, 10, 20, 30, 31, 61, 365, 730, 3652]) * world.choice([1, -1])
        return value + dt.timedelta(shift) if in_numbers and not isinstance(value, dt.datetime) else value
    if not isinstance(value, str):
        return value
    words = value.split(" ")
    # In a short number a typo makes another number, and nothing could tell.
    open_to = [
        n for n, word in enumerate(words) if len(word) > 2 and (word.isalpha() or (in_numbers and len(word) > 4))
    ]
    if open_to:
        place = world.choice(open_to)
        words[place] = misspelt(world, words[place])
    return " ".join(words)


def noisy(world: World, view: View, level: float) -> View:
    """`level` is 0 for a clean register, 1 for a neglected one, and more for scraped text."""
    typos, gaps = min(level * world.rate("typos", 0.4, 0.9), 0.55), min(level * world.rate("gaps", 0.45, 0.7), 0.4)
    spaces, cuts = level * world.rate("spaces", 0.08, 0.3), level * world.rate("cuts", 0.15, 0.25)
    strays, in_numbers = level * world.rate("strays", 0.4, 0.2), world.pick("number_typos", [True, False])
    mistaken, lost_words = level * world.rate("mistaken", 0.2, 0.4), level * world.rate("lost_words", 0.3, 0.35)
    careless = world.rate("careless", 1, 0.15)
    neglect: dict[str, float] = {}
    earlier: dict[str, list[object]] = {}

    def written(thing: Thing) -> Thing:
        row = view(thing)
        for place, (name, value) in enumerate(row.items()):
            own = neglect.setdefault(name, world.choice([0.2, 1, 1, 2]) * (1 if place else 0.2))
            if value is None:
                continue
            # What tells siblings apart is marked with !, and is seldom left out.
            if len(row) > 2 and world.maybe(gaps * own * (careless if name.endswith("!") else 1)):
                value = world.choice(PLACEHOLDERS) if isinstance(value, str) and world.maybe(0.1) else None
            elif len(row) > 3 and name in MISTAKABLE:
                earlier.setdefault(name, []).append(value)
                value = world.choice(earlier[name]) if world.maybe(mistaken * own) else value
            if isinstance(value, str) and value.count(" ") > 2 and not name.endswith("!") and world.maybe(lost_words):
                value = joined(*(word for word in value.split() if world.maybe(0.7)))
            while world.maybe(typos):
                value = with_typo(world, value, in_numbers)
            if isinstance(value, str) and " " in value:
                value = value.replace(" ", "", 1) if world.maybe(spaces) else value
                value = (
                    value[: world.randrange(2 * len(value) // 3, len(value))]
                    if len(value) > 25 and world.maybe(cuts)
                    else value
                )
            row[name] = value
        if len(row) > 2 and world.maybe(strays):
            target, source = world.sample(list(row), 2)
            row[target], row[source] = joined(row[target], row[source]), None
        return row

    return written


def with_clutter(world: World, view: View, label: str) -> View:
    """Columns that say nothing of who a row is."""
    if not world.pick("clutter", [world.maybe(0.25)]):
        return view
    statuses, words = world.pool([], world.between(2, 30)), world.pool(world.lexicon.words, 300)
    makers = [
        lambda: statuses(),
        lambda: statuses(),
        lambda: world.day(2018, 2026),
        lambda: dt.datetime.combine(world.day(2022, 2026), dt.time()) + dt.timedelta(seconds=world.randrange(86_400)),
        lambda: world.code("??-######"),
        lambda: world.randrange(5),
        lambda: round(world.lognormvariate(4, 1), 2),
        lambda: joined(*(words() for _ in range(world.between(1, 15)))) if world.maybe(0.5) else None,
    ]
    chosen = [world.randrange(len(makers)) for _ in range(world.choice([1, 1, 1, 2, 2, 3, 5, 14]))]
    prefix = world.choice(["", label])
    return lambda thing: view(thing) | {f"{prefix}extra{n}_{kind}": makers[kind]() for n, kind in enumerate(chosen)}
