"""Logistic regression on hashed features, one output for each column."""

import numpy as np

from gemsql.runtime.kernels import kernel

RATE = 0.25
BIAS = -5.0


@kernel
def log_odds(weights: np.ndarray, slots: np.ndarray) -> np.ndarray:
    out = np.full((len(slots), weights.shape[1]), BIAS, np.float32)
    for row in range(len(slots)):
        for slot in slots[row]:
            for column in range(weights.shape[1]):
                out[row, column] += weights[slot, column]
    return out


@kernel
def train_epoch(
    weights: np.ndarray,
    squares: np.ndarray,
    slots: np.ndarray,
    labels: np.ndarray,
    trust: np.ndarray,
    order: np.ndarray,
) -> None:
    """Adagrad. `trust` weighs each label."""
    totals = np.empty(weights.shape[1], np.float32)
    for row in order:
        totals[:] = BIAS
        for slot in slots[row]:
            for column in range(len(totals)):
                totals[column] += weights[slot, column]
        for column in range(len(totals)):
            if trust[row, column] == 0 or (totals[column] < -6 and not labels[row, column]):
                continue
            error = trust[row, column] * (1 / (1 + np.exp(-totals[column])) - labels[row, column])
            for slot in slots[row]:
                squares[slot, column] += error * error
                weights[slot, column] -= RATE * error / np.sqrt(squares[slot, column])
