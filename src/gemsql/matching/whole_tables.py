"""gem_join: from two tables to pairs of row numbers."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from gemsql.errors import GemsqlError
from gemsql.matching.entities.decided_pairs import DecidedPairs
from gemsql.matching.entities.resolution import Links
from gemsql.matching.entities.row_pairs import best_per_row, pair_rows
from gemsql.matching.entities.rules import Decisions
from gemsql.matching.learning.supervised import labels_of_rows
from gemsql.matching.meaning.stage import Meaning
from gemsql.matching.model import Model
from gemsql.matching.pair_scores import Scored, corpus_for, score_candidates
from gemsql.matching.search.blocks import within_blocks
from gemsql.matching.search.pairs import expand_pairs
from gemsql.ml.logistic import sigmoid
from gemsql.records.leaves import Rows
from gemsql.runtime.checks import checked_choice, checked_threshold
from gemsql.runtime.progress import stage

# Whether a left row, and a right row, has at most one partner.
CARDINALITIES: dict[str, tuple[bool, bool] | None] = {
    "auto": None,
    "one_to_one": (True, True),
    "many_to_one": (True, False),
    "one_to_many": (False, True),
    "many_to_many": (False, False),
}
HOWS = ("inner", "left", "full")
JOIN_THRESHOLD = 0.5
MAX_TOP = 100


@dataclass(frozen=True)
class JoinOptions:
    """gem_join's arguments. `blocks` has, for each table, a number that two rows must share to match; -1 never does."""

    threshold: float | None = None
    cardinality: str = "auto"
    how: str = "inner"
    top: int | None = None
    blocks: Sequence[np.ndarray] | None = None
    decisions: Decisions = field(default_factory=Decisions)
    meaning: bool | None = None
    device: str = "auto"

    def __post_init__(self) -> None:
        checked_threshold(self.threshold)
        checked_choice("cardinality", self.cardinality, CARDINALITIES)
        checked_choice("how", self.how, HOWS)
        if self.top is not None and not 1 <= self.top <= MAX_TOP:
            raise GemsqlError(f"top must be from 1 to {MAX_TOP}, not {self.top}. Leave it out for the matches alone.")


@dataclass(frozen=True)
class Joining:
    """`pairs` are of rows. A row that `how` keeps without a partner has -1 for it.

    With `swapped`, the left table is the right side of the model, and of `scored`.
    """

    pairs: Links
    scored: Scored
    swapped: bool
    threshold: float


def join_tables(
    tables: Sequence[Rows], tie_breaks: Sequence[np.ndarray], model: Model | None, swapped: bool, options: JoinOptions
) -> Joining:
    """`tie_breaks` orders rows of the same content."""
    step, exclusive = -1 if swapped else 1, CARDINALITIES[options.cardinality]
    corpus = replace(corpus_for(tables[::step], model), least_candidates=options.top or 0)
    if options.blocks is not None:
        corpus = within_blocks(corpus, options.blocks[::step])
    first, second = options.decisions[:2][::step]
    labels = labels_of_rows(corpus, first, second, options.decisions.is_match)
    declared = exclusive and (exclusive[swapped], exclusive[not swapped])
    scored = score_candidates(corpus, model, labels, declared, Meaning(tables[::step], options.meaning, options.device))
    stage("Choosing partners")
    corpus, logits = scored.corpus, scored.logits
    scores = sigmoid(logits.astype(np.float64)).round(6)
    threshold = options.threshold or (model.threshold if model else JOIN_THRESHOLD)
    kept = np.flatnonzero(scores >= (0 if options.top else threshold))
    kept = kept[np.argsort(-logits[kept], kind="stable")]

    # From here on the right table's rows are numbered after the left's. A unit is a record's rows that no decision
    # names, or one row that a decision does.
    left_count, record_of = tables[0].count, np.concatenate(corpus.record_of[::step])
    decided = DecidedPairs(left_count, len(record_of), options.decisions)
    rows = np.flatnonzero(record_of >= 0)
    if exclusive or options.top:
        rows = rows[np.argsort(np.concatenate(tie_breaks)[rows])]
    rows = rows[np.argsort(2 * record_of[rows] + decided.is_named[rows], kind="stable")]
    starts = np.flatnonzero((np.diff(record_of[rows], prepend=-1) != 0) | decided.is_named[rows])
    heads, (a, b) = rows[starts], (ends[kept] for ends in corpus.candidates[::step])
    a, b, pair = expand_pairs(a, b, record_of[heads], len(corpus))
    limits = (False, False) if options.top else exclusive or (False, False)
    units = Links(a, b, scores[kept[pair]]).take(decided.leaves_open(heads[a], heads[b], limits))

    copies = np.diff(starts, append=len(rows))
    found = pair_rows(
        units, starts, copies, limits, options.top, lambda unit: corpus.encoded.records.preview(record_of[heads[unit]])
    )
    pairs = Links.concatenate([decided.matches(), Links(rows[found.a], rows[found.b], found.scores)])
    pairs = best_per_row(pairs, options.top) if options.top else pairs
    pairs = _with_unmatched(pairs._replace(b=pairs.b - left_count), tables, options.how)
    return Joining(pairs, scored, swapped, threshold)


def _with_unmatched(pairs: Links, tables: Sequence[Rows], how: str) -> Links:
    for side in range(HOWS.index(how)):
        alone = np.flatnonzero(np.bincount(pairs[side] + 1, minlength=tables[side].count + 1)[1:] == 0)
        ends = [alone, np.full(len(alone), -1)][:: -1 if side else 1]
        pairs = Links.concatenate([pairs, Links(ends[0], ends[1], np.zeros(len(alone)))])
    return pairs
