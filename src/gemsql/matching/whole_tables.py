"""gem_join and gem_dedupe: from tables to pairs of row numbers, and to clusters."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gemsql.errors import GemsqlError
from gemsql.matching.entities.clustering import cluster
from gemsql.matching.learning.columns import learn_corpus
from gemsql.matching.learning.unsupervised import learn
from gemsql.matching.model import Model
from gemsql.matching.scoring.rivals import sharing_of
from gemsql.matching.scoring.table_model import among_rivals, with_copies
from gemsql.matching.search.corpus import Corpus, build_corpus
from gemsql.ml.logistic import sigmoid
from gemsql.records.leaves import Rows
from gemsql.runtime.checks import checked_choice
from gemsql.runtime.kernels import kernel

# Whether a left row, and a right row, has at most one partner.
CARDINALITIES: dict[str, tuple[bool, bool] | None] = {
    "auto": None,
    "one_to_one": (True, True),
    "many_to_one": (True, False),
    "one_to_many": (False, True),
    "many_to_many": (False, False),
}
JOIN_THRESHOLD = 0.5
# Of the mean score between two clusters, in which a weak or unlisted pair counts against them.
DEDUPE_THRESHOLD = 0.35
MAX_PAIRS, MAX_PAIRS_PER_ROW = 20_000_000, 20


def join_tables(
    tables: Sequence[Rows],
    tie_breaks: Sequence[np.ndarray],
    model: Model | None = None,
    threshold: float | None = None,
    cardinality: str = "auto",
    swapped: bool = False,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Left rows, right rows and scores. `tie_breaks` orders rows of the same content when only one may match.

    With `swapped`, the left table is the model's right side.
    """
    exclusive = CARDINALITIES[checked_choice("cardinality", cardinality.lower(), CARDINALITIES)]
    if not swapped:
        return _join(tables, tie_breaks, model, threshold, exclusive)
    right, left, scores = _join(tables[::-1], tie_breaks[::-1], model, threshold, exclusive and exclusive[::-1])
    return left, right, scores


def _join(
    tables: Sequence[Rows],
    tie_breaks: Sequence[np.ndarray],
    model: Model | None,
    threshold: float | None,
    exclusive: tuple[bool, bool] | None,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    corpus, alone, logits = _score(tables, model, exclusive)
    if exclusive is None:
        logits = with_copies(corpus, alone, logits)
    scores = sigmoid(logits.astype(np.float64)).round(6)
    kept = np.flatnonzero(scores >= (threshold or (model.threshold if model else JOIN_THRESHOLD)))
    kept = kept[np.argsort(-logits[kept], kind="stable")]
    a, b = (ends[kept] for ends in corpus.candidates)

    record_of = np.concatenate(corpus.record_of)
    rows = np.flatnonzero(record_of >= 0)
    if exclusive is not None:
        rows = rows[np.argsort(np.concatenate(tie_breaks)[rows])]
    rows = rows[np.argsort(record_of[rows], kind="stable")]
    copies = np.bincount(record_of[rows], minlength=len(corpus))
    limits = exclusive or (False, False)
    total = len(rows) if any(limits) else _checked_total(corpus, a, b, copies)
    left, right, pair = _pair_rows(a, b, np.cumsum(copies) - copies, copies, *limits, total)
    return rows[left], rows[right] - tables[0].count, scores[kept[pair]]


def dedupe_table(
    rows: Rows, tie_breaks: np.ndarray, model: Model | None = None, threshold: float | None = None
) -> np.ndarray:
    """A cluster number for each row, from 1, which the rows' order cannot change."""
    corpus, _, logits = _score([rows], model, None)
    labels = cluster(*corpus.candidates, sigmoid(logits), len(corpus), threshold or DEDUPE_THRESHOLD)
    labels = np.append(np.where(corpus.encoded.vague, -1, labels), -1)[corpus.record_of[0]]
    # Rows that say too little to be anyone's duplicate are numbered after the clusters, by their content.
    alone = np.flatnonzero(labels < 0)
    labels[alone[np.argsort(tie_breaks[alone])]] = labels.max(initial=0) + 1 + np.arange(len(alone))
    return np.asarray(np.unique(labels, return_inverse=True)[1] + 1)


def _score(
    tables: Sequence[Rows], model: Model | None, exclusive: tuple[bool, bool] | None
) -> tuple[Corpus, np.ndarray, np.ndarray]:
    corpus = learn_corpus(tables) if model is None else build_corpus(model.cascade.layout, tables)
    if model is not None and model.table is not None and model.table.rival is not None:
        corpus = corpus.deepened()
    a, b = corpus.candidates
    if model is not None and model.table is None:
        raise GemsqlError(
            f"The recipe of the model {model.name!r} has no evidence stage, which whole tables need. "
            "Use it in JOIN … ON gem_match(l, r), or train with the default recipe."
        )
    if not len(a):
        return corpus, np.empty(0), np.empty(0)
    if model is None or model.table is None:
        learned = learn(corpus, exclusive)
        return corpus, learned.logits, among_rivals(a, b, learned.logits, learned.sharing)
    table = model.table if exclusive is None else replace(model.table, sharing=sharing_of(exclusive))
    return corpus, *table.logits(corpus.encoded.reweighed(model.cascade.frequencies), a, b)


def _checked_total(corpus: Corpus, a: np.ndarray, b: np.ndarray, copies: np.ndarray) -> int:
    sizes = copies[a] * copies[b]
    limit = max(MAX_PAIRS, MAX_PAIRS_PER_ROW * int(copies.sum()))
    if sizes.sum() > limit:
        worst = sizes.argmax()
        raise GemsqlError(
            f"This join would return {sizes.sum():,} pairs; the limit is {limit:,}. {copies[a[worst]]:,} left rows "
            f"and {copies[b[worst]]:,} right rows all hold {corpus.encoded.records.preview(a[worst])}. "
            "Filter those rows out, join DISTINCT rows, or set cardinality."
        )
    return int(sizes.sum())


@kernel
def _pair_rows(
    a: np.ndarray, b: np.ndarray, starts: np.ndarray, copies: np.ndarray, left_once: bool, right_once: bool, room: int
) -> tuple[np.ndarray, ...]:
    """Expands pairs of records, best first, into pairs of their rows, using a row once where that is asked."""
    left, right, pairs = np.empty(room, np.int64), np.empty(room, np.int64), np.empty(room, np.int64)
    used, count = np.zeros(len(copies), np.int64), 0
    for pair in range(len(a)):
        i, j = a[pair], b[pair]
        free_i, free_j = copies[i] - used[i], copies[j] - used[j]
        if left_once and right_once:
            taken = min(free_i, free_j)
        else:
            taken = free_i if left_once else free_j if right_once else free_i * free_j
        for n in range(taken):
            left[count] = starts[i] + (used[i] + n if left_once else 0 if right_once else n // free_j)
            right[count] = starts[j] + (used[j] + n if right_once else 0 if left_once else n % free_j)
            pairs[count] = pair
            count += 1
        used[i] += taken * left_once
        used[j] += taken * right_once
    return left[:count], right[:count], pairs[:count]
