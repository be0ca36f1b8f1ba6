"""Tells names, firms and addresses from other text by their letters, with weights from tools/fit_spelling.py."""

from functools import cache, lru_cache
from importlib import resources

import numpy as np
import pyarrow as pa

from gemsql.runtime.kernels import kernel
from gemsql.values.characters import ZERO, is_digit
from gemsql.values.text import buffers_of

CLASSES = ("given name", "family name", "full name", "organization", "address", "place", "other")
BUCKET_BITS, LONGEST_GRAM, READ_BYTES = 15, 5, 60
WEIGHT_STEPS = 16
# One value says little and a column holds one kind, so the values vote in groups.
GROUP = 6


def sounds_like(values: pa.Array) -> dict[str, float]:
    """The share of the values in each of `CLASSES`."""
    offsets, text = buffers_of(values)
    return _shares(offsets.tobytes(), text[: offsets[-1]].tobytes())


# Several kinds ask about the same values.
@lru_cache(1)
def _shares(value_offsets: bytes, text: bytes) -> dict[str, float]:
    offsets, buckets = grams_of(np.frombuffer(value_offsets, np.int64), np.frombuffer(text, np.uint8))
    totals = np.add.reduceat(_weights()[buckets], offsets[:-1], dtype=np.float32) / np.sqrt(np.diff(offsets))[:, None]
    # A running mean, so that one more value changes few groups.
    around = (np.arange(len(totals))[:, None] + np.arange(GROUP)) % len(totals)
    logits = totals[around].mean(axis=1) * np.sqrt(min(GROUP, len(totals))) / WEIGHT_STEPS
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return dict(zip(CLASSES, (odds / odds.sum(axis=1, keepdims=True)).mean(axis=0).tolist(), strict=True))


@cache
def _weights() -> np.ndarray:
    with (resources.files(__package__) / "spelling.npz").open("rb") as file:
        return np.asarray(np.load(file)["weights"])


@kernel
def grams_of(offsets: np.ndarray, text: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The buckets of each value's runs of 1 to 5 bytes, with its two ends marked and all digits alike."""
    starts = np.zeros(len(offsets), np.int64)
    buckets, count = np.empty(len(offsets) * (READ_BYTES + 2) * LONGEST_GRAM, np.int32), 0
    for value in range(len(offsets) - 1):
        first, end = offsets[value], min(offsets[value + 1], offsets[value] + READ_BYTES)
        for start in range(first - 1, end + 1):
            state = np.int64(1)
            for position in range(start, min(start + LONGEST_GRAM, end + 1)):
                byte = np.int64(text[position]) if first <= position < end else 256
                state = (state * 1_000_003 + (ZERO if is_digit(byte) else byte)) * 40_503 & 0xFFFFFFFF
                buckets[count] = state >> (32 - BUCKET_BITS)
                count += 1
        starts[value + 1] = count
    return starts, buckets[:count]
