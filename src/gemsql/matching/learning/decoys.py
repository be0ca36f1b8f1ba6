"""Places the threshold without labels.

Hide a matched record's partner, and its runner-up shows what a record with no partner would score. These decoys
say how many false matches to expect at each score.
"""

from dataclasses import dataclass

import numpy as np

from gemsql.matching.scoring.rivals import best_rivals
from gemsql.ml.logistic import fit_logistic, sigmoid

ROUNDS = 30
# A runner-up this alike may be a copy of the partner, and says nothing about strangers.
COPY_COSINE = 0.75
# A few matches can lack decoys by luck, so one more decoy is spread over those whose cosine is below about this.
CHANCE_COSINE = 0.55
_PRIOR, _STIFFNESS = np.array([1.0, 0.0]), np.array([10.0, 0.05])
_BINS_PER_LOGIT = 8


@dataclass(frozen=True)
class _Sample:
    """One side's records: how many, their best pairs counted by bin, and each decoy's bin with its best pair's."""

    size: int
    best: np.ndarray
    could_be_chance: np.ndarray
    best_with_decoy: np.ndarray
    decoy: np.ndarray


def calibrate(
    a: np.ndarray,
    b: np.ndarray,
    scores: np.ndarray,
    cosines: np.ndarray,
    populations: tuple[np.ndarray, np.ndarray],
    exclusive: tuple[bool, bool],
) -> np.ndarray:
    """The slope and intercept that turn `scores` into log-odds.

    `populations` marks each side's records whose candidates are all here; `exclusive` says whose have one partner.
    """
    rivals = best_rivals(a, b, scores)
    wanted = [(scores > rival) | (not single) for rival, single in zip(rivals, exclusive, strict=True)]
    levels, bins = np.unique(np.rint(scores * _BINS_PER_LOGIT).astype(np.int32), return_inverse=True)
    samples = []
    for side in np.flatnonzero(exclusive):
        own, population = (a, b)[side], populations[side]
        best = np.flatnonzero(wanted[0] & wanted[1] & population[own])
        best_of = np.full(len(population), -1)
        best_of[own[best]] = best
        winner = best_of[own]
        decoys = (winner >= 0) & (scores == rivals[side][winner]) & wanted[1 - side] & (cosines < COPY_COSINE)
        chance = np.bincount(bins[best], sigmoid(15 * (CHANCE_COSINE - cosines[best])), len(levels))
        counts = np.bincount(bins[best], minlength=len(levels))
        samples.append(_Sample(int(population.sum()), counts, chance, bins[winner[decoys]], bins[decoys]))

    points = levels / _BINS_PER_LOGIT
    line = _PRIOR
    for _ in range(ROUNDS):
        p = sigmoid(line[0] * points + line[1])
        true = [p * sample.best for sample in samples]
        unmatched = np.array([(s.size - t.sum() + 1) / (t.sum() + 1) for s, t in zip(samples, true, strict=True)])
        # The side with fewer unmatched records has less to extrapolate.
        shares = unmatched**-2 / (unmatched**-2).sum()
        false = [
            np.bincount(sample.decoy, p[sample.best_with_decoy], len(p)) + p * sample.could_be_chance / (t.sum() + 1)
            for sample, t in zip(samples, true, strict=True)
        ]
        matches, mistakes = shares @ true, shares * unmatched @ false
        total = matches + mistakes
        line = fit_logistic(points[:, None], matches / (total + 1e-12), total, _PRIOR, _STIFFNESS, start=line)
    return line
