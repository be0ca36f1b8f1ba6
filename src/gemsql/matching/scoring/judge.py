"""The probability of each candidate pair, with no labels, from networks that were fitted beforehand on many tasks.

Each round reads every open pair in the light of what the round before believed. tools/judge fits the weights.
"""

from dataclasses import dataclass
from functools import cache, cached_property
from importlib import resources
from typing import Any

import numpy as np

from gemsql.matching.compare.likely_groups import connect
from gemsql.matching.scoring.hearing import Exhibits, Hearing, Round
from gemsql.matching.scoring.standing import Ranking
from gemsql.runtime.kernels import in_chunks
from gemsql.runtime.sessions import open_session

PAIRS_AT_ONCE = 1024
# A pair whose log-odds are further from even than these is not heard again.
OPEN = (-8.0, 10.0)


@dataclass(frozen=True)
class Network:
    """`members` were fitted from different starts. Their mean errs less than any one of them."""

    members: tuple[bytes, ...]

    @cached_property
    def sessions(self) -> list[Any]:
        return [open_session(onnx, "cpu", threads=1) for onnx in self.members]

    def logits(self, exhibits: Exhibits) -> np.ndarray:
        (offsets, cell_fields, cells), sizes = exhibits.cells, np.diff(exhibits.cells.offsets)
        places = np.arange(max(sizes.max(), 1))
        # Past a record's last cell, `members` points to a row of zeros.
        members = np.where(places < sizes[:, None], offsets[:-1, None] + places, len(cells))
        inputs = exhibits._asdict() | {"cells": cells, "cell_fields": cell_fields, "members": members}
        return np.asarray(np.mean([session.run(None, inputs)[0] for session in self.sessions], axis=0))

    def hear(self, hearing: Hearing, logits: np.ndarray, pairs: np.ndarray) -> np.ndarray:
        """`logits`, with those of `pairs` judged anew."""
        if not len(pairs):
            return logits
        this, logits, _ = Round(hearing, logits), logits.astype(np.float32), self.sessions
        parts = in_chunks(lambda part: self.logits(this.exhibits(pairs[part])), len(pairs), PAIRS_AT_ONCE)
        logits[pairs] = np.concatenate(parts)
        return logits


@cache
def shipped_networks() -> tuple[Network, ...]:
    files = sorted((resources.files(__package__) / "weights").iterdir(), key=lambda file: file.name)
    rounds = ([file for file in files if file.name.startswith(f"round-{number}")] for number in (1, 2))
    return tuple(Network(tuple(file.read_bytes() for file in own)) for own in rounds)


def open_pairs(hearing: Hearing, logits: np.ndarray) -> np.ndarray:
    """Those in doubt, each record's best, and those that a chain of likely pairs would put together."""
    a, b, records, _ = hearing.graph
    is_open = np.append(logits > OPEN[0], False)
    best = Ranking(hearing.graph, logits, 1).top
    is_open[best] = np.append(logits, 0)[best] > 2 * OPEN[0]
    chains = connect(a[logits > -1], b[logits > -1], records)
    return np.flatnonzero((is_open[:-1] | (chains[a] == chains[b])) & (logits < OPEN[1]))


def hear(hearing: Hearing, decided: np.ndarray | None = None) -> np.ndarray:
    """The log-odds of the hearing's pairs. With `decided`, only those that are NaN there are judged."""
    first, second = shipped_networks()
    decided = np.full(len(hearing.opening), np.nan) if decided is None else decided
    is_asked = np.isnan(decided)
    logits = np.where(is_asked, first.hear(hearing, hearing.opening, np.flatnonzero(is_asked)), decided)
    pairs = open_pairs(hearing, logits)
    return second.hear(hearing, logits, pairs[is_asked[pairs]])
