"""PromptEM's serialization: `[COL] name [VAL] value`, nested for nested fields, with a list's elements joined."""

from collections.abc import Iterable, Iterator
from os.path import commonprefix

from gemsql.records.leaves import Path, parse_json, walk


def tagged(cells: Iterable[tuple[Path, str]], column: str, value: str) -> Iterator[tuple[str, str]]:
    """Each filled cell's text, after the tags that lead to it from the cell before."""
    previous: Path = ()
    for path, text in cells:
        if text:
            opened = path[len(commonprefix([previous, path[:-1]])) :]
            yield " ".join(f"{column} {key} {value}" for key in opened), text
            previous = path[:-1]


def serialize_json(document: str) -> str:
    cells: dict[Path, list[str]] = {}
    for outer, text in walk(parse_json(document)):
        for path, inner in walk(parse_json(text), outer) if text.startswith(("{", "[")) else [(outer, text)]:
            cells.setdefault(path, []).extend(inner.split())
    parts = tagged(((path, " ".join(words)) for path, words in cells.items()), "[COL]", "[VAL]")
    return " ".join(piece for part in parts for piece in part if piece)
