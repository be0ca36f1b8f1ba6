"""When each document was written."""

from datetime import UTC, datetime
from functools import lru_cache

import pyarrow as pa

from gemsql.enrichment.targets.columns import is_string
from gemsql.enrichment.text.numbers import quantities
from gemsql.errors import GemsqlError


def document_times(documents: pa.RecordBatch, column: str | None) -> list[float | None]:
    """Numbers that grow with time, and None for a document that has no date."""
    if column is None:
        return [None] * len(documents)
    dates = documents[column]
    if is_string(dates.type):
        return [_seconds(text.strip(), column) if text and text.strip() else None for text in dates.to_pylist()]
    if pa.types.is_temporal(dates.type):
        dates = dates.cast(pa.int32() if pa.types.is_date32(dates.type) else pa.int64())
    return list(dates.cast(pa.float64(), safe=False).to_pylist())


@lru_cache(2**12)
def _seconds(text: str, column: str) -> float:
    written = next((one.value for one in quantities(text) if (one.start, one.end) == (0, len(text))), text)
    try:
        moment = datetime.fromisoformat(f"{text}-01-01" if len(text) == 4 else str(written))
    except ValueError:
        raise GemsqlError(
            f"as_of names {column!r}, which holds {text!r}: that is no date, or has two readings. "
            f"Make the column a DATE, for example with strptime({column}, '%d/%m/%Y')."
        ) from None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
