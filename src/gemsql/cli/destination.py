"""Writing a file without losing one."""

import glob
import os
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from gemsql.errors import GemsqlError

# Whatever could be a path in SQL: a string, a quoted name, or a bare one such as left.csv.
_PATHS = (r"'((?:[^']|'')+)'", r'"([^"]+)"', r"([\w./~*?-]+)")


def check_destination(path: Path) -> None:
    if not path.parent.is_dir():
        raise GemsqlError(f"There is no folder {str(path.parent)!r} to write {path.name!r} in. Create it first.")
    if path.exists() and not path.is_file():
        raise GemsqlError(f"{str(path)!r} is not a regular file. Name one, or pipe the command's output.")


def check_not_input(path: Path, files: Iterable[Path | None], queries: Iterable[str]) -> None:
    """Refuses a path that is one of `files`, or that any of `queries` names, by a link or a pattern too."""
    if not path.exists():
        return
    names = {name.replace("''", "'") for query in queries for form in _PATHS for name in re.findall(form, query)}
    # A lone * is SQL's, not a pattern.
    paths = {os.path.expanduser(name) for name in names if "." in name}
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
