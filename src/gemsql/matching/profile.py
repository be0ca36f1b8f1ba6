"""gem_profile: what gemsql made of each column, and what it left unused and why."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from gemsql.matching.compare.cell_evidence import AT
from gemsql.matching.compare.word_habits import COMPARED
from gemsql.matching.learning.columns import learn_corpus, without_named
from gemsql.matching.scoring.docket import Docket
from gemsql.matching.scoring.hearing import Hearing, Reading, Round
from gemsql.matching.scoring.judge import hear
from gemsql.matching.search.corpus import Corpus
from gemsql.ml.logistic import sigmoid
from gemsql.records.bookkeeping import Role, role_of
from gemsql.records.leaves import Leaf, Path, Rows, folded, is_under

REASONS = {
    Role.BOOKKEEPING: "it has one value throughout",
    Role.SUSPECT: "it holds serial numbers, random keys or load times, and likely matches do not agree on them",
    Role.EVIDENCE: "the model does not read it",
}
KEY, EMPTY = "it is the key", "it has no values, or only placeholders"
# Links and weights come from the pairs around this many records.
PROFILED_RECORDS = 1000


class FieldProfile(NamedTuple):
    """`weight` is the field's share of what likely matches have in common, rare words counting most."""

    side: int
    field: str
    kind: str | None = None
    linked_to: list[str] | None = None
    weight: float | None = None
    unused: str | None = None


def profile_tables(tables: Sequence[Rows]) -> Iterator[FieldProfile]:
    corpus = learn_corpus(without_named(tables, [None] * len(tables), None))
    return profile_corpus(tables, corpus, [{("id",): KEY}] * len(tables), {})


def profile_corpus(
    tables: Sequence[Rows], corpus: Corpus, left_out: Sequence[Mapping[Path, str]], stacked: Mapping[Path, Path]
) -> Iterator[FieldProfile]:
    """`left_out` has, for each table, the reason for each path that the user's arguments took away."""
    layout, records = corpus.layout, corpus.encoded.records
    reading = Reading(corpus.around(corpus.neighbourhoods(PROFILED_RECORDS)[1]) if len(corpus) > 5000 else corpus)
    strength, weights = _links_and_weights(reading)
    width, names = records.width, layout.names
    is_filled = np.concatenate(
        [(records.ends > records.starts)[slice(*corpus.side_range(side))].any(axis=0) for side in (0, 1)]
    )
    for side, rows in enumerate(tables):
        own, other, fields = side * width, (len(tables) - 1 - side) * width, layout.sides[side]
        total, described = weights[own : own + width].sum(), set[str]()
        for path, leaf in _paths(rows):
            joint = folded(stacked.get(path, path))
            field = layout.field_of(side, joint)
            name = ".".join(leaf.path) if isinstance(leaf, Leaf) else leaf
            if not isinstance(leaf, Leaf):
                entry = FieldProfile(side, name, unused=EMPTY)
            elif reasons := [reason for prefix, reason in left_out[side].items() if is_under(path, [prefix])]:
                entry = FieldProfile(side, name, unused=reasons[0])
            elif field is None or (joint not in fields and role_of(leaf, rows.filled) is not Role.EVIDENCE):
                entry = FieldProfile(side, name, unused=REASONS[role_of(leaf, rows.filled)])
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
    hearing = Hearing(reading, Docket.of(corpus, *corpus.candidates))
    logits = hear(hearing)
    offsets, fields, features = Round(hearing, logits).exhibits(hearing.sample).cells
    of_pair = np.repeat(sigmoid(logits[hearing.sample]) * hearing.sample_weights, np.diff(offsets[::2]))
    return hearing.links.strength, np.bincount(fields, of_pair * features[:, AT.found_weight] ** 2, count)
