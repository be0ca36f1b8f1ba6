"""Sets the gate from the recall that it measures."""

import numpy as np

from gemsql.matching.scoring.cascade import Gate
from gemsql.matching.search.corpus import Corpus
from gemsql.matching.search.index import Index, Signatures, common_weight, overlaps, sign

TOTAL_POSTINGS, POSTINGS_PER_RECORD = 6e7, (1000, 6000)
TARGET_RECALL = 0.997
# New rows will hold matches weaker than any seen here.
SLACK = 0.9
FLOORS = (0.01, 0.5)
# Whatever the recall, a row gets no more candidates than this on average.
TOTAL_CANDIDATES, CANDIDATES_PER_ROW = 150_000, (5, 60)
SAMPLE_ROWS = 1500


def choose_gate(corpus: Corpus, a: np.ndarray, b: np.ndarray, focus: np.ndarray, seed: int) -> Gate:
    """The gate that lets through matches like (a, b)."""
    budget = float(np.clip(TOTAL_POSTINGS / len(corpus), *POSTINGS_PER_RECORD))
    cutoff = common_weight(corpus.encoded.frequencies, budget)
    signatures = sign(corpus.encoded, cutoff)
    floor = SLACK * np.quantile(overlaps(signatures, signatures, a, b), 1 - TARGET_RECALL) if len(a) else 0.2
    # A handful of matches cannot show how weak the weakest will be.
    floor *= len(a) / (len(a) + 30) if len(a) else 1

    per_row, (*_, overlap, rows) = _per_row(corpus), _nearest(corpus, signatures, focus, seed)
    if len(overlap) > per_row * rows:
        floor = max(floor, np.sort(overlap)[-per_row * rows])
    return Gate(cutoff, round(float(np.clip(floor, *FLOORS)), 4))


def passing_pairs(
    corpus: Corpus, signatures: Signatures, floor: float, focus: np.ndarray, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """The pairs that pass a gate, for some records of `focus`."""
    left, right, overlap, _ = _nearest(corpus, signatures, focus, seed)
    return left[overlap >= floor], right[overlap >= floor]


def _per_row(corpus: Corpus) -> int:
    return int(np.clip(TOTAL_CANDIDATES / corpus.left_count, *CANDIDATES_PER_ROW))


def _nearest(
    corpus: Corpus, signatures: Signatures, focus: np.ndarray, seed: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, int]:
    rows = np.sort(np.random.default_rng(seed).permutation(np.flatnonzero(focus[: corpus.left_count]))[:SAMPLE_ROWS])
    start, stop = corpus.side_range(1)
    index = Index(signatures, np.arange(start, stop))
    left, right, overlap = index.search(signatures, rows, best=8 * _per_row(corpus))
    others = left != right + start
    return left[others], right[others] + start, overlap[others], len(rows)
