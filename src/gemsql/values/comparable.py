"""A value as rules compare it: its letters and digits, or nothing if it only stands in for a value."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gemsql.runtime.kernels import kernel
from gemsql.values.characters import is_digit, is_letter
from gemsql.values.text import PLACEHOLDERS, buffers_of, fold_scripts

_NOBODY = (
    "no|none|null|na|n/a|unknown|nobody|dummy|test|x{3,}|(no|without|invalid|fake)[._-]?(e-?mail|mail|reply|address)"
)
_NO_ADDRESS = rf"(?i)^\s*({_NOBODY})@"
# What is typed to get past a required field. Shorter runs, such as 111, are often real.
_FILLERS = [
    *("0" * length for length in range(3, 33)),
    *("x" * length for length in range(3, 33)),
    *(digit * length for digit in "123456789" for length in range(8, 33)),
    *("123456789", "1234567890", "0123456789"),
]
_NO_VALUE = pa.array(
    {"", *_FILLERS, *("".join(filter(str.isalnum, word)) for word in PLACEHOLDERS)} - {"n"}, "large_string"
)


def comparable(values: pa.LargeStringArray) -> pa.LargeStringArray:
    """NULL for an empty value or a placeholder. `values` has no NULL."""
    offsets, text = _letters_and_digits(*buffers_of(fold_scripts(values)))
    keys = pa.LargeStringArray.from_buffers(len(values), pa.py_buffer(offsets), pa.py_buffer(text))
    is_placeholder = pc.or_(pc.is_in(keys, _NO_VALUE), pc.match_substring_regex(values, _NO_ADDRESS))
    return pc.if_else(is_placeholder, None, keys)


@kernel
def _letters_and_digits(offsets: np.ndarray, source: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    kept_offsets, kept, count = np.zeros(len(offsets), np.int64), np.empty(offsets[-1] - offsets[0] + 1, np.uint8), 0
    for value in range(len(offsets) - 1):
        for position in range(offsets[value], offsets[value + 1]):
            byte = source[position]
            kept[count] = byte + 32 * (65 <= byte <= 90)
            count += is_digit(kept[count]) or is_letter(kept[count])
        kept_offsets[value + 1] = count
    return kept_offsets, kept
