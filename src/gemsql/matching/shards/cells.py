"""Records as one binary value each, which is how they travel."""

import numpy as np
import pyarrow as pa

from gemsql.records.records import Records
from gemsql.values.text import buffers_of

# No UTF-8 text holds this byte.
END = 255


def pack(records: Records) -> pa.Array:
    compact = records.compact()
    offsets = np.append(0, compact.ends[:, -1] + records.width * np.arange(1, len(records) + 1))
    return as_bytes(offsets, np.insert(compact.text, compact.ends.ravel(), END))


def unpack(cells: pa.Array | pa.ChunkedArray, width: int) -> Records:
    text = joined_bytes(cells)
    ends = np.flatnonzero(text == END)
    return Records(text, np.append(0, ends + 1)[:-1].reshape(-1, width), ends.reshape(-1, width))


def as_bytes(offsets: np.ndarray, values: np.ndarray) -> pa.Array:
    """Runs of an array. Spark moves bytes as a block, and a list element by element."""
    buffers = [None, pa.py_buffer((offsets * values.itemsize).astype(np.int32)), pa.py_buffer(values.view(np.uint8))]
    return pa.Array.from_buffers(pa.binary(), len(offsets) - 1, buffers)


def joined_bytes(values: pa.Array | pa.ChunkedArray) -> np.ndarray:
    """A copy: Arrow's arrays are read-only, for which Numba would compile each kernel again."""
    offsets, data = buffers_of(pa.chunked_array([values.cast(pa.large_binary())]).combine_chunks())
    return np.array(data[offsets[0] : offsets[-1]])
