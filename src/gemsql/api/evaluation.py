"""`gemsql.evaluate`."""

from typing import Any

import numpy as np
from duckdb import DuckDBPyConnection

from gemsql.api.task import read_task
from gemsql.api.whole_evaluation import evaluate_clustering, evaluate_join
from gemsql.bindings.duckdb.connection import database_of
from gemsql.errors import GemsqlError
from gemsql.evaluation.measures import Evaluation, measure
from gemsql.matching.model_choice import any_model_fits, find_model, shape_of
from gemsql.records.leaves import rows_of
from gemsql.runtime.checks import checked_threshold


def evaluate(
    con: DuckDBPyConnection,
    left: Any,
    right: Any = None,
    *,
    labels: Any = None,
    clusters: Any = None,
    model: str | None = None,
    threshold: float | None = None,
    left_key: str | None = None,
    right_key: str | None = None,
) -> Evaluation:
    """Measures matching against labelled pairs, or against `clusters`: each row's key and its true cluster.

    A table with a cluster_id is measured as it is. Otherwise, with labels and a stored model, it is `gem_match`, which
    the labels that trained it flatter. With clusters, or no stored model that fits, it is gem_join or gem_dedupe.
    """
    database, threshold = database_of(con), checked_threshold(threshold)
    task = read_task(con, left, right, left_key, right_key)
    pairs = task.read_labels(labels)[0]
    if labels is not None and clusters is not None:
        raise GemsqlError("Give labels or clusters to measure against, not both.")
    if not len(pairs) and clusters is None:
        raise GemsqlError("There are no labels. Collect some with `gemsql label`, or give the known clusters.")
    sides = [(task.tables[0].rows, pairs.left), (task.tables[-1].rows, pairs.right)]
    shapes = shape_of(sides[0][0].type), shape_of(sides[1][0].type)
    is_whole = clusters is not None or (right is None and task.tables[0].place_of("cluster_id") is not None)
    found, swapped = None, False
    if model is not None or (not is_whole and any_model_fits(database.models, *shapes)):
        found, swapped = find_model(database.models, model, *shapes, database.device)
    if found is None or is_whole:
        if right is None:
            return evaluate_clustering(task, pairs, clusters, found, threshold)
        return evaluate_join(task, pairs, clusters, found, swapped, threshold)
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
