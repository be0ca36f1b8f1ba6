"""The arguments and options that several commands share, and the connection that they describe."""

from collections.abc import Callable
from functools import reduce
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from gemsql.errors import GemsqlError
from gemsql.runtime.sessions import DEVICES

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

FILE = click.Path(dir_okay=False, path_type=Path)

db_option = click.option("--db", type=FILE, help="A DuckDB database, whose tables can then be named.")
models_option = click.option(
    "--models",
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder of stored models.  [default: $GEMSQL_MODELS, else gem_models beside --db, or here]",
)
device_option = click.option(
    "--device", type=click.Choice(DEVICES), help="Where the language model runs.  [default: $GEMSQL_DEVICE, else auto]"
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON instead of text.")
ignore_option = click.option("--ignore", multiple=True, metavar="COLUMN", help="Never match on it. Can be repeated.")


def table_arguments(command: Callable[..., Any]) -> Callable[..., Any]:
    decorators = [
        click.argument("left"),
        click.argument("right", required=False),
        click.option("--left-key", metavar="COLUMN", help="The key column of LEFT.  [default: id]"),
        click.option("--right-key", metavar="COLUMN", help="The key column of RIGHT.  [default: id]"),
    ]
    return reduce(lambda decorated, decorator: decorator(decorated), reversed(decorators), command)


def open_database(
    db: Path | None, models: Path | None = None, device: str | None = None, writable: bool = False
) -> DuckDBPyConnection:
    """Closed when the command ends."""
    from gemsql.bindings.duckdb.connection import connect
    from gemsql.bindings.duckdb.interrupts import stopping_any_query

    if db is not None and not writable and not db.is_file():
        raise GemsqlError(f"There is no database {str(db)!r}. Check the path given to --db.")
    con = connect(db or ":memory:", models=models, device=device, read_only=db is not None and not writable)
    # Else a mistyped table name could find one of our Python variables.
    con.execute("SET python_enable_replacements = false")
    click.get_current_context().with_resource(con)
    click.get_current_context().with_resource(stopping_any_query(con))
    return con
