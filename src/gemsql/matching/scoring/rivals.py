"""How a pair stands against the other candidates of its two records."""

import numpy as np

from gemsql.runtime.kernels import kernel

ROUNDS = 8
MAX_LOGIT = 25.0
NO_RIVAL = -MAX_LOGIT
# How likely a further partner is, against the first, for a record that usually has one.
RARELY = 1e-4


def sharing_of(exclusive: tuple[bool, bool]) -> tuple[float, float]:
    return RARELY if exclusive[0] else 1.0, RARELY if exclusive[1] else 1.0


def best_rivals(a: np.ndarray, b: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each pair, the best score among the other pairs of record a, and of record b."""
    rival_a, rival_b = _best_rivals(a, b, scores.astype(np.float64), int(b.max(initial=0)) + 1)
    return rival_a, rival_b


def room(a: np.ndarray, b: np.ndarray, logits: np.ndarray, sharing: tuple[float, float]) -> tuple[np.ndarray, ...]:
    """The log-odds that each pair loses to the rivals of a, and of b: 0 when that record is free.

    This is belief propagation on a matching in which a record's further partners are `sharing` times as likely as
    its first. A rival that is better off elsewhere takes nothing, and a second partner with overwhelming evidence
    still gets through.
    """
    odds = np.exp(np.clip(logits, -MAX_LOGIT, MAX_LOGIT), dtype=np.float64)
    return tuple(np.log(part) for part in _propagate(a, b, odds, *map(float, sharing), int(b.max(initial=0)) + 1))


@kernel
def _best_rivals(a: np.ndarray, b: np.ndarray, scores: np.ndarray, records: int) -> tuple[np.ndarray, np.ndarray]:
    top = np.full((records, 2), NO_RIVAL)
    for pair in range(len(a)):
        for record in (a[pair], b[pair]):
            top[record, 1] = max(top[record, 1], min(top[record, 0], scores[pair]))
            top[record, 0] = max(top[record, 0], scores[pair])
    rival_a, rival_b = np.empty(len(a)), np.empty(len(a))
    for pair in range(len(a)):
        rival_a[pair] = top[a[pair], np.int64(scores[pair] >= top[a[pair], 0])]
        rival_b[pair] = top[b[pair], np.int64(scores[pair] >= top[b[pair], 0])]
    return rival_a, rival_b


@kernel
def _propagate(
    a: np.ndarray, b: np.ndarray, odds: np.ndarray, sharing_a: float, sharing_b: float, records: int
) -> tuple[np.ndarray, np.ndarray]:
    free_a, free_b, demand = np.ones(len(a)), np.ones(len(a)), np.empty(records)
    for step in range(2 * ROUNDS):
        own, mine, theirs, sharing = (a, free_a, free_b, sharing_a) if step % 2 else (b, free_b, free_a, sharing_b)
        demand[:] = 0
        for pair in range(len(a)):
            demand[own[pair]] += odds[pair] * theirs[pair]
        for pair in range(len(a)):
            others = max(demand[own[pair]] - odds[pair] * theirs[pair], 0.0)
            mine[pair] = (1 + sharing * others) / (1 + others)
    return free_a, free_b
