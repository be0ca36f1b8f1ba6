"""Finds the merge_on values that stand in for "unknown", by how many unlike rows share them."""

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


def _placeholders(values: Values, corpus: Corpus) -> np.ndarray:
    counts = np.bincount(values.codes)
    if counts.max(initial=0) < SOME_ROWS:
        return counts[:0]
    usual = np.sort(counts)[(len(counts) - 1) // 2]
    suspects = np.flatnonzero(counts >= np.clip(TIMES_THE_USUAL * usual, SOME_ROWS, MANY_ROWS))
    is_suspect = np.isin(values.codes, suspects)
    records = corpus.record_of[0][values.rows[is_suspect]]
    records = records[np.lexsort((records, values.codes[is_suspect]))]
    sizes = counts[suspects, None]
    places = np.random.default_rng(0).random((2, 1, PROBED_PAIRS)) * sizes
    a, b = records[np.cumsum(sizes)[:, None] - sizes + places.astype(np.int64)].reshape(2, -1)
    plain, cosines, filled = unaligned(corpus), np.zeros(len(a)), (a >= 0) & (b >= 0)
    features = compare(plain, corpus.encoded, corpus.encoded, a[filled], b[filled])
    cosines[filled] = features[:, plain.columns(["gram.cosine"])[0]]
    found = suspects[np.median(cosines.reshape(-1, PROBED_PAIRS), axis=1) < UNLIKE_COSINE]
    if len(found):
        named = found[np.argsort(-counts[found], kind="stable")[:NAMED_VALUES]]
        listed = ", ".join(f"{values.spellings[code].as_py()[:80]!r} ({counts[code]:,} rows)" for code in named)
        more = f" and {len(found) - len(named):,} more" * (len(found) > len(named))
        notice(f"merge_on takes these values of {values.name!r} for placeholders, since unlike rows share them: "
               f"{listed}{more}. They merge nothing.")  # fmt: skip
    return found
