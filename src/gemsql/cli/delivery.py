"""How a command hands over its result: the rows, a report, and a summary in three lines."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from gemsql.cli import options
from gemsql.cli.destination import check_output, check_report, chosen_format, write_report
from gemsql.evaluation.printable import printable

if TYPE_CHECKING:
    import pyarrow as pa
    from duckdb import DuckDBPyConnection

_PLACE = ("db", "models", "device")


@dataclass(frozen=True)
class Delivery:
    con: DuckDBPyConnection
    inputs: list[str]
    db: Path | None
    output: Path | None
    force: bool
    for_spreadsheet: bool | None
    report: Path | None

    @staticmethod
    def planned(given: dict[str, Any], *tables: str | None) -> Delivery:
        """Takes its own options out of `given`, and refuses now what could not be written after the work."""
        place = {name: given.pop(name) for name in _PLACE}
        own = [given.pop(name) for name in ("output", "force", "for_spreadsheet", "report")]
        inputs = [name for name in (*tables, *map(given.get, ("decisions", "seeds"))) if name]
        delivery = Delivery(options.open_database(**place), inputs, place["db"], *own)
        delivery.check(delivery.output)
        if delivery.report is not None:
            check_report(delivery.report)
        return delivery

    def check(self, path: Path | None) -> None:
        from gemsql.inputs.names import literal

        chosen_format(None, path, self.for_spreadsheet is True)
        if path is not None:
            check_output(path, self.force, [self.db], map(literal, self.inputs))

    def write(self, rows: pa.Table, path: Path | None, flatten: bool = False) -> None:
        """To standard output if there is no path. With `flatten`, CSV and Excel get a column for each nested key."""
        from gemsql.cli.results import print_results, write_result

        form = chosen_format(None, path, self.for_spreadsheet is True)
        while flatten and form in ("table", "csv", "xlsx") and (flat := rows.flatten()).schema != rows.schema:
            rows = flat
        self.con.register("_gem_delivered", rows)
        if path is None:
            print_results(self.con, "FROM _gem_delivered", form, self.for_spreadsheet is not False)
        else:
            write_result(self.con, "FROM _gem_delivered", path, form, self.for_spreadsheet is not False)

    def finish(
        self, page: Callable[[], str], found: str, doubts: str, next_step: str, more: Sequence[Any] = ()
    ) -> None:
        """`more` are further files that were written."""
        if self.report is not None:
            write_report(self.report, page())
        written = " and ".join(str(path) for path in (self.output, *more) if path)
        look = f"See {self.report}." if self.report else "Add --report report.html to see why."
        for line in (found + f" Wrote {written}." * bool(written), f"{doubts} {look}", f"Next: {next_step}"):
            click.echo(printable(line), err=True)


def chosen(given: dict[str, Any]) -> dict[str, Any]:
    """Without the options that were left out."""
    return {name: value for name, value in given.items() if value not in (None, (), {})}


def doubtful(count: int, noun: str) -> str:
    return f"{count:,} {noun}{' is' if count == 1 else 's are'} doubtful." if count else f"No {noun} is doubtful."


def review_step(label_command: str, decisions: str | None, has_doubts: bool, otherwise: str) -> str:
    if not has_doubts:
        return otherwise
    return f"{label_command}, then this again with {'' if decisions else '--decisions decisions.csv '}--force"


def labels_file(decisions: str | None) -> str:
    return decisions if decisions and decisions.lower().endswith(".csv") else "decisions.csv"
