"""Turns a failure into one message and an exit code."""

import click

from gemsql.errors import GemsqlError
from gemsql.evaluation.printable import printable

FAILED, INTERRUPTED = 1, 130


def report_failure(error: BaseException) -> int:
    """Raises again what is not the user's to fix, so that a bug keeps its traceback."""
    if isinstance(error, click.ClickException | click.exceptions.Exit | BrokenPipeError):
        raise error
    import duckdb

    from gemsql.bindings.duckdb.failures import is_interruption, message_of

    if is_interruption(error):
        click.echo("\nInterrupted.", err=True)
        return INTERRUPTED
    if not isinstance(error, GemsqlError | duckdb.Error | OSError):
        raise error
    message = message_of(error)
    if isinstance(error, OSError) and error.filename:
        message = f"{error.strerror}: {error.filename}"
    click.echo("Error: " + "\n".join(map(printable, message.split("\n"))), err=True)
    return FAILED
