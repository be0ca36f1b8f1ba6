"""`gemsql index`."""

from pathlib import Path
from typing import Any

import click

import gemsql
from gemsql.cli import options
from gemsql.cli.destination import check_report, write_report
from gemsql.cli.printing import command_line, print_json
from gemsql.evaluation.printable import printable


@click.command(short_help="Store an index for gem_search, or update it.")
@click.argument("table", required=False)
@click.option("--name", default="default", show_default=True, help="The index's name.")
@click.option("--key", metavar="COLUMN", help="The column whose values a lookup returns.  [default: id]")
@options.ignore_option
@click.option("--model", metavar="NAME", help="Score with this stored model.  [default: learn from the table]")
@click.option("--add", metavar="TABLE", help="Rows to add. One whose key is already there replaces that row.")
@click.option("--remove", metavar="TABLE", help="A table with the keys of the rows to remove.")
@options.meaning_option
@click.option("--multilingual", is_flag=True, help="Match by meaning, for lookups in any language.")
@options.report_option
@options.db_option
@options.models_option
@options.json_option
def index(report: Path | None, db: Path | None, models: Path | None, as_json: bool, **given: Any) -> None:
    """Index TABLE, in place of any index of that name. Without TABLE, update the index with --add and --remove.

    An index holds a copy of the rows' values, which a model never does.

    \b
    Examples:
      gemsql index customers.csv --name customers
      gemsql index --name customers --add arrivals.csv
    """
    if report is not None:
        if given["table"] is None:
            raise click.UsageError("--report describes TABLE, and an update has none.")
        check_report(report)
    given["meaning"] = "multilingual" if given.pop("multilingual") else given["meaning"]
    con = options.open_database(db, models)
    stored = gemsql.index(con, **given)
    if report is not None:
        from gemsql.api.lookups import index_page

        write_report(report, index_page(con, given["name"], given["table"], given["key"], given["ignore"]))
    if as_json:
        print_json(stored.as_dict())
        return
    step = command_line("search", stored.name, "FILE_OR_TEXT", db=db, models=models)
    click.echo("\n".join(map(printable, [*str(stored).split("\n"), f"Next: {step}"])))
