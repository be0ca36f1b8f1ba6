"""`gemsql label`."""

from pathlib import Path
from typing import Any

import click

from gemsql.cli import options
from gemsql.cli.printing import command_line


@click.command(short_help="Answer yes or no to the pairs that teach the most.")
@options.table_arguments
@click.option("--labels", type=options.FILE, default="labels.csv", show_default=True, help="The CSV file to add to.")
@options.ignore_option
@options.rule_options
@options.db_option
def label(
    left: str,
    right: str | None,
    left_key: str | None,
    right_key: str | None,
    labels: Path,
    ignore: tuple[str, ...],
    db: Path | None,
    **rules: Any,
) -> None:
    """Label pairs of LEFT and RIGHT, or possible duplicates in LEFT, with one key each.

    Each answer is saved at once, and chooses the next pair. Run it again to go on.

    For a LEFT with a cluster_id, or with rules, it offers the clustering's doubtful links. Pass the file to gem_dedupe
    as decisions.

    \b
    Example:
      gemsql label left.csv right.csv --labels labels.csv
    """
    from gemsql.api.labelling import RowQuestions
    from gemsql.api.labels_file import LabelsFile
    from gemsql.api.reviewing import LinkQuestions
    from gemsql.api.task import read_task
    from gemsql.cli.interview import interview, tally
    from gemsql.inputs.names import literal

    if right is not None and any(rules.values()):
        raise click.UsageError("--source and the rules apply to one table.")
    click.echo("Reading the tables…", err=True)
    task = read_task(options.open_database(db), left, right, left_key, right_key, ignore)
    reviews = right is None and (any(rules.values()) or task.tables[0].place_of("cluster_id") is not None)
    file = LabelsFile(task, labels, may_be_gone=reviews)
    interview(task, LinkQuestions(task, file.answered, **rules) if reviews else RowQuestions(task, file.answered), file)
    if not len(file.answered):
        return
    click.echo(f"{labels} holds {tally(file)}.")
    keys = {"left_key": left_key, "right_key": right_key}
    if right is not None:
        again = command_line("join", left, right, decisions=labels, ignore=ignore, db=db, **keys)
        click.echo(f"To obey them:\n  {again}")
    elif task.tables[0].place_of("cluster_id") is None:
        again = command_line("dedupe", left, decisions=labels, ignore=ignore, db=db, key=left_key, **rules)
        click.echo(f"To obey them:\n  {again}")
    else:
        click.echo(f"Next, use it in gemsql dedupe, or in gem_dedupe as decisions := {literal(str(labels))}.")
    if reviews:
        return
    if len(set(file.answered.is_match)) < 2:
        click.echo("Training needs both matches and non-matches, so label some more.")
        return
    training = command_line("train", left, right, labels=labels, ignore=ignore, db=db, **keys)
    click.echo(f"To train a model on them:\n  {training}")
