"""gem_dedupe and gem_links: from one table and the user's rules to its entities."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from gemsql.matching.entities.clustering import DEDUPE_THRESHOLD
from gemsql.matching.entities.placeholders import without_placeholders
from gemsql.matching.entities.resolution import Links, Resolution, resolve
from gemsql.matching.entities.rules import Rules
from gemsql.matching.learning.imitation import imitate
from gemsql.matching.learning.rule_labels import labels_from
from gemsql.matching.learning.stacked import find_stacked, unstacked
from gemsql.matching.model import Model
from gemsql.matching.pair_scores import corpus_for, score_candidates
from gemsql.matching.scoring.explain import explain_linear
from gemsql.matching.scoring.table_model import TableModel
from gemsql.matching.search.corpus import Corpus
from gemsql.ml.logistic import sigmoid
from gemsql.records.leaves import Rows


@dataclass(frozen=True)
class Deduplication:
    corpus: Corpus
    model: Model | None
    logits: np.ndarray
    resolution: Resolution

    def fields(self, left_rows: np.ndarray, right_rows: np.ndarray) -> pa.Array:
        """What each field adds to each pair's log-odds, by the model's linear part or one that imitates the scores."""
        corpus, model = self.corpus, self.model
        if model is not None and model.table is not None:
            linear, frequencies = model.table, model.cascade.frequencies
        else:
            linear = TableModel(*imitate(corpus, *corpus.candidates, self.logits))
            frequencies = corpus.encoded.frequencies
        a, b = corpus.record_of[0][left_rows], corpus.record_of[0][right_rows]
        return explain_linear(linear, frequencies, corpus.layout.names, corpus.encoded.records, a, b)


def deduplicate(
    rows: Rows,
    tie_breaks: np.ndarray,
    model: Model | None = None,
    threshold: float | None = None,
    rules: Rules | None = None,
    is_stacked: bool = False,
) -> Deduplication:
    """`tie_breaks` has a number for each row that follows from its content."""
    if is_stacked and model is None:
        rows = unstacked(rows, find_stacked(rows, tie_breaks))
    corpus = corpus_for([rows], model)
    rules = without_placeholders(rules or Rules(), corpus)
    logits = score_candidates(corpus, model, labels_from(rules, corpus))
    pairs = Links(*corpus.candidates, sigmoid(logits))
    record_of = corpus.record_of[0]
    record_of = np.where(np.append(corpus.encoded.vague, True)[record_of], -1, record_of)
    resolution = resolve(record_of, tie_breaks, pairs, threshold or DEDUPE_THRESHOLD, rules)
    return Deduplication(corpus, model, logits, resolution)
