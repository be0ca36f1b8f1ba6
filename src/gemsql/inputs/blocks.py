"""gem_join's `within`: the columns in which two rows must be equal to match."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gemsql.errors import GemsqlError
from gemsql.inputs.keys import decoded
from gemsql.inputs.tables import Table

_FORMS = "within takes columns, as in ['country'], or pairs of them, as in [['country', 'land'], ['year', 'year']]."


def read_blocks(left: Table, right: Table, within: object) -> list[np.ndarray] | None:
    """For each table, a number that rows share when they are equal in all those columns, or -1 for a NULL."""
    entries = [within] if isinstance(within, str) else within
    if not entries:
        return None
    if not isinstance(entries, list):
        raise GemsqlError(_FORMS)
    count = len(left.rows) + len(right.rows)
    blocks, has_null = np.zeros(count, np.int64), np.zeros(count, bool)
    for entry in entries:
        names = [entry] if isinstance(entry, str) else entry
        if not (isinstance(names, list) and len(names) in (1, 2) and all(isinstance(name, str) for name in names)):
            raise GemsqlError(_FORMS)
        values = _as_one_type([left.column(names[0], _FORMS), right.column(names[-1], _FORMS)], names)
        # Ranks, since the rows' order must not change the numbers.
        ranks = pc.rank(values, tiebreaker="dense").to_numpy().astype(np.int64)
        blocks, has_null = (
            np.unique(blocks << 32 | ranks, return_inverse=True)[1],
            has_null | np.asarray(values.is_null()),
        )
    return np.split(np.where(has_null, -1, blocks), [len(left.rows)])


def _as_one_type(columns: Sequence[pa.Array], names: Sequence[str]) -> pa.Array:
    """As in SQL, text is read as the other column's type, and a date is its midnight."""
    columns = [decoded(column) for column in columns]
    kinds = [column.type for column in columns if not pa.types.is_string(column.type)] or [pa.string()]
    try:
        if any(pa.types.is_nested(kind) or pa.types.is_interval(kind) for kind in kinds):
            raise pa.ArrowInvalid("one is nested or an interval")
        kinds = [kind for kind in kinds if pa.types.is_timestamp(kind)] or kinds
        kind = pa.unify_schemas([pa.schema({"x": kind}) for kind in kinds], promote_options="permissive")[0].type
        return pa.concat_arrays([column.cast(pa.string() if pa.types.is_null(kind) else kind) for column in columns])
    except (pa.ArrowInvalid, pa.ArrowTypeError, pa.ArrowNotImplementedError) as error:
        raise GemsqlError(
            f"within cannot compare the left {names[0]!r} with the right {names[-1]!r} ({error}). "
            "Cast them to one plain type."
        ) from error
