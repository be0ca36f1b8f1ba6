"""`gemsql evaluate`."""

from pathlib import Path
from typing import Any

import click

import gemsql
from gemsql.cli import options
from gemsql.cli.destination import check_report, write_report
from gemsql.cli.printing import print_json


@click.command(short_help="Measure a model, a join or a clustering against the truth.")
@options.table_arguments
@click.option("--labels", metavar="TABLE", help="Pairs with left_id, right_id and label.")
@click.option("--clusters", metavar="TABLE", help="Or each row's key, and its true cluster in cluster or cluster_id.")
@click.option("--model", metavar="NAME", help="[default: the one stored model that fits the tables, if any]")
@click.option("--threshold", type=float, help="[default: the model's own]")
@click.option("--report", type=options.FILE, help="Also write an .html page with charts and the worst mistakes.")
@options.db_option
@options.models_option
@options.device_option
@options.json_option
def evaluate(
    report: Path | None, db: Path | None, models: Path | None, device: str | None, as_json: bool, **given: Any
) -> None:
    """Measure precision, recall and F1 on pairs of LEFT and RIGHT, or of LEFT alone.

    A LEFT with a cluster_id is measured as it is. Otherwise, with --labels and a stored model, this measures gem_match:
    use labels that the model was not trained on. With --clusters, or no stored model, it runs gem_join or gem_dedupe.

    \b
    Examples:
      gemsql evaluate left.csv right.csv --labels test_labels.csv --report report.html
      gemsql evaluate clustered.parquet --clusters known.csv
    """
    if given["labels"] is None and given["clusters"] is None:
        raise click.UsageError("Give --labels or --clusters to measure against.")
    if report is not None:
        check_report(report)
    result = gemsql.evaluate(options.open_database(db, models, device), **given)
    if as_json:
        print_json(result.as_dict())
    else:
        click.echo(str(result))
    if report is not None:
        write_report(report, result.to_html())
        click.echo(f"Wrote {report}", err=True)
