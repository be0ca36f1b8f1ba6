"""How each field behaves in these tables: how identifying it is, and how often matches and near misses agree on it."""

import numpy as np

from gemsql.matching.compare.cell_evidence import AT, VERDICTS, Cells
from gemsql.matching.compare.field_kinds import TRAITS
from gemsql.runtime.kernels import kernel

_OWN = ("words", "weight", "value_count")
_COMPARED = (*VERDICTS, "lacked", "slip", "closeness")
_AMONG = ("matches", "others", "nearest")
FIELD_FEATURES = (
    *TRAITS,
    *("filled", "codes", "is_unique", *_OWN),
    *(f"{among}.{name}" for among in _AMONG for name in ("pairs", *_COMPARED)),
)
# Each verdict counts as seen this often beforehand.
PRIOR = 0.2


class FieldHabits:
    """From the cells of a sample of pairs, each of which stands for `drawn` others."""

    def __init__(self, cells: Cells, drawn: np.ndarray, traits: np.ndarray) -> None:
        count, features = 2 * len(traits), cells.features
        self._fields, self._count, self._drawn = cells.fields, count, drawn
        self._pairs = np.repeat(np.arange(len(cells.offsets) - 1) // 2, np.diff(cells.offsets))
        covered = features[:, [AT.covered]]
        compared = features[:, [getattr(AT, name) for name in _COMPARED]]
        compared[:, len(VERDICTS) :] *= covered
        self._compared = np.hstack([covered, compared])
        codes = np.minimum(
            features[:, AT.found_codes] + features[:, AT.lacked_codes] + features[:, AT.slipped_codes], 1
        )
        own = [
            np.ones(len(codes)),
            codes,
            features[:, AT.value_count] == 0,
            *(features[:, getattr(AT, n)] for n in _OWN),
        ]
        totals = self._sums(np.column_stack(own), drawn[self._pairs])
        sides = totals[:, :1].reshape(2, -1)
        filled = (sides / (sides.max(axis=1, keepdims=True) + 1e-9)).reshape(-1, 1)
        self._fixed = np.hstack([np.tile(traits, (2, 1)), filled, totals[:, 1:] / (totals[:, :1] + 1e-9)])

    def features(self, belief: np.ndarray, nearness: np.ndarray, is_nearest: np.ndarray) -> tuple[np.ndarray, ...]:
        """`FIELD_FEATURES` for each field, and the log share of each verdict among matches and among the others."""
        parts, surprises = [self._fixed], []
        for weights in (belief, nearness * (1 - belief), is_nearest):
            totals = self._sums(self._compared, (weights * self._drawn)[self._pairs])
            pairs, sums = totals[:, :1], totals[:, 1:]
            shares = (sums + PRIOR) / (pairs + PRIOR * len(VERDICTS))
            parts += [np.minimum(np.log1p(pairs), 5) / 5, np.sqrt(shares)]
            surprises.append(np.log(shares[:, : len(VERDICTS)] + 0.002) / 4)
        return np.hstack(parts, dtype=np.float32), np.stack(surprises[:2], axis=1, dtype=np.float32)

    def _sums(self, values: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return np.asarray(_sum_by_field(self._fields, values, weights, self._count))


@kernel
def _sum_by_field(fields: np.ndarray, values: np.ndarray, weights: np.ndarray, count: int) -> np.ndarray:
    totals = np.zeros((count, values.shape[1]))
    for cell in range(len(fields)):
        for column in range(values.shape[1]):
            totals[fields[cell], column] += weights[cell] * values[cell, column]
    return totals
