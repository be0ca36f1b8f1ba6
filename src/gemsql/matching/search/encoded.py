"""Records with everything that is computed once per record."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from gemsql.matching.search.tokens import (
    GRAM,
    WEIGHT_STEPS,
    Frequencies,
    Tokens,
    concatenate_tokens,
    count_frequencies,
    count_in_parts,
    tokenize,
    weigh,
)
from gemsql.records.records import Records
from gemsql.runtime.kernels import in_chunks, kernel
from gemsql.runtime.spill import is_tight

# A record is vague when its words would fit this many others.
VAGUE_RECORDS = 30
RECORDS_AT_ONCE = 8192


@dataclass(frozen=True)
class Encoded:
    records: Records
    tokens: Tokens
    weights: np.ndarray
    frequencies: Frequencies

    def __len__(self) -> int:
        return len(self.records)

    def holding(self, rows: np.ndarray) -> tuple[Encoded, np.ndarray]:
        """Records that have these ones' tokens, and the places of these among them."""
        return self, rows

    def holding_run(self, rows: slice) -> tuple[Encoded, np.ndarray]:
        """The same for consecutive records, with their offsets in the tokens."""
        return self, self.tokens.offsets[rows.start : rows.stop + 1]

    @cached_property
    def vague(self) -> np.ndarray:
        """The records that say too little to identify anything, such as a city's name and nothing else."""
        return np.concatenate(in_chunks(lambda s: are_vague(*self.holding_run(s)), len(self), RECORDS_AT_ONCE))

    def reweighed(self, frequencies: Frequencies) -> Encoded:
        return replace(self, weights=weigh(self.tokens, frequencies), frequencies=frequencies)

    @staticmethod
    def concatenate(parts: Sequence[Encoded]) -> Encoded:
        return Encoded(
            Records.concatenate([part.records for part in parts]),
            concatenate_tokens([part.tokens for part in parts]),
            np.concatenate([part.weights for part in parts]),
            parts[0].frequencies,
        )


class _Lean(Encoded):
    """Holds no tokens, which take several times the room of the text, and makes them again wherever they are read."""

    def holding(self, rows: np.ndarray) -> tuple[Encoded, np.ndarray]:
        used, places = np.unique(rows, return_inverse=True)
        return encode(self.records.take(used), self.frequencies), places

    def holding_run(self, rows: slice) -> tuple[Encoded, np.ndarray]:
        own = encode(self.records.take(rows), self.frequencies)
        return own, own.tokens.offsets


def encode(records: Records, frequencies: Frequencies | None = None) -> Encoded:
    """Without `frequencies`, they are counted on these records."""
    tokens = tokenize(records)
    frequencies = frequencies or count_frequencies(tokens)
    return Encoded(records, tokens, weigh(tokens, frequencies), frequencies)


def encode_table(records: Records, frequencies: Frequencies | None = None) -> Encoded:
    """For whole tables. Read its tokens through `holding`, since under a budget it keeps none."""
    if not is_tight():
        return encode(records, frequencies)
    none = tokenize(records.take(slice(0)))
    return _Lean(records, none, np.empty(0, np.uint8), frequencies or count_in_parts(records))


def are_vague(encoded: Encoded, offsets: np.ndarray) -> np.ndarray:
    needed = WEIGHT_STEPS * np.log(max(encoded.frequencies.records / VAGUE_RECORDS, 1))
    return np.asarray(_lighter_than(offsets, encoded.tokens.ids, encoded.weights, needed))


@kernel
def _lighter_than(offsets: np.ndarray, ids: np.ndarray, weights: np.ndarray, needed: float) -> np.ndarray:
    result = np.empty(len(offsets) - 1, np.bool_)
    for row in range(len(result)):
        total, token = 0, offsets[row]
        while token < offsets[row + 1] and total < needed:
            total += weights[token] * (ids[token] & 3 != GRAM)
            token += 1
        result[row] = total < needed
    return result
