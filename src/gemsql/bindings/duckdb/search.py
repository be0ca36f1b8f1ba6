"""gem_search."""

import numpy as np
import pyarrow as pa
from pyarrow import ChunkedArray as Column

from gemsql.bindings.duckdb.database import Database
from gemsql.errors import GemsqlError
from gemsql.inputs.arguments import constant, with_spelled
from gemsql.matching.stored_index import open_index
from gemsql.records.leaves import rows_of

_HITS = pa.list_(pa.struct({"key": pa.string(), "score": pa.float64()}))


def key_kind(database: Database, name: str | None) -> str:
    return str(open_index(database.models, name or "").manifest["key_kind"])


def search(database: Database, name: Column, count: Column, records: Column, spelled: Column) -> pa.Array:
    index, lookups = open_index(database.models, name[0].as_py()), with_spelled(records.chunk(0), spelled.chunk(0))
    if (most := constant(count, "k")) is None:
        raise GemsqlError("k is how many rows to return, and cannot be NULL. Leave it out for 5.")
    found = index.search(rows_of(lookups), most, database.device)
    return pa.array(found, _HITS, mask=np.asarray(lookups.is_null()) if lookups.null_count else None)
