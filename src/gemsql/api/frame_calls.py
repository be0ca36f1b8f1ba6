"""`gemsql.join`, `gemsql.dedupe` and `gemsql.enrich`, which need no connection."""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from duckdb import DuckDBPyConnection

from gemsql.api.outcomes import Outcome, run_dedupe, run_enrich, run_join
from gemsql.bindings.duckdb.connection import connect

type Place = str | os.PathLike[str] | None
type Names = str | Sequence[str] | None


def join(
    left: Any,
    right: Any,
    *,
    model: str | None = None,
    threshold: float | None = None,
    cardinality: str = "auto",
    ignore: Names = None,
    how: str = "inner",
    top: int | None = None,
    within: str | Sequence[str | Sequence[str]] | None = None,
    decisions: Any = None,
    left_key: str | None = None,
    right_key: str | None = None,
    meaning: bool | None = None,
    report: Place = None,
    models: Place = None,
    device: str | None = None,
) -> Any:
    """`gem_join` on frames or files: both sides' columns and `score`, in the left rows' order.

    A name that both sides have gets left_ or right_ before it. `report` is a path for an HTML page about the result.
    """
    return _called(run_join, ("left", "right"), locals())


def dedupe(
    table: Any,
    *,
    model: str | None = None,
    threshold: float | None = None,
    key: str | None = None,
    ignore: Names = None,
    source: str | None = None,
    distinct_sources: Names = None,
    merge_on: Names = None,
    split_on: Names = None,
    decisions: Any = None,
    previous: Any = None,
    meaning: bool | None = None,
    report: Place = None,
    models: Place = None,
    device: str | None = None,
) -> Any:
    """`gem_dedupe` on a frame or a file: the same rows in the same order, and `cluster_id`."""
    return _called(run_dedupe, ("table",), locals())


def enrich(
    table: Any,
    documents: Any,
    *,
    subject: str | None = None,
    document_subject: str | None = None,
    text: str = "text",
    columns: Names = None,
    seeds: Any = None,
    threshold: float | None = None,
    mode: str = "fill",
    method: str = "default",
    descriptions: Mapping[str, str] | None = None,
    as_of: str | None = None,
    decisions: Any = None,
    model: str | None = None,
    report: Place = None,
    models: Place = None,
    device: str | None = None,
) -> Any:
    """`thor_enrich` on a frame or a file: a copy with its empty cells filled. `documents` may also be a folder."""
    return _called(run_enrich, ("table", "documents"), locals())


def _called(run: Callable[..., Outcome[Any]], tables: Sequence[str], given: dict[str, Any]) -> Any:
    report = given.pop("report")
    con: DuckDBPyConnection = connect(models=given.pop("models"), device=given.pop("device"))
    with con:
        # Else a mistyped path could find one of our Python variables.
        con.execute("SET python_enable_replacements = false")
        outcome = run(con, *[given.pop(name) for name in tables], given)
    if report is not None:
        Path(report).write_text(outcome.page(), "utf-8")
    return outcome.frame
