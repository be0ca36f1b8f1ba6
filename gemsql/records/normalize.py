"""One spelling for each value: lower case, no accents, single spaces, plain numbers, no placeholders."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gemsql.runtime.kernels import inlined, kernel

# What people type for "no value". Two records must never match on these.
PLACEHOLDERS = ("n/a", "#n/a", "n.a.", "null", "(null)", "\\n", "none", "nan", "nil", "unknown", "missing", "tbd")
_PLACEHOLDER_CODES = np.array([int.from_bytes(word.encode()) for word in PLACEHOLDERS], np.int64)
_LONGEST_PLACEHOLDER = 7

SPACE, MINUS, DOT, COMMA, ZERO = b" -.,0"


def fold_scripts(values: pa.LargeStringArray) -> pa.LargeStringArray:
    """The part of normalizing that needs Unicode's tables; ASCII is left to `append_normalized`."""
    foreign = pc.invert(pc.string_is_ascii(values))
    if not foreign.true_count:
        return values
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


@inlined
def is_digit(byte: int) -> bool:
    return 48 <= byte <= 57


@inlined
def is_letter(byte: int) -> bool:
    return 97 <= byte <= 122 or byte >= 128


@kernel
def append_normalized(
    offsets: np.ndarray, source: np.ndarray, cells: np.ndarray, starts: np.ndarray, ends: np.ndarray, text: np.ndarray
) -> None:
    """Appends value `i` to cell `cells[i]` of `text`, and moves that cell's end."""
    for value in range(len(cells)):
        cell = cells[value]
        first = ends[cell] + (ends[cell] > starts[cell])
        end, has_content, code = first, False, 0
        for position in range(offsets[value], offsets[value + 1]):
            byte: Any = np.int64(source[position])
            if 65 <= byte <= 90:
                byte += 32
            elif byte <= SPACE:
                if end == first or text[end - 1] == SPACE:
                    continue
                byte = SPACE
            has_content |= is_digit(byte) or is_letter(byte)
            text[end] = byte
            end += 1
        if not has_content:
            continue
        end -= text[end - 1] == SPACE
        if end - first <= _LONGEST_PLACEHOLDER:
            for position in range(first, end):
                code = code << 8 | text[position]
            for placeholder in _PLACEHOLDER_CODES:
                has_content &= code != placeholder
        if has_content:
            if first > starts[cell]:
                text[first - 1] = SPACE
            ends[cell] = _trim_decimal(text, first, end)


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
