"""Learns what a match looks like from the tables alone.

Clear matches and their rivals serve as labels for a logistic model, whose scores find more of both.
"""

from dataclasses import dataclass

import numpy as np

from gemsql.matching.compare.features import OF_KIND, Comparison, compare, score_pairs
from gemsql.matching.compare.field_links import align, unaligned
from gemsql.matching.entities.clustering import cluster
from gemsql.matching.learning.birth_dates import differ_by_birth
from gemsql.matching.learning.decoys import calibrate
from gemsql.matching.learning.partners import find_duplicates, find_misspelt, infer_exclusive, leaders_among_variants
from gemsql.matching.scoring.rivals import NO_RIVAL, best_rivals, room, sharing_of
from gemsql.matching.search.corpus import Corpus
from gemsql.ml.logistic import fit_logistic, linear, sigmoid

ROUNDS = 4
STIFFNESS = 0.3
SAMPLE_RECORDS = 3000
SAMPLE_PAIRS = 12_000

# Before any learning, the log-odds of a match are these times the cosines of grams, words, codes and word pairs,
COSINE_WEIGHTS = (8.0, 4.0, 2.0, 1.0)
# and even at this cosine. It takes more where no rival can vouch for a pair.
EVEN_COSINE, EVEN_COSINE_IN_GROUPS = 0.3, 0.55

CLEAR_MARGIN = 1.0
LOPSIDED, FEW_MATCHES, FEW_LEADERS = 0.85, 20, 0.25
GROUP_LINK, GROUP_MARGIN = 0.2, 4.5


@dataclass(frozen=True)
class Learned:
    """`logits` are those of the corpus's candidates, before rivals count."""

    comparison: Comparison
    coefficients: np.ndarray
    sharing: tuple[float, float]
    logits: np.ndarray


def learn(corpus: Corpus, exclusive: tuple[bool, bool] | None = None) -> Learned:
    """`exclusive` says whether a left, and a right, record has at most one partner. Left out, it is inferred."""
    encoded, (every_a, every_b) = corpus.encoded, corpus.candidates
    focus, sample = corpus.neighbourhoods(SAMPLE_RECORDS)
    a, b = every_a[sample], every_b[sample]
    comparison = unaligned(corpus)
    features = compare(comparison, encoded, encoded, a, b)
    balance = _balance(features)
    cosines = record_cosines(features) / balance
    is_inferred = exclusive is None
    if corpus.is_one_table:
        exclusive = False, False
    elif exclusive is None:
        exclusive = infer_exclusive(encoded, a, b, cosines, focus)
    sharing = sharing_of(exclusive)
    is_left = np.arange(len(corpus)) < corpus.left_count
    even = EVEN_COSINE if any(exclusive) else EVEN_COSINE_IN_GROUPS
    scores, coefficients = sum(COSINE_WEIGHTS) * (cosines - even), None
    is_relative = np.zeros(len(a), bool)
    is_further = is_misspelt = find_misspelt(encoded, a, b, cosines, focus, exclusive)[0]
    if any(exclusive):
        among_variants = leaders_among_variants(a, b, cosines)
    else:
        alike = np.flatnonzero(scores > -GROUP_MARGIN)
        is_relative[alike] = differ_by_birth(encoded.records, a[alike], b[alike], cosines[alike])

    for _ in range(ROUNDS):
        if any(exclusive):
            line = calibrate(
                a, b, scores, np.maximum(cosines, is_further), (focus & is_left, focus & ~is_left), exclusive
            )
            logits = line[0] * scores + line[1]
            is_match = (logits + sum(room(a, b, logits, sharing)) > 0) & _leads(a, b, scores, exclusive, CLEAR_MARGIN)
            if balance < LOPSIDED and is_match.sum() < FEW_MATCHES:
                # Long text against short: no cosine is high, so a lead alone has to do for a start.
                is_match = _leads(a, b, scores, exclusive, CLEAR_MARGIN / 2)
            if is_match.sum() < FEW_LEADERS * among_variants.sum():
                is_match = among_variants.copy()
            is_known = _shut_out(a, b, is_match, exclusive, focus) & (is_misspelt | ~is_further)
            is_match |= is_misspelt
        else:
            is_match, is_known = _clear_groups(a, b, np.where(is_relative, NO_RIVAL, scores), focus)
            is_known |= is_relative & ~is_match
        if coefficients is None:
            comparison = align(corpus, a[is_match & is_known], b[is_match & is_known])
            features = compare(comparison, encoded, encoded, a, b)
        known = np.flatnonzero(is_known)
        known = known[:: 1 + len(known) // SAMPLE_PAIRS]
        prior = _prior(comparison, even, balance)
        coefficients = fit_logistic(
            features[known], is_match[known], np.ones(len(known)), prior, STIFFNESS, start=coefficients
        )
        scores = linear(coefficients, features)
        is_further = find_duplicates(encoded, a, b, scores, focus, exclusive)[0] | is_misspelt
    assert coefficients is not None

    if len(sample) < len(every_a):
        models = np.stack([coefficients, _prior(comparison, 0, balance) / sum(COSINE_WEIGHTS)])
        scores, cosines = score_pairs(encoded, comparison, every_a, every_b, models)
    if any(exclusive):
        surveyed = corpus.surveyed & is_left, corpus.surveyed & ~is_left
        is_further, shares = find_duplicates(encoded, every_a, every_b, scores, corpus.surveyed, exclusive)
        is_misspelt, misspelt_shares = find_misspelt(encoded, every_a, every_b, cosines, corpus.surveyed, exclusive)
        is_further |= is_misspelt
        sharing = (max(shares[0], misspelt_shares[0]), max(shares[1], misspelt_shares[1])) if is_inferred else sharing
        slope, shift = calibrate(every_a, every_b, scores, np.maximum(cosines, is_further), surveyed, exclusive)
        coefficients, scores = slope * coefficients, slope * scores + shift
        coefficients[-1] += shift
    return Learned(comparison, coefficients, sharing, scores)


def _prior(comparison: Comparison, even: float, balance: float) -> np.ndarray:
    prior = np.zeros(comparison.width + 1)
    prior[np.arange(len(COSINE_WEIGHTS)) * len(OF_KIND)] = np.divide(COSINE_WEIGHTS, balance)
    prior[-1] = -even * sum(COSINE_WEIGHTS)
    return prior


def _balance(features: np.ndarray) -> float:
    """Under 1 when one side's records are much longer, which holds down the cosine of even a perfect match."""
    cosine, covers_a, covers_b = features[features[:, 0] > 0, :3].T
    if not len(cosine):
        return 1.0
    ratio = np.median(covers_a / covers_b)
    return float(np.clip(1.25 * np.sqrt(min(ratio, 1 / ratio)), 0.2, 1).round(2))


def record_cosines(features: np.ndarray) -> np.ndarray:
    cosines = features[:, : len(COSINE_WEIGHTS) * len(OF_KIND) : len(OF_KIND)]
    return linear(np.append(COSINE_WEIGHTS, 0) / sum(COSINE_WEIGHTS), cosines)


def _leads(a: np.ndarray, b: np.ndarray, scores: np.ndarray, exclusive: tuple[bool, bool], margin: float) -> np.ndarray:
    rivals = [rival for rival, single in zip(best_rivals(a, b, scores), exclusive, strict=True) if single]
    return np.asarray(scores > np.max(rivals, axis=0) + margin)


def _shut_out(
    a: np.ndarray, b: np.ndarray, is_match: np.ndarray, exclusive: tuple[bool, bool], focus: np.ndarray
) -> np.ndarray:
    """The matches, and the pairs that they leave no room for."""
    taken = np.zeros(len(focus), bool)
    for own, single in zip((a, b), exclusive, strict=True):
        taken[own[is_match]] = single
    taken &= focus
    return np.asarray(taken[a] | taken[b])


def _clear_groups(a: np.ndarray, b: np.ndarray, scores: np.ndarray, focus: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Pairs inside a cluster that stands apart are matches, even weak ones, and those that leave it are not."""
    records = len(focus)
    labels = cluster(a, b, sigmoid(scores), records, GROUP_LINK)
    is_match = labels[a] == labels[b]
    links = np.bincount(labels[a[is_match]], minlength=records)
    inside = np.bincount(labels[a[is_match]], scores[is_match], records) / np.maximum(links, 1)
    outside = np.full(records, NO_RIVAL)
    for own in (a, b):
        np.maximum.at(outside, labels[own[~is_match]], scores[~is_match])
    clear = ((links > 0) & (inside - outside > GROUP_MARGIN))[labels] & focus
    # Ordinary strangers keep one or two odd clusters from teaching a rule that fits half the table.
    return is_match, clear[a] | clear[b] | (focus[a] & ~is_match & (scores < -GROUP_MARGIN))
