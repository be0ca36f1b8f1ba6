"""Reads the name of a DuckDB type, as `typeof` spells it, for what must be known before a value reaches Arrow."""

import re

from gemsql.errors import GemsqlError

# Arrow carries 64 levels, and the macros need a few of them.
MAX_TYPE_DEPTH = 60
_QUOTED = re.compile(r""""[^"]*"|'[^']*\'""")
_LEVELS = {"STRUCT(": 1, "TUPLE(": 1, "UNION(": 1, "MAP(": 2}


def needs_json(type_name: str) -> bool:
    """Whether Arrow cannot show what such a value holds. A type that it cannot carry at all is refused."""
    bare = _QUOTED.sub("", type_name)
    if _depth(bare) > MAX_TYPE_DEPTH:
        raise GemsqlError(
            f"A record's structs and lists are nested more than {MAX_TYPE_DEPTH} levels deep. "
            "Flatten or drop that part."
        )
    return bool(re.search("VARIANT|BIGNUM", bare))


def _depth(type_name: str) -> int:
    """`enclosing` has, for each open bracket, its own levels and its deepest member so far."""
    enclosing: list[list[int]] = []
    depth = 0
    for mark in re.findall(r"\b[A-Z]*\(|[),\[]", type_name):
        if mark == "[":
            depth += 1
        elif mark == ",":
            enclosing[-1][1], depth = max(enclosing[-1][1], depth), 0
        elif mark == ")":
            levels, deepest = enclosing.pop()
            depth = levels + max(deepest, depth)
        else:
            enclosing.append([_LEVELS.get(mark, 0), 0])
    return depth
