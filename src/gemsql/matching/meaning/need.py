"""Whether tables need a model of meaning, and which. Samples decide, before anything is downloaded."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gemsql.errors import GemsqlError
from gemsql.matching.compare.field_kinds import TRAITS, find_kinds
from gemsql.matching.search.corpus import Corpus
from gemsql.matching.search.encoded import encode
from gemsql.matching.search.tokens import WORD
from gemsql.pretrained.registry import ANY_MEANING, ENGLISH_MEANING, Network
from gemsql.values.kinds import TEXT

SAMPLE_RECORDS = 400
# A field reads as language if at most this share of its values has a digit, or is spelled like a name or a place.
MOST_CODES, MOST_NAMES = 0.25, 0.5
# Such fields must hold this share of the text, in records no longer than this.
WORDED_SHARE, LONGEST_BYTES = 0.8, 200
# Spelling is not enough where it finds a likely partner for under the first share of the smaller table. Nor is it under
# the second, if nearly all words recur, as a language's do and names do not.
DECIDED_SHARES, RECURRING_SHARE, RECURRING_RECORDS = (0.25, 0.7), 0.9, 3
# A few rows cannot show what kind of text they hold.
FEWEST_UNASKED = 16
# More records than this are embedded only when the user asks, since each takes about a millisecond.
MOST_UNASKED = 300_000
TEXTS_TO_A_VOTE, ENGLISH_SHARE = 12, 0.8
_NAMING = [TRAITS.index(name) for name in ("given name", "family name", "place", "person name", "organization")]


def worded_fields(corpus: Corpus, is_asked: bool) -> np.ndarray:
    """The fields to embed. Unless the user asked, there are none where names, codes or numbers say what a row is."""
    rows = np.concatenate(sides := _samples(corpus))
    records = corpus.encoded.records.take(rows)
    kinds, sizes = find_kinds(records, corpus.draws[rows]), records.ends - records.starts
    filled = np.maximum(np.count_nonzero(sizes, axis=0), 1)
    columns = list(map(records.column, range(records.width)))
    codes, words = (np.array([_holding(own, pattern) for own in columns]) / filled for pattern in (r"\d", r"\pL\pL"))
    is_worded = np.array([kind is TEXT for kind in kinds.kinds]) & (codes <= MOST_CODES) & (words > 0.5)
    is_worded &= kinds.traits[:, _NAMING].max(axis=1) <= MOST_NAMES
    is_mostly = all(
        len(own) and WORDED_SHARE * own.sum() <= own[:, is_worded].sum() <= LONGEST_BYTES * len(own)
        for own in np.split(sizes, [] if corpus.is_one_table else [len(sides[0])])
    )
    if is_mostly and (is_asked or FEWEST_UNASKED <= len(corpus) <= MOST_UNASKED):
        return np.flatnonzero(is_worded)
    if is_asked and len(corpus) and not (words > 0.5).any():
        raise GemsqlError("meaning is true, but no column holds words. Leave it out.")
    return np.flatnonzero((words > 0.5) & is_asked)


def is_undecided(corpus: Corpus, logits: np.ndarray) -> bool:
    if len(corpus) > MOST_UNASKED or (decided := _decided_share(corpus, logits)) >= DECIDED_SHARES[1]:
        return False
    return decided < DECIDED_SHARES[0] or _words_recur(corpus)


def _words_recur(corpus: Corpus) -> bool:
    sample = encode(corpus.encoded.records.take(np.concatenate(_samples(corpus))), corpus.encoded.frequencies)
    weights = sample.weights[sample.tokens.ids & 3 == WORD]
    is_recurring = corpus.encoded.frequencies.record_counts()[weights] > RECURRING_RECORDS
    return bool(is_recurring.sum() > RECURRING_SHARE * len(weights))


def _decided_share(corpus: Corpus, logits: np.ndarray) -> float:
    """Of the smaller table's records, those that have a likely partner."""
    sides = [ends[logits > 0] for ends in corpus.candidates]
    if corpus.is_one_table:
        return len(np.union1d(*sides)) / max(len(corpus), 1)
    sizes = corpus.left_count, len(corpus) - corpus.left_count
    return max(len(np.unique(own)) / max(size, 1) for own, size in zip(sides, sizes, strict=True))


def network_for(corpus: Corpus, texts: Sequence[str]) -> Network:
    """From the records' texts. One short text says little of its language, so they vote in groups."""
    from py3langid import classify

    def is_english(records: np.ndarray) -> bool:
        groups = np.array_split(records, max(len(records) // TEXTS_TO_A_VOTE, 1))
        votes = [classify(" ".join(texts[record] for record in group).lower())[0] == "en" for group in groups]
        return not len(records) or bool(np.mean(votes) >= ENGLISH_SHARE)

    return ENGLISH_MEANING if all(map(is_english, _samples(corpus))) else ANY_MEANING


def _samples(corpus: Corpus) -> tuple[np.ndarray, np.ndarray]:
    """Some records of each table."""
    order = np.argsort(corpus.draws)
    return order[order < corpus.left_count][:SAMPLE_RECORDS], order[order >= corpus.left_count][:SAMPLE_RECORDS]


def _holding(values: pa.Array, pattern: str) -> int:
    return int(pc.match_substring_regex(values, pattern).true_count)
