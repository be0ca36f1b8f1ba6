"""Turns pairs of records into the token sequences that PromptEM reads."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from gemsql.matching.search.encoded import encode
from gemsql.matching.search.tokens import GRAM, MAX_WEIGHT, Frequencies
from gemsql.pretrained.subwords import Subwords
from gemsql.records.leaves import Leaf, Path
from gemsql.records.records import Records, build_records
from gemsql.records.serialize import tagged
from gemsql.runtime.kernels import kernel

# A sequence's padded length depends on that sequence alone, so its score cannot depend on its batch.
LENGTH_STEP = 8
# Longer words are addresses or encoded data, and would use up a record's room.
MAX_WORD_CHARACTERS = 40
UNSHARED, SHARED_PIECE, SHARED_WORD = range(3)


@dataclass(frozen=True)
class Template:
    """The ids before, between and after the two records. The answer is read at `parts[read_part][read_offset]`."""

    parts: Sequence[Sequence[int]]
    read_part: int
    read_offset: int
    padding: int
    max_tokens: int
    # When a record is summarized, words that the other one has too are kept first.
    prefer_shared: bool


class Sequences(NamedTuple):
    """One row per pair. `shared` marks what both records hold; `read` is where the answer is."""

    ids: np.ndarray
    segments: np.ndarray
    shared: np.ndarray
    lengths: np.ndarray
    read: np.ndarray

    def take(self, rows: np.ndarray) -> Sequences:
        """Cut to the longest of `rows`."""
        width = int(self.padded_lengths(rows).max(initial=0))
        return Sequences(*(part[rows, :width] if part.ndim == 2 else part[rows] for part in self))

    def padded_lengths(self, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        return np.minimum(-(-self.lengths[rows] // LENGTH_STEP) * LENGTH_STEP, self.ids.shape[1])

    def batches(self, size: int) -> Iterator[np.ndarray]:
        """Rows of one padded length at a time."""
        padded = self.padded_lengths()
        for length in np.unique(padded):
            rows = np.flatnonzero(padded == length)
            yield from np.array_split(rows, -(-len(rows) // size))


def build_sequences(
    tokenizer: Subwords,
    template: Template,
    fields: Sequence[Path],
    frequencies: Frequencies,
    records: Records,
    a: np.ndarray,
    b: np.ndarray,
) -> Sequences:
    """A record that does not fit its half keeps its words of highest TF-IDF, in their order."""
    rows, places = np.unique(np.concatenate([a, b]), return_inverse=True)
    vocabulary: dict[str, int] = {}
    words: list[int] = []
    counts: list[int] = []
    is_tag: list[bool] = []
    offsets = [0]
    for row in rows:
        cells = list(zip(fields, records.cells(row), strict=True))
        frequency = Counter(word for _, text in cells for word in text.split())
        for tags, text in tagged(cells, "col", "val"):
            for part, tag in ((tags.lower(), True), (text, False)):
                for word in part.split():
                    words.append(vocabulary.setdefault(word[:MAX_WORD_CHARACTERS], len(vocabulary)))
                    counts.append(frequency[word])
                    is_tag.append(tag)
        offsets.append(len(words))

    pieces = tokenizer.ids([" " + word for word in vocabulary])
    word_ids = np.array(words, np.int64)
    priority = _rarities(list(vocabulary), frequencies)[word_ids] * (1 + np.log(np.maximum(counts, 1)))
    return Sequences(
        *_assemble(
            np.array(offsets, np.int64),
            word_ids,
            np.where(is_tag, -1.0, priority),
            np.cumsum([0, *map(len, pieces)]),
            np.array([piece for word in pieces for piece in word], np.int64),
            places[: len(a)].copy(),
            places[len(a) :].copy(),
            *(np.array(part, np.int64) for part in template.parts),
            template.read_part,
            template.read_offset,
            template.padding,
            template.max_tokens,
            float(MAX_WEIGHT * template.prefer_shared),
        )
    )


def _rarities(words: list[str], frequencies: Frequencies) -> np.ndarray:
    leaf = Leaf((), np.arange(len(words)), pa.array(words, pa.large_string()))
    encoded = encode(build_records([leaf], len(words), {(): 0}, 1), frequencies)
    owners = np.repeat(np.arange(len(words)), np.diff(encoded.tokens.offsets))
    rarities = np.zeros(len(words))
    np.maximum.at(rarities, owners, encoded.weights * (encoded.tokens.ids & 3 != GRAM))
    return rarities


@kernel
def _assemble(
    offsets: np.ndarray, words: np.ndarray, priority: np.ndarray, piece_offsets: np.ndarray, pieces: np.ndarray,
    a: np.ndarray, b: np.ndarray, before: np.ndarray, between: np.ndarray, after: np.ndarray,
    read_part: int, read_offset: int, padding: int, max_tokens: int, shared_bonus: float,
) -> tuple[np.ndarray, ...]:  # fmt: skip
    """A negative priority marks a tag, which is kept when a word of its field is."""
    ids = np.full((len(a), max_tokens), padding, np.int64)
    segments, shared = np.zeros((len(a), max_tokens), np.int64), np.zeros((len(a), max_tokens), np.int64)
    lengths, read = np.zeros(len(a), np.int64), np.zeros(len(a), np.int64)
    sizes = piece_offsets[1:] - piece_offsets[:-1]
    # The last pair in which each side had each word, and each piece.
    word_in, piece_in = np.full((2, len(sizes)), -1), np.full((2, (pieces.max() if len(pieces) else 0) + 1), -1)
    room, needed = max_tokens - len(before) - len(between) - len(after), np.zeros(2, np.int64)
    for pair in range(len(a)):
        for side in range(2):
            record, needed[side] = b[pair] if side else a[pair], 0
            for place in range(offsets[record], offsets[record + 1]):
                word = words[place]
                needed[side] += sizes[word]
                if priority[place] >= 0:
                    word_in[side, word] = pair
                    for piece in range(piece_offsets[word], piece_offsets[word + 1]):
                        piece_in[side, pieces[piece]] = pair
        end = 0
        for side in range(3):
            if side == read_part:
                read[pair] = end + read_offset
            for token in before if side == 0 else between if side == 1 else after:
                ids[pair, end], segments[pair, end] = token, side == 2
                end += 1
            if side == 2:
                break
            record = b[pair] if side else a[pair]
            own = words[offsets[record] : offsets[record + 1]]
            ranks = priority[offsets[record] : offsets[record + 1]].copy()
            is_shared = np.empty(len(own), np.bool_)
            for place in range(len(own)):
                is_shared[place] = ranks[place] >= 0 and word_in[1 - side, own[place]] == pair
                ranks[place] += shared_bonus * is_shared[place]
            kept = _summarize(own, ranks, sizes, max(room // 2, room - needed[1 - side]))
            for place in range(len(own)):
                for piece in range(piece_offsets[own[place]], piece_offsets[own[place] + 1] if kept[place] else 0):
                    ids[pair, end], segments[pair, end] = pieces[piece], side
                    if ranks[place] >= 0 and piece_in[1 - side, pieces[piece]] == pair:
                        shared[pair, end] = SHARED_WORD if is_shared[place] else SHARED_PIECE
                    end += 1
        lengths[pair] = end
    return ids, segments, shared, lengths, read


@kernel
def _summarize(words: np.ndarray, ranks: np.ndarray, sizes: np.ndarray, room: int) -> np.ndarray:
    """Which words to keep. Each counts less the later it stands in its field, and much less when it comes again."""
    worth, tags_start, tags_end = np.empty(len(words)), np.zeros(len(words), np.int64), np.zeros(len(words), np.int64)
    seen, start, end = np.zeros(len(sizes), np.bool_), 0, 0
    for place in range(len(words)):
        if ranks[place] < 0:
            start, end, worth[place] = start if end == place else place, place + 1, -1.0
        else:
            worth[place] = ranks[place] / (1 + (place - end) / 24) / (1 + 3 * seen[words[place]])
            seen[words[place]] = True
        tags_start[place], tags_end[place] = start, end
    kept = np.zeros(len(words), np.bool_)
    for place in np.argsort(-worth, kind="mergesort"):  # type: ignore[assignment]
        cost = sizes[words[place]]
        for tag in range(tags_start[place], tags_end[place]):
            cost += sizes[words[tag]] * (not kept[tag])
        if worth[place] >= 0 and cost <= room:
            kept[tags_start[place] : tags_end[place]], kept[place] = True, True
            room -= cost
    return kept
