"""gem_profile."""

from typing import Any

import pyarrow as pa

from gemsql.bindings.duckdb.jobs import Call
from gemsql.matching.profile import profile_tables
from gemsql.records.leaves import rows_of

_TEXT = pa.string()
_TYPES = {"field": _TEXT, "kind": _TEXT, "linked_to": pa.list_(_TEXT), "weight": pa.float64(), "unused": _TEXT}


def profile(call: Call) -> dict[str, Any]:
    fields = list(
        profile_tables([rows_of(call.tables[role].rows) for role in ("left", "right") if role in call.tables])
    )
    names = pa.array([call.options["names"][field.side] for field in fields], _TEXT)
    return {"table_name": names} | {
        name: pa.array([getattr(field, name) for field in fields], kind) for name, kind in _TYPES.items()
    }
