"""Decisions and rules as labels, so that they also teach the model about the rows that they do not name."""

import numpy as np

from gemsql.matching.entities.groups import Groups
from gemsql.matching.entities.rules import Decisions, Reason, Rules
from gemsql.matching.learning.supervised import Labels, labels_of_rows
from gemsql.matching.search.corpus import Corpus

# Of each class. Rules speak of a special kind of pair, so more of them would outweigh the rest of the table.
RULE_LABELS = 100


def labels_from(rules: Rules, corpus: Corpus) -> Labels:
    parts = [rules.decisions]
    if rules.merge_on:
        parts.append(_ruled_candidates(rules, corpus))
    return labels_of_rows(corpus, *map(np.concatenate, zip(*parts, strict=True)))


def _ruled_candidates(rules: Rules, corpus: Corpus) -> Decisions:
    record_of = corpus.record_of[0]
    row_of, copies = np.zeros(len(corpus) + 1, np.int64), np.bincount(record_of + 1, minlength=len(corpus) + 1)[1:]
    row_of[record_of] = np.arange(len(record_of))
    a, b = corpus.candidates
    single = (copies[a] == 1) & (copies[b] == 1)
    a, b = row_of[a[single]], row_of[b[single]]
    is_apart = Groups(len(record_of), rules).conflicts(a, b) != Reason.SCORE
    codes = [values.by_row(len(record_of)) for values in rules.merge_on]
    shares = np.any([(code[a] == code[b]) & (code[a] >= 0) for code in codes], axis=0)
    draw = np.random.default_rng(0).permutation
    chosen = np.concatenate(
        [draw(np.flatnonzero(kind))[:RULE_LABELS] for kind in (shares & ~is_apart, is_apart & ~shares)]
    )
    return Decisions(a[chosen], b[chosen], shares[chosen])
