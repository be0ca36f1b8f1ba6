"""Documents a bounded slice at a time. Their table may be mapped from a file, and be larger than the memory."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gemsql.enrichment.targets.columns import Targets
from gemsql.enrichment.text.tokens import Array
from gemsql.runtime.spill import let_go

SLICE_ROWS = 16_384
SLICE_BYTES = 4_000_000


def slices(documents: pa.Table | pa.RecordBatch, targets: Targets) -> Iterator[tuple[int, pa.RecordBatch]]:
    """The position of each slice's first row, and the columns that enrichment reads. Nothing is copied."""
    names = dict.fromkeys(name for name in (targets.document_subject, targets.text, targets.as_of) if name is not None)
    table, position = documents if isinstance(documents, pa.Table) else pa.Table.from_batches([documents]), 0
    for rows in table.select(list(names)).to_batches(SLICE_ROWS):
        sizes = text_bytes(rows[targets.text])
        starts = np.unique((np.cumsum(sizes) - sizes) // SLICE_BYTES, return_index=True)[1]
        for low, high in pairwise([*starts.tolist(), len(rows)]):
            yield position + low, rows.slice(low, high - low)
            let_go()
        position += len(rows)


def text_bytes(texts: pa.Array) -> Array:
    """0 for a NULL. The text itself is not touched."""
    if pa.types.is_null(texts.type):
        return np.zeros(len(texts), np.int64)
    if pa.types.is_string_view(texts.type):
        # Arrow has no kernel for views. Each is four 32-bit integers, of which the first is its length.
        views = np.frombuffer(texts.buffers()[1], np.int32, 4 * len(texts), 16 * texts.offset)
        return views[::4].astype(np.int64) * np.asarray(texts.is_valid())
    return np.asarray(pc.binary_length(texts).fill_null(0), np.int64)
