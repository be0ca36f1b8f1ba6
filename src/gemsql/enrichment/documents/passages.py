"""What the phases hand to each other: passages of text, and the mentions found in them."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from gemsql.enrichment.text.tokens import Array, TextTokens

BATCH_BYTES = 200_000
PASSAGE_COST = 20  # bytes; it bounds the number of very short passages

# Offsets count in `TextTokens.joined` of the batch's passages. `column` is a position in `Targets.columns`.
MENTION = np.dtype([("start", np.int64), ("end", np.int64), ("column", np.int64), ("score", np.float64)])


class Passage(NamedTuple):
    """A stretch of one document that is about one subject."""

    document: int
    offset: int
    subject: str
    text: str


def mentions(start: Array, end: Array, column: Array | int, score: Array | float) -> Array:
    found = np.empty(len(start), MENTION)
    found["start"], found["end"], found["column"], found["score"] = start, end, column, score
    return found


def identities(found: Array) -> Array:
    """Equal for mentions of the same characters as the same column."""
    return found["start"] << 32 | (found["end"] - found["start"]) << 10 | found["column"]


def passage_of(tokens: TextTokens, found: Array) -> Array:
    return np.searchsorted(tokens.text_start, found["start"], "right") - 1


def batches(passages: Iterable[Passage], limit: int = BATCH_BYTES) -> Iterator[list[Passage]]:
    """Counts bytes, because a character of Chinese is as much work as a short word."""
    batch: list[Passage] = []
    size = 0
    for passage in passages:
        batch.append(passage)
        size += len(passage.text.encode()) + PASSAGE_COST
        if size >= limit:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
