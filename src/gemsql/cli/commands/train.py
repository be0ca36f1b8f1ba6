"""`gemsql train`."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click

import gemsql
from gemsql.cli import options
from gemsql.cli.printing import command_line, print_json


@click.command(short_help="Train a matcher and store it.")
@options.table_arguments
@click.option("--labels", metavar="TABLE", help="Pairs with left_id, right_id and label.  [default: learn without]")
@click.option("--valid", metavar="TABLE", help="Labels to measure on and not to learn from.")
@click.option("--name", default="default", show_default=True, help="Replaces a stored model of this name.")
@click.option("--recipe", default="default", show_default=True, help="default, instant, paper, large, or a TOML file.")
@click.option("--seed", default=0, show_default=True, help="The same seed gives the same model.")
@options.ignore_option
@options.db_option
@options.models_option
@options.device_option
@options.json_option
def train(db: Path | None, models: Path | None, device: str | None, as_json: bool, **given: Any) -> None:
    """Train a matcher for LEFT against RIGHT, or for the duplicates in LEFT.

    A table is a CSV, Excel, Parquet or JSON file, or a name in --db.

    \b
    Examples:
      gemsql train left.csv right.csv --labels labels.csv --name products
      gemsql train customers --db shop.duckdb --recipe instant
    """
    report = gemsql.train(options.open_database(db, models, device), **given)
    if as_json:
        print_json(report.as_dict())
    else:
        click.echo(str(replace(report, sql=command_line("sql", report.sql, db=db, models=models))))
