"""The error that users see."""


class GemsqlError(Exception):
    """Bad input or a missing piece. The message names the cause and the fix."""
