"""Finds the fields that hold the same thing, from their values in pairs that match."""

import numpy as np

from gemsql.matching.compare.features import CLOSENESS_STEPS, LINK_WIDTH, Comparison, link_features
from gemsql.matching.search.corpus import Corpus
from gemsql.values.characters import DOT

SAMPLE_PAIRS = 300
MAX_LINKS = 40
# How much more two fields must share in matches than in random pairs.
MIN_LIFT = 0.1
MIN_DIGIT_SHARE = 0.5
MAX_EQUAL_SHARE, MIN_CLOSENESS = 0.3, 0.1


def unaligned(corpus: Corpus) -> Comparison:
    a, b = (np.array(sorted(set(side.values())), np.int64) for side in corpus.layout.sides)
    return Comparison(a, b, np.empty((0, LINK_WIDTH), np.int64))


def align(corpus: Corpus, a: np.ndarray, b: np.ndarray) -> Comparison:
    """Links fields of the same name, and each other field to the one that it agrees with most in pairs (a, b)."""
    plain = unaligned(corpus)
    sample = np.random.default_rng(0).permutation(len(a))[:SAMPLE_PAIRS]
    a, b = a[sample], b[sample]
    numeric_a = {field: _is_numeric(corpus, a, field) for field in plain.fields_a}
    numeric_b = {field: _is_numeric(corpus, b, field) for field in plain.fields_b}
    every = np.array([(i, j, numeric_a[i] or numeric_b[j], 0) for i in numeric_a for j in numeric_b], np.int64)
    every = every.reshape(-1, LINK_WIDTH)
    matched, random = (_agreement(corpus, plain._replace(links=every), a, other) for other in (b, np.roll(b, 1)))
    lift = (matched - random).max(axis=0)
    best = np.zeros((2, len(corpus.layout.fields)))
    for side in (0, 1):
        np.maximum.at(best[side], every[:, side], lift)
    same_name = every[:, 0] == every[:, 1]
    agrees = (lift > MIN_LIFT) & ((lift == best[0, every[:, 0]]) | (lift == best[1, every[:, 1]]))
    chosen = np.flatnonzero(same_name | agrees)
    linked = plain._replace(links=every[np.sort(chosen[np.argsort(-lift[chosen], kind="stable")[:MAX_LINKS]])])
    linked.links[:, 3] = _usual_closeness(corpus, linked, a, b)
    return linked


def _usual_closeness(corpus: Corpus, comparison: Comparison, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """For measurements, which are near in matches and seldom equal. Two or more, like coordinates, give a distance."""
    of, usual = link_features(comparison, corpus.encoded, a, b), np.zeros(len(comparison.links))
    for link in np.flatnonzero(comparison.links[:, 2]):
        present = of["present"][:, link] > 0
        if of["equal"][present, link].sum() < MAX_EQUAL_SHARE * present.sum():
            usual[link] = np.median(of["closeness"][present, link])
    usual[usual < MIN_CLOSENESS] = 0
    return np.asarray(np.rint(CLOSENESS_STEPS * usual) * (np.count_nonzero(usual) > 1))


def _agreement(corpus: Corpus, comparison: Comparison, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Of each link: in shared text, and in the closeness of numbers."""
    of = {name: values.sum(axis=0) for name, values in link_features(comparison, corpus.encoded, a, b).items()}
    # The 3 keeps a field that is filled once or twice from looking certain.
    return np.stack([(of["covers"] + of["cosine"]) / 2, of["closeness"]]) / (of["present"] + 3)


def _is_numeric(corpus: Corpus, rows: np.ndarray, field: int) -> bool:
    records = corpus.encoded.records
    cells = [records.text[s:e] for s, e in zip(records.starts[rows, field], records.ends[rows, field], strict=True)]
    text = np.concatenate([np.empty(0, np.uint8), *cells])
    return bool((((text >= 48) & (text <= 57)) | (text == DOT)).sum() > MIN_DIGIT_SHARE * len(text))
