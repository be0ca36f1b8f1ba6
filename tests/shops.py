"""Generated shops: a flat table against a nested one, with typos, and the truth."""

import json
import random

import pyarrow as pa

SYLLABLES = ["ka", "lo", "mi", "ren", "tor", "vel", "zu", "bri", "dan", "fo", "gal", "hes", "jun", "nix", "pra", "sol"]
TRADES = ["bakery", "garage", "books", "florist", "cafe", "hardware"]
TOWNS = ["Eastmere", "Northwick", "Southam Cross", "Westhollow"]


def shop(rng):
    def word(syllables):
        return "".join(rng.choices(SYLLABLES, k=syllables)).title()

    return {
        "name": f"{word(3)} {rng.choice(TRADES)}",
        "street": f"{rng.randint(1, 99)} {word(2)} Road",
        "town": rng.choice(TOWNS),
        "phone": f"555-{rng.randint(100, 999)}-{rng.randint(1000, 9999)}",
    }


def noisy(record, rng):
    copy = dict(record)
    field = rng.choice(["name", "street", "phone"])
    place = rng.randrange(1, len(copy[field]))
    copy[field] = copy[field][:place] + copy[field][place + 1 :]
    if rng.random() < 0.2:
        copy[rng.choice(["town", "phone"])] = None
    return copy


def nested(record):
    place = {"street": record["street"], "town": record["town"]}
    return {"title": record["name"], "place": json.dumps(place), "phones": [record["phone"]]}


def load(con, rows=120, seed=0):
    """Makes l, r (nested), flat (r with l's columns) and labels. Left id n matches right id 1000 + n, for most n."""
    rng = random.Random(seed)
    shared = rows * 3 // 4
    left = [shop(rng) for _ in range(rows)]
    right = [noisy(record, rng) for record in left[:shared]] + [shop(rng) for _ in range(rows - shared)]
    labels = [(n, 1000 + n + step, 1 - step) for n in range(0, shared, 3) for step in (0, 1)]
    tables = {
        "l": [{"id": n, **record} for n, record in enumerate(left)],
        "r": [{"id": 1000 + n, **nested(record)} for n, record in enumerate(right)],
        "flat": [{"id": 1000 + n, **record} for n, record in enumerate(right)],
        "labels": [dict(zip(("left_id", "right_id", "label"), label, strict=True)) for label in labels],
    }
    _create(con, **tables)
    return {(n, 1000 + n) for n in range(shared)}


def load_with_a_rule_of_meaning(con, seed=0):
    """Equal titles are a match only with two of four words. Each is as rare as the next, so no feature tells them."""
    rng, words = random.Random(seed), ["ka", "lo", "mi", "zu"]
    codes = rng.sample(range(100, 999), 240)
    offers = [{"id": 1000 + n, "title": f"{words[n % 4] * 4} {code}"} for n, code in enumerate(codes)]
    labels = [{"left_id": n, "right_id": 1000 + n, "label": int(n % 4 < 2)} for n in range(len(codes))]
    _create(con, l=[{"id": offer["id"] - 1000, "name": offer["title"]} for offer in offers], r=offers, labels=labels)
    return {(label["left_id"], label["right_id"]) for label in labels if label["label"]}


def _create(con, **tables):
    for name, records in tables.items():
        con.register("_rows", pa.Table.from_pylist(records)).execute(f"CREATE OR REPLACE TABLE {name} AS FROM _rows")
    con.unregister("_rows")


def f1(found, truth):
    return 2 * len(set(found) & truth) / (len(found) + len(truth))
