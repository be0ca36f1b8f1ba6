"""Records as lists of words, with how many records hold each word and each whole value."""

from collections.abc import Sequence
from functools import cache
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from gemsql.records.records import Records
from gemsql.runtime.kernels import concatenate, in_chunks, inlined, kernel
from gemsql.values.characters import DOT, ZERO, is_digit, is_letter
from gemsql.values.kinds import KINDS
from gemsql.values.kinds.kind import Kind
from gemsql.values.text import buffers_of

# A word's place in its record fits a byte. Beyond these, only the whole records' cosines read the text.
MAX_WORDS, MAX_CELL_WORDS, MAX_LETTERS = 255, 64, 40
DECIMALS = 3
# A word's shape is the sum of those that it has. A unit is letters that end a word which starts as a number.
LETTERS, DIGITS, UNIT = 1, 2, 4
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


class Words(NamedTuple):
    """Record `i` has the words `offsets[i]:offsets[i + 1]`. A right record's fields are numbered after the left's.

    A word is `letters[starts[word]:starts[word + 1]]`, one byte a character, and `masks` has a bit for each of them.
    `ids` numbers the distinct words. By id, `counts` has the left and the right records that hold one, `weights` its
    rarity from 0 to 1, and `synonyms` its place in `synonym_table`, or 0. `value_counts` is by word, for its cell.
    """

    offsets: np.ndarray
    fields: np.ndarray
    shapes: np.ndarray
    masks: np.ndarray
    starts: np.ndarray
    letters: np.ndarray
    ids: np.ndarray
    value_counts: np.ndarray
    counts: np.ndarray
    weights: np.ndarray
    synonyms: np.ndarray


def split_words(records: Records, kinds: Sequence[Kind], left_count: int) -> Words:
    breaks = np.stack([_breaks(kind.separators) for kind in kinds])
    parts = in_chunks(lambda s: _split(records.text, records.starts[s], records.ends[s], breaks), len(records), 8192)
    sizes, fields, shapes, masks, lengths, letters, hashes = map(concatenate, zip(*parts, strict=True))
    offsets, starts = (np.append(0, np.cumsum(part, dtype=np.int64)) for part in (sizes, lengths))
    fields[offsets[left_count] :] += records.width

    def count(part: slice) -> Any:
        return _count_values(offsets, fields, hashes) if part.start else _count_words(offsets, hashes, left_count)

    (ids, counts, distinct), value_counts = in_chunks(count, 2, 1)
    weights = 1 - np.log(counts[:, 0] + counts[:, 1], dtype=np.float32) / np.float32(np.log(len(records) + 10))
    known = synonym_table()[0]
    places = np.minimum(np.searchsorted(known, distinct), len(known) - 1)
    synonyms = np.where(known[places] == distinct, places + 1, 0).astype(np.int32)
    return Words(offsets, fields, shapes, masks, starts, letters, ids, value_counts, counts, weights, synonyms)


@cache
def synonym_table() -> tuple[np.ndarray, np.ndarray]:
    """The sorted hashes of the words that have a synonym, and a sorted key for each pair of their places."""
    pairs = [word for kind in KINDS for group in kind.synonyms() for pair in combinations(group, 2) for word in pair]
    offsets, text = buffers_of(pa.array(pairs, pa.large_string()))
    cells = offsets[:-1, None].copy(), offsets[1:, None].copy()
    known, places = np.unique(_split(text.copy(), *cells, _breaks("")[None])[-1], return_inverse=True)
    one, other = places.reshape(-1, 2).T + 1
    return known, np.unique(np.append(one << 20 | other, other << 20 | one))


@cache
def _breaks(separators: str | None) -> np.ndarray:
    return np.array([separators is None or chr(byte) in separators for byte in range(128)])


@kernel
def _split(text: np.ndarray, starts: np.ndarray, ends: np.ndarray, breaks: np.ndarray) -> tuple[np.ndarray, ...]:
    """Chinese, Japanese and Thai characters are words of their own. Leading zeros do not count in a hash."""
    room = (ends - starts).sum() + 1
    sizes, letters, used = np.zeros(len(starts), np.uint8), np.empty(room, np.uint8), 0
    fields, shapes, lengths = np.empty(room, np.uint8), np.empty(room, np.uint8), np.empty(room, np.uint8)
    masks, hashes, count = np.empty(room, np.uint32), np.empty(room, np.uint64), 0
    for row in range(len(starts)):
        filled = 0
        for field in range(starts.shape[1]):
            filled += ends[row, field] > starts[row, field]
        for field in range(starts.shape[1]):
            position, end = starts[row, field], ends[row, field]
            limit = count + min(MAX_CELL_WORDS, MAX_WORDS // max(filled, 1))
            while position < end and count < limit:
                state, length, shape, mask, decimals = np.uint64(0), 0, 0, 0, -1
                while position < end:
                    lead = np.int64(text[position])
                    width = 1 if lead < 0xC0 else 2 if lead < 0xE0 else 3 if lead < 0xF0 else 4
                    character: Any = lead
                    for extra in range(1, width):
                        character = character << 8 | text[position + extra]
                    stands_alone = character >= 0xE2BA80 or 0xE0B880 <= character < 0xE0BC80
                    if stands_alone and length:
                        break
                    position += width
                    is_point = lead == DOT and shape == DIGITS and decimals < 0 and position < end
                    if is_point and is_digit(text[position]):
                        decimals = 0
                    elif is_digit(lead):
                        shape, decimals = shape & ~UNIT | DIGITS, decimals + (decimals >= 0)
                    elif is_letter(lead):
                        shape, decimals = shape | LETTERS | UNIT * (shape == DIGITS), -1
                    elif length and breaks[field, lead]:
                        break
                    else:
                        continue
                    if decimals <= DECIMALS:
                        if state or lead != ZERO:
                            state = (state ^ state >> np.uint64(29) ^ np.uint64(character)) * _MULTIPLIER
                        if length < MAX_LETTERS:
                            letter = (
                                lead if width == 1 else 128 | (character ^ character >> 2 & 64 ^ character >> 16) & 127
                            )
                            letters[used + length], length, mask = letter, length + 1, mask | 1 << int(letter) % 31
                    if stands_alone:
                        break
                if length:
                    fields[count], shapes[count], lengths[count], masks[count] = field, shape, length, mask
                    hashes[count] = state | np.uint64(1)
                    count, used, sizes[row] = count + 1, used + length, sizes[row] + 1
    return sizes, fields[:count], shapes[:count], masks[:count], lengths[:count], letters[:used], hashes[:count]


@inlined
def _numbered(hashes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A number for each hash, in the order of first sight, and the distinct hashes."""
    bits = 6
    while 1 << bits < len(hashes) + len(hashes) // 4:
        bits += 1
    table, numbers = np.zeros(1 << bits, np.int32), np.empty(len(hashes), np.int32)
    distinct, count = np.empty(len(hashes), np.uint64), 0
    for place in range(len(hashes)):
        slot: Any = np.int64(hashes[place] >> np.uint64(64 - bits))
        while table[slot] and distinct[table[slot] - 1] != hashes[place]:
            slot = (slot + 1) & (len(table) - 1)
        if not table[slot]:
            distinct[count], table[slot], count = hashes[place], count + 1, count + 1
        numbers[place] = table[slot] - 1
    return numbers, distinct[:count]


@kernel
def _count_words(offsets: np.ndarray, hashes: np.ndarray, left_count: int) -> tuple[np.ndarray, ...]:
    ids, distinct = _numbered(hashes)
    counts, last_in = np.zeros((len(distinct), 2), np.int32), np.full(len(distinct), -1, np.int32)
    for row in range(len(offsets) - 1):
        for word in range(offsets[row], offsets[row + 1]):
            counts[ids[word], np.int64(row >= left_count)] += last_in[ids[word]] != row
            last_in[ids[word]] = row
    return ids, counts, distinct


@kernel
def _count_values(offsets: np.ndarray, fields: np.ndarray, hashes: np.ndarray) -> np.ndarray:
    """A value is its field and its words, in any order."""
    values, cells, count = np.zeros(len(hashes), np.uint64), np.empty(len(hashes), np.int32), 0
    for row in range(len(offsets) - 1):
        for word in range(offsets[row], offsets[row + 1]):
            count += word == offsets[row] or fields[word] != fields[word - 1]
            values[count - 1] += (hashes[word] + np.uint64(fields[word])) * _MULTIPLIER
            cells[word] = count - 1
    numbers, distinct = _numbered(values[:count])
    counts = np.zeros(len(distinct), np.int32)
    for number in numbers:
        counts[number] += 1
    for word in range(len(cells)):
        cells[word] = counts[numbers[cells[word]]]
    return cells
