"""How SQL macros hand work to Python.

Python cannot define a DuckDB table function, so a table macro passes a whole table as one value,
`(SELECT list(_row) FROM query_table(name) _row)`, and unnests the list that the UDF returns. That sees temp
tables, CTEs and uncommitted rows, and leaves nothing to free.

Work that spans several calls keeps its state in `QueryStates`, under the macro `_gem_query()`.
"""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeVar, cast

from gemsql.errors import GemsqlError

if TYPE_CHECKING:
    import pyarrow as pa

State = TypeVar("State")

# An idle connection never shows a later query, so its last state is dropped by age.
IDLE_SECONDS = 3600
MAX_CONNECTIONS = 256


@dataclass(frozen=True)
class Udf:
    """A vectorized function. It takes Arrow arrays of any type, NULLs included, and must never run a query.

    With `parameters` it takes one row's Python values instead, which is quicker when a call has only a row or two.
    """

    name: str
    function: Callable[..., Any]
    returns: str
    side_effects: bool = False
    parameters: list[str] | None = None


def table_of(rows: pa.ChunkedArray) -> pa.StructArray:
    """The table in a one-row column made by `list(row)`; an empty table keeps its columns."""
    return rows.chunk(0).slice(0, 1).flatten()


def one_list(**columns: Any) -> pa.Array:
    """A table as one value, for the macro to unnest."""
    import pyarrow as pa

    rows = pa.StructArray.from_arrays(list(columns.values()), list(columns))
    return pa.ListArray.from_arrays([0, len(rows)], rows)


@dataclass
class _Query:
    id: str
    used: float = 0.0
    states: dict[Hashable, Any] = field(default_factory=dict)
    lock: threading.RLock = field(default_factory=threading.RLock)


class QueryStates:
    """Objects that live for one query. One per database, since connection and query ids repeat across them."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._running: dict[str, _Query] = {}
        self._evicted: dict[str, str] = {}

    def get(self, query: str, key: Hashable, create: Callable[[], State]) -> State:
        """The object under `key` in `query` (the value of `_gem_query()`), created on first use."""
        current = self._current(*query.split("|"))
        with current.lock:
            if key not in current.states:
                current.states[key] = create()
            return cast(State, current.states[key])

    def forget(self, connection: str) -> None:
        """Called by the garbage collector, perhaps while this thread holds the lock."""
        self._running.pop(connection, None)
        self._evicted.pop(connection, None)

    def _current(self, connection: str, query: str) -> _Query:
        with self._lock:
            if self._evicted.get(connection) == query:
                # Going on with fresh state would silently lose rows.
                raise GemsqlError("This query was left unfinished for too long and lost its state. Run it again.")
            current = self._running.pop(connection, None)
            if current is None or current.id != query:
                current = _Query(query)
            current.used = time.monotonic()
            self._running[connection] = current
            for idle, oldest in list(self._running.items()):
                if len(self._running) <= MAX_CONNECTIONS and current.used - oldest.used < IDLE_SECONDS:
                    break
                self._evicted[idle] = oldest.id
                self._running.pop(idle, None)
            return current
