"""The table functions. A new one needs a line here, the function that it names, and a macro in udfs/."""

from typing import NamedTuple

FIELDS = (
    "STRUCT(a_field VARCHAR, b_field VARCHAR, a_value VARCHAR, b_value VARCHAR, similarity DOUBLE, "
    "contribution DOUBLE)[]"
)


class TableFunction(NamedTuple):
    """`function`, in `module` of this folder, takes a `jobs.Call` and returns an array for each of `columns`.

    It can also yield those, for some rows at a time.
    """

    module: str
    function: str
    columns: str


TABLE_FUNCTIONS = {
    "gem_join": TableFunction("whole", "join", "l BIGINT, r BIGINT, score DOUBLE"),
    "gem_dedupe": TableFunction("entities", "dedupe", "_gem_n BIGINT, _gem_cluster BIGINT, _gem_id VARCHAR"),
    "gem_links": TableFunction(
        "entities",
        "links",
        "_gem_place BIGINT, _gem_left BIGINT, _gem_right BIGINT, score DOUBLE, same_cluster BOOLEAN, reason VARCHAR, "
        f"fields {FIELDS}",
    ),
    "gem_changes": TableFunction("entities", "changes", "_gem_after BIGINT, change VARCHAR, _gem_before BIGINT"),
    "gem_golden": TableFunction("entities", "golden", "_gem_n BIGINT, _gem_cluster BIGINT, _gem_gives BOOLEAN[]"),
    "gem_profile": TableFunction(
        "profile",
        "profile",
        "table_name VARCHAR, field VARCHAR, kind VARCHAR, linked_to VARCHAR[], weight DOUBLE, unused VARCHAR",
    ),
    "thor_enrich": TableFunction("enrich", "cells", "_thor_number BIGINT, _thor_new MAP(VARCHAR, VARCHAR[])"),
    "thor_extract": TableFunction(
        "enrich",
        "findings",
        "row_number BIGINT, document_number BIGINT, column_name VARCHAR, value VARCHAR, score DOUBLE, "
        "span_start BIGINT, span_end BIGINT, nearest_seed VARCHAR, sentence VARCHAR, status VARCHAR",
    ),
    "thor_documents": TableFunction(
        "documents", "files", "path VARCHAR, name VARCHAR, modified TIMESTAMP, text VARCHAR"
    ),
}
