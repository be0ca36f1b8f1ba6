"""Spares the judge the easy pairs of large tables. It hears a sample, and a linear model learns where it is sure."""

from dataclasses import replace

import numpy as np

from gemsql.matching.compare.features import WHOLE
from gemsql.matching.compare.field_links import unaligned
from gemsql.matching.scoring.docket import Docket
from gemsql.matching.scoring.hearing import Hearing, Reading
from gemsql.matching.scoring.judge import hear
from gemsql.matching.search.candidates import LARGE
from gemsql.matching.search.corpus import Corpus
from gemsql.matching.search.pairs import sorted_unique
from gemsql.ml.logistic import fit_logistic, linear, sigmoid
from gemsql.runtime.kernels import gathered

# Up to this many pairs are all heard. Of more, the pairs of this many records are, and then those in doubt.
HEARD_IN_FULL, SAMPLE_PAIRS = 100_000, 6_000
# The linear model also reads each field, where there are no more than these.
SCREENED_FIELDS = 20
# For a pair that is far behind its records' others.
UNHEARD = -12.0
# The linear model decides a pair only at these log-odds or beyond, and only where the sample bears it out:
SURE = 4.0
# at least this many of the sample's pairs lie there, and at most this share of them went the other way.
WITNESSES, MOST_WRONG = 200, 0.002
# The likeliest pairs are heard even if the sample has no match to show what one looks like.
ALWAYS_HEARD = 0.02
# In large tables, doubtful pairs are heard in parts of about this many, which bounds the memory.
HEARD_AT_ONCE = 20_000


def judge_candidates(corpus: Corpus, exclusive: tuple[bool, bool] | None = None) -> np.ndarray:
    """The log-odds of `corpus.candidates`."""
    logits = np.full(len(corpus.candidates[0]), UNHEARD)
    if len(logits):
        by_field = len(logits) > HEARD_IN_FULL and len(corpus.layout.fields) <= SCREENED_FIELDS
        docket = Docket.of(corpus, *corpus.candidates, unaligned(corpus) if by_field else WHOLE)
        reading = Reading(corpus, exclusive)
        logits[docket.places] = (
            _screened(reading, docket) if len(docket) > HEARD_IN_FULL else hear(Hearing(reading, docket))
        )
    return logits


def _sample_hearing(reading: Reading, docket: Docket, doubtful: np.ndarray) -> tuple[Hearing, np.ndarray]:
    """Of the pairs of some records and of the `doubtful` ones, with the pairs around them, and their places."""
    corpus, (a, b, *_) = reading.corpus, docket.graph
    focus = corpus.draws < SAMPLE_PAIRS / len(docket) / 2
    near, best = focus.copy(), docket.cosines.top[focus, :2]
    for pairs in (best[best >= 0], doubtful):
        near[a[pairs]] = near[b[pairs]] = True
    if corpus.is_one_table:
        places = np.flatnonzero(near[a] | near[b])
    else:
        # A record's best few are all the rivals that it needs.
        leading = docket.cosines.top[near]
        places = sorted_unique(np.concatenate([leading[leading >= 0], doubtful, np.flatnonzero(focus[a] | focus[b])]))
    if len(corpus) <= LARGE:
        return Hearing(reading, docket.take(places, focus)), places
    own, records = docket.apart(places, focus)
    return Hearing(replace(reading, corpus=corpus.only(records)), own), places


def _screened(reading: Reading, docket: Docket) -> np.ndarray:
    places, judged = _heard_sample(reading, docket)
    features = _features(docket, places)
    prior = np.zeros(features.shape[1] + 1)
    prior[0] = 1
    model = fit_logistic(features, sigmoid(judged), np.ones(len(places)), prior, 0.3)
    (screened,) = gathered(lambda part: [linear(model, _features(docket, part))], len(docket), 16_384)
    low = min(-_sure_from(-screened[places], judged < 0), np.quantile(screened[places], 1 - ALWAYS_HEARD))
    is_doubtful = (screened > low) & (screened < _sure_from(screened[places], judged > 0))

    def heard(pairs: np.ndarray) -> np.ndarray:
        hearing, places = _sample_hearing(reading, docket, pairs)
        judged = hear(hearing, np.where(is_doubtful[places], np.nan, screened[places]))
        return np.asarray(judged[np.searchsorted(places, pairs)])

    doubtful, logits = np.flatnonzero(is_doubtful), screened.copy()
    parts = 1 + len(doubtful) // HEARD_AT_ONCE * (len(reading.corpus) > LARGE)
    lots = (reading.corpus.draws[docket.graph.a[doubtful]] * parts).astype(int)
    for part in range(parts):
        own = doubtful[lots == part]
        logits[own] = heard(own)
    return logits


def _heard_sample(reading: Reading, docket: Docket) -> tuple[np.ndarray, np.ndarray]:
    """The places of a fair sample of the pairs, and their log-odds."""
    hearing, places = _sample_hearing(reading, docket, np.empty(0, np.int64))
    a, b, _, (left, right) = hearing.graph
    is_fair = (left | right)[a] | (left | right)[b]
    return places[is_fair], hear(hearing)[is_fair]


def _features(docket: Docket, pairs: np.ndarray | slice) -> np.ndarray:
    cosines = docket.cosines.scores[pairs]
    rivals = np.sort([docket.cosines.rival_scores(side, pairs) for side in (0, 1)], axis=0)
    leads = np.clip(4 * (cosines - rivals), -1, 1)
    compared = docket.whole(pairs)
    # Whether each field is filled, and how much of it the other record holds. A slip leaves some, and a sibling none.
    filled, found = compared[:, WHOLE.width :: 2], compared[:, WHOLE.width + 1 :: 2]
    return np.column_stack([docket.opening[pairs], compared, filled * np.maximum(1 - 4 * found, 0), *rivals, *leads])


def _sure_from(logits: np.ndarray, agreed: np.ndarray) -> float:
    """The lowest log-odds above which the judge has hardly ever disagreed."""
    order = np.argsort(-logits)
    seen = np.arange(1, len(order) + 1)
    borne_out = logits[order][(seen >= WITNESSES) & (np.cumsum(~agreed[order]) <= MOST_WRONG * seen)]
    return float(max(borne_out.min(initial=np.inf), SURE))
