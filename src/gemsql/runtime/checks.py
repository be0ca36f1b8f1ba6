"""Checks of the arguments that many functions take."""

from collections.abc import Collection

from gemsql.errors import GemsqlError


def checked_threshold(threshold: float | None) -> float | None:
    if threshold is not None and (isinstance(threshold, str) or not 0 < threshold <= 1):
        raise GemsqlError(
            f"threshold must be a number above 0, up to 1, not {threshold!r}. Leave it out for the default."
        )
    return threshold


def checked_choice(argument: str, value: str, choices: Collection[str]) -> str:
    if value not in choices:
        raise GemsqlError(f"Unknown {argument} {value!r}. Use one of: {', '.join(choices)}.")
    return value
