"""How many partners a record has: one, one with the odd duplicate, or several."""

import numpy as np

from gemsql.matching.rivals import NO_RIVAL, RARELY, best_rivals

# A side has several partners per record once this share of its records has two equally good ones.
CROWDED_SHARE = 0.3
LIKELY_COSINE, TIED_COSINE, STRANGER_COSINE = 0.45, 0.37, 0.3
MIN_DUPLICATES = 3


def has_one_partner(own: np.ndarray, cosines: np.ndarray, focus: np.ndarray) -> bool:
    """False when many records with a likely partner have a second that is nearer to it than to the strangers."""
    order = np.lexsort((-cosines, own))
    own, cosines = own[order], np.append(cosines[order], 0)
    first = np.flatnonzero(np.diff(own, prepend=-1))
    stop = np.append(first[1:], len(own))
    best, second = cosines[first], np.where(stop - first > 1, cosines[first + 1], 0)
    stranger = np.minimum(cosines[np.minimum(stop - 1, first + 9)], STRANGER_COSINE)
    likely = focus[own[first]] & (best > LIKELY_COSINE)
    tied = likely & (second > TIED_COSINE) & (best - second < (second - stranger) / 2)
    return bool(tied.sum() < CROWDED_SHARE * (likely.sum() + 5))


def find_duplicates(
    a: np.ndarray, b: np.ndarray, scores: np.ndarray, focus: np.ndarray, exclusive: tuple[bool, bool]
) -> tuple[np.ndarray, list[float]]:
    """The pairs that lose only to a duplicate, and for each side the share of matched records that have one.

    Runners-up that are other things grow rarer towards the matches' scores. Duplicates form a second hump there.
    """
    is_further, shares = np.zeros(len(a), bool), [RARELY if single else 1.0 for single in exclusive]
    for side, (own, rival) in enumerate(zip((a, b), best_rivals(a, b, scores), strict=True)):
        leads = focus[own] & (scores >= rival) & (scores > 0) & (rival > NO_RIVAL)
        if not exclusive[side] or leads.sum() <= MIN_DUPLICATES:
            continue
        top, seconds = np.median(scores[leads]), rival[leads]
        quarter = (top - np.median(seconds)) / 4
        hump, valley = np.sum(seconds > top - quarter), np.sum(np.abs(seconds - top + 1.5 * quarter) < quarter / 2)
        if hump >= MIN_DUPLICATES + valley + np.sqrt(valley):
            is_further |= (scores <= rival) & (scores > top - 1.5 * quarter)
            shares[side] = round(float(hump / leads.sum()), 4)
    return is_further, shares
