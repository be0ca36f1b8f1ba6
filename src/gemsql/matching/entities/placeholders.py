"""Finds the merge_on values that stand in for "unknown", by how many unlike rows share them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gemsql.matching.compare.features import compare
from gemsql.matching.compare.field_links import unaligned
from gemsql.matching.entities.rules import Rules, Values
from gemsql.matching.search.corpus import Corpus
from gemsql.runtime.progress import notice

# A value is suspect in this many rows, or in fewer if that is many times what the column's other values have.
MANY_ROWS, SOME_ROWS, TIMES_THE_USUAL = 1000, 100, 20
PROBED_PAIRS, UNLIKE_COSINE = 30, 0.4
NAMED_VALUES = 3


def without_placeholders(rules: Rules, corpus: Corpus) -> Rules:
    """A column that is also in split_on has no such value there either."""
    merge_on = [values.only(~np.isin(values.codes, _placeholders(values, corpus))) for values in rules.merge_on]
    cleaned = {values.name: values for values in merge_on}
    return replace(rules, merge_on=merge_on, split_on=[cleaned.get(values.name, values) for values in rules.split_on])


def suspect_from(usual: int) -> int:
    """The fewest rows of a suspect value, given the rows of the column's median value."""
    return int(np.clip(TIMES_THE_USUAL * usual, SOME_ROWS, MANY_ROWS))


def are_unlike(corpus: Corpus, records: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """For each distinct code, in ascending order, whether the records that have it are unlike. -1 is a blank record."""
    records, sizes = records[np.lexsort((records, codes))], np.unique(codes, return_counts=True)[1][:, None]
    places = np.random.default_rng(0).random((2, 1, PROBED_PAIRS)) * sizes
    a, b = records[np.cumsum(sizes)[:, None] - sizes + places.astype(np.int64)].reshape(2, -1)
    plain, cosines, filled = unaligned(corpus), np.zeros(len(a)), (a >= 0) & (b >= 0)
    features = compare(plain, corpus.encoded, corpus.encoded, a[filled], b[filled])
    cosines[filled] = features[:, plain.columns(["gram.cosine"])[0]]
    return np.asarray(np.median(cosines.reshape(-1, PROBED_PAIRS), axis=1) < UNLIKE_COSINE)


def report_placeholders(column: str, spellings: Sequence[str], counts: np.ndarray) -> None:
    if len(counts):
        named = np.argsort(-counts, kind="stable")[:NAMED_VALUES]
        listed = ", ".join(f"{spellings[place][:80]!r} ({counts[place]:,} rows)" for place in named)
        more = f" and {len(counts) - len(named):,} more" * (len(counts) > len(named))
        notice(f"merge_on takes these values of {column!r} for placeholders, since unlike rows share them: "
               f"{listed}{more}. They merge nothing.")  # fmt: skip


def _placeholders(values: Values, corpus: Corpus) -> np.ndarray:
    counts = np.bincount(values.codes)
    if counts.max(initial=0) < SOME_ROWS:
        return counts[:0]
    suspects = np.flatnonzero(counts >= suspect_from(np.sort(counts)[(len(counts) - 1) // 2]))
    is_suspect = np.isin(values.codes, suspects)
    found = suspects[are_unlike(corpus, corpus.record_of[0][values.rows[is_suspect]], values.codes[is_suspect])]
    report_placeholders(values.name, values.spellings.take(found).to_pylist(), counts[found])
    return found
