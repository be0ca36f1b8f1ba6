"""The UDFs behind the matching macros. Their code is imported when first called, so registering stays quick."""

from functools import cache
from importlib import import_module
from typing import Any

from gemsql.bindings.duckdb.database import Database
from gemsql.bindings.duckdb.jobs import Udf

FIELD = (
    "STRUCT(a_field VARCHAR, b_field VARCHAR, a_value VARCHAR, b_value VARCHAR, similarity DOUBLE, contribution DOUBLE)"
)
EXPLANATION = f"STRUCT(score DOUBLE, is_match BOOLEAN, stage VARCHAR, fields {FIELD}[])"


@cache
def _function(module: str, name: str) -> Any:
    return getattr(import_module(f"{__package__}.{module}"), name)


def udfs(database: Database) -> list[Udf]:
    def late(module: str, name: str, returns: str, side_effects: bool = False) -> Udf:
        def call(*columns: Any) -> Any:
            return _function(module, name)(database, *columns)

        return Udf(f"_gem_{name}", call, returns, side_effects)

    def recall(name: Any, a_key: Any, b_key: Any) -> Any:
        """The index's answer, or NULL for a pair that it has not seen."""
        call = database.joins.get(name)
        return call and (call.join.recall(b_key, a_key) if call.swapped else call.join.recall(a_key, b_key))

    return [
        late("scalar", "score", "DOUBLE"),
        Udf("_gem_recall", recall, "BOOLEAN", parameters=["VARCHAR", "BLOB", "BLOB"]),
        late("scalar", "decide", "BOOLEAN"),
        late("scalar", "edge", "INTEGER"),
        late("scalar", "zero", "TINYINT"),
        late("scalar", "explain", EXPLANATION),
        late("scalar", "serialize", "VARCHAR"),
        late("whole", "fits", "BOOLEAN"),
        late("whole", "start_join", "VARCHAR", side_effects=True),
        late("whole", "start_dedupe", "VARCHAR", side_effects=True),
        late("whole", "wait", "BOOLEAN", side_effects=True),
        late("whole", "joined", "STRUCT(l BIGINT, r BIGINT, score DOUBLE)[]", side_effects=True),
        late("whole", "clustered", "STRUCT(n BIGINT, cluster BIGINT)[]", side_effects=True),
    ]
