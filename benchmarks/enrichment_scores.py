"""Precision, recall and F1 of filled cells and of spans, against a task's answers."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import product
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq

type Words = tuple[str, ...]
type Rows = list[dict[str, Any]]
type Scores = dict[str, tuple[float, float, float]]

UNCOUNTED = {"a", "an", "the", "of", "and", "or", "in", "on", "to", "for", "with", "your", "their", "its"}


def words_of(value: str) -> Words:
    """Without case, punctuation, small words and plural endings."""
    words = re.findall(r"\w+[+#]*", unicodedata.normalize("NFKC", value).casefold())
    return tuple(w[:-1] if len(w) > 3 and w[-1] == "s" != w[-2] else w for w in words if w not in UNCOUNTED)


def answers(task: Path) -> dict[tuple[str, str], set[Words]]:
    cells = defaultdict(set)
    for cell in pq.read_table(task / "cells.parquet").to_pylist():
        cells[cell["subject"], cell["column_name"]] |= {words_of(cell["value"])} - {()}
    return dict(cells)


def overlapping(true: Iterable[Words], found: Iterable[Words]) -> int:
    """How many pairs share half of their words, the closest first and each value once."""
    pairs = [(2 * len({*a} & {*b}) / (len({*a}) + len({*b})), a, b) for a, b in product(true, found)]
    paired: dict[Words, Words] = {}
    for shared, a, b in sorted(pairs, reverse=True):
        if shared >= 0.5 and a not in paired and b not in paired.values():
            paired[a] = b
    return len(paired)


def cell_scores(task: Path, enriched: Rows) -> Scores:
    """A single-valued cell counts once, and is right if it is any of its answers."""
    subject, *columns = pq.read_schema(task / "table.parquet")
    truth, rows, counts = answers(task), {row[subject.name]: row for row in enriched}, Counter[str]()
    for name, column in product({name for name, _ in truth}, columns):
        is_list, cell = column.type.num_fields > 0, rows[name][column.name]
        found = {words_of(value) for value in (cell or [] if is_list else [cell or ""])} - {()}
        true = truth.get((name, column.name), set())
        counts.update(found=len(found), true=len(true) if is_list else bool(true))
        counts.update(cell_exact=len(true & found), cell_overlap=overlapping(true, found))
    return {kind: _scores(counts[kind], counts["found"], counts["true"]) for kind in ("cell_exact", "cell_overlap")}


def span_scores(task: Path, extracted: Rows) -> Scores:
    """Spans are paired in the order of nervaluate 0.1.8, which the THOR paper used."""
    answered = pq.read_table(task / "spans.parquet").to_pylist()
    truth, counts = _by_document(answered), Counter(true=len(answered))
    for document, spans in _by_document(extracted).items():
        true, paired = truth.get(document, []), set()
        counts["found"] += len(spans)
        for span in spans:
            touching = (one for one in true if one[:2] == span[:2] or (_touch(one, span) and one not in paired))
            if partner := span if span in true else next(touching, None):
                counts.update(true=partner in paired, typed=partner[2] == span[2], halves=1 + (partner[:2] == span[:2]))
                paired.add(partner)
    hits = {"typed": counts["typed"], "partial": counts["halves"] / 2}
    return {kind: _scores(count, counts["found"], counts["true"]) for kind, count in hits.items()}


def _touch(one: tuple[int, int, str], other: tuple[int, int, str]) -> bool:
    return one[0] <= other[1] and other[0] <= one[1]


def _by_document(rows: Rows) -> dict[Any, list[tuple[int, int, str]]]:
    spans = defaultdict(set)
    for row in rows:
        spans[row["doc_id"]].add((row["span_start"], row["span_end"], row["column_name"]))
    return {document: sorted(own) for document, own in spans.items()}


def _scores(hits: float, found: int, true: int) -> tuple[float, float, float]:
    return hits / max(found, 1), hits / max(true, 1), 2 * hits / max(found + true, 1)
