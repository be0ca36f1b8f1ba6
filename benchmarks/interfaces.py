"""The same calls through Python, the CLI, dbt and Spark, on tables of awkward shapes.

python benchmarks/interfaces.py [--shapes people long wide skewed]
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from common import FOUND, print_header, print_row, timed, whole_f1
from people import two_tables
from spark import session

import gemsql
import gemsql.spark

PROGRAMS = Path(sys.executable).parent
GEM_JOIN = "gem_join('left.parquet', 'right.parquet')"
CALLS = {
    "gem_join": f"FROM {GEM_JOIN}",
    "gem_profile": "FROM gem_profile('left.parquet', 'right.parquet')",
    "gem_dedupe": "FROM gem_dedupe('both.parquet', previous := 'clustered.parquet')",
    "gem_links": "FROM gem_links('both.parquet')",
    "gem_golden": "FROM gem_golden('clustered.parquet')",
    "gem_changes": "FROM gem_changes('clustered.parquet', 'clustered.parquet')",
    "gem_search": "SELECT gem_search('people', t) AS hits FROM (FROM 'right.parquet' LIMIT 1000) t",
}
PLAIN_JOIN = "'left.parquet' l JOIN 'right.parquet' r ON gem_match(l, r)"
DBT_FILES = {
    "dbt_project.yml": "{name: timed, profile: timed, flags: {send_anonymous_usage_stats: false}}",
    "profiles.yml": "timed: {target: t, outputs: {t: {type: duckdb, plugins: [{module: gemsql.bindings.dbt}]}}}",
    **{f"models/{name}.sql": "{{ config(materialized='table') }} " + query for name, query in CALLS.items()},
}


def noise(rows: int, words: int, rng: np.random.Generator) -> list[str]:
    vocabulary = np.array(["".join(letters) for letters in rng.choice(list("abcdefghijklmnop"), (20_000, 6))])
    return [" ".join(line) for line in vocabulary[rng.zipf(1.3, (rows, words)) % len(vocabulary)]]


def long(tables: list[pa.Table]) -> list[pa.Table]:
    """A note of 500 words about each person, of which each table has an overlapping part."""
    notes = noise(max(max(table["person"].to_pylist()) for table in tables) + 1, 700, np.random.default_rng(0))
    parts = slice(None, 3500), slice(1400, None)
    return [
        table.append_column("note", pa.array([notes[person][part] for person in table["person"].to_pylist()]))
        for table, part in zip(tables, parts, strict=True)
    ]


def wide(tables: list[pa.Table]) -> list[pa.Table]:
    """300 further columns of small numbers, a tenth of which differ between the tables."""
    rng = np.random.default_rng(0)
    values, widened = rng.integers(0, 1000, (300, 2 * len(tables[0]))), []
    for table in tables:
        own = values[:, table["person"].to_numpy()]
        own = np.where(rng.random(own.shape) < 0.05, rng.integers(0, 1000, own.shape), own)
        extra = {f"measure_{place}": column for place, column in enumerate(own)}
        widened.append(pa.table(dict(zip(table.column_names, table.columns, strict=True)) | extra))
    return widened


def skewed(tables: list[pa.Table]) -> list[pa.Table]:
    """Half of the people share one surname, city and postcode."""
    common = {"surname": "smith", "city": "springfield", "postcode": "10001"}
    return [
        pa.table(
            {
                name: pc.if_else(table["person"].to_numpy() % 2 == 0, common[name], table[name])
                if name in common
                else table[name]
                for name in table.column_names
            }
        )
        for table in tables
    ]


SHAPES = {"people": (20_000, list), "long": (2_000, long), "wide": (2_000, wide), "skewed": (20_000, skewed)}


def run(program: str, *arguments: str) -> float:
    return timed(lambda: subprocess.run([PROGRAMS / program, *arguments], check=True, capture_output=True))


def measure(spark, shape: str) -> None:
    rows, reshape = SHAPES[shape]
    con, (a, b) = gemsql.connect(models="gem_models"), reshape(two_tables(rows))
    con.register("a", a).register("b", b)
    con.execute("CREATE TABLE matches AS SELECT a.id AS left_id, b.id AS right_id FROM a JOIN b USING (person)")
    for name, table in (("left", a), ("right", b)):
        pq.write_table(table.drop_columns("person"), f"{name}.parquet")
    Path("models").mkdir()
    for name, text in DBT_FILES.items():
        Path(name).write_text(text)

    con.execute(f"""{FOUND}{GEM_JOIN};
        COPY (FROM 'left.parquet' UNION ALL SELECT * REPLACE (-1 - id AS id) FROM 'right.parquet') TO 'both.parquet';
        COPY (FROM gem_dedupe('both.parquet')) TO 'clustered.parquet'""")
    gemsql.index(con, "left.parquet", name="people")
    run("dbt", "run")
    results = json.loads(Path("target/run_results.json").read_text())["results"]
    in_dbt = {model["unique_id"].rpartition(".")[2]: model["execution_time"] for model in results}
    for name, query in CALLS.items():
        stored = f"CREATE OR REPLACE TABLE result AS {query}"
        seconds = timed(lambda stored=stored: con.execute(stored)), run("gemsql", "sql", stored), in_dbt[name]
        print_row(shape, name, *seconds, whole_f1(con) if name == "gem_join" else "")
    training = run("gemsql", "train", "left.parquet", "right.parquet", "--recipe", "instant")
    frames = [spark.read.parquet(os.path.abspath(f"{name}.parquet")) for name in ("left", "right")]
    plain = [
        timed(lambda: con.execute(FOUND + PLAIN_JOIN)),
        run("gemsql", "sql", f"SELECT l.id, r.id FROM {PLAIN_JOIN}"),
    ]
    in_spark = timed(lambda: gemsql.spark.join(*frames, models="gem_models").count(), 2)
    print_row(shape, f"gem_match (training {training:.1f}, Spark {in_spark:.1f})", *plain, "", whole_f1(con))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shapes", nargs="+", default=list(SHAPES), choices=SHAPES)
    shapes, spark = parser.parse_args().shapes, session("local[*]", "3g")
    print_header("Shape", "Function", "Python, s", "CLI", "dbt's model", "F1")
    for shape in shapes:
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            measure(spark, shape)
    spark.stop()


if __name__ == "__main__":
    main()
