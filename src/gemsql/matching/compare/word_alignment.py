"""Pairs each word of two records with the word that stands for it in the other, and says in what way."""

from typing import NamedTuple

import numpy as np

from gemsql.matching.compare.words import DIGITS, LETTERS, MAX_LETTERS, UNIT, Words, synonym_table
from gemsql.runtime.kernels import in_chunks, inlined, tight

# How a word is found: not at all; as it is, or apart from spaces; only in an unlinked field, or in a word that is
# taken; as a nickname or the like; misspelt; shortened; as an initial; inside a longer word, or around a shorter one.
LACKED, EQUAL, ELSEWHERE, SYNONYM, SLIP, SHORT, INITIAL, PART = range(8)
WAYS = 8
# Only the words of fields that are linked this much can be spellings of each other.
LINKED = 0.08


class Alignment(NamedTuple):
    """Pair `i` has the words of its record a and then those of b at `offsets[i]:offsets[i + 1]`.

    `partners` holds a found word's counterpart, by its place in the other record.
    """

    a: np.ndarray
    b: np.ndarray
    offsets: np.ndarray
    ways: np.ndarray
    partners: np.ndarray


def align_words(words: Words, links: np.ndarray, a: np.ndarray, b: np.ndarray) -> Alignment:
    sizes = np.diff(words.offsets)
    offsets = np.append(0, np.cumsum(sizes[a] + sizes[b]))
    alignment = Alignment(a, b, offsets, np.zeros(offsets[-1], np.uint8), np.zeros(offsets[-1], np.uint8))
    linked, synonyms = np.maximum(links, links.T) >= LINKED, synonym_table()[1]

    def chunk(part: slice) -> None:
        _align(words, linked, synonyms, alignment, part.start, part.stop, np.empty((3, MAX_LETTERS + 1), np.int64))

    in_chunks(chunk, len(a), 2048)
    return alignment


@inlined
def sides_of(words: Words, alignment: Alignment, pair: int, side: int) -> tuple[int, int, int, int, int, int]:
    """For one record of a pair and then the other: its first word, its first place in the alignment, and its size."""
    a, b, at = alignment.a[pair], alignment.b[pair], alignment.offsets[pair]
    first_a, first_b = words.offsets[a], words.offsets[b]
    size_a, size_b = words.offsets[a + 1] - first_a, words.offsets[b + 1] - first_b
    if side:
        return first_b, at + size_a, size_b, first_a, at, size_a
    return first_a, at, size_a, first_b, at + size_a, size_b


@tight
def _align(
    words: Words,
    linked: np.ndarray,
    synonyms: np.ndarray,
    alignment: Alignment,
    start: int,
    stop: int,
    table: np.ndarray,
) -> None:
    ids, fields, shapes, masks, starts, letters = (
        words.ids, words.fields, words.shapes, words.masks, words.starts, words.letters
    )  # fmt: skip
    ways, partners, synonym_of = alignment.ways, alignment.partners, words.synonyms
    for pair in range(start, stop):
        a, at_a, size_a, b, at_b, size_b = sides_of(words, alignment, pair, 0)
        # Words that equal words precede go first, so that a repeated number meets the right one.
        for turn in range(2):
            for i in range(size_a):
                if ways[at_a + i] != LACKED or partners[at_a + i] != turn:
                    continue
                own_id = ids[a + i]
                for j in range(size_b):
                    if own_id == ids[b + j] and ways[at_b + j] == LACKED and linked[fields[a + i], fields[b + j]]:
                        follows = i > 0 and j > 0 and ids[a + i - 1] == ids[b + j - 1]
                        leads = i + 1 < size_a and j + 1 < size_b and ids[a + i + 1] == ids[b + j + 1]
                        if follows or leads or turn:
                            ways[at_a + i], ways[at_b + j], partners[at_a + i], partners[at_b + j] = EQUAL, EQUAL, j, i
                            break
                        partners[at_a + i] = 1

        for side in range(2):
            own, at, size, other, at_other, size_other = sides_of(words, alignment, pair, side)
            for i in range(size):
                first, length = starts[own + i], starts[own + i + 1] - starts[own + i]
                if ways[at + i] != LACKED or length < 2:
                    continue
                for j in range(size_other - 1):
                    if letters[starts[other + j]] == letters[first] and linked[fields[own + i], fields[other + j]]:
                        way, count = EQUAL, _joined(letters, starts, first, length, other + j, other + size_other)
                        if not count and length <= 6 and ways[at_other + j] == LACKED:
                            way, count = SHORT, _acronym(letters, starts, first, length, other + j, other + size_other)
                        if count:
                            ways[at + i], partners[at + i] = way, j
                            for k in range(j, j + count):
                                if ways[at_other + k] == LACKED:
                                    ways[at_other + k], partners[at_other + k] = way, i
                            break

        for i in range(size_a):
            if ways[at_a + i] != LACKED:
                continue
            x, size_x, best, best_j = starts[a + i], starts[a + i + 1] - starts[a + i], WAYS, 0
            for j in range(size_b):
                if not linked[fields[a + i], fields[b + j]] or ways[at_b + j] != LACKED:
                    continue
                y, size_y, way = starts[b + j], starts[b + j + 1] - starts[b + j], WAYS
                one, another = synonym_of[ids[a + i]], synonym_of[ids[b + j]]
                only_x, only_y = masks[a + i] & ~masks[b + j], masks[b + j] & ~masks[a + i]
                allowed = 0 if max(size_x, size_y) < 3 else 1 if min(size_x, size_y) < 6 else 2
                allowed = min(allowed, 1) if shapes[a + i] & DIGITS else allowed
                if shapes[a + i] & shapes[b + j] & UNIT:
                    continue
                if one and another and _holds(synonyms, np.int64(one) << 20 | another):
                    way = SYNONYM
                elif (
                    abs(size_x - size_y) <= allowed
                    and _at_most_two_bits(only_x)
                    and _at_most_two_bits(only_y)
                    and _is_within(letters, x, size_x, y, size_y, allowed, table)
                ):
                    way = SLIP
                elif letters[x] == letters[y] and shapes[a + i] == LETTERS and shapes[b + j] == LETTERS:
                    if min(size_x, size_y) == 1:
                        way = INITIAL
                    elif (only_x == 0 or only_y == 0) and _shortens(letters, x, size_x, y, size_y):
                        way = SHORT
                if way < best:
                    best, best_j = way, j
            if best < WAYS:
                ways[at_a + i], ways[at_b + best_j], partners[at_a + i], partners[at_b + best_j] = best, best, best_j, i

        for side in range(2):
            own, at, size, other, at_other, size_other = sides_of(words, alignment, pair, side)
            for i in range(size):
                if ways[at + i] != LACKED:
                    continue
                x, size_x = starts[own + i], starts[own + i + 1] - starts[own + i]
                for j in range(size_other):
                    if masks[own + i] & ~masks[other + j] and shapes[own + i] != DIGITS:
                        continue
                    y, size_y = starts[other + j], starts[other + j + 1] - starts[other + j]
                    if ids[own + i] == ids[other + j]:
                        if size_x > 2 or shapes[own + i] == LETTERS or linked[fields[own + i], fields[other + j]]:
                            ways[at + i], partners[at + i] = ELSEWHERE, j
                            break
                    elif 4 <= size_x < size_y and _is_inside(letters, x, size_x, y, size_y):
                        ways[at + i], partners[at + i] = PART, j
                        if ways[at_other + j] == LACKED and linked[fields[own + i], fields[other + j]]:
                            ways[at_other + j], partners[at_other + j] = PART, i


@inlined
def _at_most_two_bits(mask: int) -> bool:
    rest = np.int64(mask) & (np.int64(mask) - 1)
    return bool(rest & (rest - 1) == 0)


@tight
def _holds(keys: np.ndarray, key: int) -> bool:
    low, high = 0, len(keys) - 1
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if keys[middle] < key else (low, middle)
    return bool(keys[low] == key)


@tight
def _joined(letters: np.ndarray, starts: np.ndarray, first: int, length: int, word: int, end: int) -> int:
    """How many words from `word` on spell these letters together, if two or more do."""
    if starts[word] + length > starts[end]:
        return 0
    for step in range(length):
        if letters[first + step] != letters[starts[word] + step]:
            return 0
    count = 1
    while starts[word + count] < starts[word] + length:
        count += 1
    return count if count > 1 and starts[word + count] == starts[word] + length else 0


@tight
def _acronym(letters: np.ndarray, starts: np.ndarray, first: int, length: int, word: int, end: int) -> int:
    """How many words from `word` on have these letters as their initials. Short words may be passed over."""
    taken, count = 0, 0
    while taken < length and word + count < end and letters[first + taken] > 57:
        if letters[starts[word + count]] == letters[first + taken]:
            taken += 1
        elif length == 2 or starts[word + count + 1] - starts[word + count] > 3:
            return 0
        count += 1
    return count if taken == length else 0


@tight
def _is_within(letters: np.ndarray, x: int, size_x: int, y: int, size_y: int, edits: int, table: np.ndarray) -> bool:
    """Whether so many letters added, dropped, changed or swapped turn one word into the other."""
    while size_x and size_y and letters[x] == letters[y]:
        x, y, size_x, size_y = x + 1, y + 1, size_x - 1, size_y - 1
    while size_x and size_y and letters[x + size_x - 1] == letters[y + size_y - 1]:
        size_x, size_y = size_x - 1, size_y - 1
    if edits < 2 and max(size_x, size_y) > 2:
        return False
    for j in range(size_y + 1):
        table[0, j] = j
    for i in range(1, size_x + 1):
        row, above = i % 3, (i - 1) % 3
        table[row, 0] = i
        for j in range(1, size_y + 1):
            changed = table[above, j - 1] + (letters[x + i - 1] != letters[y + j - 1])
            table[row, j] = min(changed, table[above, j] + 1, table[row, j - 1] + 1)
            if (
                i > 1
                and j > 1
                and letters[x + i - 1] == letters[y + j - 2]
                and letters[x + i - 2] == letters[y + j - 1]
            ):
                table[row, j] = min(table[row, j], table[(i - 2) % 3, j - 2] + 1)
    return bool(table[size_x % 3, size_y] <= edits)


@tight
def _shortens(letters: np.ndarray, x: int, size_x: int, y: int, size_y: int) -> bool:
    """Whether the shorter word is the start of the longer, or some of its letters in order, mostly without vowels."""
    if size_x > size_y:
        x, size_x, y, size_y = y, size_y, x, size_x
    taken, vowels, is_start = 0, 0, True
    for step in range(size_y):
        if taken < size_x and letters[x + taken] == letters[y + step]:
            vowels += taken > 0 and letters[x + taken] in (97, 101, 105, 111, 117)
            taken, is_start = taken + 1, is_start and taken == step
    return taken == size_x and (is_start or 4 * vowels <= size_x)


@tight
def _is_inside(letters: np.ndarray, x: int, size_x: int, y: int, size_y: int) -> bool:
    for shift in range(size_y - size_x + 1):
        step = 0
        while step < size_x and letters[x + step] == letters[y + shift + step]:
            step += 1
        if step == size_x:
            return True
    return False
