"""The public tasks, and further tasks made from each: fewer rows, partners or columns, and one table for two."""

import random
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from worlds import Task

# Tasks that share records are in one fold. The names tasks are spread over the folds by `fold_of`.
FOLDS = (
    ("abt-buy", "cora", "people-50k"),
    ("dblp-acm", "alaska-cameras", "nyc-nonprofits"),
    ("imdb-tmdb", "imdb-dbpedia", "affiliations", "musicbrainz-20k"),
)
# Only ever measured. The first is under the GPL, and the others are generated.
NEVER_FITTED = ("tariffs-es", "customers", "febrl4")
VARIANTS, VARIANTS_OF_NAMES = 24, 6


def task_names(data: Path) -> list[str]:
    names = sorted(f"names/{path.name}" for path in (data / "matching" / "names").iterdir())
    return [*names, "names-hospital", *(name for fold in FOLDS for name in fold), *NEVER_FITTED]


def fold_of(name: str) -> int | None:
    if name.startswith("names"):
        # By the first letter, which keeps stadium with sportfacility.
        return ord(name[len("names/")]) % len(FOLDS)
    return next((number for number, fold in enumerate(FOLDS) if name in fold), None)


def load(data: Path, name: str) -> Task:
    def read(table: str) -> pa.Table:
        return pq.read_table(data / "matching" / name / f"{table}.parquet")

    if (data / "matching" / name / "records.parquet").exists():
        return Task(
            name,
            [read("records").sort_by("id").drop_columns("id")],
            [read("clusters").sort_by("id")["cluster"].to_numpy()],
        )
    tables, matches = [read(side).sort_by("id") for side in ("left", "right")], read("matches")
    a, b = (
        np.searchsorted(table["id"], matches[ids]) for table, ids in zip(tables, ("left_id", "right_id"), strict=True)
    )
    count = sum(map(len, tables))
    things = connected_components(
        coo_array((np.ones(len(a)), (a, b + len(tables[0]))), (count, count)), directed=False
    )[1]
    return Task(name, [table.drop_columns("id") for table in tables], np.split(things, [len(tables[0])]))


def stacked(task: Task) -> Task:
    table = pa.concat_tables(task.tables, promote_options="permissive")
    return Task(task.name, [table], [np.concatenate(task.things)])


def variants(task: Task) -> Iterator[Task]:
    rng = random.Random(task.name)
    is_names = task.name.startswith("names")
    if sum(map(len, task.tables)) < 25_000:
        yield task
    for number in range(1, VARIANTS_OF_NAMES if is_names else VARIANTS):
        own = thinned(task, rng, rng.choice([3000, 6000] if is_names else [800, 2000, 4000, 8000]))
        if rng.random() < 0.35:
            own = _without_a_column(own, rng)
        if number % 3 == 0 and not is_names:
            own = stacked(own) if len(own.tables) == 2 else _split(own, rng)
        yield own


def _taken(task: Task, kept: list[np.ndarray]) -> Task:
    tables = [table.filter(own) for table, own in zip(task.tables, kept, strict=True)]
    return Task(task.name, tables, [things[own] for things, own in zip(task.things, kept, strict=True)])


def thinned(task: Task, rng: random.Random, rows: int) -> Task:
    """Some of the things, and some of each one's rows."""
    draw = np.random.default_rng(rng.randrange(2**32)).random
    shares = [rng.choice([1, 1, 1, 0.7, 0.4]) for _ in task.tables]
    wanted = draw(max(map(np.max, task.things)) + 1) < rows / np.dot(shares, list(map(len, task.tables)))
    return _taken(
        task, [wanted[own] & (draw(len(own)) < share) for own, share in zip(task.things, shares, strict=True)]
    )


def _without_a_column(task: Task, rng: random.Random) -> Task:
    """Never the one with the most text, without which the labels could not be told."""
    tables = []
    for table in task.tables:
        spare = sorted(table.column_names, key=lambda name: table[name].nbytes)[:-1]
        tables.append(table.drop_columns(rng.choice(spare)) if len(spare) > 1 else table)
    return Task(task.name, tables, task.things)


def _split(task: Task, rng: random.Random) -> Task:
    """A register with one row for most things, against the other rows, or one of them."""
    draw, (things,) = np.random.default_rng(rng.randrange(2**32)), task.things
    order, place = draw.permutation(len(things)), np.empty(len(things), int)
    order = order[np.argsort(things[order], kind="stable")]
    place[order] = np.arange(len(things)) - np.searchsorted(things[order], things[order])
    left = (place == 0) & (draw.random(len(things)) < rng.choice([0.6, 0.9, 1]))
    return _taken(
        Task(task.name, task.tables * 2, task.things * 2), [left, (place > 0) & (place <= rng.choice([1, 1, 99]))]
    )
