"""`gemsql demo`."""

import shutil
import tempfile
from contextlib import chdir
from importlib import resources
from importlib.util import find_spec
from pathlib import Path

import click

import gemsql
from gemsql.cli import options
from gemsql.runtime.progress import notice

SHOWN_ROWS = 100


@click.command(short_help="Train, match and enrich on small built-in examples.")
@click.option("--recipe", type=click.Choice(["default", "instant"]), default="default", show_default=True)
@options.device_option
def demo(recipe: str, device: str | None) -> None:
    """Train a matcher, join a CSV file to nested JSON with it, then fill a table's gaps from notes.

    It works in a temporary folder. The first run downloads a small language model.

    \b
    Example:
      gemsql demo
    """
    from gemsql.cli.results import print_results

    if recipe == "default" and not (find_spec("torch") and find_spec("transformers")):
        notice("PromptEM needs torch and transformers (the [train] extra), so the demo uses the instant recipe.")
        recipe = "instant"
    with tempfile.TemporaryDirectory(prefix="gemsql-demo-") as name:
        folder = Path(name)
        con = options.open_database(None, folder / "gem_models", device)

        def run(script: str) -> None:
            text = Path(script).read_text("utf-8")
            click.echo(text)
            print_results(con, text, rows=SHOWN_ROWS)

        with chdir(_copied("matching", folder)):
            _heading(f"1. Train: gemsql train products.csv listings.json --labels labels.csv --recipe {recipe}")
            tables = "products.csv", "listings.json"
            click.echo(str(gemsql.train(con, *tables, labels="labels.csv", recipe=recipe)))
            _heading("2. Evaluate, on labels that training did not see")
            click.echo(str(gemsql.evaluate(con, *tables, labels="test_labels.csv")))
            _heading("3. Match: gemsql sql match.sql")
            run("match.sql")
        with chdir(_copied("enrichment", folder)):
            _heading("4. Enrich: gemsql sql enrich.sql")
            run("enrich.sql")


def _copied(example: str, folder: Path) -> Path:
    return Path(shutil.copytree(str(resources.files("gemsql.examples") / example), folder / example))


def _heading(text: str) -> None:
    click.secho(f"\n{text}\n", bold=True)
