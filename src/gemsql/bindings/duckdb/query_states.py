"""What lasts from one UDF call to the next, for as long as a query does."""

import threading
import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, cast

from gemsql.errors import GemsqlError

# An idle connection never shows a later query, so its last state is dropped by age.
IDLE_SECONDS = 3600
MAX_CONNECTIONS = 256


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

    def get[State](self, query: str, key: Hashable, create: Callable[[], State]) -> State:
        """The object under `key` in `query` (`connection|query`), created on first use."""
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
