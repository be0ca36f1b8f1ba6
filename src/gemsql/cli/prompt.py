"""The prompt of `gemsql sql`."""

from contextlib import suppress
from importlib import import_module

import click
import duckdb

from gemsql.cli.failures import report_failure
from gemsql.cli.results import print_results
from gemsql.cli.statements import final_semicolon

EXITS = (".quit", ".exit", "quit", "exit")


def run_prompt(con: duckdb.DuckDBPyConnection, form: str, for_spreadsheet: bool = True) -> None:
    """A failure or Ctrl-C ends the statement, not the prompt."""
    # Gives input() history and line editing. Windows has no such module.
    with suppress(ImportError):
        import_module("readline")
    click.echo("End a statement with a semicolon. Ctrl-D or .quit leaves.", err=True)
    while True:
        # One Ctrl-C can arrive twice: as DuckDB's error, and then as Python's.
        try:
            try:
                if (script := _read_statement()) is None:
                    return
                print_results(con, script, form, for_spreadsheet)
            except Exception as error:
                report_failure(error)
        except KeyboardInterrupt as error:
            report_failure(error)


def _read_statement() -> str | None:
    script = ""
    while final_semicolon(script) is None:
        try:
            script += input("   ...> " if script.strip() else "gemsql> ") + "\n"
        except EOFError:
            click.echo()
            return None
        if script.strip().rstrip(";").lower() in EXITS:
            return None
    return script
