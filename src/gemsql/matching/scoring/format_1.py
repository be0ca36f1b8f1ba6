"""Whole tables by a stored model of format 1, which has a linear model where later ones have the judge."""

import numpy as np

from gemsql.matching.compare.features import Comparison, link_features, score_pairs
from gemsql.matching.scoring.rivals import room, sharing_of
from gemsql.matching.scoring.table_model import TableModel
from gemsql.matching.search.corpus import Corpus
from gemsql.matching.search.encoded import Encoded
from gemsql.values.similarity import EDIT_BYTES

# A record whose every field is spelled this much like a matched record's is a copy of it, not a rival.
COPY_SPELLING = 0.85


def format_1_logits(
    corpus: Corpus, encoded: Encoded, table: TableModel, exclusive: tuple[bool, bool] | None
) -> np.ndarray:
    (a, b), sharing = corpus.candidates, sharing_of(exclusive) if exclusive else table.sharing or (1, 1)
    (alone,) = score_pairs(encoded, table.comparison, a, b, table.pair[None])
    logits = table.logits(encoded, a, b, alone if sharing == (1, 1) else alone + sum(room(a, b, alone, sharing)))
    return logits if corpus.is_one_table or exclusive else _with_copies(corpus, alone, logits)


def _with_copies(corpus: Corpus, alone: np.ndarray, logits: np.ndarray) -> np.ndarray:
    """An unmatched near copy of a matched record shares its partner, if that pair would match on its own."""
    a, b = corpus.candidates
    winners = np.flatnonzero(logits > 0)
    winners = winners[np.argsort(logits[winners], kind="stable")]
    won = np.full(len(corpus), -1)
    won[a[winners]], won[b[winners]] = winners, winners
    logits = logits.copy()
    for own, other in ((a, b), (b, a)):
        second = np.flatnonzero((won[own] >= 0) & (won[other] < 0) & (alone > 0))
        first = won[own[second]]
        is_copy = _are_copies(corpus, other[second], other[first])
        logits[second[is_copy]] = np.minimum(alone[second], logits[first])[is_copy]
    return logits


def _are_copies(corpus: Corpus, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    fields = np.arange(len(corpus.layout.fields))
    itself = Comparison(fields[:0], fields[:0], np.column_stack([fields, fields, 0 * fields, 0 * fields]))
    of = link_features(itself, corpus.encoded, a, b)
    present, edit, cosine = of["present"], of["edit"], of["cosine"]
    # The edit similarity reads only the start of a long value, so the cosine answers for the rest.
    records = corpus.encoded.records
    is_long = records.ends[a] - records.starts[a] > EDIT_BYTES
    alike = (np.where(is_long, np.minimum(edit, cosine), edit) > COPY_SPELLING) | (present == 0)
    filled = (records.ends[a] > records.starts[a]) | (records.ends[b] > records.starts[b])
    return np.asarray(alike.all(axis=1) & (present.sum(axis=1) >= 0.75 * filled.sum(axis=1)))
