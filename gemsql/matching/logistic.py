"""Logistic regression that starts from a prior. scikit-learn has no prior mean, and takes a second to import."""

import numpy as np

MAX_STEPS = 25
TOLERANCE = 1e-3


def sigmoid(logits: np.ndarray) -> np.ndarray:
    return np.asarray(0.5 + 0.5 * np.tanh(0.5 * logits))


def logit(probabilities: np.ndarray) -> np.ndarray:
    clipped = np.clip(probabilities, 1e-9, 1 - 1e-9)
    return np.asarray(np.log(clipped / (1 - clipped)))


def linear(coefficients: np.ndarray, features: np.ndarray) -> np.ndarray:
    """The last coefficient is the intercept. einsum, unlike BLAS, sums each row the same way in any batch."""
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
    penalty = np.broadcast_to(stiffness, prior.shape)

    def loss(coefficients: np.ndarray) -> tuple[float, np.ndarray]:
        logits = design @ coefficients + offset
        errors = np.logaddexp(0, logits) - targets * logits
        return float(weights @ errors + penalty @ (coefficients - prior) ** 2 / 2), logits

    coefficients = np.array(prior if start is None else start, np.float64)
    current, logits = loss(coefficients)
    for _ in range(MAX_STEPS):
        p = sigmoid(logits)
        gradient = (weights * (p - targets)) @ design + penalty * (coefficients - prior)
        curvature = weights * p * (1 - p)
        active = curvature > 1e-5
        scaled = design[active] * np.sqrt(curvature[active])[:, None]
        step = np.linalg.solve(scaled.T @ scaled + np.diag(penalty), gradient)
        if gradient @ step < TOLERANCE:
            break
        while (trial := loss(coefficients - step))[0] > current:
            step /= 2
        coefficients, (current, logits) = coefficients - step, trial
    # Rounded, so that the last bits of a threaded sum cannot reach the scores.
    return coefficients.round(6)
