"""Measures thor_enrich and thor_extract through SQL, beside the paper's pipeline on spaczz.

    python benchmarks/enrichment.py --data DIR --scorer score_enrichment.py [accuracy] [unrelated] [speed] [scale]

DIR holds enrichment/TASK/{table,documents,cells,...}.parquet. The scorer is the data's own: a Python file with
score_cells(task, rows) and score_spans(task, spans). `accuracy` and `speed` need spaCy's en_core_web_md, and
`scale` needs Linux.
"""

import argparse
import random
import re
import runpy
import time
import warnings
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa

import gemsql

TASKS = ("disease-valid", "disease-test", "products-computers", "products-home")
SPACZZ_DOCUMENTS = 25


def load(task: Path) -> duckdb.DuckDBPyConnection:
    """The task's inputs as `t`, `documents` and `seeds`. Its answers are left to the scorer."""
    con = gemsql.connect()
    con.execute("SET enable_progress_bar = false")
    con.execute("CREATE TABLE seeds (column_name VARCHAR, value VARCHAR)")
    for name, file in (("t", "table"), ("documents", "documents"), ("seeds", "seeds")):
        if (path := task / f"{file}.parquet").exists():
            con.execute(f"CREATE OR REPLACE TABLE {name} AS FROM read_parquet(?)", [str(path)])
    return con


def rows(con: duckdb.DuckDBPyConnection, query: str) -> list[dict[str, Any]]:
    return list(con.sql(query).to_arrow_table().to_pylist())


def print_table(header: str, lines: Iterable[Iterable[object]]) -> None:
    print(f"\n| {header} |\n|" + " --- |" * (header.count("|") + 1))
    for line in lines:
        print(f"| {' | '.join(map(str, line))} |", flush=True)


def accuracy(data: Path, scorer: dict[str, Any]) -> None:
    metrics = ("cell_exact", "cell_overlap", "typed", "partial")

    def measure(name: str, variant: str) -> list[str]:
        task, con = data / name, load(data / name)
        if variant == "no subject column":
            con.execute("CREATE OR REPLACE TABLE documents AS SELECT doc_id, text FROM documents")
        arguments = f"'t', 'documents', seeds := 'seeds', method := '{'paper' if variant == 'paper' else 'default'}'"
        scores = scorer["score_cells"](task, rows(con, f"FROM thor_enrich({arguments})"))
        if (task / "spans.parquet").exists():
            scores |= scorer["score_spans"](
                task, rows(con, f"SELECT document.doc_id, * FROM thor_extract({arguments})")
            )
        figures = ("{2:.3f} ({0:.2f}, {1:.2f})".format(*scores[key]) if key in scores else "" for key in metrics)
        return [name, variant, *figures]

    runs = [(name, "default") for name in TASKS]
    runs += [(name, variant) for variant in ("no subject column", "paper") for name in TASKS[:2]]
    print_table(f"F1 (precision, recall) | run | {' | '.join(metrics)}", (measure(*run) for run in runs))
    print_table("Share right, by score | 0.1–0.3 | 0.3–0.5 | 0.5–0.7 | 0.7–0.9 | 0.9–1", (
        [name, *calibration(data / name, scorer)] for name in TASKS[1::2]
    ))  # fmt: skip


def calibration(task: Path, scorer: dict[str, Any]) -> list[str]:
    """A mention is right if it shares half of its words with an answer for its cell."""
    con, normalize = load(task), scorer["normalize"]
    answers: dict[tuple[str, str], set[tuple[str, ...]]] = {}
    for subject, column, value in con.execute("FROM read_parquet(?)", [str(task / "cells.parquet")]).fetchall():
        answers.setdefault((subject, column), set()).update({normalize(value)} - {()})
    scored, columns = (set(side) for side in zip(*answers, strict=True))
    found = rows(con, "FROM thor_extract('t', 'documents', seeds := 'seeds', threshold := 0.1)")
    found = [one for one in found if one["subject"] in scored and one["column_name"] in columns]
    right = np.array(
        [
            scorer["overlaps"](answers.get((one["subject"], one["column_name"]), ()), [normalize(one["value"])])
            for one in found
        ]
    )
    band = np.digitize([one["score"] for one in found], [0.3, 0.5, 0.7, 0.9])
    return [f"{right[band == at].mean():.2f} of {(band == at).sum()}" for at in range(5)]


def unrelated(data: Path) -> None:
    def measure(name: str, source: str, everyone: bool) -> str:
        con = load(data / name)
        table, own = con.sql("FROM t").to_arrow_table(), con.sql("FROM documents").to_arrow_table()
        texts = [text for (text,) in load(data / source).sql("SELECT text FROM documents").fetchall()]
        subject, *columns = table.column_names
        before = table.to_pylist()
        chosen = [at for at, row in enumerate(before) if everyone or not any(row[column] for column in columns)]
        names = [before[at][subject] for at in chosen]
        foreign = pa.table({subject: names, "text": random.Random(0).choices(texts, k=len(names))})
        kept = own.filter([name not in names for name in own[subject].to_pylist()]).select([subject, "text"])
        con.register("mixed", pa.concat_tables([foreign, kept.cast(foreign.schema)]))
        after = rows(con, "FROM thor_enrich('t', 'mixed', seeds := 'seeds')")
        cells = [after[at][column] is not None for at in chosen for column in columns if before[at][column] is None]
        return f"{np.mean(cells):.2%}"

    pairs = zip(TASKS[1:], ("products-home", "disease-train", "disease-train"), strict=True)
    print_table(
        "NULL cells filled | documents from | given to every row | given to the empty rows",
        ([name, source, measure(name, source, True), measure(name, source, False)] for name, source in pairs),
    )


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def enrich_seconds(con: duckdb.DuckDBPyConnection, method: str = "default") -> float:
    """Learning included; imports and loading the models, which happen once in a process, are not."""
    query = (
        f"CREATE OR REPLACE TABLE result AS FROM thor_enrich('t', 'documents', seeds := 'seeds', method := '{method}')"
    )
    con.execute(query)
    return median(seconds(lambda: con.execute(query)) for _ in range(3))


def spaczz_rate(con: duckdb.DuckDBPyConnection, flex: str | int) -> float:
    """Words a second of the paper's pipeline: parse, then match each noun phrase against every seed.

    Building the matcher and the syntactic refinement are left out, in its favour.
    """
    import spacy
    from spaczz.matcher import SimilarityMatcher

    nlp = spacy.load("en_core_web_md", exclude=["ner", "lemmatizer"])
    matcher = SimilarityMatcher(nlp.vocab, min_r2=80, flex=flex)
    for column, value in con.sql("FROM seeds").fetchall():
        matcher.add(column, [nlp.make_doc(value.lower())])
    texts = random.Random(0).sample(
        [text for (text,) in con.sql("SELECT text FROM documents").fetchall()], SPACZZ_DOCUMENTS
    )

    def read() -> None:
        for doc in nlp.pipe(texts):
            for phrase in doc.noun_chunks:
                if words := [word.lower_ for word in phrase if not word.is_stop]:
                    matcher(nlp.make_doc(" ".join(words)))

    with warnings.catch_warnings(action="ignore"):
        return sum(len(text.split()) for text in texts) / seconds(read)


def speed(data: Path) -> None:
    def measure(name: str, method: str) -> list[str]:
        con = load(data / name)
        words = sum(len(text.split()) for (text,) in con.sql("SELECT text FROM documents").fetchall())
        rate = words / enrich_seconds(con, method)
        return [f"{method}, {name}, {words:,} words", f"{rate:,.0f}", *(f"{rate / peer:.0f}×" for peer in peers)]

    peers = [spaczz_rate(load(data / "disease-train"), flex) for flex in ("default", 0)]
    print_table(
        f"thor_enrich | words/s | against spaczz ({peers[0]:.0f} words/s) | with flex=0 ({peers[1]:.0f} words/s)",
        (
            measure(*run)
            for run in (("disease-train", "default"), ("disease-test", "default"), ("disease-test", "paper"))
        ),
    )


def scaled_run(task: Path, copies: int, known: int) -> tuple[float, float]:
    """Seconds and peak gigabytes. It runs in a process of its own, so that the peak is its own."""
    con = load(task)
    con.execute(f"CREATE OR REPLACE TABLE documents AS SELECT d.* FROM documents d, range({copies})")
    con.execute(f"""INSERT INTO seeds SELECT a.column_name, a.value || ' ' || b.value AS phrase
        FROM seeds a JOIN seeds b USING (column_name) ORDER BY hash(phrase) LIMIT {known}""")
    taken = enrich_seconds(con)
    # getrusage would report the parent's peak, which survives exec.
    return taken, int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 2**20


def scale(data: Path) -> None:
    def measure(copies: int, known: int) -> list[object]:
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            taken, peak = pool.submit(scaled_run, data / "disease-train", copies, known).result()
        return [copies, f"{known:,}", f"{taken:.1f}", f"{peak:.2f}"]

    runs = ((1, 0), (10, 0), (1, 10_000), (1, 100_000))
    print_table("Copies of disease-train | known values added | seconds | peak GB", (measure(*run) for run in runs))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--scorer", type=Path, help="default: tools/score_enrichment.py beside DIR")
    parser.add_argument("parts", nargs="*", default=["accuracy", "unrelated", "speed", "scale"])
    args = parser.parse_args()
    folder, scorer_file = args.data / "enrichment", args.scorer or args.data.parent / "tools/score_enrichment.py"
    parts: dict[str, Callable[[Path], None]] = {"unrelated": unrelated, "speed": speed, "scale": scale}
    parts["accuracy"] = lambda data: accuracy(data, runpy.run_path(str(scorer_file)))
    if unknown := set(args.parts) - set(parts):
        parser.error(f"unknown part {unknown.pop()!r}; choose from {', '.join(parts)}")
    if "accuracy" in args.parts and not scorer_file.is_file():
        parser.error(f"there is no scorer at {scorer_file}; give its path with --scorer")
    for part in args.parts:
        parts[part](folder)
