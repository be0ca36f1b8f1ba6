"""Meaning brings in candidates that share no spelling, and has a say in every pair's score."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gemsql.matching.compare.features import whole_records
from gemsql.matching.meaning.need import is_undecided, network_for, worded_fields
from gemsql.matching.meaning.neighbours import centre_of, centred, cosines, nearest
from gemsql.matching.meaning.texts import texts_of_records
from gemsql.matching.meaning.weighing import NEIGHBOURS, Pairs, Setting, weigh
from gemsql.matching.scoring.screen import UNHEARD
from gemsql.matching.scoring.standing import Graph
from gemsql.matching.search.corpus import Corpus
from gemsql.matching.search.pairs import pair_keys, sorted_unique, split_keys
from gemsql.pretrained.registry import ANY_MEANING, Network
from gemsql.pretrained.sentence_vectors import sentence_vectors
from gemsql.records.leaves import Rows
from gemsql.runtime.progress import notice, stage


class Meaning(NamedTuple):
    """`is_asked` is the user's `meaning`."""

    tables: Sequence[Rows]
    is_asked: bool | None
    device: str


def with_meaning(meaning: Meaning, corpus: Corpus, judged: np.ndarray) -> tuple[Corpus, np.ndarray]:
    """The corpus and its candidates' log-odds: as they were, unless meaning is asked for or needed."""
    if meaning.is_asked is False or not (meaning.is_asked or is_undecided(corpus, judged)):
        return corpus, judged
    fields = worded_fields(corpus, bool(meaning.is_asked))
    if not len(fields) or not all(start < stop for start, stop in map(corpus.side_range, (0, 1))):
        return corpus, judged
    texts = texts_of_records(corpus, meaning.tables, fields.tolist())
    network = network_for(corpus, texts)
    if meaning.is_asked is None:
        names = ", ".join(corpus.layout.names[field] for field in fields)
        notice(f"Spelling leaves many rows undecided, so {network.job} reads {names}. meaning := false turns that off.")
    pairs, setting = pairs_by_meaning(corpus, judged, texts, network, meaning.device)
    # With `top` the left rows ask, and otherwise those of the smaller table.
    side = int(not corpus.least_candidates and 2 * corpus.left_count > len(corpus))
    return corpus.having(*pairs.graph[:2]), weigh(
        pairs, setting, None if corpus.is_one_table else pairs.graph.ends(side)
    )


def pairs_by_meaning(
    corpus: Corpus, judged: np.ndarray, texts: Sequence[str], network: Network, device: str
) -> tuple[Pairs, Setting]:
    plain, is_left = sentence_vectors(texts, network, device), np.arange(len(corpus)) < corpus.left_count
    stage("Finding neighbours by meaning")
    # What all of a table's texts have in common, such as their language, says nothing of a pair.
    vectors = np.concatenate([centred(own, centre_of(own)) for own in np.split(plain, [corpus.left_count])])
    keys = [known := pair_keys(*corpus.candidates)]
    count, has_text = max(NEIGHBOURS, corpus.least_candidates) + corpus.is_one_table, np.array(list(map(bool, texts)))
    for block in _blocks(corpus, np.flatnonzero(has_text)):
        left, right = block[is_left[block]], block[is_left[block] == corpus.is_one_table]
        for own, others in [(left, right), (right, left)][: 2 - corpus.is_one_table]:
            found = others[nearest(vectors[own], vectors[others], count)]
            keys.append(pair_keys(own[:, None], found)[own[:, None] != found])
    a, b = split_keys(every := sorted_unique(np.concatenate(keys)))
    logits = np.full(len(a), UNHEARD)
    logits[np.searchsorted(every, known)] = judged
    graph = Graph(a, b, len(corpus), (is_left, is_left == corpus.is_one_table))
    meant = [cosines(own, own, a, b) * (has_text[a] & has_text[b]) for own in (vectors, plain)]
    pairs = Pairs(graph, whole_records(corpus.encoded, a, b), logits, *meant)
    return pairs, Setting(corpus.is_one_table, False, network is ANY_MEANING)


def _blocks(corpus: Corpus, records: np.ndarray) -> list[np.ndarray]:
    if corpus.blocks is None:
        return [records]
    records = records[np.argsort(corpus.blocks[records], kind="stable")]
    return np.split(records, 1 + np.flatnonzero(np.diff(corpus.blocks[records])))
