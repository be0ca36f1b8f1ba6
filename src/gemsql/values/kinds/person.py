"""People's names, whole or in parts. Initials and the order of the parts are left to the alignment of words."""

from collections.abc import Iterator

import pyarrow as pa

from gemsql.values.kinds.kind import Kind
from gemsql.values.kinds.spelling import sounds_like


def share(values: pa.Array) -> float:
    shares = sounds_like(values)
    return shares["given name"] + shares["family name"] + shares["full name"]


def nicknames() -> Iterator[tuple[str, str]]:
    from nicknames import name_triplets

    return ((name, other) for name, _, other in name_triplets())


KIND = Kind("person name", share, synonyms=nicknames, variety=0.2)
