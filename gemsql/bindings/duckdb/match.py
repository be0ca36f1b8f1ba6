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
    def late(module: str, name: str, returns: str) -> Udf:
        def call(*columns: Any) -> Any:
            return _function(module, name)(database, *columns)

        return Udf(f"_gem_{name}", call, returns)

    return [
        late("scalar", "score", "DOUBLE"),
        late("scalar", "recall", "BOOLEAN"),
        late("scalar", "decide", "BOOLEAN"),
        late("scalar", "edge", "INTEGER"),
        late("scalar", "zero", "TINYINT"),
        late("scalar", "explain", EXPLANATION),
        late("scalar", "serialize", "VARCHAR"),
        late("whole", "join", "STRUCT(l BIGINT, r BIGINT, score DOUBLE)[]"),
        late("whole", "dedupe", "STRUCT(n BIGINT, cluster BIGINT)[]"),
    ]
