"""A pair's words, aligned as the judge aligns them, as numbers that depend on that pair and a stored lexicon alone."""

from collections import namedtuple
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from gemsql.matching.compare.field_kinds import FieldKinds
from gemsql.matching.compare.word_alignment import EQUAL, LACKED, SLIP, Alignment, align_words, sides_of
from gemsql.matching.compare.word_habits import COMPARED
from gemsql.matching.compare.words import DIGITS, UNIT, Words, split_words
from gemsql.records.records import Records
from gemsql.runtime.kernels import inlined, kernel, tight

BUCKET_BITS = 20
# Of one cell, where the other record has a field to compare it with. `replaced` needs a word lacked on both sides.
OF_CELL = ("lacked", "inexact", "lacked_codes", "slipped_codes", "replaced", "most_telling", "known")
# Of one record. The first are the shares of its words by each way of being found, in the order of those ways.
OF_RECORD = (
    *("lacked", "equal", "elsewhere", "synonym", "slip", "short", "initial", "part"),
    *("known", "found_known", "rarest_known_found", "found_unknown", "found_codes", "longest_found_code"),
    *("lacked_words", "lacked_codes", "lacked_quantities", "lacked_known", "commonest_lacked", "slipped_codes"),
    *("known_slips", "telling", "most_telling", "agreeing_cells", "fitting_cells", "overlapping_cells"),
    *("conflicting_cells", "replaced_words", "replaced_codes", "replaced_quantities", "replaced_in_place"),
    *("replaced_count", "replaced_telling"),
)
CELL: Any = namedtuple("CELL", OF_CELL)(*range(len(OF_CELL)))  # type: ignore[misc]
RECORD: Any = namedtuple("RECORD", OF_RECORD)(*range(len(OF_RECORD)))  # type: ignore[misc]
_PER_CELL, _PER_RECORD = len(OF_CELL), len(OF_RECORD)


@dataclass(frozen=True)
class Lexicon:
    """What training saw of the fields and their words. It holds no text.

    `links` says how far each field stands for each other. By a word's bucket, `counts` grows with the logarithm of
    the records that had it, and is 0 for a word in too few to tell: such a word is unknown, and not rare. `telling`
    is how surprising it is that one record of a match lacks it. `reads` is a stored model's list of features.
    """

    kinds: FieldKinds
    links: np.ndarray
    counts: np.ndarray
    telling: np.ndarray
    reads: tuple[str, ...] | None = None

    @cached_property
    def computed(self) -> tuple[str, ...]:
        own = [*OF_RECORD, *(f"{field}.{name}" for field in range(len(self.links)) for name in OF_CELL)]
        return tuple(f"words.{side}.{name}" for side in "ab" for name in own)

    @property
    def names(self) -> tuple[str, ...]:
        return self.computed if self.reads is None else self.reads

    @cached_property
    def _columns(self) -> np.ndarray:
        places = {name: place for place, name in enumerate(self.computed)}
        return np.array([places[name] for name in self.names], np.int64)

    def reading(self, fields_a: np.ndarray, fields_b: np.ndarray) -> Lexicon:
        """Without the features of the fields that a side never has."""
        sides = zip("ab", (fields_a, fields_b), strict=True)
        absent = tuple(f"words.{side}.{n}." for side, own in sides for n in range(len(self.links)) if n not in own)
        return replace(self, reads=tuple(name for name in self.computed if not name.startswith(absent)))

    def compare(self, records: Records, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        """A row of `names` for each pair of `records`."""
        words = read_words(self.kinds, records)
        buckets, features = buckets_of(words), np.zeros((len(a), 2, len(self.computed) // 2), np.float32)
        alignment = align_words(words, self.links, a, b)
        _describe(words, alignment, self.links >= COMPARED, self.counts[buckets], self.telling[buckets], features)
        return features.reshape(len(a), len(self.computed)).take(self._columns, axis=1)


def read_words(kinds: FieldKinds, records: Records) -> Words:
    """Both sides' fields have the same numbers."""
    return split_words(kinds.canonical(records), kinds.kinds, len(records))


def buckets_of(words: Words) -> np.ndarray:
    return np.asarray(_buckets(words.starts, words.letters))


@kernel
def _buckets(starts: np.ndarray, letters: np.ndarray) -> np.ndarray:
    buckets = np.empty(len(starts) - 1, np.int32)
    for word in range(len(buckets)):
        state = np.uint64(1)
        for place in range(starts[word], starts[word + 1]):
            state = (state ^ state >> np.uint64(29) ^ np.uint64(letters[place])) * np.uint64(0x9E3779B97F4A7C15)
        buckets[word] = state >> np.uint64(64 - BUCKET_BITS)
    return buckets


@inlined
def _raise(out: np.ndarray, column: int, value: float) -> None:
    out[column] = max(out[column], np.float32(value))


@tight
def _describe(
    words: Words, alignment: Alignment, compared: np.ndarray, counts: np.ndarray, telling: np.ndarray,
    features: np.ndarray,
) -> None:  # fmt: skip
    fields, shapes, ways, partners = words.fields, words.shapes, alignment.ways, alignment.partners
    for place in range(2 * len(features)):
        own, at, size, other, at_other, size_other = sides_of(words, alignment, place // 2, place % 2)
        out, i = features[place // 2, place % 2], 0
        while i < size:
            field, first, is_present, opposing = fields[own + i], i, False, 0
            for j in range(size_other):
                is_present |= compared[field, fields[other + j]]
                opposing += compared[field, fields[other + j]] & (ways[at_other + j] == LACKED)
            cell = out[_PER_RECORD + _PER_CELL * np.int64(field) :]
            while i < size and fields[own + i] == field:
                word, way = own + i, ways[at + i]
                is_code, count, told = shapes[word] & DIGITS != 0, counts[word], telling[word]
                out[way] += 1 / size
                out[RECORD.known] += (count > 0) / size
                cell[CELL.known] += count > 0
                if way == EQUAL:
                    out[RECORD.found_known] += (count > 0) * (255 - count) / 255
                    out[RECORD.found_unknown] += count == 0
                    out[RECORD.found_codes] += is_code
                    _raise(out, RECORD.rarest_known_found, (count > 0) * (255 - count))
                    _raise(out, RECORD.longest_found_code, is_code * (words.starts[word + 1] - words.starts[word]))
                elif way != LACKED:
                    cell[CELL.inexact] += 1
                    if way == SLIP:
                        cell[CELL.slipped_codes] += is_code
                        out[RECORD.slipped_codes] += is_code
                        _raise(out, RECORD.known_slips, min(count, counts[other + partners[at + i]]))
                elif is_present:
                    cell[CELL.lacked] += 1
                    cell[CELL.lacked_codes] += is_code
                    _raise(cell, CELL.most_telling, told)
                    out[RECORD.lacked_words] += 1
                    out[RECORD.lacked_codes] += is_code
                    out[RECORD.lacked_quantities] += shapes[word] & UNIT != 0
                    out[RECORD.lacked_known] += count > 0
                    out[RECORD.telling] += told
                    _raise(out, RECORD.commonest_lacked, count)
                    _raise(out, RECORD.most_telling, told)
                    for j in range(size_other if opposing else 0):
                        if ways[at_other + j] != LACKED or not compared[field, fields[other + j]]:
                            continue
                        is_alike = shapes[word] == shapes[other + j]
                        follows = i > 0 and ways[at + i - 1] != LACKED and partners[at + i - 1] + 1 == j
                        leads = i + 1 < size and ways[at + i + 1] != LACKED and partners[at + i + 1] == j + 1
                        _raise(out, RECORD.replaced_codes, is_alike and is_code)
                        _raise(out, RECORD.replaced_quantities, is_alike and shapes[word] & UNIT != 0)
                        _raise(out, RECORD.replaced_in_place, np.int64(follows) + np.int64(leads))
                        _raise(out, RECORD.replaced_count, is_alike * min(count, counts[other + j]))
                        _raise(out, RECORD.replaced_telling, is_alike * min(told, telling[other + j]))
                i += 1
            lacked, length = cell[CELL.lacked], i - first
            cell[CELL.replaced] = min(lacked, opposing)
            out[RECORD.replaced_words] += min(lacked, opposing)
            if is_present:
                if lacked and opposing:
                    out[RECORD.conflicting_cells if lacked == length else RECORD.overlapping_cells] += 1
                else:
                    out[
                        RECORD.fitting_cells if lacked or opposing or cell[CELL.inexact] else RECORD.agreeing_cells
                    ] += 1
            cell[CELL.lacked] = lacked / length
            cell[CELL.known] /= length
