"""gemsql.spark against DuckDB on generated people, and on a cluster of processes that loses one of them.

python benchmarks/spark.py [join dedupe failure connect stored] [--rows N ...]
"""

import argparse
import os
import socket
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import chdir, contextmanager, suppress
from pathlib import Path
from unittest.mock import patch

import numpy as np
import psutil
import pyarrow as pa
import pyarrow.parquet as pq
import pyspark
from common import cluster_f1, print_header, print_row, whole_f1
from people import two_tables
from pyspark.sql import SparkSession

import gemsql
import gemsql.spark
from gemsql.bindings.spark import routing, tasks
from gemsql.matching.shards import census

RULES = {"source": "source", "distinct_sources": ["billing"], "merge_on": ["tax_id"], "split_on": ["tax_id"]}
# Rows in the checks of a cluster, and records a task, so few that they take the route of very large tables.
CHECKED_ROWS, CHECKED_TASK = 2000, 3000
CONNECT_SERVER = "org.apache.spark.sql.connect.service.SparkConnectServer"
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


def with_models(spark, rows):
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


def people(spark, rows):
    """DuckDB's tables, with the truth in `matches` and `clusters`, and the same as DataFrames. `t` is `l` and `r`."""
    con, (left, right) = gemsql.connect(), two_tables(rows)
    con.register("ours", left).register("theirs", right).execute("""
        CREATE TABLE matches AS SELECT a.id AS left_id, b.id AS right_id FROM ours a JOIN theirs b USING (person);
        CREATE TABLE l AS SELECT * EXCLUDE person FROM ours;
        CREATE TABLE r AS SELECT * EXCLUDE person FROM theirs;
        CREATE VIEW stacked AS SELECT *, 'billing' AS source FROM ours
            UNION ALL SELECT * REPLACE (-1 - id AS id), 'crm' FROM theirs;
        CREATE TABLE clusters AS SELECT id, person AS cluster FROM stacked;
        CREATE TABLE t AS SELECT * EXCLUDE person,
            if(hash(id) % 3 = 0, (hash(person) % 1e12::BIGINT)::VARCHAR, NULL) AS tax_id FROM stacked""")
    files = {name: os.path.abspath(f"{name}-{rows}.parquet") for name in "lrt"}
    for name, file in files.items():
        con.table(name).write_parquet(file)
    return con, {name: spark.read.parquet(file) for name, file in files.items()}


def joined(frames):
    found = gemsql.spark.join(frames["l"], frames["r"], model=False)
    return found.select("l.id", "r.id").toDF("left_id", "right_id").toArrow()


def deduplicated(frames, **options):
    return gemsql.spark.dedupe(frames["t"], **RULES, **options).select("id", "cluster_id").toArrow()


# Each job in Spark, the same in DuckDB, and its F1.
JOBS = {
    "join": (joined, "SELECT l.id AS left_id, r.id AS right_id FROM gem_join('l', 'r')", whole_f1),
    "dedupe": (
        deduplicated,
        f"SELECT id, cluster_id FROM gem_dedupe('t', {', '.join(f'{k} := {v!r}' for k, v in RULES.items())})",
        cluster_f1,
    ),
}


def cpu_seconds():
    """Of this process and of all that it started."""
    total = 0.0
    for process in (psutil.Process(), *psutil.Process().children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total


def shuffled_bytes(spark):
    context = spark.sparkContext._jsc.sc()
    context.listenerBus().waitUntilEmpty()
    executors = context.statusStore().executorList(False)
    return sum(executors.apply(n).totalShuffleWrite() for n in range(executors.size()))


def growth(name, sizes):
    """On a cluster of one executor process."""
    run, query, f1 = JOBS[name]
    with session("local-cluster[1,1,1200]", "1200m") as spark:
        con, frames = people(spark, CHECKED_ROWS)
        with patch.object(tasks, "RECORDS_PER_TASK", CHECKED_TASK):
            # This only starts the workers and loads the code.
            run(frames)
            con.execute(query)
        print_header("Job", "Rows a side", "F1", "DuckDB's", "s", "CPU s", "DuckDB's", "Shuffle, MB")
        for rows in sizes:
            con, frames = people(spark, rows)
            before = np.array([time.perf_counter(), cpu_seconds(), shuffled_bytes(spark)])
            con.register("found", run(frames))
            seconds, cpu, shuffled = [time.perf_counter(), cpu_seconds(), shuffled_bytes(spark)] - before
            started = time.process_time()
            con.execute(f"CREATE OR REPLACE TABLE expected AS {query}")
            theirs, scores = time.process_time() - started, (f"{f1(con, t):.2f}" for t in ("found", "expected"))
            print_row(name, f"{rows:,}", *scores, seconds, cpu, theirs, shuffled / 1e6)


def failure():
    """Kills one of two executors, with its Python workers, half way through a run."""
    with session("local-cluster[2,1,600]", "600m") as spark, patch.object(tasks, "RECORDS_PER_TASK", CHECKED_TASK):
        con, frames = people(spark, CHECKED_ROWS)
        tracker = spark.sparkContext.statusTracker()
        expected = deduplicated(frames).sort_by("id")
        jobs, killed = max(tracker.getJobIdsForGroup()), []

        def kill():
            while max(tracker.getJobIdsForGroup()) < 1.5 * jobs or not tracker.getActiveStageIds():
                time.sleep(0.01)
            ours = (one for one in psutil.Process().children(recursive=True) if one.status() != psutil.STATUS_ZOMBIE)
            executor = next(one for one in ours if "CoarseGrainedExecutorBackend" in " ".join(one.cmdline()))
            for process in (executor, *executor.children(recursive=True)):
                process.kill()
            killed.append(max(tracker.getJobIdsForGroup()) - jobs)

        threading.Thread(target=kill, daemon=True).start()
        found = deduplicated(frames).sort_by("id")
        con.register("found", found)
        print(f"An executor was killed in job {killed[0]} of {jobs}. F1 {cluster_f1(con):.2f}; ", end="")
        print(f"the same clusters as without: {found == expected}")


def connect():
    """Through a Spark Connect server that this process starts."""
    with connect_session() as spark, patch.object(tasks, "RECORDS_PER_TASK", CHECKED_TASK):
        con, frames = people(spark, CHECKED_ROWS)
        for name, (run, query, f1) in JOBS.items():
            con.register("found", found := run(frames)).execute(f"CREATE OR REPLACE TABLE expected AS {query}")
            print(f"{name} in {type(spark).__module__}: F1 {f1(con):.2f}, and DuckDB's {f1(con, 'expected'):.2f}")
        decisions = spark.createDataFrame([(0, 1, True)], "left_id long, right_id long, label boolean")
        con.register("next", deduplicated(frames, previous=spark.createDataFrame(found), decisions=decisions))
        print("With previous and one decision:", con.execute("FROM gem_changes('found', 'next')").fetchall())


def stored(sizes):
    with session("local[*]", "3g") as spark:
        print_header("Job", "Rows", "DuckDB, s", "Spark, s", "Same rows")
        # The first size only starts the workers and loads the code.
        for rows in (0, *sizes):
            with tempfile.TemporaryDirectory() as folder, chdir(folder):
                for job, *measured in with_models(spark, rows or 200):
                    if rows:
                        print_row(job, f"{rows:,}", *measured)


def settings(master, memory):
    return {
        "spark.master": master,
        "spark.driver.host": "127.0.0.1",
        "spark.driver.memory": "700m" if "cluster" in master else memory,
        "spark.executor.memory": memory,
        "spark.sql.shuffle.partitions": "4",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
    }


def session(master, memory):
    return SparkSession.builder.config(map=settings(master, memory)).getOrCreate()


@contextmanager
def connect_session():
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    binding = {"spark.connect.grpc.binding.address": "127.0.0.1", "spark.connect.grpc.binding.port": port}
    options = [f"--conf={name}={value}" for name, value in (settings("local[1]", "1g") | binding).items()]
    command = ["bin/spark-submit", *options, "--class", CONNECT_SERVER, "spark-internal"]
    with open("server.log", "w") as log, subprocess.Popen(command, stdout=log, stderr=log) as server:
        try:
            # The client waits for the server to start.
            with SparkSession.builder.remote(f"sc://127.0.0.1:{port}").getOrCreate() as spark:
                yield spark
        finally:
            server.terminate()


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("part", choices=[*JOBS, "failure", "connect", "stored"], help="each starts a Spark of its own")
    parser.add_argument("--rows", type=int, nargs="+", help="rows in each table")
    parser.add_argument("--buckets", type=int, help="count tokens in so few buckets, to act out far larger tables")
    given = parser.parse_args()
    census.MOST_BUCKETS = given.buckets or census.MOST_BUCKETS
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        # A local cluster's workers write under Spark's home.
        for part in ("bin", "jars", "python"):
            Path(part).symlink_to(Path(pyspark.__file__).with_name(part))
        os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
        os.environ |= {"SPARK_HOME": folder, "SPARK_SCALA_VERSION": "2.13", "SPARK_LOCAL_IP": "127.0.0.1"}
        if given.part in JOBS:
            growth(given.part, given.rows or [60_000, 200_000, 600_000])
        elif given.part == "stored":
            stored(given.rows or [10_000, 40_000])
        else:
            {"failure": failure, "connect": connect}[given.part]()


if __name__ == "__main__":
    main()
