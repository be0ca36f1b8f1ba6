"""Chooses the columns that count as evidence."""

from collections.abc import Iterable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gemsql.errors import GemsqlError
from gemsql.matching.alignment import unaligned
from gemsql.matching.corpus import Corpus, build_corpus
from gemsql.matching.features import compare
from gemsql.matching.unsupervised import record_cosines
from gemsql.records.bookkeeping import Role, role_of
from gemsql.records.layout import ID, choose_layout
from gemsql.records.leaves import Leaf, Path, Rows, folded

PROBE_RECORDS, PROBE_PAIRS = 2000, 300
# A suspect column is evidence when this share of the likeliest matches, over chance, agrees on it.
MIN_AGREEMENT = 0.3


def without_named(tables: Sequence[Rows], keys: Sequence[str | None], ignore: Iterable[str]) -> list[Rows]:
    """Drops `id`, each table's key, and the columns or `column.field` paths in `ignore`."""
    known = {
        ".".join(folded(path[:length])): folded(path[:length])
        for rows in tables
        for path in [*((name,) for name in rows.columns or ()), *(leaf.path for leaf in rows.leaves)]
        for length in range(1, len(path) + 1)
    }
    named = {ID}
    for name in ignore:
        if str(name).casefold() not in known:
            columns = ", ".join(dict.fromkeys(column for rows in tables for column in rows.columns or ()))
            raise GemsqlError(f"ignore names {name!r}, which is not a column. The columns are: {columns}.")
        named.add(known[name.casefold()])
    return [rows.without(named | {folded((key or "id",))}) for rows, key in zip(tables, keys, strict=True)]


def learn_corpus(tables: Sequence[Rows]) -> Corpus:
    """The tables without their serial numbers, constants and load times, which only blur the rest."""
    roles = [[(leaf, role_of(leaf, rows.filled)) for leaf in rows.leaves] for rows in tables]
    doubted = [{folded(leaf.path) for leaf, role in side if role is not Role.EVIDENCE} for side in roles]
    # What is evidence in one table is evidence in the other, even if few rows make it look constant there.
    trusted = {folded(leaf.path) for side in roles for leaf, role in side if role is Role.EVIDENCE}
    doubted = [paths - trusted for paths in doubted]
    if not all(rows.without(paths).leaves for rows, paths in zip(tables, doubted, strict=True)):
        doubted = [set() for _ in tables]
    corpus = _corpus_without(tables, doubted)
    suspects = [[leaf for leaf, role in side if role is Role.SUSPECT] for side in roles]
    if any(suspects) and (cleared := _cleared(corpus, tables, suspects)) & set().union(*doubted):
        return _corpus_without(tables, [paths - cleared for paths in doubted])
    return corpus


def _corpus_without(tables: Sequence[Rows], dropped: Sequence[set[Path]]) -> Corpus:
    kept = [rows.without(paths) for rows, paths in zip(tables, dropped, strict=True)]
    return build_corpus(choose_layout(kept), kept)


def _cleared(corpus: Corpus, tables: Sequence[Rows], suspects: Sequence[list[Leaf]]) -> set[Path]:
    pair = _likeliest_rows(corpus)
    cleared: set[Path] = set()
    for side, leaves in enumerate(suspects):
        for leaf in leaves:
            values = _values_at(leaf, pair[side])
            for other in tables[-1 - side].leaves:
                theirs = _values_at(other, pair[1 - side])
                agreed = _mentions(values, theirs) - _mentions(values[1:], theirs[:-1])
                if agreed > MIN_AGREEMENT * len(values):
                    cleared |= {folded(leaf.path), folded(other.path)}
    return cleared


def _mentions(values: pa.Array, texts: pa.Array) -> int:
    """How many of `texts` are their value, or hold it as a word, as a description holds an order number."""
    words = pc.utf8_split_whitespace(texts)
    is_word = pc.equal(words.flatten(), values.take(pc.list_parent_indices(words)))
    return int(max(pc.equal(values, texts).true_count, is_word.true_count))


def _likeliest_rows(corpus: Corpus) -> tuple[np.ndarray, np.ndarray]:
    """Row numbers of the most alike pairs, among records that stand for one row."""
    row_of, copies = np.zeros(len(corpus) + 1, np.int64), np.zeros(len(corpus) + 1, np.int64)
    for records in corpus.record_of:
        row_of[records] = np.arange(len(records))
        np.add.at(copies, records, 1)
    sample = corpus.neighbourhoods(PROBE_RECORDS)[1]
    a, b = (ends[sample] for ends in corpus.candidates)
    single = (copies[a] == 1) & (copies[b] == 1)
    a, b = a[single], b[single]
    cosines = record_cosines(compare(unaligned(corpus), corpus.encoded, corpus.encoded, a, b))
    best = np.argsort(-cosines, kind="stable")[: min(PROBE_PAIRS, len(corpus) // 4 + 1)]
    return row_of[a[best]], row_of[b[best]]


def _values_at(leaf: Leaf, rows: np.ndarray) -> pa.Array:
    places = np.minimum(np.searchsorted(leaf.rows, rows), len(leaf.rows) - 1)
    return leaf.values.take(pa.array(places, mask=leaf.rows[places] != rows))
