"""The nearest vectors. They are whole numbers in an order that follows from content, so nothing else can move them."""

import numpy as np

from gemsql.pretrained.sentence_vectors import STEPS, in_steps
from gemsql.runtime.background import checkpoint
from gemsql.runtime.kernels import in_chunks

# Up to this many pairs are all compared, which is quicker than building a graph.
EXACT_PAIRS = 1_000_000_000
PRODUCTS_AT_ONCE = 4_000_000
# Fewer queries than this are quicker without a copy of the vectors as floats.
FEW_QUERIES = 16
# The mean of a few texts says little of their table, so it counts this many more as zero.
UNCENTRED_TEXTS = 40


def centre_of(vectors: np.ndarray) -> np.ndarray:
    return np.asarray(vectors.sum(axis=0, dtype=np.int64) / (len(vectors) + UNCENTRED_TEXTS))


def centred(vectors: np.ndarray, centre: np.ndarray) -> np.ndarray:
    return np.concatenate(in_chunks(lambda part: in_steps(vectors[part] - centre), len(vectors), 8192))


def nearest(queries: np.ndarray, among: np.ndarray, count: int) -> np.ndarray:
    """For each query, the places of its `count` nearest, or of all where there are fewer, in no order."""
    if len(among) <= count:
        return np.broadcast_to(np.arange(len(among)), (len(queries), len(among)))
    if len(queries) < FEW_QUERIES:
        return np.argpartition(np.einsum("ij,kj->ik", queries, among, dtype=np.int32), -count, axis=1)[:, -count:]
    if len(queries) * len(among) <= EXACT_PAIRS:
        # Sums of these products are exact in 32-bit floats, for which BLAS has quick loops.
        columns = among.T.astype(np.float32)

        def exact(part: slice) -> np.ndarray:
            return np.argpartition(queries[part].astype(np.float32) @ columns, -count, axis=1)[:, -count:].copy()

        return np.concatenate(in_chunks(exact, len(queries), 1 + PRODUCTS_AT_ONCE // len(among)))

    from usearch.index import Index

    index = Index(ndim=among.shape[1], metric="cos", dtype="i8")
    # Threads would add them in an order of their own, and build another graph each time.
    for start in range(0, len(among), 4096):
        checkpoint()
        index.add(np.arange(start, min(start + 4096, len(among))), among[start : start + 4096], threads=1)

    def approximate(part: slice) -> np.ndarray:
        return (
            np.atleast_2d(index.search(queries[part], count, threads=1).keys).astype(np.int64).clip(0, len(among) - 1)
        )

    return np.concatenate(in_chunks(approximate, len(queries), 1024))


def cosines(left: np.ndarray, right: np.ndarray, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    def chunk(part: slice) -> np.ndarray:
        return np.asarray(np.einsum("ij,ij->i", left[a[part]].astype(np.float32), right[b[part]].astype(np.float32)))

    return np.concatenate(in_chunks(chunk, len(a), 8192)) / np.float32(STEPS**2)
