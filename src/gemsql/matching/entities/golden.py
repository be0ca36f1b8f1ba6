"""One record for each cluster: which member each of its values comes from."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gemsql.matching.entities.rules import values_of
from gemsql.records.leaves import rows_of
from gemsql.runtime.kernels import on_each


def choose_members(
    clusters: np.ndarray, standing: np.ndarray, key_ranks: np.ndarray, groups: Sequence[Sequence[pa.Array]]
) -> list[np.ndarray]:
    """For each group of columns, the row that each cluster takes them from. Clusters are numbered from 0.

    It is a row that has a value, and a real one before a placeholder. Then the highest `standing` decides, then the
    most values, the commonest value, its commonest spelling, and the smallest key.
    """
    sizes = np.bincount(clusters)
    rows = np.flatnonzero(sizes[clusters] > 1)
    anyone = np.empty(len(sizes), np.int64)
    anyone[clusters] = np.arange(len(clusters))

    def choose(columns: Sequence[pa.Array]) -> np.ndarray:
        columns, own = [column.take(rows) for column in columns], clusters[rows]
        codes = [_value_codes(column) for column in columns]
        filled = np.sum([code >= 0 for code in codes], axis=0)
        is_given = np.any([np.asarray(column.is_valid()) for column in columns], axis=0)
        merits = [
            2 * (filled > 0) + is_given,
            standing[rows],
            filled,
            _counts(own, codes),
            _counts(own, [*codes, *map(_spelling_codes, columns)]),
            -key_ranks[rows],
        ]
        best = np.arange(len(rows))
        for merit in merits:
            highest = np.full(len(sizes), np.iinfo(np.int64).min)
            np.maximum.at(highest, own[best], merit[best].astype(np.int64))
            best = best[merit[best] == highest[own[best]]]
        chosen = anyone.copy()
        chosen[own[best]] = rows[best]
        return chosen

    return on_each(choose, groups)


def _value_codes(column: pa.Array) -> np.ndarray:
    """Equal for equal values, and -1 for none."""
    kind = column.type
    if pa.types.is_string(kind) or pa.types.is_temporal(kind):
        return values_of("", column).by_row(len(column))
    if not pa.types.is_nested(kind):
        return _spelling_codes(column)
    # The sum of its parts' codes, scattered, stands for a nested value.
    sums, is_filled = np.zeros(len(column), np.uint64), np.zeros(len(column), bool)
    scatter = np.random.default_rng(0)
    for leaf in rows_of(column).leaves:
        codes = _spelling_codes(leaf.values)
        np.add.at(sums, leaf.rows, scatter.integers(2**63, size=codes.max() + 1, dtype=np.uint64)[codes])
        is_filled[leaf.rows] = True
    return np.where(is_filled, np.unique(sums, return_inverse=True)[1], -1)


def _spelling_codes(column: pa.Array) -> np.ndarray:
    if pa.types.is_nested(column.type) or pa.types.is_null(column.type):
        return np.full(len(column), -1)
    return np.asarray(pc.dictionary_encode(column).indices.cast(pa.int64()).fill_null(-1))


def _counts(clusters: np.ndarray, codes: Sequence[np.ndarray]) -> np.ndarray:
    """How many rows of its cluster have the same codes as each row."""
    for code in codes:
        clusters = _spelling_codes(pa.array(clusters << 32 | code + 1))
    return np.asarray(np.bincount(clusters)[clusters])
