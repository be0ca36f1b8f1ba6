"""The worlds that the judge is fitted on: any at all, and more of the kinds that are hard or would be rare."""

import random

from worlds import Task, generate
from worlds.buildings import Buildings
from worlds.cases import CASES, PLAIN
from worlds.directories import Directories
from worlds.firms import Firms, Institutions
from worlds.labels import Labels
from worlds.people import People
from worlds.products import Offers
from worlds.works import Films, Works

_CROWDED = {"is_one_table": True, "duplicates": "large"}
_CITED = {"family": Works, "length": (4, 10), "is_album": False, "systems": 5, "own_columns": 0, "notes": 0.4}
_CITED |= {"has_makers": True, "has_venue": True, "has_size": True, "miscounted": 0.2, "strewn": 0.2, "series": 0}
RARE = [
    _CROWDED | {"family": People, "are_public": True, "noise": 1, "systems": 1, "largest": 20, "name_form": "both"},
    _CROWDED | {"family": People, "noise": 1, "largest": 12},
    _CROWDED | {"family": Offers},
    _CROWDED | {"family": Institutions, "largest": 40},
    _CROWDED | {"family": Firms, "chains": 0, "largest": 30},
    _CROWDED | {"family": Works, "noise": 2, "systems": 5, "own_columns": 0},
    _CROWDED | _CITED | {"largest": 60, "noise": 1},
    _CROWDED | _CITED | {"largest": 30, "noise": 2, "recurring": 0},
    {"family": Buildings, "is_one_table": True, "duplicates": "none", "streets": 6, "has_postcode": False},
    {"family": Buildings, "is_one_table": False, "lettered": 0.2, "overlap": 0.8},
    {"family": Films, "is_one_table": False},
    {"family": Films, "is_one_table": False, "overlap": 0.9, "ratio": 1, "again": (0, 0), "rows": 1200},
    {"family": Labels, "is_one_table": False, "overlap": 1},
]
# Of a case's choices, these are drawn anew half of the time.
_LOOSE = ("rows", "overlap", "ratio", "duplicates", "again", "systems", "clutter", "number_typos", "name_form", "a_day")
# Worlds from this seed on teach the second round where the usual number of partners, or a shared home, misleads.
FIRST_MISLEADING = 3200


def _misleading(seed: int, rng: random.Random) -> Task:
    noise = {"noise": 1, "typos": rng.uniform(0.05, 0.45), "gaps": rng.uniform(0, 0.1), "rows": rng.randint(150, 900)}
    shape = {"is_one_table": False, "again": (0, 0), "ratio": 1, "overlap": rng.uniform(0.4, 0.95), "clutter": False}
    bursts = {"bursts": rng.uniform(0.005, 0.1)}
    homes = {"households": rng.uniform(0.2, 0.7), "juniors": rng.uniform(0, 0.2), "typos": rng.uniform(0.03, 0.15)}
    kinds = [
        noise | shape | {"family": Directories},
        noise | shape | bursts | {"family": Directories},
        noise | shape | bursts | {"family": rng.choice([People, Firms, Buildings, Works])},
        noise | {"family": Directories, "clutter": False},
        PLAIN | CASES["households"].fixed | homes | {"rows": 900},
    ]
    return generate(seed, is_quiet=True, **rng.choice(kinds) | {"has_street": True, "has_city": True})


def fitting_world(seed: int) -> Task:
    rng = random.Random(-seed)
    if seed >= FIRST_MISLEADING:
        return _misleading(seed, rng)
    # A few rows give few pairs and cost little, so there are many such worlds.
    if seed % 4 == 3:
        return generate(seed, rows=rng.choice([1, 1, 2, 3, 5, 8, 15, 30]), overlap=rng.choice([0, 0.5, 1]), largest=3)
    if seed % 5 < 2:
        return generate(seed)
    if seed % 5 == 2:
        return generate(seed, **rng.choice(RARE))
    fixed = PLAIN | {"typos": 0.15, "gaps": 0.05} | rng.choice(list(CASES.values())).fixed
    fixed = {
        name: value * rng.uniform(0.1, 1.4) if isinstance(value, float) and name != "overlap" else value
        for name, value in fixed.items()
        if name != "locale" and not (name in _LOOSE and rng.random() < 0.5)
    }
    return generate(seed, is_quiet=rng.random() < 0.6, **fixed)
