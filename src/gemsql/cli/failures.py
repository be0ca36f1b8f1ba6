"""Turns a failure into one message and an exit code."""

import re

import click

from gemsql.errors import GemsqlError
from gemsql.evaluation.printable import printable

FAILED, INTERRUPTED = 1, 130
# DuckDB wraps what a UDF raises, and adds the Python stack.
_FROM_UDF = re.compile(r"executing the UDF: (GemsqlError|KeyboardInterrupt):? ?(.*?)(?:\n\nAt:\n.*)?$", re.DOTALL)
_FILE = re.compile(r'file "(.+?)"|^ +file = (.+)$', re.MULTILINE)


def report_failure(error: BaseException) -> int:
    """Raises again what is not the user's to fix, so that a bug keeps its traceback."""
    if isinstance(error, click.ClickException | click.exceptions.Exit | BrokenPipeError):
        raise error
    import duckdb

    inner = _FROM_UDF.search(str(error))
    if (
        isinstance(error, KeyboardInterrupt | duckdb.InterruptException)
        or str(error) == "Query interrupted"
        or (inner and inner[1] == "KeyboardInterrupt")
    ):
        click.echo("\nInterrupted.", err=True)
        return INTERRUPTED
    if not isinstance(error, GemsqlError | duckdb.Error | OSError):
        raise error
    message = inner[2] if inner else str(error)
    if isinstance(error, duckdb.InvalidInputException) and not inner and (file := _FILE.search(message)):
        from gemsql.inputs.files import known_fault

        if fault := known_fault(error):
            message = f"The file {file[1] or file[2]!r} cannot be read: {fault}"
    if isinstance(error, OSError) and error.filename:
        message = f"{error.strerror}: {error.filename}"
    click.echo("Error: " + "\n".join(map(printable, message.split("\n"))), err=True)
    return FAILED
