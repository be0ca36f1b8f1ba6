"""Telephone numbers, with or without the prefixes of a country and a trunk line."""

import pyarrow as pa
import pyarrow.compute as pc

from gemsql.values.kinds.identifier import MADE_UP
from gemsql.values.kinds.kind import Kind, blank_where, share_matching

# The digits that every way of dialling a number has in common. This needs no country, which a value seldom gives.
SUBSCRIBER_DIGITS, MOST_DIGITS = 8, 15
_EXTENSION = r" ?(x|ext\.?|#) ?\d{1,6}$"
_dialled = share_matching(r"^(\(?\+|\(|0)([ ()./-]*\d){7,15}$|^\d{2,5}([ ./-]\d{2,5}){2,4}$|^\d{3,5} \d{4,8}$")


def share(values: pa.Array) -> float:
    """Bare digits could be anything, so they count only beside numbers that are written as a phone's."""
    values = pc.replace_substring_regex(values, _EXTENSION, "")
    dialled = _dialled(values)
    return min(dialled + share_matching(r"^[1-9]\d{7,12}$")(values), 4 * dialled)


def canonical(values: pa.Array) -> pa.Array:
    digits = pc.replace_substring_regex(values, rf"{_EXTENSION}|\D+", "")
    is_one_number = pc.less_equal(pc.binary_length(digits), MOST_DIGITS)
    return blank_where(pc.if_else(is_one_number, pc.utf8_slice_codeunits(digits, -SUBSCRIBER_DIGITS), values), MADE_UP)


KIND = Kind("phone", share, canonical)
