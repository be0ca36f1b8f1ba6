"""What DuckDB's errors say of gemsql's functions."""

import re
from difflib import get_close_matches

import duckdb

# DuckDB wraps what a UDF raises, and adds the Python stack.
_FROM_UDF = re.compile(r"executing the UDF: (GemsqlError|KeyboardInterrupt):? ?(.*?)(?:\n\nAt:\n.*)?$", re.DOTALL)
_SIGNATURE = re.compile(r"Macro ((?:gem|thor)_\w+)\(\) does not support.*?\n\t\1\(([^\n]*)", re.DOTALL)
_FILE = re.compile(r'file "(.+?)"|^ +file = (.+)$', re.MULTILINE)


def is_interruption(error: BaseException) -> bool:
    inner = _FROM_UDF.search(str(error))
    return (
        isinstance(error, KeyboardInterrupt | duckdb.InterruptException)
        or str(error) == "Query interrupted"
        or bool(inner and inner[1] == "KeyboardInterrupt")
    )


def message_of(error: BaseException) -> str:
    if inner := _FROM_UDF.search(str(error)):
        return inner[2]
    if isinstance(error, duckdb.InvalidInputException) and (file := _FILE.search(str(error))):
        from gemsql.inputs.files import known_fault

        if fault := known_fault(error):
            return f"The file {file[1] or file[2]!r} cannot be read: {fault}"
    return str(error)


def misspelt_argument(error: BaseException, query: str) -> str | None:
    """DuckDB says only that a macro does not take its arguments, and not which one it lacks."""
    if not (signature := _SIGNATURE.search(str(error))):
        return None
    function, known = signature[1], re.findall(r"(?:^|, )(\w+)(?= :=|,|\)$)", signature[2])
    plain = query.encode("ascii", "replace").decode().replace("?", "x")
    starts = [start for start, kind in duckdb.tokenize(plain) if kind != duckdb.token_type.comment]
    opened: list[str] = []
    for before, start in zip([0, *starts], starts, strict=False):
        word = re.match(r'"?(\w*)', plain[before:start].lower())[1]  # type: ignore[index]
        if plain[start] in "([{":
            opened.append(word)
        elif plain[start] in ")]}":
            opened = opened[:-1]
        elif plain.startswith((":=", "=>"), start) and opened[-1:] == [function] and word not in known:
            return no_such_argument(function, word, known)
    return None


def no_such_argument(function: str, name: str, known: list[str]) -> str:
    guess = "".join(f" Did you mean {near!r}?" for near in get_close_matches(name, known, 1))
    return f"{function} has no argument {name!r}.{guess} It takes: {', '.join(known)}."
