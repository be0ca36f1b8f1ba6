"""PromptEM's serialization: `[COL] name [VAL] value`, nested for nested fields, with a list's elements joined."""

from collections.abc import Iterable, Iterator

from gemsql.records.leaves import Path, parse_json, walk


def tagged(cells: Iterable[tuple[Path, str]], column: str, value: str) -> Iterator[tuple[str, str]]:
    """Each filled cell's text, after the tags that lead to it from the cell before."""
    previous: Path = ()
    for path, text in cells:
        if text:
            opened = path[max(n for n in range(len(previous) + 1) if previous[:n] == path[:-1][:n]) :]
            yield " ".join(f"{column} {key} {value}" for key in opened), text
            previous = path[:-1]


def serialize_json(document: str) -> str:
    cells: dict[Path, list[str]] = {}
    for path, text in walk(parse_json(document)):
        cells.setdefault(path, []).extend(text.split())
    parts = tagged(((path, " ".join(words)) for path, words in cells.items()), "[COL]", "[VAL]")
    return " ".join(piece for part in parts for piece in part if piece)
