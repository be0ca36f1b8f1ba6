"""Classes of the bytes in normalized text."""

from gemsql.runtime.kernels import inlined

SPACE, MINUS, DOT, COMMA, ZERO, SLASH, COLON = b" -.,0/:"


@inlined
def is_digit(byte: int) -> bool:
    return 48 <= byte <= 57


@inlined
def is_letter(byte: int) -> bool:
    return 97 <= byte <= 122 or byte >= 128
