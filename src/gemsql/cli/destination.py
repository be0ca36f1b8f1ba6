"""Writing a file without losing one."""

import glob
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from gemsql.errors import GemsqlError
from gemsql.inputs.sheets import split_sheet

FILE_FORMATS = ("csv", "json", "jsonl", "parquet", "xlsx")
# Whatever could be a path in SQL: a string, a quoted name, or a bare one such as left.csv.
_PATHS = (r"'((?:[^']|'')+)'", r'"([^"]+)"', r"([\w./~*?-]+)")


def check_destination(path: Path) -> None:
    if not path.parent.is_dir():
        raise GemsqlError(f"There is no folder {str(path.parent)!r} to write {path.name!r} in. Create it first.")
    if path.exists() and not path.is_file():
        raise GemsqlError(f"{str(path)!r} is not a regular file. Name one, or pipe the command's output.")


def chosen_format(form: str | None, output: Path | None, for_spreadsheet: bool) -> str:
    if output is None:
        form = form or ("table" if sys.stdout.isatty() and not for_spreadsheet else "csv")
        if form in ("parquet", "xlsx"):
            raise click.UsageError(f"--format {form} needs --output.")
    elif (form := form or output.suffix[1:].lower()) not in FILE_FORMATS:
        raise click.UsageError(f"--output writes {', '.join(FILE_FORMATS)}. End its name in one of them.")
    if for_spreadsheet and form != "csv":
        raise click.UsageError("--for-spreadsheet applies only to CSV.")
    return form


def check_output(path: Path, force: bool, files: Iterable[Path | None], queries: Iterable[str]) -> None:
    check_destination(path)
    _check_not_input(path, files, queries)
    if path.exists() and not force:
        raise GemsqlError(f"{str(path)!r} already exists. Add --force to replace it, or write to another file.")


def check_report(path: Path) -> None:
    """An earlier report may be replaced, and no other file."""
    if path.suffix.lower() not in (".html", ".htm"):
        raise click.BadParameter("the name must end in .html.", param_hint="--report")
    check_destination(path)
    if path.exists() and not re.search(rb'content="gemsql"|: gemsql evaluation</title>', path.read_bytes()[:1000]):
        raise GemsqlError(f"{str(path)!r} exists, and is not a report. Write the report to another file.")


def write_report(path: Path, page: str) -> None:
    with written_whole(path) as partial:
        partial.write_text(page, "utf-8")


def _check_not_input(path: Path, files: Iterable[Path | None], queries: Iterable[str]) -> None:
    """Refuses a path that is one of `files`, or that any of `queries` names, by a link or a pattern too."""
    if not path.exists():
        return
    names = {name.replace("''", "'") for query in queries for form in _PATHS for name in re.findall(form, query)}
    # A lone * is SQL's, not a pattern.
    paths = {(split_sheet(name) or [os.path.expanduser(name)])[0] for name in names if "." in name}
    found = [match for pattern in paths for match in glob.glob(pattern, recursive=True)]
    if any(file and os.path.exists(file) and path.samefile(file) for file in (*files, *paths, *found)):
        raise GemsqlError(f"{str(path)!r} is an input of this query, and would be lost. Write to another file.")


@contextmanager
def written_whole(path: Path) -> Iterator[Path]:
    """Yields a path to write to, which replaces `path` only if all goes well."""
    path = path.resolve()
    with tempfile.TemporaryDirectory(prefix=".gemsql-", dir=path.parent) as folder:
        partial = Path(folder) / path.name
        yield partial
        if path.exists():
            shutil.copymode(path, partial)
        partial.replace(path)
