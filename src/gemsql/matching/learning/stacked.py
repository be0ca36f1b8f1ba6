"""Systems stacked in one table name the same thing differently: `full_name` in one is `first` and `last` in another.

Columns that no row has both of, and that likely duplicates agree on, are read as one.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from gemsql.matching.compare.features import LINK_WIDTH, compare, link_features
from gemsql.matching.compare.field_links import unaligned
from gemsql.matching.entities.groups import components
from gemsql.matching.search.corpus import Corpus, build_corpus
from gemsql.records.fields import MAX_FIELDS, choose_layout
from gemsql.records.leaves import Path, Rows, folded

# A sample of this many times the square root of the rows holds about as many duplicates, whatever the table's size.
SAMPLE_FACTOR = 40
# Of the rarer column's rows, the share that may have the other too.
MAX_OVERLAP = 0.02
# A pair is likely when it overlaps this many times as much as any other of either record, or is this alike.
LIKELY_LEAD, LIKELY_COSINE = 1.2, 0.5
MIN_LIFT, NEARLY_BEST = 0.35, 0.8


def find_stacked(rows: Rows, tie_breaks: np.ndarray, total: int | None = None) -> dict[Path, Path]:
    """The joint name, such as `first/last/full_name`, of each column that is read with others.

    `total` counts the table's rows, where these are a sample of it.
    """
    size = min(rows.count, int(SAMPLE_FACTOR * (total or rows.count) ** 0.5))
    sample = rows.only(np.sort(np.argsort(tie_breaks)[:size]))
    layout = choose_layout([sample])
    records = layout.records(0, sample)
    filled = (records.ends > records.starts).astype(np.float32)[:, : MAX_FIELDS - 1]
    both = np.einsum("ij,ik->jk", filled, filled)
    x, y = np.nonzero(both < MAX_OVERLAP * np.minimum.outer(both.diagonal(), both.diagonal()))
    if not len(x):
        return {}
    lift = _lift(build_corpus(layout, [sample]), x, y)
    # Each field goes with those that it agrees with most.
    best = np.zeros(len(layout.fields))
    np.maximum.at(best, x, lift)
    linked = (lift >= NEARLY_BEST * best[x]) & (lift > MIN_LIFT)
    roots, names = components(len(best), x[linked], y[linked]), np.array(layout.names)
    joint = [("/".join(names[roots == root]),) for root in roots]
    return {path: joint[field] for path, field in layout.sides[0].items() if np.sum(roots == roots[field]) > 1}


def unstacked(rows: Rows, names: Mapping[Path, Path]) -> Rows:
    """Parts of one value keep the order of `names`, which is that of the table's columns."""
    places = {path: place for place, path in enumerate(names)}
    kept = [leaf for leaf in rows.leaves if folded(leaf.path) not in names]
    joined = sorted((leaf for leaf in rows.leaves if folded(leaf.path) in names), key=lambda x: places[folded(x.path)])
    return replace(rows, leaves=[*(replace(leaf, path=names[folded(leaf.path)]) for leaf in joined), *kept])


def _lift(corpus: Corpus, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """How much more of the shorter of fields x and y the other holds in likely pairs than in random ones."""
    plain, (a, b) = unaligned(corpus), corpus.candidates
    cosines = compare(plain, corpus.encoded, corpus.encoded, a, b)[:, plain.columns(["word.cosine"])[0]]
    a, b, cosines = np.append(a, b), np.append(b, a), np.append(cosines, cosines)
    best, second = np.zeros((2, len(corpus)), cosines.dtype)
    np.maximum.at(best, a, cosines)
    np.maximum.at(second, a, cosines * (cosines < best[a]))
    likely = (cosines > LIKELY_LEAD * np.maximum(second[a], second[b])) | (cosines > LIKELY_COSINE)
    a, b = a[likely], b[likely]
    links = np.zeros((len(x), LINK_WIDTH), np.int64)
    links[:, 0], links[:, 1] = x, y

    def agreement(others: np.ndarray) -> np.ndarray:
        of = link_features(plain._replace(links=links), corpus.encoded, a, others)
        # The 2 keeps a field that is filled once or twice from looking certain.
        return np.asarray(of["covers"].sum(axis=0) / (of["present"].sum(axis=0) + 2))

    return np.asarray(agreement(b) - agreement(np.random.default_rng(0).permutation(b)))
