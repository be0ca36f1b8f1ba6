"""`gemsql search`."""

from typing import Any

import click

from gemsql.cli import options
from gemsql.cli.delivery import Delivery, doubtful
from gemsql.cli.printing import command_line, print_json
from gemsql.evaluation.printable import printable


@click.command(short_help="Look records up in a stored index.")
@click.argument("name")
@click.argument("record")
@click.option("-k", "count", type=int, help="How many rows to give.  [default: 5, and 1 for each row of a file]")
@options.output_options
@options.report_option
@options.place_options
@options.json_option
def search(name: str, record: str, count: int | None, as_json: bool, **given: Any) -> None:
    """Give the keys and scores of the rows in the index NAME that are most like RECORD.

    RECORD is text, a JSON object, or a CSV, Excel, Parquet or JSON file with a record in each row.

    \b
    Examples:
      gemsql search customers "ann lee leeds"
      gemsql search customers '{"email": "ann@lee.example"}' --json
      gemsql search customers arrivals.xlsx -o found.xlsx
    """
    from gemsql.inputs.files import is_table_file

    delivery = Delivery.planned(given, record)
    if is_table_file(record) or delivery.output or delivery.report:
        if as_json:
            raise click.UsageError("--json prints one record's rows. For a file, give --output a .json file.")
        _search_table(delivery, name, record, count)
        return
    asked = [name, record, 5 if count is None else count]
    ((hits,),) = delivery.con.execute("SELECT gem_search(?, ?, k := ?)", asked).fetchall()
    if as_json:
        print_json(hits)
        return
    for hit in hits:
        click.echo(f"{hit['score']:.3f}  {printable(str(hit['key']))}")
    if not hits:
        click.echo("No row shares a rare word with it.", err=True)


def _search_table(delivery: Delivery, name: str, record: str, count: int | None) -> None:
    from gemsql.api.lookups import look_up
    from gemsql.evaluation.search_page import FOUND, doubtful_lookups

    outcome = look_up(delivery.con, name, record, count)
    delivery.write(outcome.frame, delivery.output, flatten=True)
    scores = outcome.review()
    found = f"Found {(scores >= FOUND).sum():,} of {len(scores):,} records in the index {name}."
    step = f"{command_line('index', name=name, add='TABLE', db=delivery.db)} adds new rows."
    delivery.finish(outcome.page, found, doubtful(len(doubtful_lookups(scores)), "record"), step)
