"""What gemsql keeps for each DuckDB database."""

import weakref
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

from gemsql.bindings.duckdb.jobs import MAX_CONNECTIONS, QueryStates


@dataclass
class Database:
    models: Path
    device: str
    queries: QueryStates = field(default_factory=QueryStates)
    # The models that a transaction has chosen, by its id. It keeps them, even if they are retrained meanwhile.
    chosen: Any = field(default_factory=lambda: lru_cache(MAX_CONNECTIONS)(lambda _: {}))
    # Each running gem_match by its name, for the one lookup that must be quick. `queries` keeps them alive.
    joins: weakref.WeakValueDictionary[str, Any] = field(default_factory=weakref.WeakValueDictionary)
    _connections: set[int] = field(default_factory=set)

    def watch(self, con: object, connection_id: int) -> None:
        """Frees what a connection's queries left behind once nothing refers to the connection."""
        if connection_id not in self._connections:
            self._connections.add(connection_id)
            weakref.finalize(con, self._forget, connection_id)

    def _forget(self, connection_id: int) -> None:
        self._connections.discard(connection_id)
        self.queries.forget(str(connection_id))
        if not self._connections:
            self.chosen.cache_clear()
