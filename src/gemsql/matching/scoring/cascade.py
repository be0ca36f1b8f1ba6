"""The score of a pair on its own: gate, evidence, then PromptEM, each only for what the one before left open.

A score is a pure function of the two records and the model. Batch, order and threads cannot change it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gemsql.matching.compare.features import Comparison, compare
from gemsql.matching.compare.word_evidence import Lexicon
from gemsql.matching.scoring.prompt_stage import PromptStage
from gemsql.matching.search.encoded import Encoded, encode
from gemsql.matching.search.index import Signatures, concatenate_signatures, overlaps, sign
from gemsql.matching.search.tokens import Frequencies
from gemsql.ml.forest import Forest
from gemsql.ml.logistic import linear, sigmoid
from gemsql.records.fields import FieldLayout
from gemsql.records.records import Records
from gemsql.runtime.kernels import in_chunks

STAGES = ("gate", "evidence", "promptem")
GATE, EVIDENCE, PROMPT = range(3)


class Gate(NamedTuple):
    """A pair passes when its tokens of weight `cutoff` or more overlap by `floor`. A floor of 0 passes all."""

    cutoff: int
    floor: float


@dataclass(frozen=True)
class Prepared:
    """Records ready to be paired. `order` decides which of a pair is read first."""

    encoded: Encoded
    signatures: Signatures
    order: np.ndarray
    ranks: np.ndarray

    def __len__(self) -> int:
        return len(self.encoded)

    @staticmethod
    def concatenate(parts: Sequence[Prepared]) -> Prepared:
        if len(parts) == 1:
            return parts[0]
        return Prepared(
            Encoded.concatenate([part.encoded for part in parts]),
            concatenate_signatures([part.signatures for part in parts]),
            np.concatenate([part.order for part in parts]),
            np.concatenate([part.ranks for part in parts]),
        )


@dataclass(frozen=True)
class Cascade:
    """`calibration` maps the evidence's log-odds to the score's. Inside `band`, `blend` mixes in PromptEM's instead.

    `lean` tells the sides apart by their fields' lengths when their columns cannot. The evidence reads the features of
    `comparison`, and then those of `lexicon`, which a model of format 1 lacks.
    """

    layout: FieldLayout
    frequencies: Frequencies
    comparison: Comparison
    gate: Gate
    lean: np.ndarray
    evidence: Forest | None = None
    calibration: tuple[float, ...] = (1.0, 0.0)
    prompt: PromptStage | None = None
    band: tuple[float, ...] = (0.0, 0.0)
    blend: tuple[float, ...] = (0.0, 1.0, 0.0)
    lexicon: Lexicon | None = None

    def prepare(self, records: Records | Encoded) -> Prepared:
        encoded = records if isinstance(records, Encoded) else encode(records, self.frequencies)
        order = length_classes(encoded.records) @ self.lean
        return Prepared(encoded, sign(encoded, self.gate.cutoff), order, encoded.records.ranks())

    def passes_gate(self, left: Prepared, right: Prepared, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        if self.gate.floor == 0:
            return np.asarray((left.encoded.records.sizes()[a] > 0) & (right.encoded.records.sizes()[b] > 0))
        return overlaps(left.signatures, right.signatures, a, b) >= self.gate.floor

    def is_reversed(self, left: Prepared, right: Prepared, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        """Where the sides have the same columns, (a, b) and (b, a) are read in the same order."""
        later = np.where(
            left.order[a] == right.order[b], left.ranks[a] > right.ranks[b], left.order[a] > right.order[b]
        )
        return np.asarray(later & self.layout.is_symmetric)

    def features(self, left: Prepared, right: Prepared, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        back = self.is_reversed(left, right, a, b)
        features = np.empty((len(a), self.comparison.width), np.float32)
        features[~back] = compare(self.comparison, left.encoded, right.encoded, a[~back], b[~back])
        features[back] = compare(self.comparison, right.encoded, left.encoded, b[back], a[back])
        if self.lexicon is None:
            return features
        return np.hstack([features, self.lexicon.compare(*self.joined(left, right, a, b))])

    def score(self, left: Prepared, right: Prepared, a: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each pair's probability, and the stage that decided it."""
        scores, stages = np.zeros(len(a)), np.full(len(a), GATE)
        passed = np.flatnonzero(self.passes_gate(left, right, a, b))
        scores[passed], stages[passed] = self.score_passed(left, right, a[passed], b[passed])
        return scores, stages

    def score_passed(self, left: Prepared, right: Prepared, a: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, ...]:
        """`score`, for pairs that are known to pass the gate."""
        logits, prompted = self.ungated_logits(left, right, a, b)
        return sigmoid(logits).round(6), np.where(prompted, PROMPT, EVIDENCE)

    def ungated_logits(self, left: Prepared, right: Prepared, a: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, ...]:
        """Log-odds, and whether PromptEM had a part in them."""
        evidence = np.zeros(len(a))
        if (forest := self.evidence) is not None:
            parts = in_chunks(lambda s: forest.logits(self.features(left, right, a[s], b[s])), len(a), 4096)
            evidence = np.concatenate(parts)
        prompted = self.in_band(evidence)
        prompt = np.zeros(len(a))
        if self.prompt is not None and prompted.any():
            pairs = self.joined(left, right, a[prompted], b[prompted])
            prompt[prompted] = self.prompt.logits(self.layout.fields, self.frequencies, *pairs)
        return self.combine(evidence, prompt), prompted

    def in_band(self, evidence: np.ndarray) -> np.ndarray:
        return np.asarray((self.band[0] <= evidence) & (evidence <= self.band[1]) & (self.prompt is not None))

    def combine(self, evidence: np.ndarray, prompt: np.ndarray) -> np.ndarray:
        blended = linear(np.array(self.blend), np.column_stack([evidence, prompt]))
        return np.where(self.in_band(evidence), blended, self.calibration[0] * evidence + self.calibration[1])

    def joined(
        self, left: Prepared, right: Prepared, a: np.ndarray, b: np.ndarray
    ) -> tuple[Records, np.ndarray, np.ndarray]:
        """The pairs' records in one table, and each pair's places in it, in reading order."""
        (rows_a, first), (rows_b, second) = (np.unique(rows, return_inverse=True) for rows in (a, b))
        parts = [left.encoded.records.take(rows_a).compact(), right.encoded.records.take(rows_b).compact()]
        back, second = self.is_reversed(left, right, a, b), second + len(rows_a)
        return Records.concatenate(parts), np.where(back, second, first), np.where(back, first, second)


def length_classes(records: Records) -> np.ndarray:
    """The number of binary digits in each cell's length."""
    return np.frexp(records.ends - records.starts)[1].astype(np.int64)
