"""Scores the candidates of whole tables, where a pair's rivals can be seen."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from gemsql.matching.compare.features import Comparison, compare, link_features, score_pairs
from gemsql.matching.scoring.rivals import best_rivals, room, sharing_of
from gemsql.matching.search.corpus import Corpus
from gemsql.matching.search.encoded import Encoded
from gemsql.ml.forest import Forest
from gemsql.ml.logistic import linear
from gemsql.runtime.kernels import in_chunks
from gemsql.values.similarity import EDIT_BYTES

RIVAL_FEATURES = 10
# Rival features are in fifths of a logit, which brings them near the others' range.
RIVAL_UNIT = 5
# The trees are asked only about pairs that the linear model puts within this of even.
TREE_BAND = 7.0
TREE_SHARE = 0.75
# A record whose every field is spelled this much like a matched record's is a copy of it, not a rival.
COPY_SPELLING = 0.85


@dataclass(frozen=True)
class TableModel:
    """`pair` scores a pair alone. Labels add `rival` and `forest`, which read its features and its rivals'."""

    comparison: Comparison
    pair: np.ndarray
    sharing: tuple[float, float]
    rival: np.ndarray | None = None
    forest: Forest | None = None

    def logits(self, encoded: Encoded, a: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The log-odds of each pair alone, and among its rivals."""
        if self.rival is None:
            (alone,) = score_pairs(encoded, self.comparison, a, b, self.pair[None])
            return alone, among_rivals(a, b, alone, self.sharing)
        own_part = np.append(self.rival[: self.comparison.width], 0)
        alone, own = score_pairs(encoded, self.comparison, a, b, np.stack([self.pair, own_part]))
        rivals = rival_features(a, b, alone, self.sharing)
        logits = own + linear(self.rival[self.comparison.width :], rivals)
        if (forest := self.forest) is None:
            return alone, logits

        def tree_logits(places: np.ndarray) -> np.ndarray:
            def chunk(part: slice) -> np.ndarray:
                features = compare(self.comparison, encoded, encoded, a[places[part]], b[places[part]])
                return forest.logits(np.hstack([features, rivals[places[part]]]))

            return np.concatenate(in_chunks(chunk, len(places), 4096))

        return alone, with_trees(logits, tree_logits)


def among_rivals(a: np.ndarray, b: np.ndarray, logits: np.ndarray, sharing: tuple[float, float]) -> np.ndarray:
    return logits if sharing == (1, 1) else np.asarray(logits + sum(room(a, b, logits, sharing)))


def with_trees(logits: np.ndarray, tree_logits: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    unsure = np.flatnonzero(np.abs(logits) < TREE_BAND)
    blended = logits.astype(np.float64)
    if len(unsure):
        blended[unsure] += TREE_SHARE * (tree_logits(unsure) - blended[unsure])
    return blended


def rival_features(a: np.ndarray, b: np.ndarray, logits: np.ndarray, sharing: tuple[float, float]) -> np.ndarray:
    """The first is the answer without labels."""
    lost_a, lost_b = room(a, b, logits, sharing_of((True, True)))
    lead_a, lead_b = (logits - rival for rival in best_rivals(a, b, logits))
    columns = [
        (among_rivals(a, b, logits, sharing), 10, 1),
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


def with_copies(corpus: Corpus, alone: np.ndarray, logits: np.ndarray) -> np.ndarray:
    """An unmatched near copy of a matched record shares its partner, if that pair would match on its own."""
    a, b = corpus.candidates
    winners = np.flatnonzero(logits > 0)
    winners = winners[np.argsort(logits[winners], kind="stable")]
    won = np.full(len(corpus), -1)
    won[a[winners]], won[b[winners]] = winners, winners
    logits = logits.copy()
    for own, other in ((a, b), (b, a)):
        second = np.flatnonzero((won[own] >= 0) & (won[other] < 0) & (alone > 0))
        first = won[own[second]]
        is_copy = _are_copies(corpus, other[second], other[first])
        logits[second[is_copy]] = np.minimum(alone[second], logits[first])[is_copy]
    return logits


def _are_copies(corpus: Corpus, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    fields = np.arange(len(corpus.layout.fields))
    itself = Comparison(fields[:0], fields[:0], np.column_stack([fields, fields, 0 * fields, 0 * fields]))
    of = link_features(itself, corpus.encoded, a, b)
    present, edit, cosine = of["present"], of["edit"], of["cosine"]
    # The edit similarity reads only the start of a long value, so the cosine answers for the rest.
    records = corpus.encoded.records
    is_long = records.ends[a] - records.starts[a] > EDIT_BYTES
    alike = (np.where(is_long, np.minimum(edit, cosine), edit) > COPY_SPELLING) | (present == 0)
    filled = (records.ends[a] > records.starts[a]) | (records.ends[b] > records.starts[b])
    return np.asarray(alike.all(axis=1) & (present.sum(axis=1) >= 0.75 * filled.sum(axis=1)))
