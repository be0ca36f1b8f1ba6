"""`gemsql.evaluate`."""

from typing import Any

import numpy as np
from duckdb import DuckDBPyConnection

from gemsql.api.task import read_task
from gemsql.bindings.duckdb.connection import database_of
from gemsql.errors import GemsqlError
from gemsql.evaluation.measures import Evaluation, measure
from gemsql.matching.model_choice import find_model, shape_of
from gemsql.records.leaves import rows_of
from gemsql.runtime.checks import checked_threshold


def evaluate(
    con: DuckDBPyConnection,
    left: Any,
    right: Any = None,
    *,
    labels: Any,
    model: str | None = None,
    threshold: float | None = None,
    left_key: str | None = None,
    right_key: str | None = None,
) -> Evaluation:
    """Measures `gem_match` with a stored model on labelled pairs. Labels that trained the model flatter it."""
    database, threshold = database_of(con), checked_threshold(threshold)
    task = read_task(con, left, right, left_key, right_key)
    pairs = task.read_labels(labels)[0]
    if not len(pairs):
        raise GemsqlError("The labels table holds no labels. Collect some with `gemsql label`.")
    sides = [(task.tables[0].rows, pairs.left), (task.tables[-1].rows, pairs.right)]
    found, swapped = find_model(
        database.models, model, shape_of(sides[0][0].type), shape_of(sides[1][0].type), database.device
    )
    cascade, prepared, places = found.cascade, [], []
    for side, (rows, labelled) in enumerate(sides[:: -1 if swapped else 1]):
        distinct, place = np.unique(labelled, return_inverse=True)
        prepared.append(cascade.prepare(cascade.layout.records(side, rows_of(rows.take(distinct)))))
        places.append(place)
    scores, stages = cascade.score(prepared[0], prepared[1], places[0], places[1])
    return measure(
        found,
        threshold or found.threshold,
        scores,
        stages,
        pairs.is_match,
        lambda pair: task.shown_pair(pairs.left[pair], pairs.right[pair]),
    )
