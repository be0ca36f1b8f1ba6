"""Where PromptEM is asked, how far it is trusted against the evidence, and what that gains on held-out labels."""

from dataclasses import replace

import numpy as np

from gemsql.matching.scoring.cascade import Cascade
from gemsql.ml.logistic import fit_logistic, linear
from gemsql.training.evidence import FOLDS, Evidence

# Beyond these log-odds from the threshold, the evidence is left to decide even when there is time to spare.
WIDEST_BAND, BAND_CENTRE = 4.0, -0.4
# Fewer labels than these among the pairs that PromptEM would read can show no gain.
FEWEST_LABELS = 10
# Of the weights of the evidence and of PromptEM, and of the intercept.
STIFFNESS = np.array([5.0, 5.0, 1.0])


def choose_band(evidence: Evidence, pairs_per_row: float) -> tuple[float, float]:
    """The range of the evidence's log-odds that holds the least certain pairs, as many as the recipe allows."""
    lessons, (slope, shift) = evidence.lessons, evidence.cascade.calibration
    distance = np.abs(slope * lessons.held_out + shift - BAND_CENTRE)
    order = np.argsort(distance)
    too_many = np.cumsum(lessons.weights[order]) > max(pairs_per_row * evidence.rows, 50)
    reach = min([WIDEST_BAND, *distance[order][too_many][:1]])
    low, high = sorted(float((BAND_CENTRE + side * reach - shift) / slope) for side in (-1, 1))
    return low, high


def labels_in(evidence: Evidence, band: tuple[float, ...]) -> np.ndarray:
    lessons = evidence.lessons
    return np.flatnonzero(lessons.is_labelled & (band[0] <= lessons.held_out) & (lessons.held_out <= band[1]))


def blended(evidence: Evidence, cascade: Cascade, prompt_logits: np.ndarray) -> tuple[Cascade, np.ndarray]:
    """The cascade with its blend, and each label's log-odds from a blend that was fitted without it (else NaN)."""
    lessons, (slope, shift) = evidence.lessons, cascade.calibration
    # The band alone holds too few labels, and those around it tell as much about PromptEM.
    judged = labels_in(evidence, choose_band(evidence, np.inf))
    both = np.column_stack([lessons.held_out, prompt_logits])

    def fitted(rows: np.ndarray) -> np.ndarray:
        prior = np.array([slope, 0.0, shift])
        return fit_logistic(both[rows], lessons.targets[rows], np.ones(len(rows)), prior, STIFFNESS)

    logits = np.full(len(both), np.nan)
    for fold in range(FOLDS):
        is_out = lessons.folds[judged] == fold
        logits[judged[is_out]] = linear(fitted(judged[~is_out]), both[judged[is_out]])
    logits[~cascade.in_band(lessons.held_out)] = np.nan
    return replace(cascade, blend=tuple(fitted(judged).tolist())), logits
