"""Tells the members of one household from duplicates.

They share so much that they cluster as well as any duplicates do, and self-training would take them for examples.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gemsql.matching.learning.decoys import COPY_COSINE
from gemsql.records.records import Records

SAMPLE_RECORDS, MIN_DATES = 200, 10
# Dates of orders or sign-ups lie closer together, and duplicates need not agree on those.
MIN_SPREAD_YEARS = 12


def differ_by_birth(records: Records, a: np.ndarray, b: np.ndarray, cosines: np.ndarray) -> np.ndarray:
    """Pairs that are no near copies, and whose dates of birth or founding differ by more than a slip."""
    differ = np.zeros(len(a), bool)
    sample = np.arange(0, len(records), 1 + len(records) // SAMPLE_RECORDS)
    for field in range(records.width):
        years = _dates(records, sample, field)[0]
        years = years[years > 0]
        if len(years) >= MIN_DATES and np.subtract(*np.percentile(years, [75, 25])) >= MIN_SPREAD_YEARS:
            of_a, of_b = _dates(records, a, field), _dates(records, b, field)
            differ |= (of_a != of_b).all(axis=0) & (of_a[0] > 0) & (of_b[0] > 0)
    return np.asarray(differ & (cosines < COPY_COSINE))


def _dates(records: Records, rows: np.ndarray, field: int) -> np.ndarray:
    """A row of years and a row of days of the year; 0 where the cell is no date."""
    text = records.values(rows, np.full(len(rows), field))
    dates = pc.strptime(text, "%Y-%m-%d", "s", error_is_null=True).cast(pa.date32())
    parts = pc.year(dates), pc.add(pc.multiply(pc.month(dates), 32), pc.day(dates))
    return np.stack([part.fill_null(0).to_numpy() for part in parts])
