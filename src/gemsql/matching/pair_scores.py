"""From whole tables to the log-odds of their candidate pairs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from gemsql.errors import GemsqlError
from gemsql.matching.learning.columns import learn_corpus
from gemsql.matching.learning.imitation import imitate
from gemsql.matching.learning.supervised import Labels, Workbench
from gemsql.matching.meaning.stage import Meaning, with_meaning
from gemsql.matching.model import Model
from gemsql.matching.scoring.explain import explain_linear
from gemsql.matching.scoring.format_1 import format_1_logits
from gemsql.matching.scoring.screen import judge_candidates
from gemsql.matching.scoring.table_model import TableModel
from gemsql.matching.search.corpus import Corpus, build_corpus
from gemsql.records.leaves import Rows
from gemsql.runtime.progress import stage

TEACHABLE = -7.0


@dataclass(frozen=True)
class Scored:
    """`logits` are those of `corpus.candidates`."""

    corpus: Corpus
    model: Model | None
    logits: np.ndarray

    def fields(self, a: np.ndarray, b: np.ndarray) -> pa.Array:
        """What each field adds to the log-odds of pairs of records, by the model or one that imitates the scores."""
        corpus, model = self.corpus, self.model
        if model is not None and model.table is not None:
            linear, frequencies = model.table, model.cascade.frequencies
        else:
            linear = TableModel(*imitate(corpus, *corpus.candidates, self.logits))
            frequencies = corpus.encoded.frequencies
        return explain_linear(linear, frequencies, corpus.layout.names, corpus.encoded.records, a, b)


def corpus_for(tables: Sequence[Rows], model: Model | None) -> Corpus:
    stage("Reading the rows")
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
    corpus: Corpus,
    model: Model | None = None,
    labels: Labels | None = None,
    exclusive: tuple[bool, bool] | None = None,
    meaning: Meaning | None = None,
) -> Scored:
    """`labels` teach, unless there is a stored model. `meaning` can add candidates.

    `exclusive` says whether a left record, and a right one, has at most one partner. None infers it.
    """
    if model is not None and meaning is not None and meaning.is_asked:
        raise GemsqlError("A stored model has its own evidence. Leave out either model or meaning.")
    stage("Finding candidates")
    a, b = corpus.candidates
    stage("Judging pairs")
    if model is None or model.table is None:
        judged = judge_candidates(corpus, exclusive)
        if meaning is not None:
            corpus, judged = with_meaning(meaning, corpus, judged)
        return Scored(corpus, model, _taught(corpus, labels, judged) if labels else judged)
    if not len(a):
        return Scored(corpus, model, np.empty(0))
    encoded = corpus.encoded.reweighed(model.cascade.frequencies)
    if model.table.sharing:
        return Scored(corpus, model, format_1_logits(corpus, encoded, model.table, exclusive))
    return Scored(corpus, model, model.table.logits(encoded, a, b, judge_candidates(corpus, exclusive)))


def _taught(corpus: Corpus, labels: Labels, judged: np.ndarray) -> np.ndarray:
    """Labels correct only the pairs that have a chance, which in a large table are a small part."""
    places = np.flatnonzero(judged > TEACHABLE)
    if not len(places):
        return judged
    narrowed, logits = corpus.among(places), judged.copy()
    table = Workbench(narrowed, labels, judged[places]).fit(labels, trees=False).linear_model
    logits[places] = table.logits(corpus.encoded, *narrowed.candidates, judged[places])
    return logits
