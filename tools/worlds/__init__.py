"""Generated matching tasks of many kinds, each under a random schema, noise, overlap and rate of duplicates."""

from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa

from worlds.buildings import Buildings
from worlds.firms import Firms, Institutions
from worlds.labels import Labels
from worlds.ledgers import Ledgers
from worlds.noise import noisy, with_clutter
from worlds.people import People
from worlds.products import Offers, Products
from worlds.works import Films, Works
from worlds.world import Thing, View, World

# A family has `things()`, which yields distinct ones without end, and `view(is_partial)`. It is listed by its weight.
FAMILIES = [
    *[People] * 7,
    *[Firms] * 3,
    *[Products] * 5,
    *[Works] * 3,
    *[Buildings, Ledgers, Labels, Offers] * 2,
    Labels,
    Institutions,
    Films,
]


@dataclass(frozen=True)
class Task:
    """One table or two, and the thing that each row stands for."""

    name: str
    tables: list[pa.Table]
    things: list[np.ndarray]


def generate(seed: int, **fixed: Any) -> Task:
    world = World(seed, **fixed)
    kind, rows = world.pick("family", FAMILIES), world.pick("rows", [_size(world)])
    sides = _one_table(world, rows) if world.pick("is_one_table", [True, False]) else _two_tables(world, rows)
    count = 1 + max(max(side) for side in sides)
    family = kind(world, count)
    things, level = list(islice(family.things(), count)), world.pick("noise", [0.1, 0.2, 0.3, 0.3, 0.6, 0.6, 1, 1, 2])
    world.shuffle(things)

    def system(label: str, is_partial: bool) -> View:
        own_level = level if is_partial or world.maybe(0.4) else 0
        return with_clutter(world, noisy(world, family.view(is_partial), own_level), label)

    if len(sides) == 2:
        views = [system("l", world.maybe(0.2)), system("r", True)]
        views[0] = views[1] if world.maybe(0.2) else views[0]
        prefixes = ["", world.choice(["", "other_"])]
        tables = [
            [_named(view(things[n]), prefix) for n in side]
            for side, view, prefix in zip(sides, views, prefixes, strict=True)
        ]
    else:
        tables = [_stacked(world, [things[n] for n in sides[0]], sides[0], system)]
    name = f"{kind.__name__.lower()}-{seed}"
    return Task(name, [_as_table(table) for table in tables], [np.array(side) for side in sides])


def _size(world: World) -> int:
    return (
        world.between(2, 100)
        if world.maybe(0.12)
        else world.between(100, 1200)
        if world.maybe(0.96)
        else world.between(1200, 8000)
    )


def _one_table(world: World, rows: int) -> list[list[int]]:
    shape = world.pick(
        "duplicates",
        ["none", "rare", "rare", "some", "some", "some", "some", "pairs", "most", "most", "large", "large", "large"],
    )
    again = {
        "none": 0,
        "rare": world.uniform(0.002, 0.03),
        "some": world.uniform(0.05, 0.35),
        "most": world.uniform(0.4, 0.8),
    }
    side: list[int] = []
    paired, largest = world.uniform(0.4, 1), world.pick("largest", [world.between(8, 120)])
    while len(side) < rows:
        copies = 1 + world.maybe(paired) if shape == "pairs" else world.between(1, largest) if shape == "large" else 1
        while world.maybe(again.get(shape, 0)):
            copies += 1
        side += [side[-1] + 1 if side else 0] * copies
    return [side]


def _two_tables(world: World, rows: int) -> list[list[int]]:
    overlap = world.pick("overlap", [0, 0.02, 0.1, 0.3, 0.5, 0.7, 0.8, 0.9, 0.9, 1, 1])
    smaller = max(round(rows / world.pick("ratio", [1, 1, 1, 1, 1.3, 2, 4, 10, 40])), 1)
    shared = round(overlap * smaller)
    sides = [list(range(rows)), [*range(shared), *range(rows, rows + smaller - shared)]]
    for side, again in zip(
        sides,
        world.pick(
            "again", [(0, 0)] * 7 + [(0, 0.03), (0.03, 0.03), (0, 0.2), (0, 0.6), (0, 0.6), (0.15, 0.15), (0.6, 0.6)]
        ),
        strict=True,
    ):
        extra = side
        while extra := [thing for thing in extra if world.maybe(again)]:
            side += extra
    # In tables that are otherwise one to one, a few things can have several rows on each side.
    for thing in range(round(shared * world.fixed.get("bursts", 0))):
        for side in sides:
            side += [thing] * world.choice([0, 1, 2, 3, 3, 5])
    return sides


def _stacked(world: World, things: list[Thing], numbers: list[int], system: Any) -> list[Thing]:
    """The rows of one or more systems in one table. Some columns are shared, and others are each system's own."""
    count = world.pick("systems", [1, 1, 1, 1, 2, 2, 3, 5])
    views = [system(f"s{n}", n > 0 or count == 1) for n in range(count)]
    own_columns, names_source, takes_turns = (
        world.rate("own_columns", 1.5, 0.5),
        count > 1 and world.maybe(0.5),
        world.maybe(0.5),
    )
    renamed: dict[tuple[int, str], str] = {}
    rows, source = [], 0
    for place, thing in enumerate(things):
        is_again = place and numbers[place - 1] == numbers[place]
        source = (source + 1) % count if is_again and takes_turns else world.randrange(count)
        row = {
            renamed.setdefault((source, name), f"s{source}_{name}" if world.maybe(own_columns) else name): value
            for name, value in views[source](thing).items()
        }
        rows.append(_named(row, "") | ({"source": f"system {source}"} if names_source else {}))
    return rows


def _named(row: Thing, prefix: str) -> Thing:
    return {prefix + name.removesuffix("!"): value for name, value in row.items()}


def _as_table(rows: list[Thing]) -> pa.Table:
    names = dict.fromkeys(name for row in rows for name in row)
    texts = {name: [None if row.get(name) is None else str(row[name]) for row in rows] for name in names}
    return pa.table({name: pa.array(values, pa.string()) for name, values in texts.items()})
