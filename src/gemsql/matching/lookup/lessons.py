"""Lookups made up from a table's own records, so that their answers are known."""

import random
import string
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from gemsql.matching.compare.field_kinds import find_kinds
from gemsql.records.leaves import Leaf
from gemsql.records.records import Records, build_records

type Cells = list[str]
# From a record, a stranger's record and chance, to the cells of a lookup. Its last cell is free text.
type Maker = Callable[[Cells, Cells, random.Random], Cells]

TYPO_RATE, GAP_RATE, STRANGERS_VALUE_RATE = 0.15, 0.2, 0.02

# The kinds of field that name someone, and those that a relative or a sister firm does not share.
NAMING_KINDS, OWN_KINDS = ("person name", "organization"), ("e-mail", "identifier", "date")


class Lessons(NamedTuple):
    """Lookup `i` was made from the row `origins[i]`.

    Where `is_arrival`, it is that row as it stands, which must then be hidden: its duplicates are the answers, if it
    has any. Where `is_nobody`, nothing is. The others are answered by the row and its duplicates.
    """

    records: Records
    origins: np.ndarray
    is_arrival: np.ndarray
    is_nobody: np.ndarray


def make_lessons(records: Records, rows: np.ndarray) -> Lessons:
    """`records` are those of `rows`. None is blank, and all have an empty last field."""
    rng, cells = random.Random(0), [records.cells(row)[:-1] for row in range(len(records))]
    relative = partial(_relative, [kind.name for kind in find_kinds(records, np.arange(len(records))).kinds])
    # Each kind of lookup, and the share of the rows that give one.
    shares: dict[Maker, float] = {_same: 1.0, _retyped: 0.25, _part: 0.3, _text: 0.3, _nobody: 0.08, relative: 0.15}
    made = [
        (row, maker is _same, maker in (_nobody, relative), lookup)
        for row, own in zip(rows.tolist(), cells, strict=True)
        for maker, share in shares.items()
        if rng.random() < share and any(lookup := maker(own, rng.choice(cells), rng))
    ]
    origins, is_arrival, is_nobody, lookups = zip(*made, strict=True)
    return Lessons(_as_records(lookups), np.array(origins), np.array(is_arrival), np.array(is_nobody))


def _same(own: Cells, _: Cells, __: random.Random) -> Cells:
    return [*own, ""]


def _retyped(own: Cells, stranger: Cells, rng: random.Random) -> Cells:
    """People also move and change their numbers, but a record with few values cannot spare one."""
    kept, cells = rng.choice([n for n, cell in enumerate(own) if cell]), []
    may_change = sum(map(bool, own)) > 3
    for field, (cell, other) in enumerate(zip(own, stranger, strict=True)):
        draw = 1 if field == kept else rng.random()
        is_changed = may_change and draw < STRANGERS_VALUE_RATE
        cells.append(other if is_changed else "" if draw < GAP_RATE else _mistyped(cell, rng, 2 * TYPO_RATE))
    return [*cells, ""]


def _part(own: Cells, _: Cells, rng: random.Random) -> Cells:
    filled = [field for field, cell in enumerate(own) if cell]
    kept = rng.sample(filled, min(len(filled), rng.choice([1, 1, 2, 3])))
    return [*(_mistyped(cell, rng, TYPO_RATE) if field in kept else "" for field, cell in enumerate(own)), ""]


def _text(own: Cells, stranger: Cells, rng: random.Random) -> Cells:
    words = " ".join(rng.choice([_part, _part, _retyped])(own, stranger, rng)).split()
    return [*[""] * len(own), " ".join(word for word in words if len(words) < 4 or rng.random() > GAP_RATE)]


def _nobody(own: Cells, stranger: Cells, rng: random.Random) -> Cells:
    """A small table has few near misses of its own. This one keeps a short word here and there."""

    def scrambled(cell: str) -> str:
        words = cell.split()
        kept = rng.randrange(2 * len(words)) if len(words) > 1 else -1
        return " ".join(
            word if place == kept and len(word) < len(cell) / 2 else "".join(_other(c, rng) for c in word)
            for place, word in enumerate(words)
        )

    return list(map(scrambled, rng.choice([_same, _part, _text])(own, stranger, rng)))


def _relative(kinds: list[str], own: Cells, stranger: Cells, rng: random.Random) -> Cells:
    """The same address and telephone, and one other word in the name. A table may hold no such pair to learn from."""
    named = [field for field, cell in enumerate(own) if kinds[field] in NAMING_KINDS and cell and stranger[field]]
    if not named:
        return []
    words, others = own[named[0]].split(), stranger[named[0]].split()
    # The last word is the family's or the legal form, and a short one is a title or an initial.
    place = rng.randrange(max(min(len(words), len(others)) - 1, 1))
    if min(len(words[place]), len(others[place])) < 4 or any(word[0] == others[place][0] for word in words):
        return []
    cells = [
        "" if rng.random() < GAP_RATE else other if kind in OWN_KINDS else cell
        for cell, other, kind in zip(own, stranger, kinds, strict=False)
    ]
    cells[named[0]] = " ".join([*words[:place], others[place], *words[place + 1 :]])
    return [*cells, ""]


def _mistyped(cell: str, rng: random.Random, rate: float) -> str:
    if len(cell) < 4 or rng.random() > rate:
        return cell
    words, place = cell.split(), rng.randrange(1, len(cell) - 1)
    word = rng.randrange(len(words))
    changes = [
        cell[:place] + cell[place + 1 :],
        cell[:place] + _other(cell[place], rng) + cell[place + 1 :],
        cell[:place] + cell[place + 1] + cell[place] + cell[place + 2 :],
        "".join(filter(lambda character: character.isalnum() or character == " ", cell)),
        " ".join(words[word:] + words[:word]),
    ]
    if len(words) > 2:
        changes += [" ".join(words[:word] + short + words[word + 1 :]) for short in ([], [words[word][:2]])]
    return rng.choice(changes)


def _other(character: str, rng: random.Random) -> str:
    if not character.isalnum():
        return character
    return rng.choice(string.digits if character.isdigit() else string.ascii_lowercase)


def _as_records(lookups: Sequence[Cells]) -> Records:
    rows, columns = np.arange(len(lookups)), list(zip(*lookups, strict=True))
    leaves = [Leaf((str(n),), rows, pa.array(cells, pa.large_string())) for n, cells in enumerate(columns)]
    return build_records(leaves, len(rows), {leaf.path: n for n, leaf in enumerate(leaves)}, len(leaves))
