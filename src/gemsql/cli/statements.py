"""Where a SQL statement ends."""

import duckdb


def final_semicolon(script: str) -> int | None:
    """Its place, if only comments follow it. One inside a string or a comment ends nothing."""
    # The tokenizer counts bytes, so each character becomes one.
    plain = script.encode("ascii", "replace").decode().replace("?", "x")
    starts = [start for start, kind in duckdb.tokenize(plain) if kind != duckdb.token_type.comment]
    return starts[-1] if starts and plain[starts[-1]] == ";" else None
