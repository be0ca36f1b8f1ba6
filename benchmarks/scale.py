"""Time and peak memory of large jobs, each in a process of its own, on a database file.

python benchmarks/scale.py --folder DIR [join dedupe documents]

The folder keeps the generated tables, about 2 GB, and is where jobs spill.
"""

import argparse
import resource
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import duckdb
from common import FOUND, cluster_f1, one, print_header, print_row, timed, whole_f1
from residents import add_one_table, add_two_tables

import gemsql

TEMPORARY = "CREATE OR REPLACE TEMP TABLE"
# Most of a large store of documents is about other things, and only that part is quick enough to time in gigabytes.
DOCUMENT_BYTES, READ_SHARE = 100_000, 0.002


def add_documents(con: duckdb.DuckDBPyConnection, megabytes: int) -> None:
    count = megabytes * 10**6 // DOCUMENT_BYTES
    con.execute(f"""
        CREATE TABLE estates AS SELECT 'Estate ' || n AS estate, if(n % 2, NULL, grape) AS grape, grape AS truth
        FROM (SELECT n, ['Merlot', 'Syrah', 'Riesling', 'Gamay', 'Malbec'][n % 5 + 1] AS grape FROM range(200) t(n));
        CREATE TABLE notes AS SELECT estate, estate || ' grows ' || truth || ' on its slopes.' AS text FROM estates;
        INSERT INTO notes SELECT if(n % {round(1 / READ_SHARE)}, 'Other ' || n, 'Estate ' || n % 200),
            repeat('The cellar was swept in week ' || n || ', and the barrels were counted. ', {DOCUMENT_BYTES // 65})
        FROM range({count}) t(n);
        CREATE VIEW gaps AS SELECT * EXCLUDE truth FROM estates""")


def filled_right(con: duckdb.DuckDBPyConnection) -> float:
    right = "avg((found.grape IS NOT DISTINCT FROM truth)::INT) FILTER (estates.grape IS NULL)"
    return one(con, f"SELECT 100 * {right} FROM found JOIN estates USING (estate)")


JOBS: dict[str, tuple[Callable, str, Callable, list[tuple[int, str | None]]]] = {
    "join": (
        add_two_tables,
        FOUND.replace("TABLE", "TEMP TABLE") + "gem_join('l', 'r')",
        whole_f1,
        [(100_000, None), (1_000_000, None), (1_000_000, "1GB")],
    ),
    "dedupe": (
        add_one_table,
        f"{TEMPORARY} found AS SELECT id, cluster_id FROM gem_dedupe('records')",
        cluster_f1,
        [(100_000, None), (1_000_000, None), (1_000_000, "400MB"), (10_000_000, "4GB")],
    ),
    "documents": (
        add_documents,
        f"{TEMPORARY} found AS FROM thor_enrich('gaps', 'notes')",
        filled_right,
        [(1_000, "1GB"), (3_000, "1GB")],
    ),
}


def generate(job: str, size: int, file: Path) -> None:
    with duckdb.connect(partial := file.with_suffix(".partial"), config={"memory_limit": "3GB"}) as con:
        JOBS[job][0](con.execute("SET enable_progress_bar = false"), size)
    partial.rename(file)


def run(job: str, file: Path, limit: str | None) -> list:
    """With no limit, a small job runs twice, since its first run is mostly loading."""
    _, query, score, _ = JOBS[job]
    con = gemsql.connect(file, read_only=True, config={"memory_limit": limit} if limit else {})
    con.execute("SET enable_progress_bar = false")
    seconds = timed(lambda: con.execute(query), 2 if file.stat().st_size < 2 * 10**7 and not limit else 1)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    return [seconds, f"{peak:.2f}", f"{score(con):.2f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--folder", type=Path, required=True)
    parser.add_argument("--largest", type=int, default=10**9, help="leave out jobs of more rows")
    parser.add_argument("jobs", nargs="*", choices=JOBS)
    args = parser.parse_args()
    print_header("Job", "Rows a table, or MB", "memory_limit", "Seconds", "Peak, GB", "F1, or cells right")
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as apart:
        for job in args.jobs or JOBS:
            for size, limit in (own for own in JOBS[job][3] if own[0] <= args.largest):
                if not (file := args.folder / f"{job}-{size}.duckdb").exists():
                    apart.submit(generate, job, size, file).result()
                print_row(job, f"{size:,}", limit or "", *apart.submit(run, job, file, limit).result())


if __name__ == "__main__":
    main()
