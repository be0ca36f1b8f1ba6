"""Records as hashed tokens, each weighed by how rare it is."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from gemsql.records.records import Records
from gemsql.runtime.kernels import concatenate, each_chunk, in_chunks, inlined, kernel
from gemsql.values.characters import DOT, MINUS, SPACE, is_digit, is_letter

# The two low bits of a token's id. A code is a word with a digit in it; a pair is two words in a row.
GRAM, WORD, CODE, PAIR = range(4)
KIND_NAMES = ("gram", "word", "code", "pair")
KINDS = len(KIND_NAMES)
# A token's tag is its field, plus this bit when an earlier field of the record has the same token.
REPEAT = 64
# A weight is the inverse document frequency in these steps. Whole numbers add up the same in any order.
WEIGHT_STEPS = 8
MAX_WEIGHT = 127

_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_START = np.uint64(0x2545F4914F6CDD1D)


class Tokens(NamedTuple):
    """Record `i` has tokens `offsets[i]:offsets[i + 1]`, field by field, without repeats inside a field."""

    offsets: np.ndarray
    ids: np.ndarray
    tags: np.ndarray


class Frequencies(NamedTuple):
    """The weight of every token, by the high bits of its id. It holds no text."""

    weights: np.ndarray
    records: int

    @property
    def shift(self) -> int:
        return shift_for(len(self.weights))

    def record_counts(self) -> np.ndarray:
        """How many records hold a token of each weight."""
        return np.asarray((self.records + 1) * np.exp(-np.arange(MAX_WEIGHT + 1) / WEIGHT_STEPS))


def shift_for(buckets: int) -> int:
    """Brings a 32-bit id down to one of `buckets`, a power of two."""
    return 33 - buckets.bit_length()


def tokenize(records: Records) -> Tokens:
    def chunk(rows: slice) -> Tokens:
        return Tokens(*_tokenize(records.text, records.starts[rows], records.ends[rows]))

    return concatenate_tokens(in_chunks(chunk, len(records), 4096))


def concatenate_tokens(parts: Sequence[Tokens]) -> Tokens:
    if len(parts) == 1:
        return parts[0]
    return Tokens(
        concatenate_offsets([part.offsets for part in parts]),
        concatenate([part.ids for part in parts]),
        concatenate([part.tags for part in parts]),
    )


def concatenate_offsets(parts: Sequence[np.ndarray]) -> np.ndarray:
    return np.concatenate([[0], np.cumsum(np.concatenate([np.diff(part) for part in parts]))]).astype(np.int64)


def count_frequencies(tokens: Tokens) -> Frequencies:
    records = len(tokens.offsets) - 1
    counts = np.zeros(buckets_for(len(tokens.ids)), np.int32)
    _count(tokens.ids, tokens.tags, shift_for(len(counts)), counts)
    return Frequencies(weights_for(np.arange(counts.max() + 1), records)[counts], records)


def count_in_parts(records: Records) -> Frequencies:
    """The same, without holding all the tokens. A byte gives at most three."""
    counts, total = np.zeros(buckets_for(3 * int(records.sizes().sum() + records.starts.size)), np.int32), 0
    for tokens in each_chunk(lambda rows: tokenize(records.take(rows)), len(records), 4096):
        _count(tokens.ids, tokens.tags, shift_for(len(counts)), counts)
        total += len(tokens.ids)
    counts = counts.reshape(buckets_for(total), -1).sum(axis=1, dtype=np.int32)
    return Frequencies(weights_for(np.arange(counts.max() + 1), len(records))[counts], len(records))


def buckets_for(tokens: int) -> int:
    """A table that fits the processor's cache, until so many tokens would crowd it that none looked rare."""
    return 1 << max(int(np.clip(tokens.bit_length() + 1, 18, 23)), min(tokens.bit_length() - 4, 26))


def weights_for(counts: np.ndarray, records: int) -> np.ndarray:
    # A token that two records share was seen twice here, but never when a stored model meets new rows.
    rarity = WEIGHT_STEPS * np.log((records + 1) / np.maximum(counts, 2))
    return np.asarray(np.clip(rarity.round(), 1, MAX_WEIGHT), np.uint8)


def weigh(tokens: Tokens, frequencies: Frequencies) -> np.ndarray:
    weights = np.empty(len(tokens.ids), np.uint8)
    in_chunks(
        lambda s: _look_up(tokens.ids[s], frequencies.weights, frequencies.shift, weights[s]), len(weights), 2**20
    )
    return weights


@kernel
def _count(ids: np.ndarray, tags: np.ndarray, shift: int, counts: np.ndarray) -> None:
    for token in range(len(ids)):
        counts[ids[token] >> shift] += tags[token] < REPEAT


@kernel
def _look_up(ids: np.ndarray, table: np.ndarray, shift: int, weights: np.ndarray) -> None:
    for token in range(len(ids)):
        weights[token] = table[ids[token] >> shift]


@inlined
def table_size(tokens: int) -> int:
    """Slots for an open-addressing table that stays under a quarter full."""
    size = 64
    while size < 4 * tokens:
        size *= 2
    return size


@inlined
def find_slot(keys: np.ndarray, size: int, token: int) -> int:
    """Where `token` is, or the free slot where it belongs. No id is 0."""
    slot: Any = np.int64(token >> 8) & (size - 1)
    while keys[slot] != token and keys[slot] != 0:
        slot = (slot + 1) & (size - 1)
    return slot


@inlined
def _mix(state: np.uint64, value: int) -> np.uint64:
    state = (state ^ np.uint64(value)) * _MULTIPLIER
    return state ^ state >> np.uint64(29)


@inlined
def _emit(out: np.ndarray, count: int, state: np.uint64, kind: int) -> int:
    out[count] = np.int64(state * _MULTIPLIER >> np.uint64(32)) & ~7 | 4 | kind
    return count + 1


@kernel
def _tokenize(text: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    total, longest = 0, 0
    for row in range(len(starts)):
        length = 0
        for field in range(starts.shape[1]):
            length += ends[row, field] - starts[row, field] + 1
        total, longest = total + length, max(longest, length)
    offsets = np.zeros(len(starts) + 1, np.int64)
    ids, tags = np.empty(3 * total, np.uint32), np.empty(3 * total, np.uint8)
    found, previous = np.empty(3 * longest, np.uint32), np.zeros(1, np.uint64)
    field_ends = np.empty(starts.shape[1], np.int64)
    seen, seen_in = np.empty(table_size(3 * longest), np.uint32), np.empty(table_size(3 * longest), np.uint8)
    count = 0
    for row in range(len(starts)):
        previous[0], end = 0, 0
        for field in range(starts.shape[1]):
            end = field_ends[field] = _cell_tokens(text, starts[row, field], ends[row, field], previous, found, end)
        size, field = table_size(end), 0
        seen[:size] = 0
        for position in range(end):
            while position >= field_ends[field]:
                field += 1
            slot = find_slot(seen, size, found[position])
            if seen[slot] == 0 or seen_in[slot] != field:
                ids[count], tags[count] = found[position], field + REPEAT * (seen[slot] != 0)
                seen[slot], seen_in[slot] = found[position], field
                count += 1
        offsets[row + 1] = count
    return offsets, ids[:count].copy(), tags[:count].copy()


@inlined
def _surplus_decimals(text: np.ndarray, start: int, end: int) -> tuple[int, int]:
    """The digits after the third decimal of a measurement like 40.4179869: as tokens they are rare and mean nothing."""
    point = start + (text[start] == MINUS)
    while point < min(end, start + 4) and is_digit(text[point]):
        point += 1
    if point == end or text[point] != DOT:
        return -1, -1
    stop = point + 1
    while stop < end and is_digit(text[stop]):
        stop += 1
    return (point + 4, stop) if stop - point > 6 else (-1, -1)


@kernel
def _cell_tokens(text: np.ndarray, start: int, end: int, previous: np.ndarray, out: np.ndarray, count: int) -> int:
    """Splits a cell at spaces into terms such as `dcr-sr45`.

    A term gives the 3-grams of its letters and digits, its runs of either (`dcr`, `sr`, `45`), itself without
    punctuation, and its pair with the term before. Chinese, Japanese and Thai characters are terms of their own.
    """
    position = start
    while position < end:
        term = run = _START
        runs, run_kind, term_kind = 0, 0, WORD
        second_last, last = 0, 0
        noise_start, noise_end = _surplus_decimals(text, position, end)
        while position < end and text[position] != SPACE:
            lead = np.int64(text[position])
            width = 1 if lead < 0xC0 else 2 if lead < 0xE0 else 3 if lead < 0xF0 else 4
            character: Any = lead
            for extra in range(1, width):
                character = character << 8 | text[position + extra]
            stands_alone = character >= 0xE2BA80 or 0xE0B880 <= character < 0xE0BC80
            if stands_alone and last != 0:
                break
            position += width
            kind = CODE if is_digit(lead) else WORD if is_letter(lead) else 0
            if run_kind != 0 and kind != run_kind:
                count = _emit(out, count, run, run_kind)
                run, runs = _START, runs + 1
            run_kind = kind
            if kind != 0:
                term, run, term_kind = _mix(term, character), _mix(run, character), max(term_kind, kind)
                if last != 0:
                    count = _emit(out, count, _mix(_START, second_last << 42 ^ last << 21 ^ character), GRAM)
                second_last, last = last, character
            if position == noise_start:
                position = noise_end
            if stands_alone:
                break
        position += position < end and text[position] == SPACE
        if last == 0:
            continue
        count = _emit(out, count, _mix(_START, second_last << 42 ^ last << 21), GRAM)
        if run_kind != 0:
            count, runs = _emit(out, count, run, run_kind), runs + 1
        if runs > 1:
            count = _emit(out, count, term, term_kind)
        if previous[0] != 0:
            # A sum, so that "smith john" pairs as "john smith" does.
            count = _emit(out, count, previous[0] + term, PAIR)
        previous[0] = term
    return count
