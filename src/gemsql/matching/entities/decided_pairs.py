"""What decisions settle in a join, through any chain of them."""

import numpy as np

from gemsql.matching.entities.groups import Groups
from gemsql.matching.entities.resolution import Links
from gemsql.matching.entities.rules import Decisions, Reason, Rules
from gemsql.matching.search.pairs import expand_pairs


class DecidedPairs:
    """Rows are numbered through both tables, except in `decisions`."""

    def __init__(self, left_count: int, count: int, decisions: Decisions) -> None:
        a, b, is_match = decisions = decisions._replace(b=decisions.b + left_count)
        self._left_count, self._groups = left_count, Groups(count, Rules(decisions=decisions))
        self._roots = self._groups.roots()
        self.is_named, self._is_matched = np.zeros((2, count), bool)
        self.is_named[a] = self.is_named[b] = self._is_matched[a[is_match]] = self._is_matched[b[is_match]] = True

    def matches(self) -> Links:
        """Every left row with every right row that it was decided to equal."""
        rows = np.flatnonzero(self._is_matched)
        # A root is its group's lowest row, and so a left one. The right rows go by the number after it.
        sides = 2 * self._roots[rows] + (rows >= self._left_count)
        rows, groups = rows[np.argsort(sides, kind="stable")], 2 * np.unique(self._roots[rows])
        a, b, _ = expand_pairs(groups, groups + 1, np.sort(sides), 0)
        return Links(rows[a], rows[b], np.ones(len(a)))

    def leaves_open(self, a: np.ndarray, b: np.ndarray, exclusive: tuple[bool, bool]) -> np.ndarray:
        """Whether scores may still decide each pair."""
        is_taken = (self._is_matched[a] & exclusive[0]) | (self._is_matched[b] & exclusive[1])
        is_open = (self._roots[a] != self._roots[b]) & (self._groups.conflicts(a, b) == Reason.SCORE)
        return np.asarray(is_open & ~is_taken)
