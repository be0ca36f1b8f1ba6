"""Columns that describe a row's loading rather than the thing that it stands for."""

from enum import Enum

import pyarrow as pa
import pyarrow.compute as pc

from gemsql.records.leaves import Leaf
from gemsql.records.records import normalized
from gemsql.values.dates import ISO_LENGTH

# With fewer rows than this, a real column can look like anything.
MIN_SERIAL_ROWS, MIN_ROWS = 4, 10
# Repeated rows repeat their keys.
DISTINCT_SHARE = 0.9
# A filtered table leaves gaps in its serial numbers.
MAX_GAP = 100
MAX_LOAD_DATES = 31
# Most columns fail a test on their first few values.
GLANCE = 16

_COUNTER = r"^\D{0,12}(?P<number>\d{1,18})$"
# A prefix may hold a year or a series, as in A/2025/0042.
_PREFIXED = r"^(?:\D{0,12}|[a-zA-Z]\S{0,14}[/_-]|\d{2,4}/)0*(\d{1,18})$"
_RANDOM_KEY = r"^[0-9a-fA-F-]{32,64}$"
_DATE_OR_TIME = r"^\d{4}-\d\d-\d\d( \d\d?:\d\d.*)?$"


class Role(Enum):
    EVIDENCE = "evidence"
    BOOKKEEPING = "bookkeeping"
    # Bookkeeping, unless matching rows turn out to agree on it.
    SUSPECT = "suspect"


def role_of(leaf: Leaf, rows: int, share: float = 1.0) -> Role:
    """`share` is the part of its table that these rows were drawn as."""
    values = leaf.values
    if not MIN_SERIAL_ROWS <= len(values) <= rows:
        return Role.EVIDENCE
    if len(values) == rows >= MIN_ROWS and values[0] == values[-1] and pc.all(pc.equal(values, values[0])).as_py():
        return Role.BOOKKEEPING
    if dates := _as_dates(values):
        has_times = pc.max(pc.binary_length(dates)).as_py() > ISO_LENGTH
        few_dates = not has_times and pc.count_distinct(dates).as_py() <= min(MAX_LOAD_DATES, rows // MIN_ROWS)
        return Role.SUSPECT if has_times or few_dates else Role.EVIDENCE
    if len(values) < DISTINCT_SHARE * rows:
        return Role.EVIDENCE
    if _all_match(values, _RANDOM_KEY):
        return Role.SUSPECT
    if _all_match(values, _COUNTER):
        numbers = pc.extract_regex(values, _COUNTER).field(0).cast(pa.int64())
        distinct, span = pc.count_distinct(numbers).as_py(), pc.max(numbers).as_py() - pc.min(numbers).as_py() + 1
        if distinct >= DISTINCT_SHARE * rows and share * span <= (MAX_GAP if rows >= MIN_ROWS else 1) * distinct:
            return Role.SUSPECT
    return Role.EVIDENCE


def without_prefixes(values: pa.Array) -> pa.Array:
    """One system's INV-0042 is another's 42."""
    return pc.replace_substring_regex(values, _PREFIXED, r"\1")


def is_prefixed_number(leaf: Leaf) -> bool:
    first = leaf.values[:GLANCE]
    return _all_match(first, _PREFIXED) and not _all_match(first, r"^\d+$")


def _as_dates(values: pa.Array) -> pa.Array | None:
    if not _all_match(normalized(values[:GLANCE]), _DATE_OR_TIME):
        return None
    dates = normalized(values).drop_null()
    return dates if _all_match(dates, _DATE_OR_TIME) else None


def _all_match(values: pa.Array, pattern: str) -> bool:
    parts = values[:GLANCE], values
    return all(pc.all(pc.match_substring_regex(part, pattern), min_count=0).as_py() for part in parts)
