"""Reads a labels table that must be obeyed."""

from collections import defaultdict

import numpy as np

from gemsql.errors import GemsqlError
from gemsql.inputs.keys import Key
from gemsql.inputs.labels import read_labels
from gemsql.inputs.tables import Table
from gemsql.matching.entities.groups import components
from gemsql.matching.entities.rules import Decisions

SHOWN_STEPS = 12


def read_decisions(table: Table | None, keys: list[Key]) -> Decisions:
    if table is None:
        return Decisions()
    rows = read_labels(table, keys, may_be_gone=True)[0]
    decisions = Decisions(rows.left, rows.right, rows.is_match)
    check_consistent(decisions, keys, table.title)
    return decisions


def check_consistent(decisions: Decisions, keys: list[Key], title: str) -> None:
    # With two tables, the right one's rows are numbered after the left's.
    shift = len(keys[0].table.rows) * (len(keys) - 1)
    a, b, is_match = decisions._replace(b=decisions.b + shift)
    roots = components(shift + len(keys[-1].table.rows), a[is_match], b[is_match])
    if len(wrong := np.flatnonzero(~is_match & (roots[a] == roots[b]))):
        chain = _chain(a[is_match], b[is_match], int(a[wrong[0]]), int(b[wrong[0]]))
        names = [str(keys[0].text[row] if row < shift else keys[-1].text[row - shift]) for row in chain]
        steps = names if len(names) <= SHOWN_STEPS else [*names[: SHOWN_STEPS - 1], "…", names[-1]]
        because = f"also that {' = '.join(steps)}" if len(names) > 1 else "they are one row"
        raise GemsqlError(
            f"{title} contradicts itself: it says that {names[0]} and {names[-1]} differ, but {because}. "
            "Delete the wrong decision."
        )


def _chain(a: np.ndarray, b: np.ndarray, start: int, end: int) -> list[int]:
    """The fewest pairs that lead from one row to the other."""
    partners = defaultdict(list)
    for one, other in zip(np.append(a, b).tolist(), np.append(b, a).tolist(), strict=True):
        partners[one].append(other)
    leads_to, queue = {end: end}, [end]
    for row in queue:
        fresh = [other for other in partners[row] if other not in leads_to]
        leads_to |= dict.fromkeys(fresh, row)
        queue += fresh
    chain = [start]
    while chain[-1] != end:
        chain.append(leads_to[chain[-1]])
    return chain
