"""What the matching benchmarks share: loading a task, scoring pairs, printing a table."""

import argparse
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from duckdb import DuckDBPyConnection

import gemsql

_models = tempfile.TemporaryDirectory()
MODELS = Path(_models.name)

# How many labels each task gets: the PromptEM paper's numbers, and 500 for the tasks that it lacks.
LABELS = {
    "rel-heter": 57,
    "geo-heter": 250,
    "rel-text": 742,
    "semi-homo": 861,
    "semi-text-w": 554,
    "semi-heter-flat": 124,
    "semi-rel-flat": 131,
    "abt-buy": 500,
    "amazon-google": 500,
    "wdc-computers": 500,
}
FOUND = "CREATE OR REPLACE TABLE found AS SELECT l.id AS left_id, r.id AS right_id FROM "
TABLE_NAMES = {"left": "l", "right": "r"}


def parser_for(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds matching/")
    return parser


def open_task(data: Path, task: str) -> DuckDBPyConnection:
    """Each of the task's files is a table of its name; `left` and `right` are `l` and `r`."""
    con = gemsql.connect(models=MODELS)
    for file in (data / "matching" / task).glob("*.parquet"):
        con.execute(f"CREATE TABLE {TABLE_NAMES.get(file.stem, file.stem)} AS FROM read_parquet(?)", [str(file)])
    return con


def draw_labels(con: DuckDBPyConnection, count: int, seed: int) -> None:
    con.execute(
        "CREATE OR REPLACE TABLE labels AS FROM train ORDER BY hash(left_id, right_id, ?) LIMIT ?", [seed, count]
    )


def one(con: DuckDBPyConnection, query: str) -> Any:
    return con.execute(query).fetchall()[0][0]


def whole_f1(con: DuckDBPyConnection, found: str = "found") -> float:
    hits = f"SELECT count(*) FROM {found} JOIN matches USING (left_id, right_id)"
    return one(con, f"SELECT 200 * ({hits}) / ((SELECT count(*) FROM {found}) + (SELECT count(*) FROM matches))")


def best_f1(con: DuckDBPyConnection, found: str = "found") -> float:
    """At whichever threshold on `score` is best, which no user could know."""
    return one(
        con,
        f"""SELECT max(f1) FROM (
            SELECT 200 * count(m.left_id) OVER w / (count(*) OVER w + (SELECT count(*) FROM matches)) AS f1
            FROM {found} LEFT JOIN matches m USING (left_id, right_id) WINDOW w AS (ORDER BY score DESC))""",
    )


def cluster_f1(con: DuckDBPyConnection, found: str = "found") -> float:
    def pairs(by: str) -> int:
        sizes = f"SELECT count(*) AS n FROM {found} JOIN clusters USING (id) GROUP BY {by}"
        return one(con, f"SELECT sum(n * (n - 1) // 2) FROM ({sizes})")

    return 200 * pairs("cluster_id, cluster") / (pairs("cluster_id") + pairs("cluster"))


def timed(work: Callable[[], Any], repeats: int = 1) -> float:
    """The best of `repeats`, in seconds."""
    seconds = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - started)
    return min(seconds)


def print_row(*cells: Any) -> None:
    print("|", " | ".join(f"{cell:.1f}" if isinstance(cell, float) else str(cell) for cell in cells), "|", flush=True)


def print_header(*names: str) -> None:
    print_row(*names)
    print_row(*["---"] * len(names))
