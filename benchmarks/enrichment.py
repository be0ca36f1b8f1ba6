"""Measures thor_enrich and thor_extract through SQL, beside the paper's pipeline on spaczz.

    python benchmarks/enrichment.py --data DIR [accuracy] [paper] [calibration] [unrelated] [speed] [reading]

DIR holds enrichment/TASK/{table,documents,cells,...}.parquet. `paper` and `speed` need spaCy's en_core_web_md.
"""

import argparse
import random
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from statistics import median
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa
from enrichment_scores import answers, cell_scores, overlapping, span_scores, words_of

import gemsql
from gemsql.enrichment.finders.reader import Reader
from gemsql.enrichment.targets.columns import Column
from gemsql.enrichment.text.sentences import Prose

TASKS = ("disease-valid", "disease-test", "products-computers", "products-home")
NEW_DOMAINS = ("restaurants-e2e", "crossner-music")
SPACZZ_DOCUMENTS = 15
PROFILES, PROFILES_READ = 10_000, 100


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


def print_accuracy(data: Path, runs: Iterable[tuple[str, str]]) -> None:
    metrics = ("cell_exact", "cell_overlap", "typed", "partial")

    def measure(name: str, variant: str) -> list[str]:
        task, con = data / name, load(data / name)
        subject = con.table("t").columns[0]
        if variant == "no subject column":
            con.execute("CREATE OR REPLACE TABLE documents AS SELECT doc_id, text FROM documents")
        if variant == "names alone":
            con.execute(f"CREATE OR REPLACE TABLE t AS FROM t WHERE COLUMNS(* EXCLUDE {subject}) IS NULL")
            con.execute(f"DELETE FROM documents WHERE {subject} NOT IN (SELECT {subject} FROM t)")
        arguments = f"'t', 'documents', seeds := 'seeds', method := '{'paper' if variant == 'paper' else 'default'}'"
        started = time.process_time()
        scores = cell_scores(task, rows(con, f"FROM thor_enrich({arguments})"))
        taken = time.process_time() - started
        if (task / "spans.parquet").exists():
            scores |= span_scores(task, rows(con, f"SELECT document.doc_id, * FROM thor_extract({arguments})"))
        figures = ("{2:.3f} ({0:.2f}, {1:.2f})".format(*scores[key]) if key in scores else "" for key in metrics)
        return [name, variant, *figures, f"{taken:.0f}"]

    print_table(f"F1 (precision, recall) | run | {' | '.join(metrics)} | CPU seconds", (measure(*run) for run in runs))


def accuracy(data: Path) -> None:
    runs = [(name, "default") for name in (*TASKS, *NEW_DOMAINS)] + [(name, "names alone") for name in NEW_DOMAINS]
    print_accuracy(data, [*runs, ("disease-test", "no subject column")])


def paper(data: Path) -> None:
    print_accuracy(data, [(name, "paper") for name in TASKS[:2]])


def calibration(data: Path) -> None:
    """A mention is right if it shares half of its words with an answer for its cell."""

    def measure(name: str) -> list[str]:
        truth = answers(data / name)
        scored, columns = (set(side) for side in zip(*truth, strict=True))
        found = rows(load(data / name), "FROM thor_extract('t', 'documents', seeds := 'seeds', threshold := 0.1)")
        found = [one for one in found if one["subject"] in scored and one["column_name"] in columns]
        cells = (truth.get((one["subject"], one["column_name"]), ()) for one in found)
        right = np.array([overlapping(cell, [words_of(one["value"])]) for cell, one in zip(cells, found, strict=True)])
        band = np.digitize([one["score"] for one in found], [0.3, 0.5, 0.7, 0.9])
        return [name, *(f"{right[band == at].mean():.2f} of {(band == at).sum()}" for at in range(5))]

    print_table("Share right, by score | 0.1–0.3 | 0.3–0.5 | 0.5–0.7 | 0.7–0.9 | 0.9–1", map(measure, TASKS[1::2]))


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
    """Of all the process's threads on the CPU, so that neither more cores nor a busy machine changes a ratio."""
    started = time.process_time()
    work()
    return time.process_time() - started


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
        (measure("disease-test", method) for method in ("default", "paper")),
    )


def profiles(count: int) -> Iterator[tuple[dict[str, str], str]]:
    """Invented observatories, each with its cells and a document that also holds values which must fill nothing."""
    choose = random.Random(0)

    def word() -> str:
        return "".join(choose.choices(["ka", "lor", "ven", "ti", "mar", "os", "del", "run", "si", "bel"], k=3)).title()

    def person() -> str:
        return f"{choose.choice(['Ida', 'Tomas', 'Lena', 'Omar', 'Vera', 'Paul', 'Nina', 'Hugo'])} {word()}"

    countries = ["Chile", "Spain", "Namibia", "India", "Mexico", "Australia", "Armenia", "Peru", "Italy", "Japan"]
    wordings = {
        "director": "It is led by its director, {}.|Its director is {}.|{} is the director of {name}.|Director: {}.",
        "country": "It stands in the mountains of {}.|{name} is located in {}.|The site is in northern {}.",
        "operator": "It is operated by {}.|{} runs the site.|The operator of {name} is {}.|Day to day it is run by {}.",
        "year_opened": "It opened in {}.|{name} was inaugurated in {}.|It has been open since {}.",
    }
    asides = [
        "The skies are clear on most nights.",
        "Tours leave on the hour, and must be booked ahead.",
        "The dome was repainted in {year}.",
        "A conference in {country} showed its first images.",
        "Its former director, {person}, has retired.",
        "The road is closed in winter.",
    ]
    for number in range(count):
        name = f"{word()} {number} Observatory"
        cells = {"director": person(), "country": choose.choice(countries), "operator": f"{word()} University"}
        cells["year_opened"] = str(choose.randrange(1900, 2020))
        said = [choose.choice(wordings[column].split("|")).format(value, name=name) for column, value in cells.items()]
        others = {"year": choose.randrange(1950, 2025), "country": choose.choice(countries), "person": person()}
        said += [aside.format(**others) for aside in choose.sample(asides, 2)]
        yield {"observatory": name, **cells}, " ".join([f"About {name}.", *choose.sample(said, len(said))])


def reading(_: Path) -> None:
    """From names alone, against asking the reader about every column of every document, with no check."""
    truth, texts = zip(*profiles(PROFILES), strict=True)
    subject, *columns = truth[0]
    con, names = gemsql.connect(), [row[subject] for row in truth]
    con.register("t", pa.table({subject: names} | {name: pa.nulls(PROFILES, pa.string()) for name in columns}))
    con.register("documents", pa.table({subject: names, "text": texts}))
    con.execute("CREATE VIEW few AS FROM documents LIMIT 20; FROM thor_enrich('t', 'few')").fetchall()
    reader = Reader([Column(name, pa.string(), False, True) for name in columns], "auto", {})
    asking = seconds(lambda: reader.read_passages(Prose(texts[:PROFILES_READ]), range(len(columns))))
    asking *= PROFILES / PROFILES_READ
    own = seconds(lambda: con.execute("CREATE TABLE result AS FROM thor_enrich('t', 'documents')"))
    cells = [
        (row[name], true[name]) for row, true in zip(rows(con, "FROM result"), truth, strict=True) for name in columns
    ]
    right, filled = sum(cell == true for cell, true in cells), sum(cell is not None for cell, _ in cells)
    print_table(
        f"{PROFILES:,} documents | CPU seconds | precision | recall",
        [
            [f"the reader on everything, scaled up from {PROFILES_READ}", round(asking), "", ""],
            ["thor_enrich", round(own, 1), f"{right / filled:.3f}", f"{right / len(cells):.3f}"],
            ["ratio", f"{asking / own:.1f}×", "", ""],
        ],
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, required=True)
    parts = {part.__name__: part for part in (accuracy, paper, calibration, unrelated, speed, reading)}
    parser.add_argument("parts", nargs="*", choices=list(parts))
    args = parser.parse_args()
    for part in args.parts or parts:
        parts[part](args.data / "enrichment")
