"""What gemsql keeps for each DuckDB database."""

from dataclasses import dataclass, field
from pathlib import Path

from gemsql.bindings.duckdb.jobs import QueryStates


@dataclass
class Database:
    models: Path
    device: str
    queries: QueryStates = field(default_factory=QueryStates)
