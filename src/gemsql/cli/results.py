"""Runs statements, and prints or writes their rows."""

import re
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click
from duckdb import BinderException, DuckDBPyConnection, DuckDBPyRelation, Statement, StatementType

from gemsql.bindings.duckdb.failures import misspelt_argument
from gemsql.cli.destination import written_whole
from gemsql.cli.formulas import guarded_columns, report_guarded
from gemsql.cli.statements import final_semicolon
from gemsql.cli.workbook import write_workbook
from gemsql.errors import GemsqlError
from gemsql.inputs.files import file_sql, is_file
from gemsql.inputs.names import identifier, literal

SHOWN_ROWS = 40
COPY_OPTIONS = {
    "csv": "FORMAT csv, HEADER",
    "json": "FORMAT json, ARRAY",
    "jsonl": "FORMAT json",
    "parquet": "FORMAT parquet",
}
_WORKBOOK = re.compile(r"(?i)(FROM|JOIN|DESCRIBE|SUMMARIZE|,)\s*'((?:[^'*]|'')+?\.xls[xm](?:#(?:[^']|'')+)?)'")


def print_results(
    con: DuckDBPyConnection, script: str, form: str = "table", for_spreadsheet: bool = True, rows: int = SHOWN_ROWS
) -> None:
    """Only a table is cut short."""
    for statement in con.extract_statements(script):
        if (result := _run(con, statement)) is None:
            continue
        if statement.type == StatementType.EXPLAIN:
            click.echo("\n".join(row[-1] for row in result.fetchall()))
        elif form == "table":
            result.show(max_rows=rows, max_width=shutil.get_terminal_size((120, 24)).columns)
        else:
            with tempfile.TemporaryDirectory() as folder:
                _copy(con, result, Path(folder) / "rows", form, for_spreadsheet)
                with (Path(folder) / "rows").open("rb") as file:
                    shutil.copyfileobj(file, sys.stdout.buffer)
        sys.stdout.flush()


def write_result(con: DuckDBPyConnection, script: str, path: Path, form: str, for_spreadsheet: bool) -> int:
    """Writes the last statement's rows, and returns how many there were."""
    statements = con.extract_statements(script)
    for statement in statements[:-1]:
        with _prepared(con, statement):
            con.execute(statement).fetchall()
    if not statements or (result := _run(con, statements[-1])) is None:
        raise GemsqlError("The statements ran, but the last one gives no rows to write. End with a SELECT.")
    with written_whole(path) as partial:
        return _copy(con, result, partial, form, for_spreadsheet)


def _run(con: DuckDBPyConnection, statement: Statement) -> DuckDBPyRelation | None:
    """The count of changed rows is no result: it would end up among the rows of a piped one."""
    # A relation cannot be made of a statement that has a comment after its semicolon.
    with _prepared(con, statement):
        result: DuckDBPyRelation | None = con.sql(statement.query[: final_semicolon(statement.query)])
    if result is not None and statement.type != StatementType.SELECT and result.columns in (["Count"], ["Success"]):
        result.fetchall()
        return None
    if result is not None and statement.query.lstrip().upper().startswith("SHOW"):
        # Read now, or it would list the view that `_copy` makes.
        return con.from_arrow(result.to_arrow_table())
    return result


@contextmanager
def _prepared(con: DuckDBPyConnection, statement: Statement) -> Iterator[None]:
    """Lets FROM name a workbook, and names a misspelt argument."""
    for word, quoted in _WORKBOOK.findall(statement.query):
        if "://" not in (name := quoted.replace("''", "'")) and (word != "," or is_file(name)):
            con.execute(f"CREATE OR REPLACE TEMP VIEW {identifier(name)} AS FROM {file_sql(name)}")
    try:
        yield
    except BinderException as error:
        if message := misspelt_argument(error, statement.query):
            raise GemsqlError(message) from error
        raise


def _copy(con: DuckDBPyConnection, result: DuckDBPyRelation, path: Path, form: str, for_spreadsheet: bool) -> int:
    if form == "xlsx":
        return write_workbook(result, path)
    con.register("_gem_result", result)
    is_guarded = for_spreadsheet and form == "csv"
    columns = guarded_columns(con, con.table("_gem_result")) if is_guarded else "*"
    copied = con.execute(f"COPY (SELECT {columns} FROM _gem_result) TO {literal(str(path))} ({COPY_OPTIONS[form]})")
    count = int(copied.fetchall()[0][0])
    if is_guarded:
        report_guarded(con, con.table("_gem_result").columns)
    con.unregister("_gem_result")
    return count
