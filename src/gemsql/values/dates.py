"""Dates as people spell them, rewritten as 2020-12-31. It runs on every value, so it is a compiled loop."""

from typing import Any

import numpy as np

from gemsql.runtime.kernels import inlined, kernel
from gemsql.values.characters import COLON, COMMA, DOT, MINUS, SLASH, SPACE, ZERO, is_digit, is_letter

ISO_LENGTH = 10
# The shortest spelling is 1/2/20, and the longest has a month's name and a time.
SHORTEST, LONGEST, FEWEST_DIGITS = 6, 48, 3
# A year of two digits below this is in the 2000s.
CENTURY_PIVOT = 40

_NAMES = "january february march april may june july august september october november december"
_MONTHS = np.array([list(name.ljust(10).encode()) for name in _NAMES.split()], np.uint8)
_A, _M, _P, _T = b"ampt"
# What Z, UTC, GMT, +0000 and +00:00 are made of.
_UTC = tuple(b" zutcgm+0:")
_NAMED = -1


@kernel
def rewrite_date(text: np.ndarray, first: int, end: int, month_first: bool) -> int:
    """If `text[first:end]` is a date, with or without a time, rewrites it in place. Returns its new end.

    `month_first` decides only where either order is a date. The value may grow to `ISO_LENGTH` plus its time.
    """
    year, month, day, stop, is_ordered = _read_date(text, first, end)
    if not is_ordered and (month > 12 or (month_first and day <= 12)):
        month, day = day, month
    if not (1 <= month <= 12 and 1 <= day <= 31):
        return end
    new_end = first + ISO_LENGTH
    if stop < end:
        hour, _, colon = _read_part(text, stop + 1, end)
        hour, time_end = _read_time(text, colon, end, hour)
        rest = text[colon:time_end].copy()
        if hour > 0 or ((rest != ZERO) & (rest != COLON)).any():
            text[new_end], text[new_end + 1], text[new_end + 2] = SPACE, ZERO + hour // 10 % 10, ZERO + hour % 10
            text[new_end + 3 : new_end + 3 + len(rest)] = rest
            new_end += 3 + len(rest)
    digits = 1_000_000 * year + 1000 * month + day
    for place in range(ISO_LENGTH - 1, -1, -1):
        text[first + place] = MINUS if place == 4 or place == 7 else ZERO + digits % 10
        digits //= 10
    return new_end


@kernel
def month_first_votes(offsets: np.ndarray, text: np.ndarray) -> int:
    """How many more of the values can only be month first than day first."""
    votes = 0
    for value in range(len(offsets) - 1):
        if SHORTEST <= offsets[value + 1] - offsets[value] <= LONGEST and is_digit(text[offsets[value]]):
            _, second, first, _, is_ordered = _read_date(text, offsets[value], offsets[value + 1])
            votes += 0 if is_ordered else int(first <= 12 < second <= 31) - int(second <= 12 < first <= 31)
    return votes


@inlined
def _read_date(text: np.ndarray, first: int, end: int) -> tuple[int, int, int, int, bool]:
    """Year, month, day, where they end, and whether their order is certain. The month is 0 for other text."""
    a, size_a, stop = _read_part(text, first, end)
    if size_a != 0 and stop < end:
        mark = text[stop]
        b, size_b, stop = _read_part(text, _after_marks(text, stop, end), end)
        if size_b != 0 and stop < end:
            is_regular = text[stop] == mark and mark != SPACE and mark != COMMA
            c, size_c, stop = _read_part(text, _after_marks(text, stop, end), end)
            has_time = stop + 4 < end and (text[stop] == SPACE or text[stop] == _T) and is_digit(text[stop + 1])
            if stop == end or (has_time and text[stop + 2 + is_digit(text[stop + 2])] == COLON):
                year = c if size_c == 4 else c + (2000 if c < CENTURY_PIVOT else 1900)
                if size_a == 4 and 0 < size_c <= 2 and (size_b == _NAMED or (size_b <= 2 and is_regular)):
                    return a, b, c, stop, True
                if size_c == 4 or size_c == 2:
                    if size_a == _NAMED and 0 < size_b <= 2:
                        return year, a, b, stop, True
                    # 10.12.20 is as likely to be a version or a code.
                    is_numeric = size_b <= 2 and is_regular and (size_c == 4 or mark == SLASH)
                    if 0 < size_a <= 2 and (size_b == _NAMED or is_numeric):
                        return year, b, a, stop, size_b == _NAMED
    return 0, 0, 0, end, True


@inlined
def _read_part(text: np.ndarray, first: int, end: int) -> tuple[int, int, int]:
    """A number of up to four digits or a month's English name: its value, its size (0 for neither), and its end."""
    stop = first
    value: Any = 0
    while stop < min(end, first + 4) and is_digit(text[stop]):
        value, stop = 10 * value + np.int64(text[stop]) - ZERO, stop + 1
    if stop > first:
        return value, 0 if stop < end and is_digit(text[stop]) else stop - first, stop
    for month in range(12):
        stop = first
        while stop < end and is_letter(text[stop]) and text[stop] == _MONTHS[month, stop - first]:
            stop += 1
        if stop - first >= 3 and (stop == end or not is_letter(text[stop])):
            return month + 1, _NAMED, stop
    return 0, 0, first


@inlined
def _after_marks(text: np.ndarray, position: int, end: int) -> int:
    mark = text[position]
    position += mark in (MINUS, DOT, SLASH, COMMA)
    return position + (position < end and text[position] == SPACE)


@inlined
def _read_time(text: np.ndarray, colon: int, end: int, hour: int) -> tuple[int, int]:
    """The hour of 24, and where the rest ends without AM, PM, a mark of UTC, or the zeros that end a fraction."""
    stop, point = colon, -1
    while stop < end and (is_digit(text[stop]) or text[stop] == COLON or text[stop] == DOT):
        point = stop if text[stop] == DOT else point
        stop += 1
    after = stop + (stop < end and text[stop] == SPACE)
    if after + 1 < end and text[after] in (_A, _P) and text[after + 1] == _M:
        hour, after = hour % 12 + 12 * (text[after] == _P), after + 2
    for position in range(after, end):
        if text[position] not in _UTC:
            return hour, end
    while point >= 0 and stop > point and (text[stop - 1] == ZERO or stop - 1 == point):
        stop -= 1
    return hour, stop
