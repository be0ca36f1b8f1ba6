"""Which tasks each row goes to, such that two rows that pass the gate always meet in one.

Signatures are hashed to slots, and slots are packed into groups. A row goes to the groups of its signatures. A group
that is too large, as a hot signature makes it, is cut into a grid: each part of its left rows meets each part of its
right rows in a task of its own. So no pair is lost, and no task is large.
"""

from dataclasses import dataclass

import numpy as np

from gemsql.matching.search.index import Signatures

SLOT_BITS = 16
ROWS_PER_TASK = 100_000


def slots_of(signatures: Signatures, floor: float) -> tuple[np.ndarray, np.ndarray]:
    """The row and slot of every signature that could be the rarest one shared by a pair that passes the gate.

    All that such a pair shares lies in that signature and the commoner ones, so they must hold `floor` of the row's
    length. This spares the commonest signatures the shuffle.
    """
    rows = np.repeat(np.arange(len(signatures.norms)), np.diff(signatures.offsets))
    order = np.lexsort((signatures.ids, signatures.weights, rows))
    totals = np.append(0, np.cumsum(signatures.weights[order].astype(np.int64) ** 2))
    needed = totals[1:] - totals[signatures.offsets[rows]] >= (floor * signatures.norms[rows]) ** 2
    return rows[needed], signatures.ids[order[needed]] >> (32 - SLOT_BITS)


@dataclass(frozen=True)
class Routes:
    """`parts[side, group]` is how many parts that side of the group is cut into."""

    group_of_slot: np.ndarray
    parts: np.ndarray

    def tasks(self, side: int, rows: np.ndarray, slots: np.ndarray, hashes: np.ndarray) -> tuple[np.ndarray, ...]:
        """A row and a task for every copy to send. A row's hash chooses its part."""
        groups = self.parts.shape[1]
        rows, group = np.divmod(np.unique(rows * groups + self.group_of_slot[slots]), groups)
        copies = self.parts[1 - side, group]
        rows, group = np.repeat(rows, copies), np.repeat(group, copies)
        own = hashes[rows] % self.parts[side, group]
        other = np.arange(len(rows)) - np.repeat(np.cumsum(copies) - copies, copies)
        left, right = (other, own) if side else (own, other)
        return rows, (left * self.parts[1, group] + right) * groups + group


def plan_routes(rows: np.ndarray, slot_sizes: np.ndarray) -> Routes:
    """From each side's number of rows, and its number of signatures in each slot."""
    # A row has tens of signatures. Until a side fills that many tasks, one large grid makes fewer copies.
    one_grid = _parts(rows)
    if rows @ one_grid[::-1] <= slot_sizes.sum():
        return Routes(np.zeros(slot_sizes.shape[1], np.int64), one_grid[:, None])
    load = slot_sizes.max(axis=0)
    group_of_slot = (np.cumsum(load) - load) // ROWS_PER_TASK
    sizes = np.stack([np.bincount(group_of_slot, side) for side in slot_sizes])
    return Routes(group_of_slot, _parts(sizes))


def _parts(sizes: np.ndarray) -> np.ndarray:
    return np.asarray(np.maximum(np.rint(sizes / ROWS_PER_TASK), 1), np.int64)
