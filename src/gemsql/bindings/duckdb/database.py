"""What gemsql keeps for each DuckDB database."""

import threading
import weakref
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

from gemsql.bindings.duckdb.interrupts import CtrlC
from gemsql.bindings.duckdb.query_states import MAX_CONNECTIONS, QueryStates


@dataclass
class Database:
    models: Path
    device: str
    queries: QueryStates = field(default_factory=QueryStates)
    # The table functions' batches and jobs, under `_gem_scope()`.
    jobs: QueryStates = field(default_factory=QueryStates)
    # The models that a transaction has chosen, by its id. It keeps them, even if they are retrained meanwhile.
    chosen: Any = field(default_factory=lambda: lru_cache(MAX_CONNECTIONS)(lambda _: {}))
    # Each running gem_match by its name, for the one lookup that must be quick. `queries` keeps them alive.
    joins: weakref.WeakValueDictionary[str, Any] = field(default_factory=weakref.WeakValueDictionary)
    # Where a Python call or a command has set a list, its table functions add their workings to it.
    kept: list[tuple[Any, ...]] | None = None
    # How messages name the views that stand for a caller's files and frames.
    titles: dict[str, str] = field(default_factory=dict)
    # Whether each connection was registered on the main thread, whose queries Ctrl-C is meant for.
    _connections: dict[int, bool] = field(default_factory=dict)

    def watch(self, con: object, connection_id: int) -> None:
        """Frees what a connection's queries left behind once nothing refers to the connection."""
        if connection_id not in self._connections:
            self._connections[connection_id] = threading.current_thread() is threading.main_thread()
            weakref.finalize(con, self._forget, connection_id)

    def ctrl_c(self, query: str) -> CtrlC:
        """Notices Ctrl-C from now on, for a query named `connection|query`."""
        return CtrlC(self._connections.get(int(query.partition("|")[0]), False))

    def _forget(self, connection_id: int) -> None:
        self._connections.pop(connection_id, None)
        self.jobs.forget(str(connection_id))
        self.queries.forget(str(connection_id))
        if not self._connections:
            self.chosen.cache_clear()
