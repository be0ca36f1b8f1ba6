"""Keeps a job within a budget of memory, by moving its large arrays to files that are mapped back as they are read.

The files have no name, so nothing is left of them however the job ends. Where an array lies never changes a result.
"""

import ctypes
import mmap
import os
import re
import sys
import tempfile
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import IO, Any

import numpy as np
import pyarrow as pa

from gemsql.errors import GemsqlError

# Smaller arrays are not worth a file.
SMALLEST_BYTES = 2**20
# Of the budget, what has been read from the files may take this share before it is let go.
MAPPED_SHARE = 0.25
_UNITS = "KMGTP"
# glibc keeps what was freed, unless it is told to give it back.
_trim = getattr(ctypes.CDLL(None), "malloc_trim", None) if sys.platform == "linux" else None


@dataclass
class Budget:
    limit: int
    folder: str
    _maps: weakref.WeakSet[mmap.mmap] = field(default_factory=weakref.WeakSet, compare=False)
    _mapped_before: int = field(default=0, compare=False)

    @staticmethod
    def of(memory_limit: str, temp_directory: str) -> Budget | None:
        """From DuckDB's settings. Without a limit or a folder there is none."""
        found = re.fullmatch(r"([\d.]+) ?(\w)\w*", memory_limit)
        if not found or not temp_directory:
            return None
        return Budget(int(float(found[1]) * 1024 ** (_UNITS.find(found[2].upper()) + 1)), temp_directory)

    @contextmanager
    def writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise GemsqlError(
                f"The job needs more than memory_limit, and could not write to {self.folder!r}: "
                f"{error.strerror or error}. Make room there, or SET temp_directory or memory_limit."
            ) from error

    def new_file(self) -> IO[bytes]:
        """DuckDB makes and removes its folder as it needs it, so until then the one above serves."""
        folder = self.folder if os.path.isdir(self.folder) else os.path.dirname(os.path.abspath(self.folder))
        with self.writing():
            return tempfile.TemporaryFile(prefix="gemsql-", dir=folder)

    def mapped(self, file: IO[bytes]) -> mmap.mmap:
        with self.writing(), file:
            file.flush()
            content = mmap.mmap(file.fileno(), 0, **({"trackfd": False} if os.name == "posix" else {}))  # type: ignore[arg-type]
        self._mapped_before = self._mapped_before if self._maps else _mapped_bytes() or 0
        self._maps.add(content)
        return content

    def let_go(self) -> None:
        """The system keeps those pages for as long as it has no better use for the memory."""
        mapped = _mapped_bytes()
        if hasattr(mmap, "MADV_DONTNEED") and (
            mapped is None or mapped - self._mapped_before > MAPPED_SHARE * self.limit
        ):
            for content in list(self._maps):
                content.madvise(mmap.MADV_DONTNEED)
            if _trim:
                _trim(0)


_budget = ContextVar[Budget | None]("budget", default=None)


@contextmanager
def within(budget: Budget | None) -> Iterator[None]:
    """Give a budget only to a job that would exceed it: the others are quicker without."""
    token = _budget.set(budget)
    try:
        yield
    finally:
        _budget.reset(token)


def allowance(share: float) -> float:
    """That share of the job's budget, in bytes."""
    return share * budget.limit if (budget := _budget.get()) else np.inf


def is_tight() -> bool:
    return _budget.get() is not None


def let_go() -> None:
    if budget := _budget.get():
        budget.let_go()


def parked(array: np.ndarray) -> np.ndarray:
    """The same values, in a file if the job has a budget."""
    if not is_tight() or array.nbytes < SMALLEST_BYTES:
        return array
    return Pile().add(array).whole()


def parked_arrow(array: pa.Array) -> pa.Array:
    if (budget := _budget.get()) is None or array.nbytes < SMALLEST_BYTES:
        return array
    return ArrowPile(budget).add(array).arrays()[0]


class Pile:
    """Arrays of one type, one after another, of which none is held in memory. Only for a job that has a budget."""

    def __init__(self) -> None:
        budget = _budget.get()
        assert budget is not None
        self._budget, self._file, self._empty = budget, budget.new_file(), np.empty(0)

    def add(self, array: np.ndarray) -> Pile:
        self._empty = array[:0].copy()
        with self._budget.writing():
            self._file.write(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data)
        return self

    def whole(self) -> np.ndarray:
        if not self._file.tell():
            self._file.close()
            return self._empty
        return np.frombuffer(self._budget.mapped(self._file), self._empty.dtype).reshape(-1, *self._empty.shape[1:])


class ArrowPile:
    """The same for Arrow arrays, which stay apart."""

    def __init__(self, budget: Budget) -> None:
        self._budget, self._file = budget, budget.new_file()
        self._writer: Any = None

    def add(self, array: pa.Array) -> ArrowPile:
        batch = pa.record_batch([array], ["values"])
        with self._budget.writing():
            self._writer = self._writer or pa.ipc.new_stream(self._file, batch.schema)
            self._writer.write_batch(batch)
        return self

    def arrays(self) -> list[pa.Array]:
        with self._budget.writing():
            self._writer.close()
        arrays = []
        for batch in pa.ipc.open_stream(pa.py_buffer(self._budget.mapped(self._file))):
            arrays.append(batch[0])
            self._budget.let_go()
        pa.default_memory_pool().release_unused()
        return arrays


def with_budget[Result](work: Callable[[Any], Result]) -> Callable[[Any], Result]:
    """`work`, for another thread of this job."""
    budget = _budget.get()

    def budgeted(given: Any) -> Result:
        with within(budget):
            result = work(given)
            let_go()
        return result

    return budgeted if budget else work


def _mapped_bytes() -> int | None:
    """How much of all files this process has in memory, where the system tells."""
    with suppress(OSError), open("/proc/self/statm", "rb") as file:
        return int(file.read().split()[2]) * mmap.PAGESIZE
    return None
