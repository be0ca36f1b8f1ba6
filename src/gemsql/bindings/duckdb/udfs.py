"""Every Python function that the macros call. Their code is imported when first used, so registering stays quick."""

import uuid
from collections.abc import Callable
from typing import Any, NamedTuple

from gemsql.bindings.duckdb.database import Database
from gemsql.bindings.duckdb.table_functions import FIELDS, TABLE_FUNCTIONS
from gemsql.inputs.sql_types import needs_json
from gemsql.runtime.imports import late

EXPLANATION = f"STRUCT(score DOUBLE, is_match BOOLEAN, stage VARCHAR, fields {FIELDS})"


class Udf(NamedTuple):
    """A vectorized function. It takes Arrow arrays of any type, NULLs included, and must never run a query.

    With `parameters` it takes one row's Python values instead, which is quicker when a call has only a row or two.
    None is marked as having side effects: DuckDB would repeat it for each outer row of a correlated subquery.
    """

    name: str
    function: Callable[..., Any]
    returns: str
    parameters: list[str] | None = None


def udfs(database: Database) -> list[Udf]:
    def vectorized(name: str, module: str, function: str, returns: str) -> Udf:
        def call(*columns: Any) -> Any:
            plain = late("gemsql.inputs.arrow_types", "plain")
            return late(f"{__package__}.{module}", function)(database, *map(plain, columns))

        return Udf(name, call, returns)

    def recall(name: Any, a_key: Any, b_key: Any) -> Any:
        """The index's answer, or NULL for a pair that it has not seen."""
        call = database.joins.get(name)
        return call and (call.join.recall(b_key, a_key) if call.swapped else call.join.recall(a_key, b_key))

    def readable(name: Any, may_open_files: Any) -> Any:
        """Runs as the query is bound, and so before DuckDB opens the file."""
        return late("gemsql.inputs.files", "readable_path")(name) if name and may_open_files else name

    def key_kind(name: Any) -> Any:
        return late(f"{__package__}.search", "key_kind")(database, name)

    return [
        Udf("_gem_readable", readable, "VARCHAR", ["VARCHAR", "BOOLEAN"]),
        Udf("_gem_needs_json", needs_json, "BOOLEAN", ["VARCHAR"]),
        vectorized("_gem_score", "scalar", "score", "DOUBLE"),
        Udf("_gem_recall", recall, "BOOLEAN", ["VARCHAR", "BLOB", "BLOB"]),
        vectorized("_gem_decide", "scalar", "decide", "BOOLEAN"),
        vectorized("_gem_edge", "scalar", "edge", "INTEGER"),
        vectorized("_gem_zero", "scalar", "zero", "TINYINT"),
        vectorized("_gem_explain", "scalar", "explain", EXPLANATION),
        vectorized("_gem_serialize", "scalar", "serialize", "VARCHAR"),
        Udf("_gem_key_kind", key_kind, "VARCHAR", ["VARCHAR"]),
        vectorized("_gem_search", "search", "search", "STRUCT(key VARCHAR, score DOUBLE)[]"),
        Udf("_gem_unique", lambda: uuid.uuid4().hex, "VARCHAR", []),
        vectorized("_gem_receive", "jobs", "receive", "BIGINT"),
        vectorized("_gem_start", "jobs", "start", "BIGINT"),
        vectorized("_gem_wait", "jobs", "wait", "BOOLEAN"),
        *(
            vectorized(f"_{name}_result", "jobs", "result", f"STRUCT({function.columns})[]")
            for name, function in TABLE_FUNCTIONS.items()
        ),
        vectorized("_thor_check", "enrich", "check", "BOOLEAN"),
        vectorized("_thor_admit", "enrich", "admit", "BOOLEAN"),
    ]
