"""Scores the candidates of whole tables, where a pair's rivals can be seen."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from gemsql.matching.compare.features import Comparison, compare, score_pairs
from gemsql.matching.scoring.rivals import best_rivals, room, sharing_of
from gemsql.matching.search.encoded import Encoded
from gemsql.ml.forest import Forest
from gemsql.ml.logistic import linear, sigmoid
from gemsql.runtime.kernels import in_chunks

RIVAL_FEATURES = 10
# Rival features are in fifths of a logit, which brings them near the others' range.
RIVAL_UNIT = 5
# The trees are asked only about pairs that the linear model puts within this of even.
TREE_BAND = 7.0
TREE_SHARE = 0.75
# The trees learn what is left of a label after this share of the judge's probability. A few labels cannot teach them
# all that it knows.
JUDGE_SHARE = 0.5


@dataclass(frozen=True)
class TableModel:
    """`pair` scores a pair alone. Labels add `rival` and `forest`, which read its features and its rivals'.

    It corrects the judge. A model of format 1 has `sharing` instead, and corrects `pair` among its rivals.
    """

    comparison: Comparison
    pair: np.ndarray
    rival: np.ndarray | None = None
    forest: Forest | None = None
    tree_share: float = TREE_SHARE
    judge_share: float = JUDGE_SHARE
    sharing: tuple[float, float] | None = None

    def logits(self, encoded: Encoded, a: np.ndarray, b: np.ndarray, unlabelled: np.ndarray) -> np.ndarray:
        """Corrects the log-odds that the pairs have without labels."""
        if self.rival is None:
            return unlabelled
        own_part = np.append(self.rival[: self.comparison.width], 0)
        alone, own = score_pairs(encoded, self.comparison, a, b, np.stack([self.pair, own_part]))
        rivals = rival_features(a, b, alone, unlabelled)
        logits = own + linear(self.rival[self.comparison.width :], rivals)
        if (forest := self.forest) is None:
            return logits

        def tree_logits(places: np.ndarray) -> np.ndarray:
            def chunk(part: slice) -> np.ndarray:
                features = compare(self.comparison, encoded, encoded, a[places[part]], b[places[part]])
                start = self.judge_share * sigmoid(unlabelled[places[part]])
                return forest.logits(np.hstack([features, rivals[places[part]]]), start)

            return np.concatenate(in_chunks(chunk, len(places), 4096))

        return with_trees(logits, tree_logits, self.tree_share)


def with_trees(logits: np.ndarray, tree_logits: Callable[[np.ndarray], np.ndarray], share: float) -> np.ndarray:
    unsure = np.flatnonzero(np.abs(logits) < TREE_BAND)
    blended = logits.astype(np.float64)
    if len(unsure):
        blended[unsure] += share * (tree_logits(unsure) - blended[unsure])
    return blended


def rival_features(a: np.ndarray, b: np.ndarray, logits: np.ndarray, unlabelled: np.ndarray) -> np.ndarray:
    lost_a, lost_b = room(a, b, logits, sharing_of((True, True)))
    lead_a, lead_b = (logits - rival for rival in best_rivals(a, b, logits))
    columns = [
        (unlabelled, 10, 1),
        (logits, 20, 1),
        (logits + lost_a + lost_b, 4, 1),
        (lost_a, 10, 1),
        (lost_b, 10, 1),
        (lead_a, 6, 1),
        (lead_b, 6, 1),
        (lead_a, 1, 2.5),
        (lead_b, 1, 2.5),
        (np.minimum(lead_a, lead_b), 2, 2),
    ]
    scaled = [np.clip(values, -limit, limit) * scale / RIVAL_UNIT for values, limit, scale in columns]
    return np.stack(scaled, axis=1, dtype=np.float32)
