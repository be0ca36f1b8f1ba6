"""Reads a result of gem_dedupe: a key and a cluster_id for each row."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from gemsql.errors import GemsqlError
from gemsql.inputs.keys import Key, decoded
from gemsql.inputs.tables import Table


class Clustering(NamedTuple):
    """Row `i` is in the cluster `ids[clusters[i]]`."""

    key: Key
    clusters: np.ndarray
    ids: pa.Array

    def clusters_of(self, key: Key) -> np.ndarray:
        """The cluster of each row of another table, or -1."""
        return np.asarray(np.append(self.clusters, -1)[self.key.rows_like(key)])


def read_clustering(table: Table, key_name: str | None, column: str = "cluster_id") -> Clustering:
    ids = table.column(column, "It must be a result of gem_dedupe, or at least have its key and cluster_id.")
    key = Key(table, key_name or "id")
    key.check_names_every_row()
    if ids.null_count or pa.types.is_nested(ids.type):
        raise GemsqlError(
            f"{table.title} has rows whose {column} is NULL or nested. Give each row one, or leave it out."
        )
    encoded = decoded(ids).dictionary_encode()
    return Clustering(key, encoded.indices.to_numpy().astype(np.int64), encoded.dictionary)
