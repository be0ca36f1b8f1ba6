"""Users' text on a terminal."""

import re

# Control characters can move the cursor or change the screen, and the bidirectional ones reorder what is around them.
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """With control characters spelled out, as in \\x1b."""
    return _CONTROL.sub(lambda found: found.group().encode("unicode_escape").decode(), text)
