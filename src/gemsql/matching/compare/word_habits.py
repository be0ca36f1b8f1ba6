"""How each word behaves in these tables: what tells a slip or a flourish from a substitution.

`NEW` is dropped from records that are otherwise alike, and `Red` is only ever replaced. `Jonh` is in one record,
and `John` in all the others of its cluster.
"""

from typing import NamedTuple

import numpy as np

from gemsql.matching.compare.likely_groups import LikelyGroups, find_groups
from gemsql.matching.compare.word_alignment import EQUAL, LACKED, Alignment, sides_of
from gemsql.matching.compare.word_links import WordLinks
from gemsql.matching.compare.words import Words
from gemsql.runtime.kernels import inlined, tight

# By id. The first two are summed over likely matches, and the others over pairs that are near, match or not.
SEEN, KEPT, NEAR_SEEN, NEAR_LACKED, NEAR_DROPPED = range(5)
# By each word of each record, over that record's pairs that have the word.
BELIEF, PAIRS, BEST_COSINE = range(3)
SWAP_BITS = 20
# More lacked words than this on one side are no swap of one for another.
MOST_SWAPPED = 3
COMPARED, GROUPED = 0.3, 0.85


class PairWeights(NamedTuple):
    """For each pair: the probability so far, how near it is for its records, and its cosine."""

    belief: np.ndarray
    nearness: np.ndarray
    cosine: np.ndarray


class Habits(NamedTuple):
    """`swaps` sums nearness and belief for one word standing where another does. `compared` is by two fields."""

    of_id: np.ndarray
    of_word: np.ndarray
    of_record: np.ndarray
    swaps: np.ndarray
    compared: np.ndarray
    groups: LikelyGroups


def find_habits(words: Words, links: WordLinks, alignment: Alignment, weights: PairWeights) -> Habits:
    is_sure = weights.belief > GROUPED
    habits = Habits(
        np.zeros((len(words.counts), 5), np.float32),
        np.zeros((len(words.ids), 3), np.float32),
        np.zeros((len(words.offsets) - 1, 2), np.float32),
        np.zeros((2**SWAP_BITS, 2), np.float32),
        links.strength >= COMPARED,
        find_groups(words, alignment.a[is_sure], alignment.b[is_sure]),
    )
    _tally(words, alignment, weights, habits)
    return habits


@inlined
def swap_slot(one: int, other: int) -> int:
    key = np.uint64(min(one, other)) << np.uint64(32) | np.uint64(max(one, other))
    return int(np.int64(key * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(64 - SWAP_BITS)))


@tight
def _tally(words: Words, alignment: Alignment, weights: PairWeights, habits: Habits) -> None:
    of_id, of_word, of_record, swaps, compared, _ = habits
    ids, fields, ways, partners = words.ids, words.fields, alignment.ways, alignment.partners
    for pair in range(len(alignment.a)):
        belief, nearness, cosine = weights.belief[pair], weights.nearness[pair], weights.cosine[pair]
        for side in range(2):
            own, at, size, other, at_other, size_other = sides_of(words, alignment, pair, side)
            record = alignment.b[pair] if side else alignment.a[pair]
            of_record[record, BELIEF] += belief
            of_record[record, PAIRS] += 1
            is_present, opposing = False, 0
            for i in range(size):
                word, way = own + i, ways[at + i]
                if way != LACKED:
                    of_word[word, BELIEF] += belief
                    of_word[word, PAIRS] += 1
                    of_word[word, BEST_COSINE] = max(of_word[word, BEST_COSINE], cosine)
                if i == 0 or fields[word] != fields[word - 1]:
                    is_present, opposing = False, 0
                    for j in range(size_other):
                        is_present |= compared[fields[word], fields[other + j]]
                        opposing += compared[fields[word], fields[other + j]] & (ways[at_other + j] == LACKED)
                if not is_present:
                    continue
                of_id[ids[word], SEEN] += belief
                of_id[ids[word], NEAR_SEEN] += nearness
                if way != LACKED:
                    of_id[ids[word], KEPT] += belief
                    if way != EQUAL:
                        slot = swap_slot(ids[word], ids[other + partners[at + i]])
                        swaps[slot, 0], swaps[slot, 1] = swaps[slot, 0] + nearness / 2, swaps[slot, 1] + belief / 2
                    continue
                of_id[ids[word], NEAR_LACKED] += nearness
                of_id[ids[word], NEAR_DROPPED] += nearness * (opposing == 0)
                if 0 < opposing <= MOST_SWAPPED:
                    for j in range(size_other):
                        if ways[at_other + j] == LACKED and compared[fields[word], fields[other + j]]:
                            slot = swap_slot(ids[word], ids[other + j])
                            swaps[slot, 0], swaps[slot, 1] = swaps[slot, 0] + nearness / 2, swaps[slot, 1] + belief / 2
