"""`gemsql models`."""

from pathlib import Path
from typing import Any

import click

from gemsql.cli import options
from gemsql.cli.printing import print_json
from gemsql.errors import GemsqlError
from gemsql.evaluation.printable import printable
from gemsql.runtime.store import EXTRACTOR, model_names, read_manifest


@click.command(short_help="List the stored models.")
@options.db_option
@options.models_option
@options.json_option
def models(db: Path | None, models: Path | None, as_json: bool) -> None:
    """List the stored models, with the columns that each one needs. To remove one, delete its folder.

    \b
    Example:
      gemsql models --models gem_models --json
    """
    from gemsql.bindings.duckdb.connection import database_of

    store = database_of(options.open_database(db, models)).models
    described = [_describe(store, name) for name in model_names(store)]
    if as_json:
        print_json(described)
        return
    click.echo(f"Models in {store}" if described else f"No models in {store}. `gemsql train` stores one.")
    for model in described:
        click.echo("\n".join(map(printable, ["", *_lines(model)])))


def _describe(store: Path, name: str) -> dict[str, Any]:
    from gemsql.matching.model import layout_of

    place = {"name": name, "folder": str(store / name)}
    try:
        manifest = read_manifest(store, name)
    except GemsqlError as error:
        return place | {"error": str(error)}
    if manifest.get("kind") == EXTRACTOR:
        subject, *columns = (column["name"] for column in manifest["columns"] if column["wanted"])
        return place | {"kind": EXTRACTOR, "subject": subject, "columns": columns}
    report = {key: value for key, value in manifest["report"].items() if key not in ("seconds", "sql")}
    layout = layout_of(manifest)
    return report | place | {"left_columns": layout.columns(0), "right_columns": layout.columns(1)}


def _lines(model: dict[str, Any]) -> list[str]:
    if "error" in model:
        return [model["name"], f"  {model['error']}"]
    if model.get("kind") == EXTRACTOR:
        return [model["name"], f"  an extractor, by {model['subject']}", f"  fills: {', '.join(model['columns'])}"]
    quality = "" if model["f1"] is None else f", F1 {model['f1']:.1%} ({model['method']})"
    return [
        model["name"],
        f"  {model['recipe']} recipe, {model['labels']:,} labels, threshold {model['threshold']:g}{quality}",
        f"  left:  {', '.join(model['left_columns'])}",
        f"  right: {', '.join(model['right_columns'])}",
    ]
