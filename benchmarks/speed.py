"""Speed, each figure beside its peer in the same run.

python benchmarks/speed.py --data DIR [splink million dedupe plain roberta cold]
"""

import resource
import subprocess
import sys
from itertools import product
from pathlib import Path

import numpy as np
import pyarrow as pa
from common import FOUND, LABELS, MODELS, cluster_f1, draw_labels, one, open_task, parser_for, timed, whole_f1
from duckdb import DuckDBPyConnection
from people import two_tables
from residents import add_two_tables

import gemsql
from gemsql.matching.join_index import DIMENSIONS, BoxJoin

GEM_JOIN = FOUND + "gem_join('l', 'r')"
PLAIN_JOIN = FOUND + "l JOIN r ON gem_match(l, r, model := 'm')"


def generated(rows: int, clustered: float = 0.0, seed: int = 0) -> DuckDBPyConnection:
    con = gemsql.connect(models=MODELS)
    for name, table in zip("lr", two_tables(rows, seed, clustered), strict=True):
        con.register(f"{name}_truth", table).execute(
            f"CREATE TABLE {name} AS SELECT * EXCLUDE person FROM {name}_truth"
        )
    con.execute(
        "CREATE TABLE matches AS SELECT l.id AS left_id, r.id AS right_id FROM l_truth l JOIN r_truth r USING (person)"
    )
    return con


def peak_memory() -> str:
    return f"peak memory {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20:.1f} GB"


def splink(_: Path, sizes: tuple[int, ...] = (200_000,)) -> None:
    from peers import run_splink, splink_plan

    for rows, make in product(sizes, (generated, residents)):
        con, repeats = make(rows), 2 if rows < 500_000 else 1
        con.execute("WITH a AS (FROM l LIMIT 60_000), b AS (FROM r LIMIT 60_000) FROM gem_join('a', 'b')").fetchall()
        ours = timed(lambda con=con: con.execute(GEM_JOIN), repeats)
        theirs = timed(lambda con=con: run_splink(con, splink_plan("generated"), ["l", "r"]), repeats)
        print(f"{rows:,} a side, {make.__name__}: gem_join {ours:.2f} s, F1 {whole_f1(con):.2f}; ", end="")
        print(f"Splink {theirs:.2f} s, F1 {whole_f1(con, 'peer'):.2f}; {theirs / ours:.1f} times", flush=True)


def million(data: Path) -> None:
    splink(data, (1_000_000,))


def residents(rows: int) -> DuckDBPyConnection:
    return add_two_tables(gemsql.connect(models=MODELS), rows)


def dedupe(data: Path) -> None:
    from peers import SPLINK_COLUMNS, run_splink, splink_plan

    for task in ("people-50k", "customers"):
        con = open_task(data, task)
        con.execute(f"CREATE TABLE clean AS SELECT id, {SPLINK_COLUMNS[task][0]} FROM records")
        ours = timed(lambda con=con: con.execute("CREATE OR REPLACE TABLE found AS FROM gem_dedupe('records')"), 3)
        theirs = timed(lambda con=con, task=task: run_splink(con, splink_plan(task), ["clean"]), 2)
        print(f"{task}: gem_dedupe {ours:.2f} s, F1 {cluster_f1(con):.1f}; ", end="")
        print(f"Splink {theirs:.2f} s, F1 {cluster_f1(con, 'peer'):.1f}; {theirs / ours:.1f} times", flush=True)


def plain(_: Path) -> None:
    rows = 100_000
    con = generated(rows, clustered=0.1)
    gemsql.train(generated(20_000, clustered=0.1, seed=1), "l", "r", name="m", recipe="instant")
    other = timed(lambda: con.execute(PLAIN_JOIN))
    print(f"An instant model of 20,000 other people: {other:.1f} s, F1 {whole_f1(con):.1f}")

    report = gemsql.train(con, "l", "r", name="m")
    recall, reached = BoxJoin.recall, []
    BoxJoin.recall = lambda join, left, right: reached.append(1) or recall(join, left, right)
    ours = timed(lambda: con.execute(PLAIN_JOIN))
    print(f"A default model of these tables, trained in {report.seconds:.0f} s: {ours:.1f} s, F1 {whole_f1(con):.1f}")
    print(f"{len(reached):,} pairs reach Python, {one(con, 'SELECT count(*) FROM found'):,} match; {peak_memory()}")

    con.create_function(
        "nothing", lambda a, b: pa.array(np.zeros(len(a), bool)), None, "BOOLEAN", type="arrow", null_handling="special"
    )
    sample = "SELECT count(*) FROM (FROM l LIMIT 4096) l JOIN (FROM r LIMIT 4096) r ON nothing(l, r)"
    every_pair = timed(lambda: con.execute(sample).fetchall()) * (rows / 4096) ** 2
    print(
        f"A UDF that only receives every pair: {every_pair:.0f} s, from a sample; {every_pair / ours:.0f} times as long"
    )

    points = ", ".join(f"(random() * 1e9)::INTEGER AS p{n}" for n in range(DIMENSIONS))
    for side in "lr":
        con.execute(f"CREATE TABLE {side}_boxes AS SELECT id * 0 AS zero, {points} FROM {side}")
    overlap = " AND ".join(f"l.p{n} <= r.p{n} + 1 AND -l.p{n} <= 1 - r.p{n}" for n in range(DIMENSIONS))
    boxes = timed(
        lambda: con.execute(
            f"SELECT count(*) FROM l_boxes l JOIN r_boxes r ON l.zero = r.zero AND {overlap}"
        ).fetchall()
    )
    print(f"DuckDB's box comparisons alone: {boxes:.1f} s; the join takes {ours / boxes:.2f} times that")


def roberta(data: Path) -> None:
    import torch
    import transformers

    transformers.logging.set_verbosity_error()
    name = "FacebookAI/roberta-base"
    tokenizer, model = (
        transformers.AutoTokenizer.from_pretrained(name),
        transformers.AutoModel.from_pretrained(name).eval(),
    )
    for task in ("rel-text", "semi-text-w", "wdc-computers"):
        con = open_task(data, task)
        draw_labels(con, LABELS[task], 0)
        gemsql.train(con, "l", "r", labels="labels", name="m")
        ours = timed(lambda con=con: con.execute(PLAIN_JOIN), 2)
        texts = con.execute(
            """SELECT gem_serialize(l), gem_serialize(r) FROM (FROM train ORDER BY hash(left_id, right_id) LIMIT 96)
            JOIN l ON l.id = left_id JOIN r ON r.id = right_id
            ORDER BY length(gem_serialize(l)) + length(gem_serialize(r))"""
        ).fetchall()

        def score_sample(texts: list = texts) -> None:
            with torch.inference_mode():
                for start in range(0, len(texts), 8):
                    model(**tokenizer(texts[start : start + 8], padding=True, truncation=True, return_tensors="pt"))

        theirs = timed(score_sample) / len(texts) * 10 * one(con, "SELECT count(*) FROM l")
        print(f"{task}: plain join {ours:.2f} s; roberta-base {theirs:.0f} s, from a sample; {theirs / ours:.0f} times")


def cold(_: Path) -> None:
    con = generated(500)
    gemsql.train(con, "l", "r", name="m")
    for side in "lr":
        con.execute(f"COPY {side} TO '{MODELS / side}.parquet'")
    left, right = (f"'{MODELS / side}.parquet'" for side in "lr")
    match = f"SELECT gem_match(l, r, model := 'm') FROM {left} l, {right} r WHERE l.id = 0 AND r.id = 0"
    for title, query in (
        ("register", "SELECT 1"),
        ("500 x 500 gem_join", f"FROM gem_join({left}, {right})"),
        ("one gem_match", match),
    ):
        script = f"import gemsql; gemsql.connect(models={str(MODELS)!r}).execute({query!r}).fetchall()"
        seconds = timed(lambda script=script: subprocess.run([sys.executable, "-c", script], check=True), 3)
        print(f"{title}, from a cold process: {seconds:.2f} s")


PARTS = {part.__name__: part for part in (splink, million, dedupe, plain, roberta, cold)}

if __name__ == "__main__":
    parser = parser_for(__doc__)
    parser.add_argument("parts", nargs="*", default=list(PARTS))
    args = parser.parse_args()
    if len(args.parts) == 1:
        PARTS[args.parts[0]](args.data)
    else:
        # A process each, so that each has its own peak memory.
        for part in args.parts:
            subprocess.run([sys.executable, __file__, "--data", args.data, part], check=True)
