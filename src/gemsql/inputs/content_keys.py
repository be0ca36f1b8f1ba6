"""Keys for the rows of a table that has none."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gemsql.matching.search.pairs import places_in_runs
from gemsql.records.leaves import rows_of
from gemsql.records.records import build_records

CONTENT_PREFIX = "row-"


def content_keys(rows: pa.StructArray) -> pa.Array:
    """A hash of each row's values, apart from its cluster_id. The second row with the same values ends in -2.

    Users' label files hold these, so they must never change.
    """
    leaves = rows_of(rows).without({("cluster_id",)}).leaves
    hashes = build_records(leaves, len(rows), {(): 0}, 1).ranks() & np.uint64(2**48 - 1)
    order, copies = np.argsort(hashes, kind="stable"), np.empty(len(rows), np.int64)
    copies[order] = 1 + places_in_runs(np.unique(hashes, return_counts=True)[1])
    parts = pa.array(hashes).cast(pa.string()), pa.array(copies, mask=copies == 1).cast(pa.string())
    return pc.binary_join_element_wise(CONTENT_PREFIX[:-1], *parts, "-", null_handling="skip")
