"""Corrects the judge with labelled pairs."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gemsql.matching.compare.features import compare
from gemsql.matching.compare.field_links import align
from gemsql.matching.compare.missing_words import learn_telling
from gemsql.matching.learning.imitation import imitate
from gemsql.matching.scoring.rivals import best_rivals
from gemsql.matching.scoring.screen import UNHEARD, judge_candidates
from gemsql.matching.scoring.table_model import (
    JUDGE_SHARE,
    RIVAL_UNIT,
    TREE_SHARE,
    TableModel,
    rival_features,
    with_trees,
)
from gemsql.matching.search.corpus import SURVEYED_RECORDS, Corpus
from gemsql.matching.search.pairs import pair_keys, sorted_unique, split_keys
from gemsql.ml.forest import export_trees, fit_trees, tree_logits
from gemsql.ml.logistic import fit_logistic, linear, sigmoid

# Self-training is surer than it should be, so labels meet its log-odds at this strength.
TEMPER = 0.7
STIFFNESS, INTERCEPT_STIFFNESS = 1.0, 0.05
# Together the anchors weigh this much, divided by the number of labels.
ANCHORS, ANCHOR_WEIGHT = 60, 600
TREES, MIN_LABELS_FOR_TREES = 80, 40
# Labels that were asked about for being hard score alike in both classes, so only a wide gap in log-odds counts.
REVERSED_BY = 4.0


@dataclass(frozen=True)
class Labels:
    """Pairs of records, and whether each is a match."""

    a: np.ndarray
    b: np.ndarray
    is_match: np.ndarray

    def __len__(self) -> int:
        return len(self.a)

    def take(self, chosen: np.ndarray) -> Labels:
        return Labels(self.a[chosen], self.b[chosen], self.is_match[chosen])


def labels_of_rows(corpus: Corpus, left: np.ndarray, right: np.ndarray, is_match: np.ndarray) -> Labels:
    """Blank rows teach nothing. Where rows of the same content have different labels, the commoner wins."""
    a, b = corpus.pairs_of_rows(left, right)
    usable = (a >= 0) & (b >= 0) & (a != b)
    _, first, pair = np.unique(pair_keys(a[usable], b[usable]), return_index=True, return_inverse=True)
    return Labels(a[usable][first], b[usable][first], 2 * np.bincount(pair, is_match[usable]) >= np.bincount(pair))


@dataclass(frozen=True)
class Fit:
    """`logits` are those of the workbench's pairs."""

    linear_model: TableModel
    trees: Any
    logits: np.ndarray

    def export(self) -> TableModel:
        return replace(self.linear_model, forest=self.trees and export_trees([self.trees]))


class Workbench:
    """A sample of a corpus's candidates with their features, on which a model is fitted in a moment."""

    def __init__(self, corpus: Corpus, labels: Labels, judged: np.ndarray | None = None) -> None:
        """`judged` has the judge's log-odds of the candidates, if they are known already."""
        self.corpus, judged = corpus, judge_candidates(corpus) if judged is None else judged
        self.focus, sample = corpus.neighbourhoods(SURVEYED_RECORDS, np.concatenate([labels.a, labels.b]))
        candidates = pair_keys(*corpus.candidates)[sample]
        self.keys = sorted_unique(np.concatenate([candidates, pair_keys(labels.a, labels.b)]))
        self.a, self.b = split_keys(self.keys)
        self._unlabelled = np.full(len(self.keys), UNHEARD)
        self._unlabelled[np.searchsorted(self.keys, candidates)] = judged[sample]
        comparison, coefficients = imitate(corpus, *split_keys(candidates), judged[sample])

        # Labelled matches may link fields that the tables alone did not.
        links, known = comparison.links, labels.take(labels.is_match)
        added = [
            link for link in align(corpus, known.a, known.b).links if link[:2].tolist() not in links[:, :2].tolist()
        ]
        telling = learn_telling(corpus.encoded, self.a, self.b, sigmoid(self._unlabelled))
        self.comparison = comparison._replace(links=np.vstack([links, *added]), telling=telling)
        unused = np.zeros(self.comparison.width - comparison.width)
        self._prior = np.concatenate([coefficients[:-1], unused, coefficients[-1:]])
        self.features = compare(self.comparison, corpus.encoded, corpus.encoded, self.a, self.b)
        self._alone = linear(self._prior, self.features)

        # A few labels seldom hold a record's best candidate that is still no match, so the tables' own verdicts help.
        leaders = np.flatnonzero(self._alone > np.maximum(*best_rivals(self.a, self.b, self._alone)))
        self._anchors = np.random.default_rng(0).permutation(leaders)[:ANCHORS]

    def places(self, labels: Labels) -> np.ndarray:
        return np.searchsorted(self.keys, pair_keys(labels.a, labels.b))

    def look_reversed(self, labels: Labels) -> bool:
        alone = self._alone[self.places(labels)]
        matches, others = alone[labels.is_match], alone[~labels.is_match]
        return min(len(matches), len(others)) > 0 and bool(np.median(matches) + REVERSED_BY < np.median(others))

    def fit(self, labels: Labels, seed: int = 0, trees: bool = True) -> Fit:
        """`labels` must be among the workbench's pairs."""
        if not len(labels):
            return Fit(TableModel(self.comparison, self._prior), None, self._unlabelled)
        places, targets, weights = self.places(labels), labels.is_match.astype(float), np.ones(len(labels))
        anchors = np.setdiff1d(self._anchors, places)
        places, targets = np.append(places, anchors), np.append(targets, sigmoid(self._unlabelled[anchors]))
        weights = np.append(weights, np.full(len(anchors), min(1, ANCHOR_WEIGHT / len(labels) / max(len(anchors), 1))))

        lost = TEMPER * (self._unlabelled - self._alone)[places]
        pair = fit_logistic(
            self.features[places], targets, weights, TEMPER * self._prior, _stiffness(self._prior), lost
        )
        pair /= TEMPER
        rivals = rival_features(self.a, self.b, linear(pair, self.features), self._unlabelled)

        def both(chosen: np.ndarray) -> np.ndarray:
            return np.hstack([self.features[chosen], rivals[chosen]])

        width = self.comparison.width
        prior = np.zeros(width + rivals.shape[1] + 1)
        prior[width] = TEMPER * RIVAL_UNIT
        rival = fit_logistic(both(places), targets, weights, prior, _stiffness(prior))
        logits = linear(np.append(rival[:width], 0), self.features) + linear(rival[width:], rivals)
        forest = None
        if trees and len(labels) >= MIN_LABELS_FOR_TREES:
            start, known = JUDGE_SHARE * sigmoid(self._unlabelled), self.places(labels)
            forest = fit_trees(both(known), labels.is_match - start[known], np.ones(len(known)), TREES, 2, seed)
            logits = with_trees(logits, lambda some: tree_logits(start[some] + forest.predict(both(some))), TREE_SHARE)
        return Fit(TableModel(self.comparison, pair, rival), forest, logits)


def _stiffness(prior: np.ndarray) -> np.ndarray:
    return np.append(np.full(len(prior) - 1, STIFFNESS), INTERCEPT_STIFFNESS)
