"""Rows in groups that only grow, and never into one that the rules forbid: a union-find that knows the rules."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gemsql.matching.entities.rules import Reason, Rules
from gemsql.runtime.kernels import inlined, kernel

# Rows that share a value try this many of the groups that the rules have already kept apart among them.
MAX_RIVAL_GROUPS = 1000
NONE = -1
_ALLOWED, _DECISION, _SPLIT_ON, _SOURCES = map(
    int, (Reason.SCORE, Reason.DECISION, Reason.SPLIT_ON, Reason.DISTINCT_SOURCES)
)


class _State(NamedTuple):
    """All but `parent` is kept up to date at a group's root only.

    `values` has a group's value of each split_on column. Where decisions gave it several, it is below NONE, and they
    are listed in `mixed`. `sources` has a bit for each distinct source. `previous` is one earlier cluster among its
    rows. The rows that it was decided to differ from are a ring through `next_enemy`, entered at `first_enemy`.
    """

    parent: np.ndarray
    values: np.ndarray
    mixed: np.ndarray
    sources: np.ndarray
    previous: np.ndarray
    first_enemy: np.ndarray
    next_enemy: np.ndarray
    enemies: np.ndarray


class Groups:
    """It starts with the rows that decisions put together. Two earlier clusters merge only at a score of `clear`."""

    def __init__(self, count: int, rules: Rules | None = None, clear: float = 0.0) -> None:
        rules, self._clear = rules or Rules(), clear
        a, b, is_match = rules.decisions
        roots = components(count, a[is_match], b[is_match]) if is_match.any() else np.arange(count)
        previous = np.full(count, NONE)
        if rules.previous is not None:
            np.maximum.at(previous, roots, rules.previous)
        owners, enemies = np.append(a[~is_match], b[~is_match]), np.append(b[~is_match], a[~is_match])
        (values, mixed), sources = _split_values(roots, rules), _source_bits(roots, rules.sources)
        first_enemy, next_enemy = _rings(roots[owners], count)
        self._state = _State(roots, values, mixed, sources, previous, first_enemy, next_enemy, enemies)

    def roots(self) -> np.ndarray:
        return np.asarray(_roots(self._state.parent))

    def until_settled(self) -> Iterator[None]:
        """Yields once, or for as long as groups merge if decisions gave one several values of a split_on column.

        Two groups that differ in such values can both join that one, so a refusal is then not final.
        """
        while len(self._state.mixed):
            before = self.roots()
            yield
            if np.array_equal(before, self.roots()):
                return
        yield

    def conflicts(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        """The `Reason` that keeps each pair's groups apart; SCORE where none does."""
        return np.asarray(_conflicts(self._state, a, b))

    def allows(self, a: np.ndarray, b: np.ndarray, scores: np.ndarray) -> np.ndarray:
        return np.asarray(_join(self._state, a, b, scores >= self._clear, False))

    def join(self, a: np.ndarray, b: np.ndarray, scores: np.ndarray | None = None) -> np.ndarray:
        """Merges each pair's groups in turn where that is allowed, and says which pairs are then together."""
        return np.asarray(
            _join(self._state, a, b, np.ones(len(a), bool) if scores is None else scores >= self._clear, True)
        )

    def connect(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        """Merges each pair's groups in turn, whatever the rules, and says which pairs were not yet together."""
        return np.asarray(_connect(self._state, a, b))

    def join_equals(self, rows: np.ndarray, codes: np.ndarray) -> np.ndarray:
        """Merges rows of one code, which must stand together. Gives the row that each joined, or else their first."""
        return np.asarray(_join_equals(self._state, rows, codes))


def components(count: int, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """For each item, the lowest one that pairs lead to."""
    groups = Groups(count)
    groups.connect(a, b)
    return groups.roots()


def _split_values(roots: np.ndarray, rules: Rules) -> tuple[np.ndarray, np.ndarray]:
    values, mixed = np.full((len(roots), len(rules.split_on)), NONE), [np.empty(0, np.int64)]
    for place, column in enumerate(rules.split_on):
        owners = roots[column.rows]
        values[owners, place] = column.codes
        is_mixed = np.isin(owners, owners[values[owners, place] != column.codes])
        marks = owners[is_mixed] * len(rules.split_on) + place
        values[owners[is_mixed], place] = NONE - 1 - marks
        mixed.append(marks << 32 | column.codes[is_mixed])
    return values, np.unique(np.concatenate(mixed))


def _source_bits(roots: np.ndarray, sources: np.ndarray | None) -> np.ndarray:
    if sources is None:
        return np.zeros((len(roots), 0), np.int64)
    rows = np.flatnonzero(sources >= 0)
    bits = np.zeros((len(roots), sources.max(initial=0) // 64 + 1), np.int64)
    np.bitwise_or.at(bits, (roots[rows], sources[rows] // 64), 1 << sources[rows] % 64)
    return bits


@kernel
def _rings(owners: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    first, following = np.full(count, NONE), np.arange(len(owners))
    for entry, owner in enumerate(owners):
        if first[owner] == NONE:
            first[owner] = entry
        else:
            following[entry], following[first[owner]] = following[first[owner]], entry
    return first, following


@inlined
def _find(parent: np.ndarray, row: int) -> int:
    while parent[row] != row:
        parent[row] = parent[parent[row]]
        row = parent[row]
    return row


@kernel
def _roots(parent: np.ndarray) -> np.ndarray:
    roots = np.empty_like(parent)
    for row in range(len(parent)):
        roots[row] = _find(parent, row)
    return roots


@kernel
def _conflict(state: _State, a: int, b: int) -> int:
    """Of two different roots."""
    if state.first_enemy[a] != NONE and state.first_enemy[b] != NONE:
        entry = state.first_enemy[a]
        while True:
            if _find(state.parent, state.enemies[entry]) == b:
                return _DECISION
            entry = state.next_enemy[entry]
            if entry == state.first_enemy[a]:
                break
    for column in range(state.values.shape[1]):
        low, high = state.values[a, column], state.values[b, column]
        low, high = min(low, high), max(low, high)
        if low == high or NONE in (low, high):
            continue
        if low > NONE or high < NONE:
            return _SPLIT_ON
        wanted = (NONE - 1 - low) << 32 | high
        place = np.searchsorted(state.mixed, wanted)
        if place == len(state.mixed) or state.mixed[place] != wanted:
            return _SPLIT_ON
    for word in range(state.sources.shape[1]):
        if state.sources[a, word] & state.sources[b, word]:
            return _SOURCES
    return _ALLOWED


@kernel
def _merge(state: _State, a: int, b: int) -> None:
    root, other = min(a, b), max(a, b)
    state.parent[other] = root
    for column in range(state.values.shape[1]):
        if state.values[root, column] == NONE or state.values[other, column] < NONE:
            state.values[root, column] = state.values[other, column]
    for word in range(state.sources.shape[1]):
        state.sources[root, word] |= state.sources[other, word]
    state.previous[root] = max(state.previous[root], state.previous[other])
    ours, theirs = state.first_enemy[root], state.first_enemy[other]
    if ours == NONE:
        state.first_enemy[root] = theirs
    elif theirs != NONE:
        state.next_enemy[ours], state.next_enemy[theirs] = state.next_enemy[theirs], state.next_enemy[ours]


@kernel
def _conflicts(state: _State, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    reasons = np.zeros(len(a), np.int8)
    for pair in range(len(a)):
        i, j = _find(state.parent, a[pair]), _find(state.parent, b[pair])
        if i != j:
            reasons[pair] = _conflict(state, i, j)
    return reasons


@kernel
def _join(state: _State, a: np.ndarray, b: np.ndarray, is_clear: np.ndarray, for_real: bool) -> np.ndarray:
    together = np.ones(len(a), np.bool_)
    for pair in range(len(a)):
        i, j = _find(state.parent, a[pair]), _find(state.parent, b[pair])
        if i != j:
            were_apart = NONE != state.previous[i] != state.previous[j] != NONE
            together[pair] = (is_clear[pair] or not were_apart) and _conflict(state, i, j) == _ALLOWED
            if together[pair] and for_real:
                _merge(state, i, j)
    return together


@kernel
def _connect(state: _State, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    is_needed = np.empty(len(a), np.bool_)
    for pair in range(len(a)):
        i, j = _find(state.parent, a[pair]), _find(state.parent, b[pair])
        is_needed[pair] = i != j
        if i != j:
            _merge(state, i, j)
    return is_needed


@kernel
def _join_equals(state: _State, rows: np.ndarray, codes: np.ndarray) -> np.ndarray:
    partners, rivals, count = np.empty_like(rows), np.empty(MAX_RIVAL_GROUPS, np.int64), 0
    for place, row in enumerate(rows):
        if place == 0 or codes[place] != codes[place - 1]:
            rivals[0], partners[place], count = row, row, 1
            continue
        own, is_placed, partners[place] = _find(state.parent, row), False, rivals[0]
        for rival in rivals[:count]:
            other = _find(state.parent, rival)
            if other == own or _conflict(state, own, other) == _ALLOWED:
                if other != own:
                    _merge(state, own, other)
                partners[place], is_placed = rival, True
                break
        if not is_placed:
            count = min(count + 1, MAX_RIVAL_GROUPS)
            rivals[count - 1] = row
    return partners
