"""Split a batch of texts into tokens, held as arrays, and give every span of them a key."""

import re
import unicodedata
import zlib
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from rapidfuzz.distance import Prefix

from gemsql.enrichment.text import english

Array = NDArray[Any]

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"  # scripts without spaces: a token for each character
_MARKS = "\u0300-\u036f\u064b-\u065f\u0900-\u0963\u0966-\u0dff"  # parts of letters that \w omits
_ALNUM = rf"(?:[^\W_{_UNSPACED}]|[{_MARKS}])"
_LETTER = rf"(?:[^\W\d_{_UNSPACED}]|[{_MARKS}])"

# "X-ray", "18.2GB" and "C++" are one word each.
WORDS = re.compile(rf"({_ALNUM}+(?:(?:[-'’&]|(?<=\d)[.,/](?=\d)){_ALNUM}+)*(?:\+\+|(?<=\b\w)#)?|\S|\n)")
# Pieces also part letters from digits, and words that lost the space between them.
PIECES = re.compile(rf"([A-Z]?[a-z]{{2,}}(?=[A-Z])|{_LETTER}+|\d+(?:[.,]\d+)*|\S|\n)")

remembered = lru_cache(maxsize=2**15)  # Most words come back in every batch.

STEM = 4  # characters, at least
_BASE = 0x9E3779B97F4A7C15
_INVERSE = pow(_BASE, -1, 2**64)


@remembered
def fold(word: str) -> str:
    """The form in which words are compared: no case, and no plural ending."""
    word = unicodedata.normalize("NFKC", word).casefold().replace("’", "'")
    return word[:-1] if len(word) > 3 and word[-1] == "s" and word[-2] != "s" else word


def same_stem(word: str, other: str) -> bool:
    """True for "diagnosed" and "diagnosis"."""
    return word == other or Prefix.similarity(word, other) >= max(STEM, 0.7 * min(len(word), len(other)))


def stable_hash(text: str) -> int:
    """64 bits that, unlike hash(), are the same in every process."""
    data = text.encode()
    return zlib.crc32(data) << 32 | zlib.crc32(data[::-1] + b"#")


@remembered
def shape(word: str) -> str:
    """'Ab-1234' becomes 'Aa-9'."""
    kinds = ("9" if c.isdigit() else "A" if c.isupper() else "a" if c.isalpha() else c for c in word)
    return re.sub(r"(.)\1+", r"\1", "".join(kinds))


class TextTokens:
    """The tokens of several texts, with a line break before and after each text.

    A span is a pair of token positions, `first` and `last`, both inside it. Offsets count
    characters in `joined`.
    """

    def __init__(self, texts: Sequence[str], pattern: re.Pattern[str] = WORDS) -> None:
        self.joined = "\n" + "\n".join(texts) + "\n"
        parts = pattern.split(self.joined)
        edges = np.cumsum(np.fromiter(map(len, parts), np.int64, len(parts)))
        self.start, self.end = edges[:-1:2], edges[1::2]
        encoded = pa.array(parts[1::2], pa.large_string()).dictionary_encode()
        self.vocabulary: list[str] = encoded.dictionary.to_pylist()
        self.word: Array = encoded.indices.to_numpy()
        self.text_start = np.cumsum([1, *(len(text) + 1 for text in texts)])
        self.text = np.maximum(np.searchsorted(self.text_start[:-1], self.start, "right") - 1, 0)
        self.text_count = len(texts)

    def __len__(self) -> int:
        return len(self.word)

    def map(self, function: Callable[[str], Any], dtype: Any = bool) -> Array:
        """A function's value at every token, computed once for each distinct one."""
        return np.array([function(word) for word in self.vocabulary], dtype)[self.word]

    def strings(self, first: Array, last: Array) -> list[str]:
        starts, ends = self.start[first].tolist(), self.end[last].tolist()
        return [self.joined[start:end] for start, end in zip(starts, ends, strict=True)]

    @cached_property
    def is_word(self) -> Array:
        return self.map(lambda word: word[0].isalnum())

    @cached_property
    def has_digit(self) -> Array:
        return self.map(lambda word: not word.isalpha() and any(map(str.isdigit, word)))

    @cached_property
    def is_capital(self) -> Array:
        return self.map(lambda word: word[0].isupper())

    @cached_property
    def is_break(self) -> Array:
        return self.map(lambda word: word == "\n")

    @cached_property
    def glued(self) -> Array:
        """Whether no space comes before the token."""
        return np.r_[False, self.start[1:] == self.end[:-1]]

    @cached_property
    def folded(self) -> Array:
        return self.map(lambda word: stable_hash(fold(word)), np.uint64)

    @cached_property
    def shapes(self) -> Array:
        return self.map(lambda word: stable_hash(shape(word)), np.uint64)

    @cached_property
    def sentence(self) -> Array:
        """The number of each token's sentence, counted over the whole batch."""
        stop = self.map(lambda word: word in ".!?") & ~np.r_[self.glued[1:], False]
        short = self.map(lambda word: word.lower() in english.ABBREVIATIONS or len(word) == 1)
        abbreviated = np.roll(short & self.map(str.isalpha), 1) & self.glued
        abbreviated &= np.roll(self.map(lambda word: len(word) > 1) | self._initial, 1)
        numbered = np.roll(self.map(lambda word: word.lower() == "no"), 1) & np.roll(self.has_digit, -1)
        abbreviated |= numbered & self.glued
        may_end = self.map(lambda word: word.lower() in english.FINAL_ABBREVIATIONS)
        abbreviated |= np.roll(may_end, 1) & self.glued & np.roll(~self.is_capital | may_end, -1)
        ends = stop & ~abbreviated | self.is_break | self.map(lambda word: word in "。！？")
        return np.cumsum(ends) - ends

    @property
    def _initial(self) -> Array:
        """Single letters of 'e.g.' and 'U.S.', and those before lower case as in 'E. coli'."""
        dot = self.map(lambda word: word == ".")
        return np.roll(dot, 1) & self.glued | np.roll(self.map(str.islower), -2)

    def spans(self, opens: Array, closes: Array, stops: Array, longest: int) -> tuple[Array, Array]:
        """Every span of at most `longest` tokens from an opener to a closer, over no stop."""
        first = np.flatnonzero(opens & ~stops)[:, None]
        last = np.minimum(first + np.arange(longest), len(self) - 1)
        stops_so_far = np.cumsum(stops | self.is_break)
        rows, lengths = np.nonzero(closes[last] & (stops_so_far[last] == stops_so_far[first]))
        return first[rows, 0], first[rows, 0] + lengths

    def keys(self, first: Array, last: Array) -> Array:
        """Equal for spans with the same words, whatever their case and punctuation."""
        return span_hashes(self.folded, self.is_word, first, last)

    def word_keys(self) -> Array:
        """The distinct words' `folded` hashes, sorted for `look_up`."""
        return np.unique(self.folded[self.is_word])

    def whole_texts(self) -> tuple[Array, Array]:
        """Each text as one span."""
        edges = np.searchsorted(self.start, self.text_start)
        return np.minimum(edges[:-1], len(self) - 1), np.maximum(edges[1:] - 2, 0)


def span_hashes(hashes: Array, counts: Array, first: Array, last: Array) -> Array:
    """A rolling hash of each span, over the tokens that count; 0 if it has none."""
    rank = np.cumsum(counts) - counts
    powers = np.cumprod(np.full(len(hashes) + 1, _BASE, np.uint64))
    inverses = np.cumprod(np.full(len(hashes) + 1, _INVERSE, np.uint64))
    totals = np.cumsum(np.r_[np.uint64(0), hashes * counts * powers[rank]])
    return (totals[last + 1] - totals[first]) * inverses[rank[first]]


def span_sums(values: Array, first: Array, last: Array) -> Array:
    totals = np.cumsum(values, axis=0, dtype=np.float64)
    return (totals[last] - totals[first] + values[first]).astype(np.float32)


def text_keys(texts: Sequence[str], pattern: re.Pattern[str] = WORDS) -> Array:
    """The key that each text would have as a span."""
    tokens = TextTokens(texts, pattern)
    return tokens.keys(*tokens.whole_texts())


def look_up(sorted_keys: Array, keys: Array) -> Array:
    """Each key's position among the sorted keys, or -1."""
    if not len(sorted_keys):
        return np.full(keys.shape, -1)
    at = np.minimum(np.searchsorted(sorted_keys, keys), len(sorted_keys) - 1)
    return np.where(sorted_keys[at] == keys, at, -1)


class Lookup:
    """Rows of numbers by key, and zeros for other keys."""

    def __init__(self, keys: Array, rows: Array) -> None:
        order = np.argsort(keys)
        self._keys = keys[order]
        self._rows = np.concatenate([rows[order], np.zeros((1, *rows.shape[1:]))]).astype(np.float32)

    def __getitem__(self, keys: Array) -> Array:
        return self._rows[look_up(self._keys, keys)]


def most_frequent(keys: Array, weights: Array, count: int) -> Array:
    """One position of each of the keys with the most weight."""
    _, places, groups = np.unique(keys, return_index=True, return_inverse=True)
    totals = np.bincount(groups, weights)
    order = np.argsort(-totals, kind="stable")[:count]
    return places[order[totals[order] > 0]]


def best_disjoint(start: Array, stop: Array, score: Array) -> Array:
    """Positions of the half-open ranges that are left when each one evicts those worse than it."""
    taken = bytearray(int(stop.max(initial=0)))
    order = np.lexsort((start - stop, -score))
    kept = []
    for at, low, high in zip(order.tolist(), start[order].tolist(), stop[order].tolist(), strict=True):
        if taken.find(1, low, high) < 0:
            taken[low:high] = b"\1" * (high - low)
            kept.append(at)
    chosen = np.array(kept, np.int64)
    return chosen[np.argsort(start[chosen])]
