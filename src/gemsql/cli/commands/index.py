"""`gemsql index`."""

from pathlib import Path
from typing import Any

import click

import gemsql
from gemsql.cli import options
from gemsql.cli.printing import print_json
from gemsql.evaluation.printable import printable


@click.command(short_help="Store an index for gem_search, or update it.")
@click.argument("table", required=False)
@click.option("--name", default="default", show_default=True, help="The index's name.")
@click.option("--key", metavar="COLUMN", help="The column whose values a lookup returns.  [default: id]")
@options.ignore_option
@click.option("--model", metavar="NAME", help="Score with this stored model.  [default: learn from the table]")
@click.option("--add", metavar="TABLE", help="Rows to add. One whose key is already there replaces that row.")
@click.option("--remove", metavar="TABLE", help="A table with the keys of the rows to remove.")
@options.db_option
@options.models_option
@options.json_option
def index(db: Path | None, models: Path | None, as_json: bool, **given: Any) -> None:
    """Index TABLE, in place of any index of that name. Without TABLE, update the index with --add and --remove.

    An index holds a copy of the rows' values, which a model never does.

    \b
    Examples:
      gemsql index customers.csv --name customers
      gemsql index --name customers --add arrivals.csv
    """
    report = gemsql.index(options.open_database(db, models), **given)
    if as_json:
        print_json(report.as_dict())
    else:
        click.echo("\n".join(map(printable, str(report).split("\n"))))
