"""Everything that the judge reads about some candidate pairs, in the light of their own tables."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gemsql.matching.compare.cell_evidence import CELL_FEATURES, VERDICTS, Cells, Tables, describe_cells
from gemsql.matching.compare.features import OF_KIND, WHOLE, whole_records
from gemsql.matching.compare.field_kinds import FieldKinds, find_kinds
from gemsql.matching.compare.word_alignment import align_words
from gemsql.matching.compare.word_habits import PairWeights, find_habits
from gemsql.matching.compare.word_links import find_links
from gemsql.matching.compare.words import Words, split_words
from gemsql.matching.scoring import standing
from gemsql.matching.scoring.docket import Docket
from gemsql.matching.scoring.field_habits import FIELD_FEATURES, FieldHabits
from gemsql.matching.scoring.standing import Beliefs, among_groups, among_neighbours
from gemsql.matching.search.corpus import Corpus
from gemsql.matching.search.tokens import KIND_NAMES

# Fields are linked, and then described, from about this many pairs.
LINKING_PAIRS, SAMPLE_PAIRS = 1500, 4000
# The judge was fitted on few larger tables, and should not guess at what size means beyond.
LARGEST_SIDE = 3000
NUMERIC_KINDS = ("date", "number", "quantity", "identifier")

_SHARED = [f"{kind}.{name}" for kind in KIND_NAMES for name in OF_KIND if not name.endswith(("_a", "_b"))]
_OWN = [f"{kind}.{name}" for kind in KIND_NAMES for name in ("covers", "rarest_only")]
_RIVAL = ("gram.cosine", "word.covers_a", "word.covers_b", "word.rarest_only_a", "word.rarest_only_b", "code.conflict")
RECORD_FEATURES = (
    *_OWN,
    *(f"rival.{name}" for name in _RIVAL),
    *("words", "copies", "side_size", "declared"),
    *(f"{ranking}.{name}" for ranking in ("cosine", "belief") for name in standing.OF_RANKING),
    *standing.OF_BELIEF,
)
PAIR_FEATURES = (
    *_SHARED,
    "cosine",
    "logit",
    "belief",
    "nearness",
    "is_one_table",
    *standing.OF_NEIGHBOURS,
    *(f"groups.{name}" for name in standing.OF_GROUPS),
)
FEATURES = {"cells": CELL_FEATURES, "fields": FIELD_FEATURES, "records": RECORD_FEATURES, "pairs": PAIR_FEATURES}


class Exhibits(NamedTuple):
    """The judge's input for some pairs. `records` has two rows a pair; `fields` is shared by all."""

    cells: Cells
    fields: np.ndarray
    records: np.ndarray
    pairs: np.ndarray


@dataclass(frozen=True)
class Reading:
    """A corpus as the judge reads it, whichever pairs are heard.

    `exclusive` says whether a left, and a right, record has at most one partner, if the user said so.
    """

    corpus: Corpus
    exclusive: tuple[bool, bool] | None = None

    @cached_property
    def kinds(self) -> FieldKinds:
        return find_kinds(self.corpus.encoded.records, self.corpus.draws)

    @cached_property
    def words(self) -> Words:
        return split_words(self.kinds.canonical(self.corpus.encoded.records), self.kinds.kinds, self.corpus.left_count)


class Hearing:
    """A docket's pairs with their words aligned, which every round shares."""

    def __init__(self, reading: Reading, docket: Docket) -> None:
        self.reading, self.graph, self.whole = reading, docket.graph, docket.whole
        self.cosines = docket.neighbours(reading.corpus.is_one_table)
        self.opening, corpus, cosines = docket.opening, reading.corpus, docket.cosines.scores
        a, b, focus = *self.graph[:2], np.logical_or(*self.graph.populations)
        first_a, first_b = (self.cosines.leading[own, 0] + 1e-6 for own in (a, b))
        self.nearness = cosines * (cosines / np.minimum(first_a, first_b)) ** 3
        self.is_nearest = cosines * ((cosines / first_a) ** 30 + (cosines / first_b) ** 30) / 2

        in_focus = (focus[a].astype(np.float32) + focus[b]) / 2
        draws = (corpus.draws[a] + corpus.draws[b]) % 1
        linking, weights = _sample(in_focus * self.is_nearest * cosines, draws, LINKING_PAIRS)
        weights *= (self.is_nearest * cosines)[linking]
        self.links = find_links(reading.words, reading.kinds, a[linking], b[linking], weights)
        is_numeric = np.array([kind.name in NUMERIC_KINDS for kind in reading.kinds.kinds])
        alignment = align_words(reading.words, self.links.strength, a, b)
        self.tables = Tables(reading.words, self.links, alignment, is_numeric, corpus.is_one_table)
        self.sample, self.sample_weights = _sample(in_focus * (self.nearness + 0.02), draws, SAMPLE_PAIRS)
        self.field_habits: FieldHabits | None = None
        self._rival_features = np.zeros((len(a), 2, len(_RIVAL)), np.float32)
        self._has_rival_features = np.full(len(a), corpus.is_one_table)

    def rival_features(self, pairs: np.ndarray) -> np.ndarray:
        """How like the partner each record's best other candidate is: a duplicate of it, a sibling or a stranger."""
        new = pairs[~self._has_rival_features[pairs]]
        for side in (0, 1) if len(new) else ():
            rivals, partners = self.cosines.rivals(side, new), self.graph.ends(1 - side)
            own, rivals = new[rivals >= 0], rivals[rivals >= 0]
            features = whole_records(self.reading.corpus.encoded, partners[rivals], partners[own])
            self._rival_features[own, side] = features[:, WHOLE.columns(_RIVAL)]
        self._has_rival_features[new] = True
        return np.asarray(self._rival_features[pairs])


def _sample(importance: np.ndarray, draws: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """Pairs, and how many each stands for. Weights fade at the edge, so that one more row moves them only a little."""
    chances = np.minimum(importance * min(size / (importance.sum() + 1e-9), 8), 1)
    chosen = np.flatnonzero(draws < 1.2 * chances)
    fading = np.minimum(3 - 2.5 * draws[chosen] / chances[chosen], 1)
    return chosen, fading / chances[chosen]


class Round:
    """A hearing, given what the round before believed."""

    def __init__(self, hearing: Hearing, logits: np.ndarray) -> None:
        self._hearing, self._beliefs = hearing, Beliefs(hearing.graph, logits)
        belief, sample, drawn = self._beliefs.belief, hearing.sample, hearing.sample_weights
        self._weights = PairWeights(belief, hearing.nearness, hearing.cosines.scores)
        self._habits = find_habits(hearing.reading.words, hearing.links, hearing.tables.alignment, self._weights)
        if hearing.field_habits is None:
            self._surprises = np.zeros((len(hearing.links.strength), 2, len(VERDICTS)), np.float32)
            hearing.field_habits = FieldHabits(self._cells(sample), drawn, hearing.reading.kinds.traits)
        self.fields, self._surprises = hearing.field_habits.features(
            belief[sample], hearing.nearness[sample], hearing.is_nearest[sample]
        )
        self._groups = among_groups(hearing.graph, self._habits.groups, belief)
        self._rankings = hearing.cosines, self._beliefs.ranking
        self._surveys = [[ranking.survey(side, belief) for ranking in self._rankings] for side in (0, 1)]

    def _cells(self, pairs: np.ndarray) -> Cells:
        records = self._hearing.reading.corpus.encoded.records
        return describe_cells(self._hearing.tables, records, self._habits, self._weights, self._surprises, pairs)

    def exhibits(self, pairs: np.ndarray) -> Exhibits:
        hearing, beliefs = self._hearing, self._beliefs
        reading, corpus, whole = hearing.reading, hearing.reading.corpus, hearing.whole(pairs)
        records, rivals = np.empty((2, len(RECORD_FEATURES), len(pairs)), np.float32), hearing.rival_features(pairs)
        for side in (0, 1):
            own, (start, stop) = hearing.graph.ends(side)[pairs], corpus.side_range(side)
            columns = [
                *whole[:, WHOLE.columns(f"{name}_{'ab'[side]}" for name in _OWN)].T,
                *rivals[:, side].T,
                np.log1p(reading.words.offsets[own + 1] - reading.words.offsets[own]) / 3,
                np.minimum(np.log(corpus.copies[own]), 2) / 2,
                np.log(min(stop - start, LARGEST_SIDE)) / 8,
                0 if reading.exclusive is None else 1 if reading.exclusive[side] else -1,
                *self._rankings[0].features(side, pairs, self._surveys[side][0]),
                *self._rankings[1].features(side, pairs, self._surveys[side][1]),
                *beliefs.features(side, pairs),
            ]
            for place, column in enumerate(columns):
                records[side, place] = column
        own = [part[pairs] for part in (hearing.cosines.scores, beliefs.logits, beliefs.belief, hearing.nearness)]
        neighbours = among_neighbours(hearing.graph, hearing.cosines, beliefs.belief, pairs)
        mode = np.full(len(pairs), corpus.is_one_table)
        shared = np.column_stack([whole[:, WHOLE.columns(_SHARED)], *own, mode, neighbours, self._groups[pairs]])
        return Exhibits(
            self._cells(pairs), self.fields, np.ascontiguousarray(records.transpose(2, 0, 1)), shared.astype(np.float32)
        )
