"""The arguments of gem_golden, read against its table."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gemsql.errors import GemsqlError
from gemsql.inputs.entity_options import source_places
from gemsql.inputs.keys import decoded
from gemsql.inputs.tables import Table
from gemsql.records.records import normalized

_FORMS = "together takes lists of columns, as in [['street', 'city'], ['first_name', 'last_name']]."


def column_groups(table: Table, together: object) -> list[list[int]]:
    """The places of the columns that come from one member. Each other column is a group by itself."""
    lists = together or []
    if isinstance(lists, list) and lists and all(isinstance(name, str) for name in lists):
        lists = [lists]
    if not (isinstance(lists, list) and all(isinstance(names, list) for names in lists)):
        raise GemsqlError(_FORMS)
    groups, placed = [], set()
    for names in filter(None, lists):
        for name in map(str, names):
            table.column(name, _FORMS)
            if table.place_of(name) in placed:
                raise GemsqlError(f"together names {name!r} twice. Put the columns that go with it in one list.")
            placed.add(table.place_of(name))
        groups.append([table.place_of(name) or 0 for name in names])
    return groups + [[place] for place in range(len(table.columns)) if place not in placed]


def standing_of(table: Table, source: str | None, prefer: Sequence[str], newest: str | None) -> np.ndarray:
    """Higher for a row of a more preferred source, and then for a newer one."""
    standing = np.zeros(len(table.rows), np.int64)
    if source is not None:
        places = source_places(table, source, prefer, "prefer")
        standing += np.where(places < 0, 0, len(prefer) - places) << 32
    elif prefer:
        raise GemsqlError("prefer needs source, the column that names each row's system.")
    if newest is not None:
        times = decoded(table.column(newest, "Name one of them as newest."))
        if pa.types.is_nested(times.type) or pa.types.is_interval(times.type):
            raise GemsqlError(f"newest names {newest!r}, which does not hold dates, times or numbers. Name another.")
        if pa.types.is_string(times.type):
            times = _as_dates(times, newest)
        ranks = pc.rank(times, tiebreaker="dense").to_numpy().astype(np.int64)
        standing += np.where(np.asarray(times.is_null(nan_is_null=True)), 0, ranks)
    return standing


def _as_dates(text: pa.Array, name: str) -> pa.Array:
    """As text, 9/1/2020 would come after 10/1/2024."""
    dates = normalized(text.cast(pa.large_string()))
    if len(odd := dates.filter(pc.invert(pc.match_substring_regex(dates, r"^\d{4}-\d\d-\d\d")))):
        raise GemsqlError(
            f"newest names {name!r}, where {odd[0].as_py()!r} is not a date. Cast it to a date or a number."
        )
    return pc.replace_substring_regex(dates, r" (\d):", r" 0\1:")
