"""From whole tables to the log-odds of their candidate pairs."""

from collections.abc import Sequence

import numpy as np

from gemsql.errors import GemsqlError
from gemsql.matching.learning.columns import learn_corpus
from gemsql.matching.learning.supervised import Labels, Workbench
from gemsql.matching.model import Model
from gemsql.matching.scoring.format_1 import format_1_logits
from gemsql.matching.scoring.screen import judge_candidates
from gemsql.matching.search.corpus import Corpus, build_corpus
from gemsql.records.leaves import Rows

TEACHABLE = -7.0


def corpus_for(tables: Sequence[Rows], model: Model | None) -> Corpus:
    if model is None:
        return learn_corpus(tables)
    if model.table is None:
        raise GemsqlError(
            f"The recipe of the model {model.name!r} has no evidence stage, which whole tables need. "
            "Use it in JOIN … ON gem_match(l, r), or train with the default recipe."
        )
    corpus = build_corpus(model.cascade.layout, tables)
    return corpus if model.table.rival is None else corpus.deepened()


def score_candidates(
    corpus: Corpus, model: Model | None = None, labels: Labels | None = None, exclusive: tuple[bool, bool] | None = None
) -> np.ndarray:
    """The log-odds of `corpus.candidates`. `labels` teach, unless there is a stored model.

    `exclusive` says whether a left record, and a right one, has at most one partner. None infers it.
    """
    a, b = corpus.candidates
    if not len(a):
        return np.empty(0)
    if model is None or model.table is None:
        judged = judge_candidates(corpus, exclusive)
        return _taught(corpus, labels, judged) if labels else judged
    encoded = corpus.encoded.reweighed(model.cascade.frequencies)
    if model.table.sharing:
        return format_1_logits(corpus, encoded, model.table, exclusive)
    return model.table.logits(encoded, a, b, judge_candidates(corpus, exclusive))


def _taught(corpus: Corpus, labels: Labels, judged: np.ndarray) -> np.ndarray:
    """Labels correct only the pairs that have a chance, which in a large table are a small part."""
    places = np.flatnonzero(judged > TEACHABLE)
    if not len(places):
        return judged
    narrowed, logits = corpus.among(places), judged.copy()
    table = Workbench(narrowed, labels, judged[places]).fit(labels, trees=False).linear_model
    logits[places] = table.logits(corpus.encoded, *narrowed.candidates, judged[places])
    return logits
