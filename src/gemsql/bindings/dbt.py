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
        """The UDFs must be made on the connection that outlives the cursors."""
        register(conn, self._models, self._device)

    def configure_cursor(self, cursor: DuckDBPyConnection) -> None:
        """dbt opens a cursor for each node, and a cursor starts without the macros."""
        register(cursor)
