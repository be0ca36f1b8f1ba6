"""Columns and headings that are about values of another status: `former_name`, "Family history"."""

from collections.abc import Sequence
from typing import NamedTuple

from gemsql.enrichment.check.claims import OTHER_SUBJECT, STATED, STATUSES
from gemsql.enrichment.targets.columns import Column
from gemsql.enrichment.targets.known_values import Known, same_value
from gemsql.enrichment.text import english
from gemsql.enrichment.text.tokens import fold, same_stem

_STATUS_OF = {fold(word): STATUSES.index(status) for status, words in english.ASKS.items() for word in words}
_STATUS_OF |= dict.fromkeys(map(fold, english.CUES["other_subject"]), OTHER_SUBJECT)
_LOOSE = frozenset(map(fold, english.CUES["loose"]))
_ABOUT = frozenset(map(fold, english.CUES["about"]))


class Asks(NamedTuple):
    statuses: frozenset[int]  # that fill the column
    label: str  # without the words that ask for them
    kin: int | None  # the column that holds the same kind of value, as it is now and of the row itself


def status_named(words: Sequence[str], in_heading: bool = False) -> int | None:
    """Another's past is another's: "Family history". "Family home" and "Customer rating" are about no one else."""
    folded = [fold(word.removesuffix("'s")) for word in words]
    named = {_STATUS_OF[word] for word in folded if word in _STATUS_OF and not (in_heading and word in _LOOSE)}
    is_possessive = any(word.endswith("'s") for word in words)
    if in_heading and not is_possessive and not all(word in _STATUS_OF or word in _ABOUT for word in folded):
        named.discard(OTHER_SUBJECT)
    if in_heading and len(folded) == 1 and folded[0] in _LOOSE | _ABOUT:
        return None
    return max(named, default=None)


def asked_statuses(columns: Sequence[Column], known: Sequence[Known]) -> list[Asks]:
    words = [list(dict.fromkeys(f"{column.label} {column.name_words}".split())) for column in columns]
    named = [status_named(own) for own in words]
    asks = []
    for at, (column, status) in enumerate(zip(columns, named, strict=True)):
        if status is None or at == 0:
            asks.append(Asks(frozenset([STATED]), column.label, None))
            continue
        rest = [word for word in column.label.split() if fold(word) not in _STATUS_OF]
        plain = (
            other for other in range(1, len(columns)) if named[other] is None and columns[other].type == column.type
        )
        kin = next((other for other in plain if _are_kin(rest, words[other], known[at], known[other])), None)
        is_strict = kin is not None or (
            status != OTHER_SUBJECT and any(fold(word) in _STATUS_OF.keys() - _LOOSE for word in words[at])
        )
        label = columns[kin].label if kin else " ".join(rest) if is_strict and rest else column.label
        asks.append(Asks(frozenset([status] if is_strict else [status, STATED]), label, kin))
    return asks


def _are_kin(words: list[str], others: list[str], known: Known, other_known: Known) -> bool:
    shared = set(map(same_value, known.values)) & set(map(same_value, other_known.values))
    is_named = bool(words) and all(any(same_stem(fold(word), fold(other)) for other in others) for word in words)
    return is_named or len(shared) > 0.3 * min(len(known.values), len(other_known.values))
