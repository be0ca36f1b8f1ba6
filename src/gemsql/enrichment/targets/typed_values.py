"""Numbers and dates as text that casts to a column's type, with nothing lost."""

from datetime import date
from decimal import Decimal, localcontext
from fractions import Fraction

import numpy as np
import pyarrow as pa

from gemsql.enrichment.targets.columns import Column


def parse_typed(text: str, column: Column) -> Fraction | date | None:
    try:
        if pa.types.is_date(column.type):
            return date.fromisoformat(text)
        return Fraction(number) if abs((number := Decimal(text)).adjusted()) < 99 else None
    except ValueError, ArithmeticError:
        return None


def typed_text(value: Fraction | date, column: Column) -> str | None:
    """None if the type cannot hold the value. A fraction that has no end, such as a third, fits only a DOUBLE."""
    kind = column.type
    if isinstance(value, date) or pa.types.is_date(kind):
        return str(value) if isinstance(value, date) and pa.types.is_date(kind) else None
    with localcontext(prec=80):
        number = Decimal(value.numerator) / value.denominator
    if pa.types.is_integer(kind):
        limits = np.iinfo(str(kind))
        fits = value.denominator == 1 and limits.min <= value <= limits.max
    elif pa.types.is_decimal(kind):
        fits = (value * 10**kind.scale).denominator == 1 and abs(value) < 10 ** (kind.precision - kind.scale)
    elif Fraction(number) != value and kind.bit_width == 64:
        return repr(float(value))
    else:
        fits = abs(value) < 1e38 and Decimal(str(np.dtype(f"float{kind.bit_width}").type(number))) == number
    return f"{number:f}" if fits else None
