"""Comparisons of two cells' bytes. They run inside the pair loop, where a library call cannot reach."""

import numpy as np

from gemsql.runtime.kernels import inlined, kernel
from gemsql.values.characters import DOT, MINUS, SPACE, is_digit

EDIT_BYTES = 64
NUMBERS_PER_CELL = 3


@inlined
def are_equal(text_a: np.ndarray, start_a: int, end_a: int, text_b: np.ndarray, start_b: int, end_b: int) -> bool:
    if end_a - start_a != end_b - start_b:
        return False
    step = 0
    while step < end_a - start_a and text_a[start_a + step] == text_b[start_b + step]:
        step += 1
    return step == end_a - start_a


@inlined
def edit_similarity(
    text_a: np.ndarray, start_a: int, end_a: int, text_b: np.ndarray, start_b: int, end_b: int, masks: np.ndarray
) -> float:
    """The share of the first 64 bytes in a longest common subsequence. `masks` is 256 zeros, and is left so."""
    end_a, end_b = min(end_a, start_a + EDIT_BYTES), min(end_b, start_b + EDIT_BYTES)
    for position in range(start_a, end_a):
        masks[text_a[position]] |= 1 << (position - start_a)
    unmatched = -1
    for position in range(start_b, end_b):
        hits = unmatched & masks[text_b[position]]
        unmatched = (unmatched + hits) | (unmatched - hits)
    common = 0
    for position in range(start_a, end_a):
        masks[text_a[position]] = 0
        common += ~unmatched >> (position - start_a) & 1
    return 2 * common / (end_a - start_a + end_b - start_b)


@kernel
def read_numbers(text: np.ndarray, start: int, end: int, numbers: np.ndarray) -> int:
    """Fills `numbers` with the cell's first few, and says how many. An ISO date is one number, in years."""
    count, position = 0, start
    while position < end and count < NUMBERS_PER_CELL:
        if not is_digit(text[position]):
            position += 1
            continue
        first, value, scale = position, 0.0, 1.0
        while position < end and is_digit(text[position]) and position - first < 30:
            value, position = 10 * value + (text[position] - 48), position + 1
        if position - first == 4 and position + 6 <= end and text[position] == text[position + 3] == MINUS:
            month = 10 * (text[position + 1] - 48) + text[position + 2] - 48
            day = 10 * (text[position + 4] - 48) + text[position + 5] - 48
            value, position = value + (31 * month + day - 32) / 372, position + 6
        elif position < end and text[position] == DOT:
            position += 1
            while position < end and is_digit(text[position]):
                scale /= 10
                value, position = value + scale * (text[position] - 48), position + 1
        negative = first > start and text[first - 1] == MINUS and (first - 1 == start or text[first - 2] == SPACE)
        numbers[count] = -value if negative else value
        count += 1
    return count
