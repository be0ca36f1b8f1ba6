"""Users' names and text in SQL, where they must never become code."""

import re
from collections.abc import Mapping
from functools import cache

import duckdb

_PART = r'"(?:[^"]|"")+"|[^."]+'


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def constant(value: object) -> str:
    """A Python argument as SQL. Macros cast what they are given, so a number can stand as text."""
    if isinstance(value, Mapping):
        return f"MAP({constant(list(value))}, {constant(list(value.values()))})"
    if isinstance(value, list | tuple | set):
        return f"[{', '.join(map(constant, value))}]"
    return "NULL" if value is None else literal(str(value))


def identifier(name: str) -> str:
    """Quoted only where it has to be, since people read these queries."""
    is_plain = re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name) and name.lower() not in _keywords()
    return name if is_plain else '"' + name.replace('"', '""') + '"'


def find_table(con: duckdb.DuckDBPyConnection, name: str) -> str | None:
    """The SQL for the table or view that has this name, as it stands or as `schema.table`, quoted or not."""
    # Looked up, not tried: a failed query would abort the user's transaction.
    known = set()
    for catalog, schema, table, is_near in _tables(con):
        spellings = [(catalog, schema, table), (schema, table), (catalog, table), *[(table,)] * is_near]
        known |= {tuple(part.lower() for part in spelling) for spelling in spellings}
    for parts in ([name], _parts(name)):
        if tuple(part.lower() for part in parts) in known:
            return ".".join(map(identifier, parts))
    return None


def comments_on(name: str, comments: list[list[str]]) -> dict[str, str]:
    """From rows of (catalog, schema, table, whether it is in the search path, column, comment), this table's own."""
    asked = {tuple(part.lower() for part in parts) for parts in ([name], _parts(name))}
    own = {}
    # A temp table hides others of its name.
    for catalog, schema, table, is_near, column, comment in sorted(comments, key=lambda row: row[0] == "temp"):
        spellings = [(catalog, schema, table), (schema, table), (catalog, table), *[(table,)] * (is_near == "true")]
        if any(tuple(part.lower() for part in spelling) in asked for spelling in spellings):
            own[column] = comment
    return own


def table_names(con: duckdb.DuckDBPyConnection) -> list[str]:
    return [table if is_near else f"{catalog}.{schema}.{table}" for catalog, schema, table, is_near in _tables(con)]


def _tables(con: duckdb.DuckDBPyConnection) -> list[tuple[str, str, str, bool]]:
    return con.execute(
        "SELECT table_catalog, table_schema, table_name, in_search_path(table_catalog, table_schema) "
        "FROM information_schema.tables ORDER BY ALL"
    ).fetchall()


def _parts(name: str) -> list[str]:
    parts = re.findall(_PART, name)
    if ".".join(parts) != name:
        return []
    return [part[1:-1].replace('""', '"') if part.startswith('"') else part for part in parts]


@cache
def _keywords() -> frozenset[str]:
    with duckdb.connect() as con:
        found = con.execute("SELECT keyword_name FROM duckdb_keywords() WHERE keyword_category <> 'unreserved'")
        return frozenset(word for (word,) in found.fetchall())
