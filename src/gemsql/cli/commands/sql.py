"""`gemsql sql`."""

import os
import sys
from pathlib import Path

import click

from gemsql.cli import options
from gemsql.cli.destination import FILE_FORMATS, check_output, chosen_format
from gemsql.errors import GemsqlError


@click.command(short_help="Run SQL with gemsql's functions.")
@click.argument("query", required=False)
@options.output_options
@click.option(
    "--format",
    "form",
    type=click.Choice(["table", *FILE_FORMATS]),
    help="[default: --output's ending; else table on a terminal, and csv when piped]",
)
@options.db_option
@options.models_option
@options.device_option
def sql(
    query: str | None,
    output: Path | None,
    force: bool,
    form: str | None,
    for_spreadsheet: bool | None,
    db: Path | None,
    models: Path | None,
    device: str | None,
) -> None:
    """Run QUERY, which is SQL or the path of a .sql file.

    Without one, run standard input or, on a terminal, open a prompt.

    \b
    Examples:
      gemsql sql "SELECT l.id, r.id, score FROM gem_join('left.csv', 'right.csv')" -o matches.csv
      gemsql sql enrich.sql --db shop.duckdb
    """
    from gemsql.cli.prompt import run_prompt
    from gemsql.cli.results import print_results, write_result

    form = chosen_format(form, output, for_spreadsheet is True)
    for_spreadsheet = for_spreadsheet is not False
    if query is None and sys.stdin.isatty():
        if output is not None:
            raise click.UsageError("--output needs a query.")
        run_prompt(options.open_database(db, models, device, writable=True), form, for_spreadsheet)
        return
    file = Path(query) if query and query.lower().endswith(".sql") and _names_file(query) else None
    script = query if query is not None and file is None else _read_script(file)
    con = options.open_database(db, models, device, writable=True)
    if output is None:
        print_results(con, script, form, for_spreadsheet)
        return
    views = [view for (view,) in con.execute("SELECT sql FROM duckdb_views() WHERE NOT internal").fetchall()]
    check_output(output, force, [db, file], [script, *views])
    count = write_result(con, script, output, form, for_spreadsheet)
    click.echo(f"Wrote {count:,} {'row' if count == 1 else 'rows'} to {output}", err=True)


def _read_script(file: Path | None) -> str:
    try:
        return (file.read_bytes() if file else sys.stdin.buffer.read()).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise GemsqlError(f"{file or 'Standard input'} is not UTF-8 text. Save it as UTF-8.") from error


def _names_file(query: str) -> bool:
    return os.path.isfile(query) or len(query.split()) == 1
