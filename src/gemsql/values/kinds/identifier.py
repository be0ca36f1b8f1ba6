"""Codes that name a thing: tax and invoice numbers, postcodes, part numbers."""

import pyarrow as pa
import pyarrow.compute as pc

from gemsql.values.kinds.kind import Kind, blank_where, share_matching

MADE_UP = r"^([0 .-]{6,}|[1 .-]{7,}|[9 .-]{7,}|[x .-]{4,}|0?1234567(89?0?)?|23456789|34567890)$"
_CODE = r"^([a-z]{1,5}[ /#_-]?)?\d[a-z\d]*([/_.-][a-z\d]+)*( [a-z\d]{1,4}){0,2}$|^[a-z\d-]*\d[a-z\d-]*$"
_AMOUNT = r"^-?\d+[.,]\d+$|^.{1,3}$"


def share(values: pa.Array) -> float:
    """Amounts vary in length and are often round. Codes are neither."""
    codes = values.filter(pc.invert(pc.match_substring_regex(values, _AMOUNT)))
    digits = codes.filter(pc.utf8_is_digit(codes))
    amounts = 0
    if len(digits):
        usual = pc.mode(pc.binary_length(digits))[0]["count"].as_py()
        is_year = pc.match_substring_regex(digits, r"^(1[5-9]|20)\d\d$|00$").true_count > 0.8 * len(digits)
        amounts = len(digits) if is_year else min(2 * (len(digits) - usual), len(digits))
    return float(max(share_matching(_CODE)(codes) * len(codes) - amounts, 0) / len(values))


KIND = Kind("identifier", share, lambda values: blank_where(values, MADE_UP))
