"""The evidence about a pair of records, as numbers. Each row depends on that pair alone."""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from gemsql.matching.search.encoded import Encoded
from gemsql.matching.search.tokens import (
    CODE,
    KIND_NAMES,
    KINDS,
    PAIR,
    REPEAT,
    WEIGHT_STEPS,
    WORD,
    Tokens,
    find_slot,
    shift_for,
    table_size,
)
from gemsql.ml.logistic import linear
from gemsql.runtime.kernels import in_chunks, kernel
from gemsql.values.similarity import NUMBERS_PER_CELL, are_equal, edit_similarity, read_numbers

# Of the whole records, for each kind of token.
OF_KIND = ("cosine", "covers_a", "covers_b", "shared", "rarest_shared", "rarest_only_a", "rarest_only_b", "conflict")
# Of the whole records: how far apart all their measurements are, and how telling each one's unshared words are.
OF_RECORDS = ("distance", "telling_only_a", "most_telling_only_a", "telling_only_b", "most_telling_only_b")
# Of one field against the whole other record, which needs no common schema.
OF_FIELD = ("present", "found")
# Of two fields that hold the same thing.
OF_LINK = ("present", "cosine", "covers", "shared", "equal", "edit", "closeness", "ratio")
_PER_KIND, _PER_FIELD, _PER_LINK = len(OF_KIND), len(OF_FIELD), len(OF_LINK)
_DISTANCE = KINDS * _PER_KIND
# Of grams, words, codes and word pairs, in one similarity.
COSINE_SHARES = np.array([8, 4, 2, 1]) / 15
# Brings weights near 1.
WEIGHT_UNIT = 8.0 * WEIGHT_STEPS
TELLING_STEPS = 32
# A link is (field of a, field of b, holds numbers, the closeness of a measurement in most matches in these steps or 0).
LINK_WIDTH, CLOSENESS_STEPS = 4, 1000
# Numbers that differ by less than one part in 10 ** this are as close as can be.
_DIGITS = 6


class Comparison(NamedTuple):
    """What is compared: each side's fields and their links. `telling` comes from `learn_telling`, or is empty.

    `reads` is a stored model's list of features, which stays the same when more of them exist.
    """

    fields_a: np.ndarray
    fields_b: np.ndarray
    links: np.ndarray
    telling: np.ndarray = np.empty(0, np.uint8)
    reads: tuple[str, ...] | None = None

    @property
    def names(self) -> tuple[str, ...]:
        """Of the columns that `compare` gives, such as `word.cosine`, `a3.found` and `link0.edit`."""
        return self.reads or self.computed

    @property
    def computed(self) -> tuple[str, ...]:
        return _names(tuple(self.fields_a.tolist()), tuple(self.fields_b.tolist()), len(self.links))

    @property
    def width(self) -> int:
        return len(self.names)

    def columns(self, names: Iterable[str]) -> list[int]:
        places = {name: place for place, name in enumerate(self.names)}
        return [places[name] for name in names]


WHOLE = Comparison(np.empty(0, np.int64), np.empty(0, np.int64), np.empty((0, LINK_WIDTH), np.int64))


class _Side(NamedTuple):
    """One side's arrays, in a form that compiled code takes."""

    tokens: Tokens
    weights: np.ndarray
    text: np.ndarray
    starts: np.ndarray
    ends: np.ndarray
    fields: np.ndarray


@lru_cache(64)
def _names(fields_a: tuple[int, ...], fields_b: tuple[int, ...], links: int) -> tuple[str, ...]:
    """In the order in which `_compare` writes them. A stored model that lists no features reads exactly these."""
    fields = [f"a{field}" for field in fields_a] + [f"b{field}" for field in fields_b]
    return (
        *(f"{kind}.{name}" for kind in KIND_NAMES for name in OF_KIND),
        *OF_RECORDS,
        *(f"{field}.{name}" for field in fields for name in OF_FIELD),
        *(f"link{link}.{name}" for link in range(links) for name in OF_LINK),
    )


def compare(comparison: Comparison, a: Encoded, b: Encoded, rows_a: np.ndarray, rows_b: np.ndarray) -> np.ndarray:
    """A row of `comparison.names` for each pair. Fastest when equal `rows_a` stand together."""
    everything = comparison._replace(reads=None)
    features = np.zeros((len(rows_a), everything.width), np.float32)
    given = comparison.links, comparison.telling, shift_for(len(comparison.telling))

    def chunk(part: slice) -> None:
        (own_a, places_a), (own_b, places_b) = a.holding(rows_a[part]), b.holding(rows_b[part])
        sides = [
            _Side(own.tokens, own.weights, own.records.text, own.records.starts, own.records.ends, fields)
            for own, fields in ((own_a, comparison.fields_a), (own_b, comparison.fields_b))
        ]
        _compare(*sides, *given, places_a, places_b, features[part])

    in_chunks(chunk, len(rows_a), 4096)
    return features if comparison.names == everything.names else features[:, everything.columns(comparison.names)]


def whole_records(encoded: Encoded, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The features of `WHOLE`, which read no field on its own."""
    return compare(WHOLE, encoded, encoded, a, b)


def record_cosines(features: np.ndarray) -> np.ndarray:
    """One similarity from `whole_records`."""
    columns = WHOLE.columns(f"{kind}.cosine" for kind in KIND_NAMES)
    return linear(np.append(COSINE_SHARES, 0), features[:, columns]).astype(np.float32)


def link_features(comparison: Comparison, encoded: Encoded, a: np.ndarray, b: np.ndarray) -> dict[str, np.ndarray]:
    """Each of `OF_LINK`, by pair and link."""
    features, links = compare(comparison, encoded, encoded, a, b), range(len(comparison.links))
    return {name: features[:, comparison.columns(f"link{link}.{name}" for link in links)] for name in OF_LINK}


def score_pairs(
    encoded: Encoded, comparison: Comparison, a: np.ndarray, b: np.ndarray, models: np.ndarray
) -> np.ndarray:
    """One row of scores for each linear model. The features are never all in memory."""

    def chunk(part: slice) -> np.ndarray:
        features = compare(comparison, encoded, encoded, a[part], b[part])
        return np.stack([linear(model, features) for model in models])

    return np.concatenate(in_chunks(chunk, len(a), 4096), axis=1)


@kernel
def _compare(
    side_a: _Side, side_b: _Side, links: np.ndarray, telling: np.ndarray, shift: int,
    rows_a: np.ndarray, rows_b: np.ndarray, features: np.ndarray,
) -> None:  # fmt: skip
    (offsets_a, ids_a, tags_a), weights_a, text_a, starts_a, ends_a, fields_a = side_a
    (offsets_b, ids_b, tags_b), weights_b, text_b, starts_b, ends_b, fields_b = side_b
    width, longest = starts_a.shape[1], 0
    for a in rows_a:
        longest = max(longest, offsets_a[a + 1] - offsets_a[a])
    # Record a's tokens: which of its fields hold each, and the last pair in which b had it too.
    keys, holders = np.empty(table_size(longest), np.uint32), np.empty(table_size(longest), np.int64)
    met_in, slots = np.full(table_size(longest), -1, np.int32), np.empty(longest, np.int64)
    # Sums of squared weights. The first index is the side.
    of_kind, of_field = np.zeros((2, KINDS), np.int64), np.zeros((2, width), np.int64)
    shared, found = np.zeros(KINDS, np.int64), np.zeros((2, width), np.int64)
    between = np.zeros((width, width), np.int64)
    rarest, unshared = np.zeros((3, KINDS), np.int64), np.zeros((2, 2), np.int64)
    usual_gaps, is_told = 10.0 ** (-_DIGITS / CLOSENESS_STEPS * links[:, 3]), len(telling) > 0
    masks, numbers = np.zeros(256, np.int64), np.empty((2, NUMBERS_PER_CELL), np.float64)
    numbers_a, numbers_b, size = numbers[0], numbers[1], 0

    for pair in range(len(rows_a)):
        a, b = rows_a[pair], rows_b[pair]
        if pair == 0 or a != rows_a[pair - 1]:
            size = table_size(offsets_a[a + 1] - offsets_a[a])
            keys[:size], of_kind[0], of_field[0] = 0, 0, 0
            for token in range(offsets_a[a], offsets_a[a + 1]):
                kind, field, square = ids_a[token] & 3, tags_a[token] & 63, np.int64(weights_a[token]) ** 2
                slot = slots[token - offsets_a[a]] = find_slot(keys, size, ids_a[token])
                if keys[slot] == 0:
                    keys[slot], holders[slot] = ids_a[token], 0
                    of_kind[0, kind] += square
                # A pair of words can span two fields, so it speaks for neither.
                if kind != PAIR:
                    holders[slot] |= 1 << field
                    of_field[0, field] += square

        of_kind[1], of_field[1], shared[:], found[:], rarest[:], unshared[:] = 0, 0, 0, 0, 0, 0
        for link in range(len(links)):
            between[links[link, 0], links[link, 1]] = 0
        for token in range(offsets_b[b], offsets_b[b + 1]):
            kind, field, weight = ids_b[token] & 3, tags_b[token] & 63, np.int64(weights_b[token])
            square, is_first = weight * weight, tags_b[token] < REPEAT
            of_kind[1, kind] += square * is_first
            of_field[1, field] += square * (kind != PAIR)
            slot = find_slot(keys, size, ids_b[token])
            if keys[slot] == 0:
                rarest[2, kind] = max(rarest[2, kind], weight)
                if is_told and is_first and kind in (WORD, CODE):
                    told = np.int64(telling[ids_b[token] >> shift])
                    unshared[1, 0], unshared[1, 1] = unshared[1, 0] + told, max(unshared[1, 1], told)
                continue
            met_in[slot] = pair
            shared[kind] += square * is_first
            found[1, field] += square * (kind != PAIR)
            remaining = holders[slot]
            while remaining:
                between[trailing_zeros(remaining), field] += square  # type: ignore[call-arg]
                remaining &= remaining - 1
        for token in range(offsets_a[a], offsets_a[a + 1]):
            kind, weight = ids_a[token] & 3, np.int64(weights_a[token])
            is_met = met_in[slots[token - offsets_a[a]]] == pair
            rarest[1 - is_met, kind] = max(rarest[1 - is_met, kind], weight)
            found[0, tags_a[token] & 63] += weight * weight * (is_met & (kind != PAIR))
            if is_told and not is_met and tags_a[token] < REPEAT and kind in (WORD, CODE):
                told = np.int64(telling[ids_a[token] >> shift])
                unshared[0, 0], unshared[0, 1] = unshared[0, 0] + told, max(unshared[0, 1], told)

        column = 0
        for kind in range(KINDS):
            total_a, total_b = of_kind[0, kind] + 1.0, of_kind[1, kind] + 1.0
            features[pair, column] = shared[kind] / np.sqrt(total_a * total_b)
            features[pair, column + 1] = shared[kind] / total_a
            features[pair, column + 2] = shared[kind] / total_b
            features[pair, column + 3] = np.sqrt(np.sqrt(shared[kind]) / WEIGHT_UNIT) / 2
            for which in range(3):
                features[pair, column + 4 + which] = rarest[which, kind] / WEIGHT_UNIT
            features[pair, column + 7] = np.sqrt(np.sqrt(min(total_a, total_b) - shared[kind]) / WEIGHT_UNIT) / 2
            column += _PER_KIND
        for side in range(2):
            features[pair, column + 1 + 2 * side] = np.sqrt(unshared[side, 0] / TELLING_STEPS) / 2
            features[pair, column + 2 + 2 * side] = unshared[side, 1] / TELLING_STEPS / 2
        column, distance = column + 5, 0.0
        for side in range(2):
            for field in fields_b if side else fields_a:
                features[pair, column] = of_field[side, field] > 0
                features[pair, column + 1] = found[side, field] / (of_field[side, field] + 1.0)
                column += _PER_FIELD
        for link in range(len(links)):
            field_a, field_b = links[link, 0], links[link, 1]
            total_a, total_b, both = of_field[0, field_a], of_field[1, field_b], between[field_a, field_b]
            if total_a and total_b:
                start_a, end_a = starts_a[a, field_a], ends_a[a, field_a]
                start_b, end_b = starts_b[b, field_b], ends_b[b, field_b]
                equal = are_equal(text_a, start_a, end_a, text_b, start_b, end_b)
                features[pair, column] = 1
                features[pair, column + 1] = both / np.sqrt(np.float64(total_a) * total_b)
                features[pair, column + 2] = both / min(total_a, total_b)
                features[pair, column + 3] = np.sqrt(np.sqrt(both) / WEIGHT_UNIT) / 2
                features[pair, column + 4] = equal
                features[pair, column + 5] = (
                    1.0 if equal else edit_similarity(text_a, start_a, end_a, text_b, start_b, end_b, masks)
                )
                if links[link, 2]:
                    count_a = read_numbers(text_a, start_a, end_a, numbers_a)
                    count_b = read_numbers(text_b, start_b, end_b, numbers_b)
                    gap = 1.0
                    for i in range(count_a):
                        for j in range(count_b):
                            larger = max(abs(numbers_a[i]), abs(numbers_b[j]), 1e-300)
                            gap = min(gap, abs(numbers_a[i] - numbers_b[j]) / larger)
                    features[pair, column + 6] = -np.log10(gap + 10.0**-_DIGITS) / _DIGITS
                    features[pair, column + 7] = 1 - gap
                    distance += (gap + 10.0**-_DIGITS) / usual_gaps[link] * (links[link, 3] > 0)
            column += _PER_LINK
        if distance:
            features[pair, _DISTANCE] = np.log10(distance + 0.1) / 2
