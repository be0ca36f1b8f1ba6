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
    tokenize,
    weigh,
)
from gemsql.records.records import Records
from gemsql.runtime.kernels import kernel

# A record is vague when its words would fit this many others.
VAGUE_RECORDS = 30


@dataclass(frozen=True)
class Encoded:
    records: Records
    tokens: Tokens
    weights: np.ndarray
    frequencies: Frequencies

    def __len__(self) -> int:
        return len(self.records)

    @cached_property
    def vague(self) -> np.ndarray:
        """The records that say too little to identify anything, such as a city's name and nothing else."""
        needed = WEIGHT_STEPS * np.log(max(self.frequencies.records / VAGUE_RECORDS, 1))
        return np.asarray(_lighter_than(self.tokens.offsets, self.tokens.ids, self.weights, needed))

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


def encode(records: Records, frequencies: Frequencies | None = None) -> Encoded:
    """Without `frequencies`, they are counted on these records."""
    tokens = tokenize(records)
    frequencies = frequencies or count_frequencies(tokens)
    return Encoded(records, tokens, weigh(tokens, frequencies), frequencies)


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
