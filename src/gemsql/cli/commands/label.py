"""`gemsql label`."""

from pathlib import Path

import click

from gemsql.cli import options
from gemsql.cli.printing import command_line


@click.command(short_help="Answer yes or no to the pairs that teach the most.")
@options.table_arguments
@click.option("--labels", type=options.FILE, default="labels.csv", show_default=True, help="The CSV file to add to.")
@options.ignore_option
@options.db_option
def label(
    left: str,
    right: str | None,
    left_key: str | None,
    right_key: str | None,
    labels: Path,
    ignore: tuple[str, ...],
    db: Path | None,
) -> None:
    """Label pairs of LEFT and RIGHT, or possible duplicates in LEFT, with one key each.

    Each answer is saved at once, and chooses the next pair. Run it again to go on.

    \b
    Example:
      gemsql label left.csv right.csv --labels labels.csv
    """
    from gemsql.api.labelling import RowQuestions
    from gemsql.api.labels_file import LabelsFile
    from gemsql.api.task import read_task
    from gemsql.cli.interview import interview, tally

    click.echo("Reading the tables…", err=True)
    task = read_task(options.open_database(db), left, right, left_key, right_key, ignore)
    file = LabelsFile(task, labels)
    interview(task, RowQuestions(task, file.answered), file)
    if not len(file.answered):
        return
    click.echo(f"{labels} holds {tally(file)}.")
    if len(set(file.answered.is_match)) < 2:
        click.echo("Training needs both matches and non-matches, so label some more.")
        return
    keys = {"left_key": left_key, "right_key": right_key}
    click.echo(f"Next:\n  {command_line('train', left, right, labels=labels, ignore=ignore, db=db, **keys)}")
