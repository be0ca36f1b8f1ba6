"""The table functions. A new one needs a line here, the function that it names, and a macro in udfs/."""

from typing import NamedTuple

FIELDS = (
    "STRUCT(a_field VARCHAR, b_field VARCHAR, a_value VARCHAR, b_value VARCHAR, similarity DOUBLE, "
    "contribution DOUBLE)[]"
)


class TableFunction(NamedTuple):
    """`function`, in `module` of this folder, takes a `jobs.Call` and returns an array for each of `columns`."""

    module: str
    function: str
    columns: str


TABLE_FUNCTIONS = {
    "gem_join": TableFunction("whole", "join", "l BIGINT, r BIGINT, score DOUBLE"),
    "gem_dedupe": TableFunction("whole", "dedupe", "_gem_n BIGINT, _gem_cluster BIGINT"),
    "thor_enrich": TableFunction("enrich", "cells", "_thor_number BIGINT, _thor_new MAP(VARCHAR, VARCHAR[])"),
    "thor_extract": TableFunction(
        "enrich",
        "findings",
        "row_number BIGINT, document_number BIGINT, column_name VARCHAR, value VARCHAR, score DOUBLE, "
        "span_start BIGINT, span_end BIGINT, nearest_seed VARCHAR",
    ),
}
