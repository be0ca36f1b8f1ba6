"""What gemsql keeps for each DuckDB database."""

from collections.abc import Callable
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
    chosen: Callable[[int], dict[Any, Any]] = field(default_factory=lambda: lru_cache(MAX_CONNECTIONS)(lambda _: {}))
