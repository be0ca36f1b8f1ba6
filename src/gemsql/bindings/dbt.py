"""The dbt-duckdb plugin. In profiles.yml: `plugins: [{module: gemsql.bindings.dbt}]`."""

from typing import Any

from dbt.adapters.duckdb.plugins import BasePlugin
from duckdb import DuckDBPyConnection

from gemsql.bindings.duckdb.connection import register


class Plugin(BasePlugin):
    def initialize(self, plugin_config: dict[str, Any]) -> None:
        # dbt-duckdb mixes the profile's DuckDB settings into this, so other keys are no mistake.
        self._models, self._device = plugin_config.get("models"), plugin_config.get("device")

    def configure_connection(self, conn: DuckDBPyConnection) -> None:
        """The cursor that dbt opens for each node gets the functions from this connection."""
        register(conn, self._models, self._device)
