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


def choose_gate(
    corpus: Corpus, a: np.ndarray, b: np.ndarray, focus: np.ndarray, seed: int
) -> tuple[Gate, np.ndarray, np.ndarray]:
    """The gate that lets through matches like (a, b), and all the pairs that pass it for some records of `focus`."""
    budget = float(np.clip(TOTAL_POSTINGS / len(corpus), *POSTINGS_PER_RECORD))
    cutoff = common_weight(corpus.encoded.frequencies, budget)
    signatures = sign(corpus.encoded, cutoff)
    floor = SLACK * np.quantile(overlaps(signatures, signatures, a, b), 1 - TARGET_RECALL) if len(a) else 0.2
    # A handful of matches cannot show how weak the weakest will be.
    floor *= len(a) / (len(a) + 30) if len(a) else 1

    per_row = int(np.clip(TOTAL_CANDIDATES / corpus.left_count, *CANDIDATES_PER_ROW))
    left, right, overlap, rows = _nearest(corpus, signatures, focus, 8 * per_row, seed)
    if len(overlap) > per_row * rows:
        floor = max(floor, np.sort(overlap)[-per_row * rows])
    floor = round(float(np.clip(floor, *FLOORS)), 4)
    return Gate(cutoff, floor), left[overlap >= floor], right[overlap >= floor]


def _nearest(
    corpus: Corpus, signatures: Signatures, focus: np.ndarray, best: int, seed: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, int]:
    rows = np.sort(np.random.default_rng(seed).permutation(np.flatnonzero(focus[: corpus.left_count]))[:SAMPLE_ROWS])
    start, stop = corpus.side_range(1)
    left, right, overlap = Index(signatures, np.arange(start, stop)).search(signatures, rows, best=best)
    others = left != right + start
    return left[others], right[others] + start, overlap[others], len(rows)
