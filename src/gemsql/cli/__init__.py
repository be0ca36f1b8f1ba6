"""The `gemsql` command. Each subcommand imports its work when it runs, so that --help is quick."""

from typing import Any

import click

from gemsql.cli.commands.dedupe import dedupe
from gemsql.cli.commands.demo import demo
from gemsql.cli.commands.enrich import enrich
from gemsql.cli.commands.evaluate import evaluate
from gemsql.cli.commands.index import index
from gemsql.cli.commands.join import join
from gemsql.cli.commands.label import label
from gemsql.cli.commands.models import models
from gemsql.cli.commands.search import search
from gemsql.cli.commands.sql import sql
from gemsql.cli.commands.train import train
from gemsql.cli.failures import report_failure


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (Exception, KeyboardInterrupt) as error:
            ctx.exit(report_failure(error))


@click.group(
    cls=_Commands,
    commands=[join, dedupe, enrich, label, index, search, train, evaluate, sql, models, demo],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="gemsql")
def main() -> None:
    """Entity matching and NULL filling inside DuckDB.

    \b
    Examples:
      gemsql join a.xlsx b.csv -o matched.xlsx --report report.html
      gemsql dedupe customers.csv -o clustered.csv --golden golden.csv
      gemsql enrich products.xlsx leaflets/ -o filled.xlsx
    """
