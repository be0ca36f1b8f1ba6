"""gem_profile: what gemsql made of each column, and what it left unused and why."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from gemsql.matching.compare.cell_evidence import AT
from gemsql.matching.compare.word_habits import COMPARED
from gemsql.matching.learning.columns import learn_corpus, without_named
from gemsql.matching.scoring.docket import Docket
from gemsql.matching.scoring.hearing import Hearing, Reading, Round
from gemsql.matching.scoring.judge import hear
from gemsql.matching.scoring.screen import HEARD_IN_FULL, sample_hearing
from gemsql.ml.logistic import sigmoid
from gemsql.records.bookkeeping import Role, role_of
from gemsql.records.leaves import Leaf, Path, Rows, folded

REASONS = {
    Role.BOOKKEEPING: "it has one value throughout",
    Role.SUSPECT: "it holds serial numbers, random keys or load times, and likely matches do not agree on them",
}
KEY, EMPTY = "it is the key", "it has no values, or only placeholders"


class FieldProfile(NamedTuple):
    """`weight` is the field's share of what likely matches have in common, rare words counting most."""

    side: int
    field: str
    kind: str | None = None
    linked_to: list[str] | None = None
    weight: float | None = None
    unused: str | None = None


def profile_tables(tables: Sequence[Rows]) -> Iterator[FieldProfile]:
    unkeyed = without_named(tables, [None] * len(tables), None)
    reading = Reading(corpus := learn_corpus(unkeyed))
    layout, records = corpus.layout, corpus.encoded.records
    strength, weights = _links_and_weights(reading)
    width, names = records.width, layout.names
    is_filled = np.concatenate(
        [(records.ends > records.starts)[slice(*corpus.side_range(side))].any(axis=0) for side in (0, 1)]
    )
    for side, rows in enumerate(tables):
        own, other = side * width, (len(tables) - 1 - side) * width
        total, usable = weights[own : own + width].sum(), {folded(leaf.path) for leaf in unkeyed[side].leaves}
        described: set[str] = set()
        for path, leaf in _paths(rows):
            field = next(
                (layout.sides[side][path[:n]] for n in range(len(path), 0, -1) if path[:n] in layout.sides[side]), None
            )
            name = ".".join(leaf.path) if isinstance(leaf, Leaf) else leaf
            if not isinstance(leaf, Leaf):
                entry = FieldProfile(side, name, unused=EMPTY)
            elif path not in usable:
                entry = FieldProfile(side, name, unused=KEY)
            elif field is None or (path not in layout.sides[side] and role_of(leaf, rows.filled) in REASONS):
                entry = FieldProfile(side, name, unused=REASONS.get(role_of(leaf, rows.filled), EMPTY))
            elif not is_filled[own + field]:
                entry = FieldProfile(side, name, unused=EMPTY)
            else:
                links = strength[own + field, other : other + width] * is_filled[other : other + width]
                linked = [names[n] for n in np.argsort(-links, kind="stable") if links[n] >= COMPARED]
                weight = round(float(weights[own + field] / total), 3) if total else 0.0
                entry = FieldProfile(side, name, reading.kinds.kinds[field].name, linked, weight)
            if name.casefold() not in described:
                described.add(name.casefold())
                yield entry


def _paths(rows: Rows) -> Iterator[tuple[Path, Leaf | str]]:
    """Each column's leaves, or its name if it has none."""
    by_column: dict[str, list[Leaf]] = {}
    for leaf in rows.leaves:
        by_column.setdefault(leaf.path[0], []).append(leaf)
    for column in rows.columns or ():
        if column not in by_column:
            yield folded((column,)), column
        yield from sorted(((folded(leaf.path), leaf) for leaf in by_column.get(column, ())), key=lambda own: own[0])


def _links_and_weights(reading: Reading) -> tuple[np.ndarray, np.ndarray]:
    corpus, count = reading.corpus, 2 * reading.corpus.encoded.records.width
    if not len(corpus.candidates[0]):
        return np.tile(np.eye(count // 2), (2, 2)), np.zeros(count)
    docket = Docket.of(corpus, *corpus.candidates)
    hearing = sample_hearing(reading, docket)[0] if len(docket) > HEARD_IN_FULL else Hearing(reading, docket)
    logits = hear(hearing)
    offsets, fields, features = Round(hearing, logits).exhibits(hearing.sample).cells
    of_pair = np.repeat(sigmoid(logits[hearing.sample]) * hearing.sample_weights, np.diff(offsets[::2]))
    return hearing.links.strength, np.bincount(fields, of_pair * features[:, AT.found_weight] ** 2, count)
