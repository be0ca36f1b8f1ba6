"""What every kind of field provides."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc


@dataclass(frozen=True)
class Kind:
    """Its functions take normalized values, and never see a column's name.

    `share` says how many of some filled values are of this kind, from 0 to 1. `canonical` gives values one spelling,
    and NULL for a made-up one; with `within_text` it also serves fields that only mention such values. `separators`
    are the marks that end a word, where not all of them do. `synonyms` lists groups of words that stand for each other.
    `variety` is the least share of a sample's values that are distinct: a few labels can be spelled like names.
    """

    name: str
    share: Callable[[pa.Array], float]
    canonical: Callable[[pa.Array], pa.Array] | None = None
    within_text: Callable[[pa.Array], float] | None = None
    separators: str | None = None
    synonyms: Callable[[], Iterable[Sequence[str]]] = tuple
    variety: float = 0.0


def share_matching(pattern: str) -> Callable[[pa.Array], float]:
    return lambda values: float(pc.match_substring_regex(values, pattern).true_count / max(len(values), 1))


def blank_where(values: pa.Array, pattern: str) -> pa.Array:
    return pc.if_else(pc.match_substring_regex(values, pattern), None, values)


def groups_in(text: str) -> list[list[str]]:
    """From `a b, c d e`."""
    return [group.split() for group in text.split(",")]
