"""What the phases hand to each other: passages of text, and the mentions found in them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gemsql.enrichment.documents.markup import Origins
from gemsql.enrichment.text.tokens import Array, TextTokens, best_disjoint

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
    origins: Origins | None = None  # of the whole document, if its markup was taken out; `offset` counts without it
    source: int = 0  # the same for the same document in any batch
    written: float | None = None  # grows with the document's date, if it has one

    @property
    def size(self) -> int:
        """Counts bytes, because a character of Chinese is as much work as a short word."""
        return len(self.text.encode()) + PASSAGE_COST


@dataclass(slots=True)
class Finding:
    """A mention that was good enough to be given a value and a status."""

    start: int
    end: int
    column: int
    score: float
    value: str
    nearest: str | None = None
    status: int = 0  # a position in STATUSES
    was_read: bool = False  # by the reader, which has judged what the sentence says with it


def mentions(start: Array, end: Array, column: Array | int, score: Array | float) -> Array:
    found = np.empty(len(start), MENTION)
    found["start"], found["end"], found["column"], found["score"] = start, end, column, score
    return found


def identities(found: Array) -> Array:
    """Equal for mentions of the same characters as the same column."""
    return found["start"] << 32 | (found["end"] - found["start"]) << 10 | found["column"]


def passage_of(tokens: TextTokens, starts: Array | list[int]) -> Array:
    return np.searchsorted(tokens.text_start, starts, "right") - 1


def as_findings(found: Array, values: Iterable[str | None]) -> list[Finding]:
    """Without the mentions that have no value."""
    rows = zip(found.tolist(), values, strict=True)
    return [
        Finding(start, end, column, score, value) for (start, end, column, score), value in rows if value is not None
    ]


def disjoint(findings: list[Finding]) -> list[Finding]:
    """Of those that overlap, the best, in the order of the text."""
    start, end, score = (np.array([getattr(one, part) for one in findings]) for part in ("start", "end", "score"))
    return [findings[at] for at in best_disjoint(start, end, score)] if findings else []


def batches(passages: Iterable[Passage], limit: int = BATCH_BYTES) -> Iterator[list[Passage]]:
    batch: list[Passage] = []
    size = 0
    for passage in passages:
        batch.append(passage)
        size += passage.size
        if size >= limit:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
