"""`gemsql enrich`."""

import shlex
from typing import Any

import click

import gemsql
from gemsql.cli import options
from gemsql.cli.delivery import Delivery, chosen, doubtful

# Those that only learning reads. A stored extractor has them in it.
LEARNED = ("seeds", "descriptions")


@click.command(short_help="Fill a table's empty cells from documents.")
@click.argument("table")
@click.argument("documents")
@click.option("--subject", metavar="COLUMN", help="The column that says what a row is about.  [default: the first]")
@click.option("--document-subject", metavar="COLUMN", help="The same in DOCUMENTS; for a folder, name is the file's.")
@click.option("--text", metavar="COLUMN", help="The documents' text column.  [default: text]")
@click.option("--column", "columns", multiple=True, metavar="COLUMN", help="Fill this one. Can be repeated.")
@click.option("--describe", multiple=True, metavar="COLUMN=TEXT", help="What a column means. Can be repeated.")
@click.option("--as-of", metavar="COLUMN", help="The documents' date column: the newest statement wins.")
@click.option("--seeds", metavar="TABLE", help="Known values, with column_name and value.")
@click.option("--decisions", metavar="TABLE", help="Verdicts, with subject, column_name, value and label.")
@click.option("--threshold", type=float, help="The least score that fills a cell.")
@click.option("--method", type=click.Choice(["default", "paper"]), help="paper is THOR as published.")
@click.option("--extend", is_flag=True, help="Also add to lists that have values.")
@click.option("--save", metavar="NAME", help="Store what was learned, as an extractor of this name.")
@click.option("--model", metavar="NAME", help="Use a stored extractor instead of learning.")
@options.output_options
@options.report_option
@options.place_options
def enrich(table: str, documents: str, describe: tuple[str, ...], extend: bool, save: str | None, **given: Any) -> None:
    """Fill the empty cells of TABLE from DOCUMENTS.

    A table is a CSV, Excel, Parquet or JSON file, or a name in --db. DOCUMENTS may also be a folder of text, Markdown,
    HTML, PDF and .docx files.

    \b
    Examples:
      gemsql enrich plants.json notes.csv --output filled.json --save plants
      gemsql enrich new_plants.json leaflets/ --model plants
    """
    from gemsql.api.outcomes import run_enrich
    from gemsql.api.table_calls import source_name

    if save and given["model"]:
        raise click.UsageError("--save stores a new extractor and --model uses an old one. Give one of them.")
    if save and given["method"]:
        raise click.UsageError("--save stores an extractor of the default method. Leave --method out.")
    if not all("=" in pair for pair in describe):
        raise click.UsageError("--describe takes COLUMN=TEXT, as in --describe 'hq=city of the head office'.")
    delivery = Delivery.planned(given, table, documents)
    given = chosen(given | {"descriptions": dict(pair.split("=", 1) for pair in describe)})
    if save:
        documents = source_name(delivery.con, documents, "documents")
        folder = gemsql.train_extractor(delivery.con, table, documents, name=save, **given)
        click.echo(f"Stored the extractor {save} in {folder}", err=True)
        given = {name: value for name, value in given.items() if name not in LEARNED} | {"model": save}
    outcome = run_enrich(delivery.con, table, documents, given | {"mode": "extend" if extend else None})
    delivery.write(outcome.frame, delivery.output)
    review = outcome.review()
    filled, empty = sum(review.filled.values()), sum(review.empty.values())
    found = f"Filled {filled:,} of {empty:,} empty cells of {review.name} from {len(review.documents):,} documents."
    if not given.get("columns") and not given.get("model") and review.unasked:
        step = f"numbers, dates and booleans are filled when named, as in --column {shlex.quote(review.unasked[0])}."
    elif bare := [name for name, count in review.filled.items() if review.empty[name] and not count]:
        step = f"say what a column means, as in --describe '{bare[0]}=…'."
    elif len(review.doubts):
        step = "--decisions FILE obeys your verdicts, and --threshold 0.7 leaves the doubtful values out."
    else:
        step = "--save NAME stores what was learned, for new rows."
    delivery.finish(outcome.page, found, doubtful(len(review.doubts), "value"), step)
