"""`gemsql.train`."""

from __future__ import annotations

import os
import time
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from gemsql.bindings.duckdb.connection import database_of
from gemsql.bindings.duckdb.tables import quoted
from gemsql.bindings.duckdb.task import Task, read_task
from gemsql.errors import GemsqlError
from gemsql.matching.model import save_model
from gemsql.runtime.sessions import check_device
from gemsql.runtime.store import folder_of
from gemsql.training.recipe import load_recipe
from gemsql.training.report import Report
from gemsql.training.train import check_ready, train_model

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection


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
    labelled, validation = task.labelled_rows(labels), task.labelled_rows(valid, "validation table")
    if labels is not None and len(set(labelled.is_match)) < 2:
        found = (
            "no labels" if not len(labelled.left) else "only matches" if labelled.is_match[0] else "only non-matches"
        )
        raise GemsqlError(
            f"The labels table holds {found}. Training needs both matches (1) and non-matches (0): add some with "
            "`gemsql label`, or train without labels."
        )
    for side, table in enumerate(task.tables):
        if not (task.corpus.record_of[side] >= 0).any():
            raise GemsqlError(f"{table.title} has no values to match on, apart from keys and ignored columns.")
    check_ready(plan, device)
    known, checks = task.labelled_records(labelled), task.labelled_records(validation)
    model, report = train_model(task.corpus, known, checks, name, plan, seed, device)
    folder = save_model(database.models, model)
    return replace(report, folder=str(folder), seconds=time.perf_counter() - started, sql=_next_query(task, name))


def _next_query(task: Task, name: str) -> str:
    left, right = task.tables[0].sql or "left_table", task.tables[-1].sql or "right_table"
    columns = {column.casefold() for table in task.tables for column in table.columns}
    # A column named like an alias would be taken for the row.
    a, b = next(pair for pair in (("l", "r"), ("left_row", "right_row"), ("_l", "_r")) if columns.isdisjoint(pair))
    query = f"SELECT * FROM {left} {a} JOIN {right} {b} ON gem_match({a}, {b}, model := {quoted(name)})"
    key = '"' + task.keys[0].replace('"', '""') + '"'
    return (
        f"{query} AND {a}.{key} < {b}.{key};"
        if len(task.tables) == 1 and task.keys[0].casefold() in columns
        else f"{query};"
    )
