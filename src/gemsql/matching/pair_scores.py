"""From whole tables to the log-odds of their candidate pairs."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gemsql.errors import GemsqlError
from gemsql.matching.learning.columns import learn_corpus
from gemsql.matching.learning.supervised import Labels, Workbench
from gemsql.matching.learning.unsupervised import learn
from gemsql.matching.model import Model
from gemsql.matching.scoring.rivals import sharing_of
from gemsql.matching.scoring.table_model import among_rivals, with_copies
from gemsql.matching.search.corpus import Corpus, build_corpus
from gemsql.records.leaves import Rows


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
    table, encoded = None, corpus.encoded
    if model is not None:
        table, encoded = model.table, encoded.reweighed(model.cascade.frequencies)
    elif labels:
        table = Workbench(corpus, labels).fit(labels, trees=False).linear_model
    if table is None:
        learned = learn(corpus, exclusive)
        alone, logits = learned.logits, among_rivals(a, b, learned.logits, learned.sharing)
    else:
        table = table if exclusive is None else replace(table, sharing=sharing_of(exclusive))
        alone, logits = table.logits(encoded, a, b)
    return logits if corpus.is_one_table or exclusive else with_copies(corpus, alone, logits)
