"""E-mail addresses: a mailbox and a domain."""

import pyarrow as pa
import pyarrow.compute as pc

from gemsql.values.kinds.kind import Kind, blank_where, share_matching

_MADE_UP = r"^(no|none|na|n/a|no[._-]?e?-?mail|no[._-]?reply|unknown|test|dummy|nobody|null|x+)@"


def canonical(values: pa.Array) -> pa.Array:
    return blank_where(pc.replace_substring_regex(values, r"^mailto:|\+[^@ ]*(@)", r"\1"), _MADE_UP)


KIND = Kind("e-mail", share_matching(r"^[^ @]+@[^ @]+\.[^ @]+( [^ @]+@[^ @]+)*$"), canonical, separators=" @,;")
