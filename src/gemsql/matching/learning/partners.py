"""How many partners a record has: one, one with the odd duplicate, or several."""

import numpy as np

from gemsql.matching.compare.features import LINK_WIDTH, OF_KIND, WEIGHT_UNIT, Comparison, compare
from gemsql.matching.scoring.rivals import NO_RIVAL, RARELY, best_rivals
from gemsql.matching.search.encoded import Encoded
from gemsql.matching.search.tokens import CODE, WEIGHT_STEPS, WORD
from gemsql.runtime.kernels import kernel
from gemsql.values.similarity import are_equal, differ_by_a_slip

# A side has several partners per record once this share of its records has two equally good ones.
CROWDED_SHARE = 0.3
LIKELY_COSINE, TIED_COSINE, STRANGER_COSINE = 0.45, 0.37, 0.3
MIN_DUPLICATES, DUPLICATE_COSINE = 3, 0.55
PAIRED_SHARE = 0.7
# A misspelling is in fewer records than this, and a size or a colour in more.
RARE_RECORDS = 6


def infer_exclusive(
    encoded: Encoded, a: np.ndarray, b: np.ndarray, cosines: np.ndarray, focus: np.ndarray
) -> tuple[bool, bool]:
    """Whether a left, and a right, record usually has at most one partner."""
    (left, best, second), (right, _, _) = (_ties(own, cosines, focus) for own in (a, b))
    if left < CROWDED_SHARE or right < CROWDED_SHARE:
        return left < CROWDED_SHARE, right < CROWDED_SHARE
    # A product's variants tie too. But they pair off, and differ in common words such as a size.
    is_mutual = cosines[best] > np.maximum(*best_rivals(a, b, cosines))[best]
    rarest = _rarest_unshared(encoded, b[best], b[second])
    is_variant = (rarest.min(axis=0) > 0) & (rarest.max(axis=0) < _rare_weight(encoded))
    are_variants = bool(is_mutual.mean() > PAIRED_SHARE and is_variant.mean() > 0.5)
    return are_variants, are_variants


def _ties(own: np.ndarray, cosines: np.ndarray, focus: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
    """The share of records with a likely partner whose second is nearer to it than to strangers, and both pairs."""
    order = np.lexsort((-cosines, own))
    own, cosines = own[order], np.append(cosines[order], 0)
    first = np.flatnonzero(np.diff(own, prepend=-1))
    stop = np.append(first[1:], len(own))
    best, second = cosines[first], np.where(stop - first > 1, cosines[first + 1], 0)
    stranger = np.minimum(cosines[np.minimum(stop - 1, first + 9)], STRANGER_COSINE)
    likely = focus[own[first]] & (best > LIKELY_COSINE)
    tied = likely & (second > TIED_COSINE) & (best - second < (second - stranger) / 2)
    return float(tied.sum() / (likely.sum() + 5)), order[first[tied]], order[first[tied] + 1]


def leaders_among_variants(a: np.ndarray, b: np.ndarray, cosines: np.ndarray) -> np.ndarray:
    """The pairs that lead on both sides, if most lead over other likely pairs. No lead is wide in such tables."""
    rival = np.maximum(*best_rivals(a, b, cosines))
    leads = (cosines > rival) & (cosines > LIKELY_COSINE)
    return np.asarray(leads & (np.sum(rival[leads] > LIKELY_COSINE) > PAIRED_SHARE * leads.sum()))


def find_misspelt(
    encoded: Encoded, a: np.ndarray, b: np.ndarray, cosines: np.ndarray, focus: np.ndarray, exclusive: tuple[bool, bool]
) -> tuple[np.ndarray, list[float]]:
    """The pairs that lose to the same record spelled otherwise, and each side's share of records with one.

    Where every first partner is an exact copy, no score can show that these are duplicates.
    """
    is_misspelt, shares, records = np.zeros(len(a), bool), [0.0, 0.0], encoded.records
    for side in np.flatnonzero(exclusive):
        own, other = (a, b)[side], (b, a)[side]
        likely = np.flatnonzero((cosines > LIKELY_COSINE) & focus[own])
        likely = likely[np.argsort(cosines[likely], kind="stable")]
        partner = np.full(len(focus), -1)
        partner[own[likely]] = other[likely]
        found = likely[_slips(records.text, records.starts, records.ends, other[likely], partner[own[likely]])]
        found = found[_rarest_unshared(encoded, other[found], partner[own[found]]).max(axis=0) >= _rare_weight(encoded)]
        is_misspelt[found] = True
        if len(found) >= MIN_DUPLICATES:
            shares[side] = min(round(len(found) / int(np.sum(partner >= 0)), 4), 1.0)
    return is_misspelt, shares


def find_duplicates(
    encoded: Encoded, a: np.ndarray, b: np.ndarray, scores: np.ndarray, focus: np.ndarray, exclusive: tuple[bool, bool]
) -> tuple[np.ndarray, list[float]]:
    """The pairs that lose only to a duplicate, and for each side the share of matched records that have one.

    Runners-up that are other things grow rarer towards the matches' scores. Duplicates form a second hump there.
    So do namesakes, but those are not much like the partner.
    """
    is_further, shares = np.zeros(len(a), bool), [RARELY if single else 1.0 for single in exclusive]
    for side, (own, rival) in enumerate(zip((a, b), best_rivals(a, b, scores), strict=True)):
        leads = focus[own] & (scores >= rival) & (scores > 0) & (rival > NO_RIVAL)
        if not exclusive[side] or leads.sum() <= MIN_DUPLICATES:
            continue
        top, seconds = np.median(scores[leads]), rival[leads]
        quarter = (top - np.median(seconds)) / 4
        hump, valley = np.sum(seconds > top - quarter), np.sum(np.abs(seconds - top + 1.5 * quarter) < quarter / 2)
        if hump < MIN_DUPLICATES + valley + np.sqrt(valley):
            continue
        further, other, partner = (
            (scores <= rival) & (scores > top - 1.5 * quarter),
            (b, a)[side],
            np.full(len(focus), -1),
        )
        partner[own[leads]] = other[leads]
        asked = np.flatnonzero(further & (partner[own] >= 0))
        if np.median(_whole_features(encoded, other[asked], partner[own[asked]])[:, 0]) > DUPLICATE_COSINE:
            is_further |= further
            shares[side] = round(float(hump / leads.sum()), 4)
    return is_further, shares


def _rarest_unshared(encoded: Encoded, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The weight of the rarest word or code that only a has, and below it b's; 0 where there is none."""
    features = _whole_features(encoded, a, b)
    columns = [[kind * len(OF_KIND) + OF_KIND.index(f"rarest_only_{x}") for kind in (WORD, CODE)] for x in "ab"]
    return np.asarray(features[:, columns].max(axis=2).T * WEIGHT_UNIT)


def _whole_features(encoded: Encoded, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Of two records of one side. The first is the cosine of their grams."""
    none = np.empty(0, np.int64)
    return compare(Comparison(none, none, none.reshape(0, LINK_WIDTH)), encoded, encoded, a, b)


def _rare_weight(encoded: Encoded) -> float:
    return float(WEIGHT_STEPS * np.log((len(encoded) + 1) / RARE_RECORDS))


@kernel
def _slips(text: np.ndarray, starts: np.ndarray, ends: np.ndarray, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Whether two records differ, and only by a slip in one or two fields."""
    result = np.zeros(len(a), np.bool_)
    for pair in range(len(a)):
        slips = 0
        for field in range(starts.shape[1]):
            x, x_end, y, y_end = (
                starts[a[pair], field],
                ends[a[pair], field],
                starts[b[pair], field],
                ends[b[pair], field],
            )
            if slips <= 2 and not are_equal(text, x, x_end, text, y, y_end):
                slips += 1 if differ_by_a_slip(text, x, x_end, y, y_end) else 3
        result[pair] = 0 < slips <= 2
    return result
