"""One spelling for each value: lower case, no accents, single spaces, plain numbers and dates, no placeholders."""

from functools import reduce
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gemsql.runtime.kernels import inlined, kernel
from gemsql.values import dates
from gemsql.values.characters import COMMA, DOT, MINUS, SPACE, ZERO, is_digit, is_letter
from gemsql.values.dates import rewrite_date

# What people type for "no value". Two records must never match on these.
PLACEHOLDERS = (
    *("n/a", "#n/a", "n.a.", "<na>", "null", "(null)", "<null>", "\\n", "none", "(none)", "nan", "nil", "tbd"),
    *("(blank)", "(empty)", "#value!", "#ref!", "unknown", "missing", "undefined", "unspecified", "no data"),
    *(f"not {word}" for word in ("available", "applicable", "provided", "specified", "known", "set")),
    *("0000-00-00", "0001-01-01", "1899-12-30", "1900-01-01", "9999-12-31"),
)
_LONGEST_PLACEHOLDER = max(map(len, PLACEHOLDERS))
_BASE, _MASK = 257, 2**54 - 1
_PLACEHOLDER_CODES = np.array(
    [reduce(lambda code, byte: (code * _BASE + byte) & _MASK, word.encode(), 0) for word in PLACEHOLDERS], np.int64
)
# Whether a placeholder has this first byte and length. Most values are spared the hash.
_MAY_BE_PLACEHOLDER = np.zeros((256, _LONGEST_PLACEHOLDER + 1), bool)
_MAY_BE_PLACEHOLDER[[ord(word[0]) for word in PLACEHOLDERS], list(map(len, PLACEHOLDERS))] = True
# The bytes by which a value can grow: a space before it, and the digits that a short date and hour lack.
GROWTH = 2 + dates.ISO_LENGTH - dates.SHORTEST


def fold_scripts(values: pa.LargeStringArray) -> pa.LargeStringArray:
    """The part of normalizing that needs Unicode's tables; ASCII is left to `append_normalized`."""
    offsets, data = buffers_of(values)
    if data[offsets[0] : offsets[-1]].max(initial=0) < 128:
        return values
    foreign = pc.invert(pc.string_is_ascii(values))
    text = pc.utf8_lower(pc.utf8_normalize(values.filter(foreign), "NFKD"))
    # Accents and Arabic and Hebrew vowel points are optional; the marks of other scripts are letters.
    text = pc.replace_substring_regex(text, r"[\x{300}-\x{36f}\x{591}-\x{5c7}\x{640}\x{64b}-\x{65f}\p{Cf}]", "")
    text = pc.replace_substring_regex(text, r"[\p{Pd}’‘]", "-")
    text = pc.replace_substring_regex(text, r"[^\x00-\x7f\p{L}\p{N}\p{M}\p{So}]", " ")
    for letter, plain in (("ß", "ss"), ("ø", "o"), ("ł", "l"), ("đ", "d"), ("æ", "ae"), ("ı", "i"), ("ς", "σ")):
        text = pc.replace_substring(text, letter, plain)
    return pc.replace_with_mask(values, foreign, text)


def buffers_of(values: pa.LargeStringArray) -> tuple[np.ndarray, np.ndarray]:
    """Offsets and bytes, without a copy."""
    _, offsets, data = values.buffers()
    views = (
        np.frombuffer(offsets, np.int64)[values.offset : values.offset + len(values) + 1],
        np.frombuffer(data or b"", np.uint8),
    )
    for view in views:
        view.flags.writeable = False  # One array type, so one compiled kernel.
    return views


@kernel
def append_normalized(
    offsets: np.ndarray, source: np.ndarray, cells: np.ndarray, month_first: bool,
    starts: np.ndarray, ends: np.ndarray, text: np.ndarray,
) -> None:  # fmt: skip
    """Appends value `i` to cell `cells[i]` of `text`, and moves that cell's end."""
    for value in range(len(cells)):
        cell = cells[value]
        first = ends[cell] + (ends[cell] > starts[cell])
        end, digits, letters, code = first, 0, 0, 0
        for position in range(offsets[value], offsets[value + 1]):
            byte: Any = np.int64(source[position])
            if 65 <= byte <= 90:
                byte += 32
            elif byte <= SPACE:
                if end == first or text[end - 1] == SPACE:
                    continue
                byte = SPACE
            digits, letters = digits + is_digit(byte), letters + is_letter(byte)
            text[end] = byte
            end += 1
        has_content = digits + letters > 0
        if not has_content:
            continue
        end -= text[end - 1] == SPACE
        if digits >= dates.FEWEST_DIGITS and dates.SHORTEST <= end - first <= dates.LONGEST:
            end = rewrite_date(text, first, end, month_first)
        if end - first <= _LONGEST_PLACEHOLDER and _MAY_BE_PLACEHOLDER[text[first], end - first]:
            for position in range(first, end):
                code = (code * _BASE + text[position]) & _MASK
            for placeholder in _PLACEHOLDER_CODES:
                has_content &= code != placeholder
        if has_content:
            if first > starts[cell]:
                text[first - 1] = SPACE
            ends[cell] = end if letters else _trim_decimal(text, first, end)


@inlined
def _trim_decimal(text: np.ndarray, first: int, end: int) -> int:
    """12.50 and 12,50 become 12.5, and 1995.0 becomes 1995. 1,250 could be either, and stays."""
    point = -1
    for position in range(first + (text[first] == MINUS), end):
        if not is_digit(text[position]):
            if point >= 0 or position == first or (text[position] != DOT and text[position] != COMMA):
                return end
            point = position
    if point < 0 or (text[point] == COMMA and end - point == 4):
        return end
    text[point] = DOT
    while text[end - 1] == ZERO:
        end -= 1
    return end - (end - 1 == point)
