"""`gemsql join`."""

from typing import Any

import click

from gemsql.cli import options
from gemsql.cli.delivery import Delivery, chosen, doubtful, labels_file, review_step
from gemsql.cli.printing import command_line


@click.command(short_help="Match the rows of two tables.")
@click.argument("left")
@click.argument("right")
@options.output_options
@options.report_option
@click.option(
    "--how", type=click.Choice(["inner", "left", "full"]), help="Which unmatched rows stay.  [default: inner]"
)
@click.option("--threshold", type=float, help="The least score of a match.  [default: 0.5]")
@click.option(
    "--cardinality",
    type=click.Choice(["auto", "one_to_one", "many_to_one", "one_to_many", "many_to_many"]),
    help="How many partners a row may have.  [default: auto]",
)
@click.option("--top", type=int, metavar="N", help="Give each left row its best N candidates, whatever they score.")
@click.option("--within", multiple=True, metavar="COLUMN[=OTHER]", help="A match is equal in it. Can be repeated.")
@options.ignore_option
@click.option("--decisions", metavar="TABLE", help="Answers from gemsql label, which are obeyed.")
@options.key_options
@click.option("--model", metavar="NAME", help="Score with this stored model.")
@options.meaning_option
@options.place_options
def join(left: str, right: str, within: tuple[str, ...], **given: Any) -> None:
    """Match the rows of LEFT and RIGHT, which need no common key or columns.

    A table is a CSV, Excel, Parquet or JSON file, or a name in --db. The result has both tables' columns, and a score.

    \b
    Examples:
      gemsql join a.xlsx b.csv -o matched.xlsx --report report.html
      gemsql join 'book.xlsx#Payees' suppliers.csv --how left --within country=land
    """
    from gemsql.api.outcomes import run_join

    delivery = Delivery.planned(given, left, right)
    given["within"] = tuple((own.split("=", 1) * 2)[:2] for own in within)
    outcome = run_join(delivery.con, left, right, chosen(given))
    delivery.write(outcome.frame, delivery.output, flatten=True)
    review = outcome.review()
    sides = zip(review.matched, review.sources.sizes, review.sources.names, strict=True)
    found = " with ".join(f"{matched:,} of {size:,} rows of {name}" for matched, size, name in sides)
    shared = {name: given[name] for name in ("left_key", "right_key", "ignore")}
    label = command_line("label", left, right, labels=labels_file(given["decisions"]), db=delivery.db, **shared)
    otherwise = "gemsql label checks the least certain pairs." if given["how"] else "--how left keeps unmatched rows."
    doubts = len(review.doubts.a)
    step = review_step(label, given["decisions"], doubts > 0, otherwise)
    delivery.finish(outcome.page, f"Matched {found}.", doubtful(doubts, "pair"), step)
