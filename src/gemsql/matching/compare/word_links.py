"""Where each field's words are found in a likely partner. One field can link to several, also within one table."""

from typing import NamedTuple

import numpy as np

from gemsql.matching.compare.field_kinds import FieldKinds
from gemsql.matching.compare.word_alignment import EQUAL, SYNONYM, Alignment, align_words, sides_of
from gemsql.matching.compare.words import Words
from gemsql.runtime.kernels import kernel

# Two fields of one of these kinds hold the same thing, though tables with nobody in common cannot show it.
COMPARABLE_KINDS = ("date", "e-mail", "phone")
# A link counts in full when this share of a field's words is found there.
FULL_LINK = 0.15


class WordLinks(NamedTuple):
    """By a word's field and a field of the other record.

    `strength`, from 0 to 1, is how far the second stands for the first. `expected` is the share of words found there.
    """

    strength: np.ndarray
    expected: np.ndarray


def find_links(words: Words, kinds: FieldKinds, a: np.ndarray, b: np.ndarray, weights: np.ndarray) -> WordLinks:
    """From pairs that are likely to match, each by its weight."""
    width = len(kinds.kinds)
    same = np.tile(np.eye(width, dtype=np.float32), (2, 2))
    found, anywhere, held = _tally(words, align_words(words, np.ones_like(same), a, b), weights, 2 * width)
    # A field's only link is strong even where few of the pairs are matches, and a stray word makes none.
    expected = found / (held + 0.3)
    strength = np.minimum(found / (anywhere + 0.1), 1) * np.minimum(expected / FULL_LINK, 1)
    strength = np.maximum(strength, same)
    names = np.tile([kind.name for kind in kinds.kinds], 2)
    is_unlinked = (strength * (held > 0)).max(axis=1) < 0.5
    alike = (names[:, None] == names) & np.isin(names, COMPARABLE_KINDS) & is_unlinked[:, None] & is_unlinked
    return WordLinks(np.maximum(strength, 0.6 * alike).astype(np.float32), expected.astype(np.float32))


@kernel
def _tally(words: Words, alignment: Alignment, weights: np.ndarray, width: int) -> tuple[np.ndarray, ...]:
    """Over the pairs that have both fields: the weight of words found in the second, found at all, and held."""
    found, anywhere, held = np.zeros((width, width)), np.zeros((width, width)), np.zeros((width, width))
    fields, ids = words.fields, words.ids
    for pair in range(len(weights)):
        for side in range(2):
            own, at, size, other, _, size_other = sides_of(words, alignment, pair, side)
            for i in range(size):
                field, way = fields[own + i], alignment.ways[at + i]
                weight = weights[pair] * words.weights[ids[own + i]]
                is_whole = way == EQUAL or (way >= SYNONYM and words.starts[own + i + 1] - words.starts[own + i] > 3)
                partner = other + alignment.partners[at + i] if is_whole else -1
                is_anywhere, is_here = False, False
                for j in range(other, other + size_other):
                    is_here |= j == partner or ids[j] == ids[own + i]
                    if j + 1 == other + size_other or fields[j + 1] != fields[j]:
                        found[field, fields[j]] += weight * is_here
                        is_anywhere, is_here = is_anywhere | is_here, False
                for j in range(other, other + size_other):
                    if j == other or fields[j - 1] != fields[j]:
                        held[field, fields[j]] += weight
                        anywhere[field, fields[j]] += weight * is_anywhere
    return found, anywhere, held
