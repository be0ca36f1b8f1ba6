"""Spares the judge the easy pairs of large tables. It hears a sample, and a linear model learns where it is sure."""

import numpy as np

from gemsql.matching.scoring.docket import Docket
from gemsql.matching.scoring.hearing import Hearing, Reading
from gemsql.matching.scoring.judge import hear
from gemsql.matching.search.corpus import Corpus
from gemsql.ml.logistic import fit_logistic, linear, sigmoid
from gemsql.runtime.kernels import in_chunks

# Up to this many pairs are all heard. Of more, the pairs of this many records are, and then those in doubt.
HEARD_IN_FULL, SAMPLE_PAIRS = 100_000, 6_000
# For a pair that is far behind its records' others.
UNHEARD = -12.0
# The linear model decides a pair only at these log-odds or beyond, and only where the sample bears it out:
SURE = 4.0
# at least this many of the sample's pairs lie there, and at most this share of them went the other way.
WITNESSES, MOST_WRONG = 200, 0.002
# The likeliest pairs are heard even if the sample has no match to show what one looks like.
ALWAYS_HEARD = 0.02


def judge_candidates(corpus: Corpus, exclusive: tuple[bool, bool] | None = None) -> np.ndarray:
    """The log-odds of `corpus.candidates`."""
    logits = np.full(len(corpus.candidates[0]), UNHEARD)
    if len(logits):
        reading, docket = Reading(corpus, exclusive), Docket.of(corpus, *corpus.candidates)
        logits[docket.places] = (
            _screened(reading, docket) if len(docket) > HEARD_IN_FULL else hear(Hearing(reading, docket))
        )
    return logits


def sample_hearing(reading: Reading, docket: Docket, doubtful: np.ndarray | None = None) -> tuple[Hearing, np.ndarray]:
    """Of the pairs of some records and of any `doubtful` ones, with the pairs around them, and their places."""
    corpus, (a, b, *_) = reading.corpus, docket.graph
    focus = corpus.draws < SAMPLE_PAIRS / len(docket) / 2
    near, best = focus.copy(), docket.cosines.top[focus, :2]
    for pairs in (best[best >= 0], np.empty(0, int) if doubtful is None else doubtful):
        near[a[pairs]] = near[b[pairs]] = True
    places = np.flatnonzero(near[a] | near[b])
    return Hearing(reading, docket.take(places, focus)), places


def _screened(reading: Reading, docket: Docket) -> np.ndarray:
    hearing, places = sample_hearing(reading, docket)
    (a, b, _, (left, right)), judged = hearing.graph, hear(hearing)
    is_fair = (left | right)[a] | (left | right)[b]
    places, judged = places[is_fair], judged[is_fair]

    features = _features(docket, places)
    prior = np.zeros(features.shape[1] + 1)
    prior[0] = 1
    model = fit_logistic(features, sigmoid(judged), np.ones(len(places)), prior, 0.3)
    parts = in_chunks(
        lambda part: linear(model, _features(docket, np.arange(part.start, part.stop))), len(docket), 16_384
    )
    logits = np.concatenate(parts)
    low = min(-_sure_from(-logits[places], judged < 0), np.quantile(logits[places], 1 - ALWAYS_HEARD))
    doubtful = np.flatnonzero((logits > low) & (logits < _sure_from(logits[places], judged > 0)))

    hearing, places = sample_hearing(reading, docket, doubtful)
    decided = logits[places]
    decided[np.searchsorted(places, doubtful)] = np.nan
    logits[places] = hear(hearing, decided)
    return logits


def _features(docket: Docket, pairs: np.ndarray) -> np.ndarray:
    cosines = docket.cosines.scores[pairs]
    rivals = np.sort([docket.cosines.rival_scores(side, pairs) for side in (0, 1)], axis=0)
    leads = np.clip(4 * (cosines - rivals), -1, 1)
    return np.column_stack([docket.opening[pairs], docket.whole[pairs], *rivals, *leads])


def _sure_from(logits: np.ndarray, agreed: np.ndarray) -> float:
    """The lowest log-odds above which the judge has hardly ever disagreed."""
    order = np.argsort(-logits)
    seen = np.arange(1, len(order) + 1)
    borne_out = logits[order][(seen >= WITNESSES) & (np.cumsum(~agreed[order]) <= MOST_WRONG * seen)]
    return float(max(borne_out.min(initial=np.inf), SURE))
