"""`gemsql.train`."""

import os
import time
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, count
from typing import Any

from duckdb import DuckDBPyConnection

from gemsql.api.task import Task, read_task
from gemsql.bindings.duckdb.connection import database_of
from gemsql.errors import GemsqlError
from gemsql.inputs.labels import LabelledRows
from gemsql.inputs.names import identifier, literal
from gemsql.matching.model import save_model
from gemsql.runtime.sessions import check_device
from gemsql.runtime.store import folder_of
from gemsql.training.recipe import load_recipe
from gemsql.training.report import Report
from gemsql.training.train import check_ready, train_model


def train(
    con: DuckDBPyConnection,
    left: Any,
    right: Any = None,
    *,
    labels: Any = None,
    valid: Any = None,
    name: str = "default",
    recipe: str | os.PathLike[str] = "default",
    seed: int = 0,
    left_key: str | None = None,
    right_key: str | None = None,
    ignore: Sequence[str] = (),
    device: str | None = None,
) -> Report:
    """Trains a matcher for `left` against `right`, or for duplicates in `left`, and stores it under `name`.

    `labels` and `valid` have the columns left_id, right_id and label. Without labels it learns from the tables alone.
    """
    started, database, plan = time.perf_counter(), database_of(con), load_recipe(recipe)
    folder_of(database.models, name)
    if not 0 <= seed < 2**31:
        raise GemsqlError(f"seed must be from 0 to {2**31 - 1}, not {seed}.")
    device = check_device(device or database.device)
    task = read_task(con, left, right, left_key, right_key, ignore)
    labelled, validation = task.read_labels(labels)[0], task.read_labels(valid, "validation table")[0]
    for given, rows, title in ((labels, labelled, "labels table"), (valid, validation, "validation table")):
        if given is not None:
            _check_both_classes(rows, title)
    check_ready(plan, device, len(labelled.is_match))
    known, checks = task.labelled_records(labelled), task.labelled_records(validation)
    model, report = train_model(task.corpus, known, checks, name, plan, seed, device)
    folder = save_model(database.models, model)
    # An open transaction on this connection would go on with the model that it had chosen.
    database.chosen(con.execute("SELECT txid_current()").fetchall()[0][0]).clear()
    return replace(report, folder=str(folder), seconds=time.perf_counter() - started, sql=_next_query(task, name))


def _check_both_classes(rows: LabelledRows, title: str) -> None:
    if rows.is_match.all() or not rows.is_match.any():
        found = "no labels" if not len(rows) else "only matches" if rows.is_match[0] else "only non-matches"
        raise GemsqlError(
            f"The {title} holds {found}. It needs both matches (1) and non-matches (0): add some with "
            "`gemsql label`, or train without it."
        )


def _next_query(task: Task, name: str) -> str:
    """A frame has no name in SQL, so it gets a temporary view."""
    sources = []
    for side, table in zip(("left", "right"), task.tables, strict=False):
        if isinstance(table.source, str):
            sources.append(table.source)
        else:
            task.con.register(f"gem_{name}_{side}", table.source)
            sources.append(identifier(f"gem_{name}_{side}"))
    left, right = sources[0], sources[-1]
    # A column named like an alias would be taken for the row.
    columns = {column.lower() for table in task.tables for column in table.columns}
    own = [(left, right)] * (left.isidentifier() and right.isidentifier() and left.lower() != right.lower())
    aliases = chain(own, [("l", "r")], ((f"l{number}", f"r{number}") for number in count(1)))
    a, b = next(pair for pair in aliases if columns.isdisjoint(alias.lower() for alias in pair))
    left, right = (source if source == alias else f"{source} AS {alias}" for source, alias in ((left, a), (right, b)))
    query = f"SELECT * FROM {left} JOIN {right} ON gem_match({a}, {b}, model := {literal(name)})"
    if len(task.keys) == 1 and task.tables[0].place_of(task.keys[0].name) is not None:
        key = identifier(task.keys[0].name)
        query += f" AND {a}.{key} < {b}.{key}"
    return f"{query};"
