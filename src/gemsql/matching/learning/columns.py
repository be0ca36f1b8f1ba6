"""Chooses the columns that count as evidence."""

from collections.abc import Iterable, Sequence
from itertools import chain, product

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gemsql.errors import GemsqlError
from gemsql.matching.compare.features import record_cosines, whole_records
from gemsql.matching.compare.field_kinds import find_kinds
from gemsql.matching.search.corpus import Corpus, build_corpus
from gemsql.matching.search.pairs import pair_keys, split_keys
from gemsql.records.bookkeeping import Role, is_prefixed_number, role_of, without_prefixes
from gemsql.records.fields import ID, choose_layout
from gemsql.records.leaves import Leaf, Path, Rows, folded
from gemsql.records.records import normalized

PROBE_RECORDS, PROBE_PAIRS = 5000, 300
# A suspect column is evidence when this share of the likeliest matches, over chance, agrees on it.
MIN_AGREEMENT = 0.3
MIN_SHARED_VALUES = 5
# A column names its rows when it has this many values for each.
NAMING_SHARE = 0.6
CONTACT_KINDS = frozenset({"address", "e-mail", "phone"})


def without_named(tables: Sequence[Rows], keys: Sequence[str | None], ignore: Iterable[str] | None) -> list[Rows]:
    """Drops `id`, each table's key, and the columns or `column.field` paths in `ignore`."""
    known = {
        ".".join(folded(path[:length])): folded(path[:length])
        for rows in tables
        for path in [*((name,) for name in rows.columns or ()), *(leaf.path for leaf in rows.leaves)]
        for length in range(1, len(path) + 1)
    }
    named = {ID}
    for name in ignore or ():
        if str(name).casefold() not in known:
            columns = ", ".join(dict.fromkeys(column for rows in tables for column in rows.columns or ()))
            raise GemsqlError(f"ignore names {name!r}, which is not a column. The columns are: {columns}.")
        named.add(known[name.casefold()])
    return [rows.without(named | {folded((key or "id",))}) for rows, key in zip(tables, keys, strict=True)]


def learn_corpus(tables: Sequence[Rows], shares: Sequence[float] = (1.0, 1.0)) -> Corpus:
    """The tables without their serial numbers, constants and load times, which only blur the rest.

    Where they are samples, `shares` has the part of its whole table that each is.
    """
    roles = [[(x, role_of(x, rows.filled, shares[n])) for x in rows.leaves] for n, rows in enumerate(tables)]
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
    if corpus.is_one_table and _may_be_events(corpus):
        return {folded(leaf.path) for leaf in suspects[0]}
    pair = _likeliest_rows(corpus)
    cleared: set[Path] = set()
    for side, leaves in enumerate(suspects):
        ours = [(leaf, _values_at(leaf, pair[side])) for leaf in leaves]
        for other in tables[-1 - side].leaves if leaves else ():
            theirs = _values_at(other, pair[1 - side])
            for leaf, values in ours:
                if _agree(values, theirs):
                    cleared |= {folded(leaf.path), folded(other.path)}
    # Where the other columns cannot tell rows apart, there are no likely matches to ask.
    # Two systems seldom agree on the second.
    numbered = [list(filter(is_prefixed_number, rows.leaves)) for rows in tables]
    both = chain(product(suspects[0], suspects[-1] + numbered[-1]), product(numbered[0], suspects[-1]))
    for (leaf, other), by_minute in product(both, {False, not corpus.is_one_table}):
        paths = {folded(leaf.path), folded(other.path)}
        is_comparable = leaf is other or not corpus.is_one_table
        if is_comparable and not paths <= cleared and _pairs_alike_rows(corpus, leaf, other, by_minute):
            cleared |= paths
    return cleared


def _may_be_events(corpus: Corpus) -> bool:
    """Whether a time or a serial number may be all that tells rows apart, which is then for the judge to say.

    That is so where no other column names a row, unless the rows are just someone's contact details.
    """
    records = corpus.encoded.records
    kinds = [kind.name for kind in find_kinds(records, corpus.draws).kinds]
    if "number" not in kinds and not CONTACT_KINDS.isdisjoint(kinds):
        return False
    most = NAMING_SHARE * np.sum(corpus.record_of[0] >= 0)
    return all(kind in ("number", "date") or len(records.column(n).unique()) < most for n, kind in enumerate(kinds))


def _agree(values: pa.Array, theirs: pa.Array) -> bool:
    """Two records of one event often agree on its day and not on its time."""
    days = [pc.replace_substring_regex(column, r"^(\d{4}-\d\d-\d\d) .*", r"\1") for column in (values, theirs)]
    agreed = max(_mentions(a, b) - _mentions(a[1:], b[:-1]) for a, b in ((values, theirs), days))
    return agreed > MIN_AGREEMENT * len(values)


def _pairs_alike_rows(corpus: Corpus, leaf: Leaf, other: Leaf, by_minute: bool) -> bool:
    """Whether the rows that alone share a value are more alike in the other columns than chance has it."""
    both = [leaf] if corpus.is_one_table else [leaf, other]
    values = pa.concat_arrays([without_prefixes(normalized(own.values)) for own in both])
    if by_minute:
        values = pc.replace_substring_regex(values, r"^(\d{4}-\d\d-\d\d \d\d:\d\d).*", r"\1")
    codes = values.dictionary_encode(null_encoding="encode").indices
    records = np.concatenate([corpus.record_of[side][own.rows] for side, own in enumerate(both)])
    codes = codes.to_numpy()
    twice = np.flatnonzero(np.bincount(codes)[codes] == 2)
    a, b = records[twice[np.argsort(codes[twice], kind="stable")]].reshape(-1, 2).T
    usable = (a >= 0) & (b >= 0) & (corpus.is_one_table | ((a < corpus.left_count) & (b >= corpus.left_count)))
    if usable.sum() < MIN_SHARED_VALUES:
        return False
    a, b = split_keys(np.sort(pair_keys(a, b)[usable])[:: 1 + usable.sum() // PROBE_PAIRS])
    return bool((_cosines(corpus, a, b) - _cosines(corpus, a, np.roll(b, len(b) // 2))).mean() > MIN_AGREEMENT)


def _cosines(corpus: Corpus, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return record_cosines(whole_records(corpus.encoded, a, b))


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
    sample = corpus.draws[corpus.candidates[0]] * len(corpus) < PROBE_RECORDS
    a, b = (ends[sample] for ends in corpus.candidates)
    single = (copies[a] == 1) & (copies[b] == 1)
    a, b = a[single], b[single]
    best = np.argsort(-_cosines(corpus, a, b), kind="stable")[: min(PROBE_PAIRS, len(corpus) // 4 + 1)]
    return row_of[a[best]], row_of[b[best]]


def _values_at(leaf: Leaf, rows: np.ndarray) -> pa.Array:
    places = np.minimum(np.searchsorted(leaf.rows, rows), len(leaf.rows) - 1)
    return without_prefixes(normalized(leaf.values.take(pa.array(places, mask=leaf.rows[places] != rows))))
