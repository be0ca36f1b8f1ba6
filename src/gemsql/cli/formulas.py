"""Keeps a CSV's text from running as a formula in a spreadsheet."""

import re

import click
from duckdb import DuckDBPyConnection, DuckDBPyRelation

from gemsql.inputs.keys import FORMULA_START
from gemsql.inputs.names import identifier, literal

# A signed number, an amount, a phone number, or dashes for an empty cell. None can name a function.
_HARMLESS = r"[+-]([0-9 .,()/%$€£¥-]*|[0-9.]+[eE][+-]?[0-9]+|[0-9 .()-]{7,}(x|ext\.?) ?[0-9]+)"
_TEXT_TYPES = ("varchar", "enum", "union", "variant", "blob")


def guarded_columns(con: DuckDBPyConnection, result: DuckDBPyRelation) -> str:
    """The columns, with an apostrophe before any text or header that a spreadsheet would run.

    A sequence counts the cells as they pass, so that the query runs once and is not held in memory.
    """
    con.execute("CREATE OR REPLACE TEMP SEQUENCE _gem_guarded")
    cells = []
    for name, kind in zip(result.columns, result.types, strict=True):
        value = identifier(name)
        if kind.id in _TEXT_TYPES:
            text = f"{value}::VARCHAR"
            value = f"""CASE
                WHEN NOT regexp_matches({text}, {literal("^" + FORMULA_START)}) OR {text} IS NULL THEN {text}
                WHEN regexp_full_match({text}, {literal(_HARMLESS)}) THEN {text}
                WHEN nextval('_gem_guarded') > 0 THEN {literal("'")} || {text} END"""
        cells.append(f"{value} AS {identifier("'" * _would_run(name) + name)}")
    return ", ".join(cells)


def report_guarded(con: DuckDBPyConnection, headers: list[str]) -> None:
    count = con.execute("SELECT nextval('_gem_guarded') - 1").fetchall()[0][0] + sum(map(_would_run, headers))
    con.execute("DROP SEQUENCE _gem_guarded")
    if count:
        cells = f"{count:,} {'cell' if count == 1 else 'cells'}"
        click.echo(f"Put ' before {cells} that a spreadsheet would run as a formula. --exact leaves it out.", err=True)


def _would_run(text: str) -> bool:
    return bool(re.match(FORMULA_START, text)) and not re.fullmatch(_HARMLESS, text)
