"""F1 on the public tasks through SQL, each with a judge that was fitted neither on it nor on its records."""

from collections.abc import Callable
from pathlib import Path
from unittest.mock import patch

import numpy as np
from duckdb import DuckDBPyConnection

import gemsql
from gemsql.matching.scoring import judge
from judge import public

SURE = 0.9
# Their labels lack true pairs, or part pairs that are the same to the letter.
INCOMPLETE = ("imdb-tmdb", "nyc-nonprofits")
AS_ONE_TABLE = ("abt-buy", "dblp-acm")
STEADY = "customers"


def left_out_networks(cache: Path) -> Callable[[str], tuple[judge.Network, ...]]:
    def networks(task: str) -> tuple[judge.Network, ...]:
        rounds = cache.glob("first.onnx"), cache.glob(f"second-{public.fold_of(task)}-*.onnx")
        return tuple(judge.Network(tuple(file.read_bytes() for file in sorted(own))) for own in rounds)

    return networks


def judging_with(networks: tuple[judge.Network, ...]) -> patch:
    return patch.object(judge, "shipped_networks", lambda: networks)


def open_task(data: Path, name: str, models: Path | None = None) -> DuckDBPyConnection:
    con = gemsql.connect(models=models)
    for file in (data / "matching" / name).glob("*.parquet"):
        table = {"left": "l", "right": "r"}.get(file.stem, file.stem)
        con.execute(f"CREATE TABLE {table} AS FROM read_parquet(?)", [str(file)])
    return con


def stack(con: DuckDBPyConnection) -> None:
    """Both sides as `records`, with `matches` as the true pairs."""
    con.execute("""CREATE TABLE records AS FROM l UNION ALL BY NAME SELECT * REPLACE (id + 1000000 AS id) FROM r;
        UPDATE matches SET right_id = right_id + 1000000; DROP TABLE l""")


def has(con: DuckDBPyConnection, table: str) -> bool:
    return (table,) in con.execute("SHOW TABLES").fetchall()


def counts(con: DuckDBPyConnection, options: str = "") -> tuple[int, int, int]:
    """Right pairs, pairs found, and true pairs."""
    pairs = "SELECT a.id AS left_id, b.id AS right_id FROM {0} a JOIN {0} b ON a.{1} = b.{1} AND a.id < b.id"
    if has(con, "l"):
        found = f"SELECT l.id AS left_id, r.id AS right_id FROM gem_join('l', 'r'{options})"
    else:
        con.execute(f"CREATE OR REPLACE TABLE clustered AS SELECT id, cluster_id FROM gem_dedupe('records'{options})")
        found = pairs.format("clustered", "cluster_id")
    if not has(con, "matches"):
        con.execute(f"CREATE TABLE matches AS {pairs.format('clusters', 'cluster')}")
    con.execute(f"CREATE OR REPLACE TABLE found AS {found}")
    sources = "found JOIN matches USING (left_id, right_id)", "found", "matches"
    return con.execute("SELECT " + ", ".join(f"(SELECT count(*) FROM {source})" for source in sources)).fetchall()[0]


def figures(right: int, found: int, true: int) -> list[float]:
    return [100 * right / max(found, 1), 100 * right / max(true, 1), 200 * right / max(found + true, 1)]


def report(data: Path, networks_for: Callable[[str], tuple[judge.Network, ...]]) -> None:
    print(f"| Task | Precision | Recall | F1 | Right above {SURE} |\n| --- | --- | --- | --- | --- |")
    of_names, sure_totals = [], np.zeros(2)
    for name, is_stacked in [(name, False) for name in public.task_names(data)] + [
        (name, True) for name in AS_ONE_TABLE
    ]:
        con = open_task(data, name)
        if is_stacked:
            stack(con)
        with judging_with(networks_for(name)):
            row, sure = figures(*counts(con)), counts(con, f", threshold := {SURE}")
        row.append(figures(*sure)[0])
        sure_totals += np.multiply(sure[:2], name not in INCOMPLETE)
        if name.startswith("names/"):
            of_names.append(row)
        else:
            print_row(name + ", as one table" * is_stacked, row)
    print_row(f"names, mean of {len(of_names)}", np.mean(of_names, axis=0))
    right, sure = sure_totals
    print(f"Right above {SURE}, of {sure:,.0f} pairs with complete labels: {right / sure:.1%}")
    with judging_with(networks_for(STEADY)):
        report_steadiness(open_task(data, STEADY))


def report_steadiness(con: DuckDBPyConnection) -> None:
    con.execute("ALTER TABLE records RENAME TO every; ALTER TABLE clusters RENAME TO truth")
    scores, moved = [], []
    for seed in range(5):
        con.execute(f"""CREATE OR REPLACE TABLE records AS FROM every WHERE hash(id, {seed}) % 20 > 0;
            CREATE OR REPLACE TABLE clusters AS FROM truth SEMI JOIN records USING (id);
            DROP TABLE IF EXISTS matches""")
        scores.append(figures(*counts(con))[2])
        con.execute(f"INSERT INTO records FROM every WHERE hash(id, {seed}) % 20 = 0 ORDER BY id DESC LIMIT 1")
        mates = "SELECT id, list_sort(list(id) OVER (PARTITION BY cluster_id)) AS mates FROM"
        moved += con.execute(f"""SELECT avg((a.mates <> b.mates)::INT) FROM ({mates} clustered) a
            JOIN ({mates} gem_dedupe('records') SEMI JOIN clustered USING (id)) b USING (id)""").fetchall()[0]
    print(f"{STEADY}, five 95% samples: F1 {min(scores):.2f} to {max(scores):.2f}")
    print(f"One more row regroups {np.mean(moved):.3%} of the others, and at most {max(moved):.3%}")


def print_row(name: str, row: list[float]) -> None:
    print("|", " | ".join([name, *(f"{figure:.1f}" for figure in row)]), "|", flush=True)
