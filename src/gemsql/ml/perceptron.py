"""A small neural network that gives a probability: fitted by scikit-learn, kept as arrays, and run by NumPy."""

from collections.abc import Sequence

import numpy as np

from gemsql.ml.logistic import sigmoid
from gemsql.runtime.background import checkpoint

HIDDEN = (64, 32)
# A fit takes this many passes over the examples, within these limits on its steps.
BATCH, EPOCHS, STEPS = 256, 20, (1000, 10_000)
LEARNING_RATE, DECAY = 0.003, 0.01


def fit_perceptron(features: np.ndarray, targets: np.ndarray) -> list[np.ndarray]:
    """Each layer's weights, with its biases as the last row. They are the mean over the second half of the fit."""
    from sklearn.neural_network import MLPClassifier
    from threadpoolctl import threadpool_limits  # Comes with scikit-learn.

    # Few examples are repeated, so that a pass has enough steps.
    repeats = max(1, BATCH * STEPS[0] // EPOCHS // len(targets))
    features, targets = np.tile(features, (repeats, 1)), np.tile(targets, repeats)
    network = MLPClassifier(HIDDEN, alpha=DECAY, batch_size=BATCH, learning_rate_init=LEARNING_RATE, random_state=0)
    epochs, seen = int(np.clip(BATCH * STEPS[1] // len(targets), 2, EPOCHS)), []
    with threadpool_limits(1):
        for _ in range(epochs):
            checkpoint()
            network.partial_fit(features, targets, classes=[False, True])
            seen.append([np.vstack(layer) for layer in zip(network.coefs_, network.intercepts_, strict=True)])
    return [np.mean(layers, axis=0, dtype=np.float32) for layers in zip(*seen[epochs // 2 :], strict=True)]


def probabilities(layers: Sequence[np.ndarray], features: np.ndarray) -> np.ndarray:
    values = features.astype(np.float64)
    for layer in layers[:-1]:
        values = np.maximum(values @ layer[:-1] + layer[-1], 0)
    return sigmoid(values @ layers[-1][:-1, 0] + layers[-1][-1, 0])
