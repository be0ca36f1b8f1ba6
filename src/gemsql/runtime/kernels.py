"""Compiled loops, and running them on every core."""

import os
import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numba
import numpy as np

from gemsql.runtime.background import checkpoint
from gemsql.runtime.kernel_cache import KernelCache
from gemsql.runtime.progress import chunk_done

_WORKER = "gemsql-chunk"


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
    chunks = [slice(start, min(start + size, total)) for start in range(0, total, size)]
    if cores() == 1 or threading.current_thread().name.startswith(_WORKER):
        return _collected(map(work, chunks), len(chunks))
    pool = ThreadPoolExecutor(cores(), _WORKER)
    try:
        return _collected(pool.map(work, chunks), len(chunks))
    finally:
        # After Ctrl-C or an error, only the running chunks are waited for.
        pool.shutdown(cancel_futures=True)


def _collected[Result](results: Iterable[Result], total: int) -> list[Result]:
    collected = []
    for result in results:
        collected.append(result)
        chunk_done(len(collected), total)
        checkpoint()
    return collected


def on_each[Result](work: Callable[[Any], Result], items: Sequence[Any]) -> list[Result]:
    return in_chunks(lambda one: work(items[one.start]), len(items), 1) if len(items) else []


def concatenate(parts: Sequence[np.ndarray]) -> np.ndarray:
    """`np.concatenate` on every core: for large arrays, first touching the new memory is most of the cost."""
    bounds = np.cumsum([0, *map(len, parts)])
    whole = np.empty(bounds[-1], parts[0].dtype)
    in_chunks(lambda s: np.concatenate(parts[s], out=whole[bounds[s.start] : bounds[s.stop]]), len(parts), 8)
    return whole
