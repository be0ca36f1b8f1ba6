"""Compiled loops, and running them on every core."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numba
import numpy as np

from gemsql.runtime.background import checkpoint
from gemsql.runtime.kernel_cache import KernelCache
from gemsql.runtime.progress import chunk_done
from gemsql.runtime.spill import Pile, is_tight, with_budget

_WORKER = "gemsql-chunk"
# Chunks for each core that are started before the first one's result is taken.
AHEAD = 4


def kernel(function: Callable[..., Any]) -> Any:
    """Kernels release the GIL and use our own threads: Numba's pool is not safe to enter from DuckDB's threads."""
    return _compiled(function, nogil=True)


def tight(function: Callable[..., Any]) -> Any:
    """A kernel that makes no array, and so can do without counting references, which can take most of a loop's time."""
    return _compiled(function, nogil=True, _nrt=False)


def inlined(function: Callable[..., Any]) -> Any:
    return _compiled(function, inline="always")


def _compiled(function: Callable[..., Any], **options: Any) -> Any:
    compiled: Any = numba.njit(function, error_model="numpy", **options)
    compiled._cache = KernelCache(compiled)
    return compiled


def cores() -> int:
    """Spark and job schedulers say a process's share in OMP_NUM_THREADS."""
    if (share := os.environ.get("OMP_NUM_THREADS", "")).isdecimal():
        return max(int(share), 1)
    return os.process_cpu_count() or 1


def in_chunks[Result](work: Callable[[slice], Result], total: int, size: int) -> list[Result]:
    """`work` on consecutive slices of `range(total)`; at least one, so that results keep their shape.

    Work that is already one chunk of many stays on its thread.
    """
    checkpoint()
    if total <= size:
        return [work(slice(0, total))]
    return list(each_chunk(work, total, size))


def each_chunk[Result](work: Callable[[slice], Result], total: int, size: int) -> Iterator[Result]:
    """The same, with only a few results waiting to be taken."""
    chunks = [slice(start, min(start + size, total)) for start in range(0, max(total, 1), size)]
    work, pool = with_budget(work), ThreadPoolExecutor(cores(), _WORKER)
    is_alone = len(chunks) == 1 or cores() == 1 or threading.current_thread().name.startswith(_WORKER)
    try:
        results = map(work, chunks) if is_alone else pool.map(work, chunks, buffersize=AHEAD * cores())
        for done, result in enumerate(results, 1):
            yield result
            if len(chunks) > 1:
                chunk_done(done, len(chunks))
                checkpoint()
    finally:
        # After Ctrl-C or an error, only the running chunks are waited for.
        pool.shutdown(cancel_futures=True)


def gathered(work: Callable[[slice], Sequence[np.ndarray]], total: int, size: int) -> list[np.ndarray]:
    """The chunks' first arrays end to end, then their second, and so on. Under a budget they go straight to files."""
    if total <= size:
        return list(in_chunks(work, total, size)[0])
    if not is_tight():
        return list(map(concatenate, zip(*each_chunk(work, total, size), strict=True)))
    piles: list[Pile] = []
    for arrays in each_chunk(work, total, size):
        piles = [pile.add(array) for pile, array in zip(piles or [Pile() for _ in arrays], arrays, strict=True)]
    return [pile.whole() for pile in piles]


def on_each[Result](work: Callable[[Any], Result], items: Sequence[Any]) -> list[Result]:
    return in_chunks(lambda one: work(items[one.start]), len(items), 1) if len(items) else []


def concatenate(parts: Sequence[np.ndarray]) -> np.ndarray:
    """`np.concatenate` on every core: for large arrays, first touching the new memory is most of the cost."""
    bounds = np.cumsum([0, *map(len, parts)])
    whole = np.empty((bounds[-1], *parts[0].shape[1:]), parts[0].dtype)
    in_chunks(lambda s: np.concatenate(parts[s], out=whole[bounds[s.start] : bounds[s.stop]]), len(parts), 8)
    return whole
