"""Times gemsql.spark against plain DuckDB on generated tables, and checks that both give the same rows.

python benchmarks/spark.py [--rows 10000 40000]
"""

import argparse
import os
import sys
import tempfile
import time
from contextlib import chdir
from unittest.mock import patch

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from people import two_tables
from pyspark.sql import SparkSession

import gemsql
import gemsql.spark
from gemsql.bindings.spark import routing

VALUES = {
    "material": ["oak", "steel", "leather", "pine", "brass", "walnut", "glass", "bamboo"],
    "color": ["brown", "black", "green", "white", "gold", "grey", "blue", "red"],
}
SHEET = "Item {} is made of {}. Its color is {}. It ships flat in one box, and can be returned within thirty days."
PLAIN_JOIN = "SELECT l.id, r.id, gem_score(l, r) FROM 'left.parquet' l JOIN 'right.parquet' r ON gem_match(l, r)"
# So few that these small tables take the route of very large ones.
SMALL_TASKS = 200


def write_tables(rows):
    for name, table in zip(("left", "right"), two_tables(rows), strict=True):
        pq.write_table(table.drop_columns("person"), f"{name}.parquet")
    rng = np.random.default_rng(0)
    items = [f"P{number}" for number in range(rows)]
    truth = {name: rng.choice(values, rows) for name, values in VALUES.items()}
    gaps = {name: pa.array(values, mask=rng.random(rows) < 0.5) for name, values in truth.items()}
    pq.write_table(pa.table({"item": items, **gaps}), "items.parquet")
    pq.write_table(
        pa.table({"item": items, "text": list(map(SHEET.format, items, *truth.values(), strict=True))}),
        "sheets.parquet",
    )


def timed(run):
    started = time.perf_counter()
    table = run()
    seconds = time.perf_counter() - started
    return seconds, table.rename_columns(["a", "b", "c"]).sort_by([("a", "ascending"), ("b", "ascending")]).to_pylist()


def measure(spark, rows):
    """Yields the job, DuckDB's seconds, Spark's seconds, and whether their rows are equal."""
    write_tables(rows)
    con = gemsql.connect(models="gem_models")
    gemsql.train(con, "left.parquet", "right.parquet", recipe="instant")
    left, right, items, sheets = (
        spark.read.parquet(os.path.abspath(f"{name}.parquet")) for name in ("left", "right", "items", "sheets")
    )

    def join():
        return (
            gemsql.spark.join(left, right, models="gem_models").select("l.id", "r.id", "score").toDF(*"abc").toArrow()
        )

    duckdb_seconds, expected = timed(lambda: con.sql(PLAIN_JOIN).to_arrow_table())
    seconds, found = timed(join)
    yield "join", duckdb_seconds, seconds, found == expected
    with patch.object(routing, "ROWS_PER_TASK", SMALL_TASKS):
        seconds, found = timed(join)
    yield f"join, {SMALL_TASKS} rows a task", duckdb_seconds, seconds, found == expected

    enriched = "FROM thor_enrich('items.parquet', 'sheets.parquet')"
    duckdb_seconds, expected = timed(lambda: con.sql(enriched).to_arrow_table())
    seconds, found = timed(lambda: gemsql.spark.enrich(items, sheets).toArrow())
    yield "enrich", duckdb_seconds, seconds, found == expected


def local_session():
    os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.memory": "3g",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
    }
    return SparkSession.builder.master("local[*]").config(map=settings).getOrCreate()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[10_000, 40_000], help="rows in each table")
    sizes = parser.parse_args().rows
    spark = local_session()
    print("| Job | Rows | DuckDB | Spark | Same rows |\n| --- | --- | --- | --- | --- |")
    # The first size only starts the workers and loads the code.
    for rows in (0, *sizes):
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            for job, duckdb_seconds, seconds, is_same in measure(spark, rows or 200):
                if rows:
                    print(f"| {job} | {rows:,} | {duckdb_seconds:.1f} s | {seconds:.1f} s | {is_same} |", flush=True)
    spark.stop()


if __name__ == "__main__":
    main()
