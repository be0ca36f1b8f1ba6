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


def together(*decorators: Callable[..., Any]) -> Callable[..., Any]:
    return lambda command: reduce(lambda decorated, decorator: decorator(decorated), reversed(decorators), command)


key_options = together(
    click.option("--left-key", metavar="COLUMN", help="The key column of LEFT.  [default: id]"),
    click.option("--right-key", metavar="COLUMN", help="The key column of RIGHT.  [default: id]"),
)
table_arguments = together(click.argument("left"), click.argument("right", required=False), key_options)
rule_options = together(
    click.option("--source", metavar="COLUMN", help="In one table, the column that names each row's system."),
    click.option("--distinct-sources", multiple=True, metavar="SOURCE", help="A system with no duplicates of its own."),
    click.option("--merge-on", multiple=True, metavar="COLUMN", help="Rows that share a value are one entity."),
    click.option("--split-on", multiple=True, metavar="COLUMN", help="No entity has two values of it."),
)
output_options = together(
    click.option("-o", "--output", type=FILE, help="Write the result to a .csv, .xlsx, .parquet, .json or .jsonl."),
    click.option("--force", is_flag=True, help="Let --output replace a file, unless it is an input."),
    click.option(
        "--for-spreadsheet/--exact",
        default=None,
        help="In CSV, put ' before text that would run as a formula (the default), or write it exactly.",
    ),
)
report_option = click.option("--report", type=FILE, help="Also write an .html page to check the result by.")
meaning_option = click.option(
    "--meaning/--no-meaning", default=None, help="Match by meaning too.  [default: where spelling is not enough]"
)
place_options = together(db_option, models_option, device_option)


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
    # It would be drawn among the results.
    con.execute("SET enable_progress_bar = false")
    click.get_current_context().with_resource(con)
    click.get_current_context().with_resource(stopping_any_query(con))
    return con
