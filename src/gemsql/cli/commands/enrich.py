"""`gemsql enrich`."""

import os
from pathlib import Path
from typing import Any

import click

import gemsql
from gemsql.cli import options
from gemsql.cli.commands.sql import sql
from gemsql.inputs.names import literal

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
@click.option("--extend", is_flag=True, help="Also add to lists that have values.")
@click.option("--save", metavar="NAME", help="Store what was learned, as an extractor of this name.")
@click.option("--model", metavar="NAME", help="Use a stored extractor instead of learning.")
@click.option("-o", "--output", type=options.FILE, help="Write the result to a .csv, .parquet, .json or .jsonl.")
@click.option("--force", is_flag=True, help="Let --output replace a file, unless it is an input.")
@options.db_option
@options.models_option
@options.device_option
def enrich(table: str, documents: str, describe: tuple[str, ...], extend: bool, save: str | None, **given: Any) -> None:
    """Fill the empty cells of TABLE from DOCUMENTS.

    A table is a CSV, Parquet or JSON file, or a name in --db. DOCUMENTS may also be a folder of text, Markdown, HTML,
    PDF and .docx files.

    \b
    Examples:
      gemsql enrich plants.json notes.csv --output filled.json --save plants
      gemsql enrich new_plants.json leaflets/ --model plants
    """
    if save and given["model"]:
        raise click.UsageError("--save stores a new extractor and --model uses an old one. Give one of them.")
    if not all("=" in pair for pair in describe):
        raise click.UsageError("--describe takes COLUMN=TEXT, as in --describe 'hq=city of the head office'.")
    place = {name: given.pop(name) for name in ("db", "models", "device")}
    written = {name: given.pop(name) for name in ("output", "force")}
    given["descriptions"] = dict(pair.split("=", 1) for pair in describe)
    given = {name: value for name, value in given.items() if value not in (None, (), {})}
    files = f"FROM thor_documents({literal(documents)})" if os.path.isdir(documents) else None
    # Closed before the query runs, which opens the database in its own way.
    with click.Context(enrich):
        con = options.open_database(**place)
        if save:
            source = con.sql(files).to_arrow_table() if files else documents
            folder = gemsql.train_extractor(con, table, source, name=save, **given)
            click.echo(f"Stored the extractor {save} in {Path(folder)}", err=True)
            given = {name: value for name, value in given.items() if name not in LEARNED} | {"model": save}
    named = "".join(f", {name} := {_constant(value)}" for name, value in given.items()) + ", mode := 'extend'" * extend
    query = f"FROM thor_enrich({literal(table)}, {literal('_gem_files' if files else documents)}{named})"
    click.get_current_context().invoke(
        sql, query=f"WITH _gem_files AS ({files}) {query}" if files else query, **place, **written
    )


def _constant(value: Any) -> str:
    if isinstance(value, dict):
        return f"MAP({_constant(tuple(value))}, {_constant(tuple(value.values()))})"
    return f"[{', '.join(map(literal, value))}]" if isinstance(value, tuple) else literal(str(value))
