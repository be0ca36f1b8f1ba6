"""`gemsql.evaluate` for a clustering, and for a join with no stored model."""

from typing import Any

import numpy as np

from gemsql.api.task import Task
from gemsql.errors import GemsqlError
from gemsql.evaluation.measures import Evaluation
from gemsql.evaluation.whole import Pairs, measure_clusters, measure_pairs
from gemsql.inputs.clusterings import read_clustering
from gemsql.inputs.entity_options import EntityOptions
from gemsql.inputs.labels import LabelledRows
from gemsql.inputs.tables import read_table
from gemsql.matching.learning.columns import without_named
from gemsql.matching.model import Model
from gemsql.matching.search.pairs import expand_pairs, split_keys
from gemsql.matching.whole_tables import JoinOptions, join_tables
from gemsql.records.leaves import rows_of


def evaluate_clustering(
    task: Task, labels: LabelledRows, clusters: Any, model: Model | None, threshold: float | None
) -> Evaluation:
    """That of the table's cluster_id, or else the one that gem_dedupe gives."""
    (key,), table = task.keys, task.tables[0]
    if table.place_of("cluster_id") is None:
        options = EntityOptions(table, key.name, threshold)
        found, subject = options.deduplicate(key.ranks(), model).resolution.clusters, _subject("gem_dedupe", model)
    elif model is not None or threshold is not None:
        raise GemsqlError(f"{table.title} has a cluster_id, which is measured as it is. Leave out model and threshold.")
    else:
        found, subject = read_clustering(table, key.name).clusters, "The table's cluster_id"
    if clusters is not None:
        return measure_clusters(subject, found, _known(task, clusters)[0], task.shown_pair)
    together = (found[labels.left] == found[labels.right]).astype(float)
    return measure_pairs(subject, Pairs(labels.left, labels.right), together, labels.is_match, task.shown_pair)


def evaluate_join(
    task: Task, labels: LabelledRows, clusters: Any, model: Model | None, swapped: bool, threshold: float | None
) -> Evaluation:
    known = None if clusters is None else _known(task, clusters)
    rows = without_named([rows_of(table.rows) for table in task.tables], [key.name for key in task.keys], ())
    joining = join_tables(rows, [key.ranks() for key in task.keys], model, swapped, JoinOptions(threshold))
    (left, right, scores), cut = joining.pairs, joining.threshold
    found, pairs, is_match = Pairs(left, right), Pairs(labels.left, labels.right), labels.is_match
    if known is not None:
        is_known = (known[0][left] >= 0) & (known[1][right] >= 0)
        pairs = Pairs(*split_keys(np.union1d(found.keys[is_known], _true_pairs(*known).keys)))
        is_match = known[0][pairs.left] == known[1][pairs.right]
    _, places, at = np.intersect1d(pairs.keys, found.keys, return_indices=True)
    scored = np.zeros(len(is_match))
    scored[places] = scores[at]
    subject = f"{_subject('gem_join', model)} at threshold {cut:g}"
    return measure_pairs(subject, pairs, scored, is_match, task.shown_pair, cut)


def _subject(function: str, model: Model | None) -> str:
    return f"{function} with {repr(model.name) if model else 'no stored model'}"


def _known(task: Task, clusters: Any) -> list[np.ndarray]:
    """The true cluster of each table's rows, or -1."""
    table = read_table(task.con, clusters, "clusters table", as_text=True)
    column = "cluster" if table.place_of("cluster") is not None else "cluster_id"
    if table.place_of(column) is None:
        table.column("cluster", "It needs a row's key, and its true cluster in cluster or cluster_id.")
    name = next((key.name for key in task.keys if table.place_of(key.name) is not None), "id")
    truth = read_clustering(table, name, column)
    rows = [truth.key.rows_like(key) for key in task.keys]
    for key, own in zip(task.keys, rows, strict=True):
        if (own < 0).all():
            raise GemsqlError(f"{table.title} has no {name} that is a key of a row. {key.table.title} has others.")
    if len(rows) == 2 and len(both := np.setdiff1d(np.intersect1d(rows[0], rows[1]), [-1])):
        raise GemsqlError(
            f"Both tables have the key {truth.key.text[both[0]]}, so a cluster for it is ambiguous. "
            "Give labels instead, or keys that differ between the tables."
        )
    return [np.append(truth.clusters, -1)[own] for own in rows]


def _true_pairs(left: np.ndarray, right: np.ndarray) -> Pairs:
    sides = np.append(2 * left, 2 * right + 1)
    rows = np.flatnonzero(sides >= 0)
    rows, clusters = rows[np.argsort(sides[rows])], 2 * np.unique(left[left >= 0])
    a, b, _ = expand_pairs(clusters, clusters + 1, sides[rows], clusters.max() + 2)
    return Pairs(rows[a], rows[b] - len(left))
