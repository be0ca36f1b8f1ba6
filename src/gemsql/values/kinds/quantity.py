"""A number with a unit, alone or in a title. `1 l`, `1000ml` and `100 cl` become one word."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gemsql.values.kinds.kind import Kind, share_matching

# Each unit's spellings, in multiples of the first.
_SCALES: tuple[dict[str, float], ...] = (
    {"ml": 1, "cl": 10, "dl": 100, "l": 1e3, "ltr": 1e3, "litre": 1e3, "litres": 1e3, "liter": 1e3, "liters": 1e3},
    {"g": 1, "mg": 1e-3, "mcg": 1e-6, "gr": 1, "gram": 1, "grams": 1, "kg": 1e3, "kilo": 1e3},
    {"mm": 1, "cm": 10, "m": 1e3, "km": 1e6},
    {"gb": 1, "mb": 1e-3, "tb": 1e3},
    {"w": 1, "kw": 1e3, "watt": 1, "watts": 1},
    {"mhz": 1, "hz": 1e-6, "khz": 1e-3, "ghz": 1e3},
    {"oz": 1, "lb": 16, "lbs": 16},
    {"inch": 1, "inches": 1, "ft": 12},
    {"v": 1, "volt": 1, "kv": 1e3},
    {"mah": 1, "ah": 1e3},
    {"mp": 1, "megapixel": 1, "megapixels": 1},
)
_UNITS = pa.array([unit for scale in _SCALES for unit in scale], pa.large_string())
_BASES = pa.array([next(iter(scale)) for scale in _SCALES for _ in scale], pa.large_string())
_FACTORS = np.array([factor for scale in _SCALES for factor in scale.values()])
_QUANTITY = rf"(\d{{1,9}}(?:[.,]\d{{1,3}})?) ?({'|'.join(_UNITS.to_pylist())})\b"
_INCHES = r'(\d)(?:"|in\b)'
# x6 and 6pk are the 6 of "pack of 6".
_COUNT = r"\b(?:(x)(\d{1,3})|(\d{1,3})(x|pk|pcs|ct|pack))\b"
# Normalized text has no control characters, so this one can fence a quantity's two parts.
_FENCE = "\x01"


def canonical(values: pa.Array) -> pa.Array:
    values = pc.replace_substring_regex(values.fill_null(""), _INCHES, r"\1 inch")
    values = pc.replace_substring_regex(values, _COUNT, r"\1\3 \2\4")
    fenced = pc.replace_substring_regex(values, rf"\b{_QUANTITY}", rf"{_FENCE}\1{_FENCE}\2{_FENCE}")
    split = pc.split_pattern(fenced, _FENCE)
    parts, offsets = split.flatten(), split.offsets.to_numpy()
    place = (np.arange(len(parts)) - np.repeat(offsets[:-1], np.diff(offsets))) % 3
    is_number, is_unit = pa.array(place == 1), pa.array(place == 2)
    units = pc.index_in(parts.filter(is_unit), _UNITS)
    spelled = pc.replace_substring_regex(parts.filter(is_number), r"^([1-9]\d*),(\d{3})$", r"\1\2")
    numbers = pc.replace_substring(spelled, ",", ".").cast(pa.float64()).to_numpy() * _FACTORS[units.to_numpy()]
    parts = pc.replace_with_mask(parts, is_number, pa.array(numbers.round(9)).cast(parts.type))
    parts = pc.replace_with_mask(parts, is_unit, _BASES.take(units))
    return pc.binary_join(pa.LargeListArray.from_arrays(offsets, parts), pa.scalar("", parts.type))


KIND = Kind(
    "quantity", share_matching(rf"^{_QUANTITY}\.?$"), canonical, share_matching(rf"\b{_QUANTITY}|{_INCHES}|{_COUNT}")
)
