"""`gemsql search`."""

from pathlib import Path

import click

from gemsql.cli import options
from gemsql.cli.printing import print_json
from gemsql.evaluation.printable import printable


@click.command(short_help="Look a record up in a stored index.")
@click.argument("name")
@click.argument("record")
@click.option("-k", "count", type=int, default=5, show_default=True, help="How many rows to show.")
@options.db_option
@options.models_option
@options.device_option
@options.json_option
def search(
    name: str, record: str, count: int, db: Path | None, models: Path | None, device: str | None, as_json: bool
) -> None:
    """Show the keys and scores of the rows in the index NAME that are most like RECORD: text, or a JSON object.

    \b
    Examples:
      gemsql search customers "ann lee leeds"
      gemsql search customers '{"email": "ann@lee.example"}' --json
    """
    con = options.open_database(db, models, device)
    ((hits,),) = con.execute("SELECT gem_search(?, ?, k := ?)", [name, record, count]).fetchall()
    if as_json:
        print_json(hits)
        return
    for hit in hits:
        click.echo(f"{hit['score']:.3f}  {printable(str(hit['key']))}")
    if not hits:
        click.echo("No row shares a rare word with it.", err=True)
