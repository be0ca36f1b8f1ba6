import numpy as np
import pytest
from scipy import sparse

pytest.importorskip("pyspark")

from gemsql.bindings.spark import routing
from gemsql.matching.search.index import Index, Signatures

ROWS, FLOOR = 1500, 0.3
HOT = 7


def signatures(rng):
    """Each row has five random signatures, and one row in five also has the same hot one."""
    tokens = [np.append(rng.choice(np.arange(10, 3000), 5, False), [HOT] * (row % 5 == 0)) for row in range(ROWS)]
    offsets, flat = np.cumsum([0, *map(len, tokens)]), np.concatenate(tokens).astype(np.uint32)
    weights = np.where(flat == HOT, 90, 10 + flat % 80).astype(np.uint8)
    norms = np.sqrt(np.add.reduceat(weights.astype(float) ** 2, offsets[:-1]) + 1)
    return Signatures(offsets, flat * np.uint32(2654435761), weights, norms)


@pytest.mark.parametrize(("rows_per_task", "by_signature"), [(40, True), (600, False)])
def test_pairs_that_pass_the_gate_meet_and_tasks_stay_small(monkeypatch, rows_per_task, by_signature):
    monkeypatch.setattr(routing, "ROWS_PER_TASK", rows_per_task)
    rng = np.random.default_rng(0)
    sides = signatures(rng), signatures(rng)
    slots = [routing.slots_of(side, FLOOR) for side in sides]
    sizes = np.stack([np.bincount(found, minlength=2**routing.SLOT_BITS) for _, found in slots])
    routes = routing.plan_routes(np.array([ROWS, ROWS]), sizes)
    copies = [routes.tasks(side, *slots[side], rng.integers(2**32, size=ROWS)) for side in (0, 1)]
    shape = (ROWS, max(tasks.max() for _, tasks in copies) + 1)
    left, right = (sparse.csr_array((np.ones(len(rows)), (rows, tasks)), shape) for rows, tasks in copies)
    a, b, _ = Index(sides[1]).search(sides[0], np.arange(ROWS), FLOOR)

    assert (routes.parts.shape[1] > 1) == by_signature
    assert sizes.sum() < 0.8 * sum(len(side.ids) for side in sides)
    assert len(a) > 10 * ROWS
    assert (left @ right.T).toarray()[a, b].all()
    assert max(left.sum(axis=0).max(), right.sum(axis=0).max()) <= 2 * rows_per_task
