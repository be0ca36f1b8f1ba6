"""Logistic regression that starts from a prior. scikit-learn has no prior mean, and takes a second to import.

Nothing here calls BLAS: on a busy machine its threads make a fit ten times slower, and they change the last bits.
"""

import numpy as np

from gemsql.runtime.kernels import kernel

MAX_STEPS = 25
TOLERANCE = 1e-3


def sigmoid(logits: np.ndarray) -> np.ndarray:
    return np.asarray(0.5 + 0.5 * np.tanh(0.5 * logits))


def logit(probabilities: np.ndarray) -> np.ndarray:
    clipped = np.clip(probabilities, 1e-9, 1 - 1e-9)
    return np.asarray(np.log(clipped / (1 - clipped)))


def linear(coefficients: np.ndarray, features: np.ndarray) -> np.ndarray:
    """The last coefficient is the intercept. Each row is summed the same way in any batch."""
    return np.asarray(np.einsum("ij,j->i", features, coefficients[:-1].astype(features.dtype)) + coefficients[-1])


def fit_logistic(
    features: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    prior: np.ndarray,
    stiffness: np.ndarray | float,
    offset: np.ndarray | float = 0.0,
    start: np.ndarray | None = None,
) -> np.ndarray:
    """Newton's method on the weighted log loss plus `stiffness / 2 * (coefficients - prior)²`. Targets may be soft."""
    design = np.column_stack([features, np.ones(len(features))])
    penalty = np.zeros(len(prior)) + stiffness

    def loss(coefficients: np.ndarray) -> tuple[float, np.ndarray]:
        logits = np.einsum("ij,j->i", design, coefficients) + offset
        errors = np.logaddexp(0, logits) - targets * logits
        return float(np.sum(weights * errors) + np.sum(penalty * (coefficients - prior) ** 2) / 2), logits

    coefficients = np.array(prior if start is None else start, np.float64)
    current, logits = loss(coefficients)
    for _ in range(MAX_STEPS):
        p = sigmoid(logits)
        gradient = np.einsum("i,ij->j", weights * (p - targets), design) + penalty * (coefficients - prior)
        curvature = weights * p * (1 - p)
        active = curvature > 1e-4
        scaled = design[active] * np.sqrt(curvature[active])[:, None]
        step = _newton_step(scaled, penalty, gradient)
        if gradient @ step < TOLERANCE:
            break
        while (trial := loss(coefficients - step))[0] > current:
            step /= 2
        coefficients, (current, logits) = coefficients - step, trial
    return coefficients.round(6)


@kernel
def _newton_step(rows: np.ndarray, penalty: np.ndarray, gradient: np.ndarray) -> np.ndarray:
    """Solves (rowsᵀ rows + diag(penalty)) step = gradient, by elimination on the lower triangle."""
    width = len(gradient)
    lower, step = np.zeros((width, width)), gradient.copy()
    for first in range(0, len(rows), 32):
        for i in range(width):
            total = lower[i]
            for row in range(first, min(first + 32, len(rows))):
                values, scale = rows[row], rows[row, i]
                if scale != 0:
                    for j in range(i + 1):
                        total[j] += scale * values[j]
    for i in range(width):
        lower[i, i] += penalty[i]
    column = np.empty(width)
    for k in range(width):
        for i in range(k + 1, width):
            column[i] = lower[i, k]
            factor = column[i] / lower[k, k]
            step[i] -= factor * step[k]
            for j in range(k + 1, i + 1):
                lower[i, j] -= factor * column[j]
    for k in range(width - 1, -1, -1):
        for i in range(k + 1, width):
            step[k] -= lower[i, k] * step[i]
        step[k] /= lower[k, k]
    return step
