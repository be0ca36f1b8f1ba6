"""Reads small_tasks.toml."""

import re
import tomllib
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

MARK = re.compile(r"\[([^]|]+)\|(\w+)\]")


@dataclass
class Task:
    table: pa.Table
    documents: pa.Table
    seeds: pa.Table
    spans: list  # (document, start, end, column)


def small_tasks():
    specs = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
    return {name: _task(spec) for name, spec in specs.items()}


def _task(spec):
    names = [*spec["others"], *spec["documents"]]
    columns = {spec["subject"]: names}
    columns |= {name: pa.nulls(len(names), pa.string()) for name in spec["scalars"]}
    columns |= {name: pa.nulls(len(names), pa.list_(pa.string())) for name in spec["lists"]}
    known = spec["scalars"] | spec["lists"]
    seeds = [{"column_name": name, "value": value} for name, values in known.items() for value in values]
    texts, spans = [], []
    for number, (subject, marked) in enumerate(spec["documents"].items()):
        texts.append(MARK.sub(r"\1", marked))
        for mark in MARK.finditer(marked):
            start = len(MARK.sub(r"\1", marked[: mark.start()]))
            spans.append((number, start, start + len(mark[1]), mark[2]))
        spans += [(number, *name.span(), spec["subject"]) for name in re.finditer(f"(?i){subject}s?", texts[-1])]
    documents = pa.table({spec["subject"]: list(spec["documents"]), "text": texts})
    return Task(pa.table(columns), documents, pa.Table.from_pylist(seeds), spans)
