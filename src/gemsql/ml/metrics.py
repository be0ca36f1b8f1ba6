"""Precision, recall and F1."""

from typing import NamedTuple

import numpy as np


class Counts(NamedTuple):
    found: int
    wrong: int
    missed: int

    @property
    def precision(self) -> float:
        return self.found / max(self.found + self.wrong, 1)

    @property
    def recall(self) -> float:
        return self.found / max(self.found + self.missed, 1)

    @property
    def f1(self) -> float:
        return 2 * self.found / max(2 * self.found + self.wrong + self.missed, 1)


def counts_at(predicted: np.ndarray, is_match: np.ndarray) -> Counts:
    return Counts(*(int(np.sum(part)) for part in (predicted & is_match, predicted & ~is_match, ~predicted & is_match)))


def log_loss(logits: np.ndarray, targets: np.ndarray) -> float:
    """The sum, in nats."""
    return float(np.sum(np.logaddexp(0, logits) - targets * logits))
