"""Kinds of field, recognized from their values. A new kind is a module with a `KIND`, listed here."""

import numpy as np
import pyarrow as pa

from gemsql.values.kinds import address, date, email, identifier, number, organization, person, phone, quantity
from gemsql.values.kinds.kind import Kind

# The first that fits most of a field's values is its kind, so the stricter ones lead.
KINDS = tuple(
    module.KIND for module in (date, email, phone, quantity, identifier, number, address, organization, person)
)
TEXT = Kind("text", lambda _: 1.0)
MOST = 0.55


def recognize(values: pa.Array) -> tuple[Kind, np.ndarray]:
    """The kind of a sample of a field's filled values, and the share that fits each of `KINDS`."""
    shares = np.array([kind.share(values) if len(values) else 0.0 for kind in KINDS])
    distinct = len(values.unique())
    fitting = (
        k for k, share in zip(KINDS, shares, strict=True) if share > MOST and distinct >= k.variety * len(values)
    )
    return next(fitting, TEXT), shares
