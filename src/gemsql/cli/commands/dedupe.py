"""`gemsql dedupe`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from gemsql.cli import options
from gemsql.cli.delivery import Delivery, chosen, doubtful, labels_file, review_step
from gemsql.cli.printing import command_line

if TYPE_CHECKING:
    import pyarrow as pa

RULES = ("ignore", "source", "distinct_sources", "merge_on", "split_on")


@click.command(short_help="Find the duplicates in a table.")
@click.argument("table")
@options.output_options
@options.report_option
@click.option("--golden", type=options.FILE, help="Also write one merged row for each entity to this file.")
@click.option("--newest", metavar="COLUMN", help="For --golden: the newest value by this column wins.")
@click.option("--prefer", multiple=True, metavar="SOURCE", help="For --golden: this system's values win.")
@click.option("--together", multiple=True, metavar="COLUMN,COLUMN", help="For --golden: these come from one row.")
@click.option("--key", metavar="COLUMN", help="The column that names rows and clusters.  [default: id]")
@click.option("--threshold", type=float, help="The least mean score at which clusters merge.")
@options.ignore_option
@options.rule_options
@click.option("--decisions", metavar="TABLE", help="Answers from gemsql label, which are obeyed.")
@click.option("--previous", metavar="TABLE", help="An earlier result, whose cluster ids then last.")
@click.option("--model", metavar="NAME", help="Score with this stored model.")
@options.meaning_option
@options.place_options
def dedupe(table: str, golden: Path | None, together: tuple[str, ...], **given: Any) -> None:
    """Give the rows of TABLE that are one entity the same cluster_id.

    A table is a CSV, Excel, Parquet or JSON file, or a name in --db. Options that take a column or a source can be
    repeated.

    \b
    Examples:
      gemsql dedupe customers.xlsx -o clustered.xlsx --golden golden.xlsx --report report.html
      gemsql dedupe today.csv --merge-on tax_id --previous yesterday.parquet -o today.parquet
    """
    from gemsql.api.outcomes import run_dedupe

    merging = {name: given.pop(name) for name in ("newest", "prefer")}
    merging["together"] = tuple(group.split(",") for group in together)
    if golden is None and chosen(merging):
        raise click.UsageError("--newest, --prefer and --together need --golden.")
    delivery = Delivery.planned(given, table)
    if golden is not None:
        delivery.check(golden)
        if delivery.output and golden.resolve() == delivery.output.resolve():
            raise click.UsageError("--output and --golden need different files.")
    outcome = run_dedupe(delivery.con, table, chosen(given))
    if golden is not None:
        merged = _golden(delivery, outcome.frame, merging | {"key": given["key"], "source": given["source"]})
        delivery.write(merged, golden)
    if delivery.output or not golden:
        delivery.write(outcome.frame, delivery.output)
    review = outcome.review()
    rows, entities, doubts = len(review.clusters), int((review.sizes > 0).sum()), len(review.doubts.a)
    found = (
        f"Found {entities:,} entities in {rows:,} rows of {review.sources.names[0]}: {rows - entities:,} are repeats."
    )
    shared = {name: given[name] for name in RULES} | {"left_key": given["key"], "db": delivery.db}
    label = command_line("label", table, labels=labels_file(given["decisions"]), **shared)
    otherwise = "--previous keeps these ids in a later run." if golden else "--golden FILE merges each entity's rows."
    step = review_step(label, given["decisions"], doubts > 0, otherwise)
    delivery.finish(outcome.page, found, doubtful(doubts, "pair"), step, [golden])


def _golden(delivery: Delivery, clustered: pa.Table, arguments: dict[str, Any]) -> pa.Table:
    """Where the table has no key, `members` lists row numbers."""
    from gemsql.api.table_calls import query, source_name
    from gemsql.inputs.names import constant, identifier

    select = "*"
    if arguments["key"] is None and "id" not in map(str.lower, clustered.column_names):
        clustered, select = clustered.append_column("id", [range(1, len(clustered) + 1)]), "* EXCLUDE (id)"
    named = "".join(f", {identifier(name)} := {constant(value)}" for name, value in chosen(arguments).items())
    name = constant(source_name(delivery.con, clustered, "table"))
    return query(delivery.con, f"SELECT {select} FROM gem_golden({name}{named})")
