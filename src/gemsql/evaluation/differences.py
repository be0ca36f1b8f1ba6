"""Two records side by side, with what differs marked. Their fields need not have the same names."""

import re
from dataclasses import dataclass
from itertools import groupby, zip_longest
from typing import NamedTuple

import pyarrow as pa
from rapidfuzz import process
from rapidfuzz.distance import Indel

from gemsql.evaluation.printable import printable
from gemsql.records.leaves import rows_of

SHOWN_CHARACTERS = 400
# A word this alike to one in the other record is a respelling of it, and only its differing letters are marked.
NEAR_SPELLING = 0.7
_WORD = re.compile(r"[^\W_]+")


@dataclass(frozen=True)
class Record:
    """A row as its owner wrote it, with nested values under names such as "address.city"."""

    key: str
    fields: dict[str, str]


class Cell(NamedTuple):
    """A field's value in pieces, each with whether the other record lacks it. Safe to print on a terminal."""

    name: str
    pieces: list[tuple[str, bool]]


def record_at(rows: pa.StructArray, row: int, key_column: str, key: str) -> Record:
    values: dict[str, list[str]] = {}
    for leaf in rows_of(rows.take([row])).without({(key_column.casefold(),)}).leaves:
        values.setdefault(".".join(leaf.path), []).extend(leaf.values.to_pylist())
    return Record(key, {name: ", ".join(parts) for name, parts in values.items()})


def side_by_side(left: Record, right: Record) -> list[tuple[Cell, Cell]]:
    """Fields of the same name share a line, and come first."""
    a, b = marked_cells(left, right), marked_cells(right, left)
    shared = [(a.pop(name), b.pop(name)) for name in list(a) if name in b]
    return shared + list(zip_longest(a.values(), b.values(), fillvalue=Cell("", [])))


def marked_cells(record: Record, other: Record) -> dict[str, Cell]:
    """By name in lower case, with what `other` lacks marked."""
    words = dict.fromkeys(word.lower() for value in other.fields.values() for word in _WORD.findall(value))
    cells: dict[str, Cell] = {}
    for name, value in record.fields.items():
        cell = Cell(printable(name), _pieces(value, words))
        cells[name if name.lower() in cells else name.lower()] = cell
    return cells


def _pieces(value: str, other_words: dict[str, None]) -> list[tuple[str, bool]]:
    text = value[:SHOWN_CHARACTERS] + "…" * (len(value) > SHOWN_CHARACTERS)
    differs = [False] * len(text)
    for word in _WORD.finditer(text):
        differs[word.start() : word.end()] = _differing_letters(word.group(), other_words)
    runs = groupby(zip(text, differs, strict=True), key=lambda letter: letter[1])
    return [(printable("".join(letter for letter, _ in run)), is_marked) for is_marked, run in runs]


def _differing_letters(word: str, other_words: dict[str, None]) -> list[bool]:
    lower = word.lower()
    if lower in other_words:
        return [False] * len(word)
    near = process.extractOne(lower, other_words.keys(), scorer=Indel.normalized_similarity, score_cutoff=NEAR_SPELLING)
    own = {edit.src_pos for edit in Indel.editops(lower, near[0]) if edit.tag == "delete"} if near else set()
    # A word that only lacks letters has none of its own to mark, and still differs.
    return [not own or place in own for place in range(len(word))]
