"""Cluster ids that last from one run to the next."""

import uuid
from itertools import count

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc


def lasting_ids(
    clusters: np.ndarray, keys: pa.Array, previous: np.ndarray, old_ids: pa.Array, is_whole: bool = True
) -> pa.Array:
    """Each row's id. `previous` is its place in `old_ids`, or -1; those have the keys' type, and none is used anew.

    Part of a table cannot know which ids are unused, so there an entity that needs one gets NULL.
    """
    ranks = pc.rank(keys, tiebreaker="first").to_numpy().astype(np.int64)
    heirs, inherited = _heirs(clusters, ranks, previous, pc.index_in(keys, old_ids).fill_null(-1).to_numpy())
    choice = np.full(clusters.max(initial=0) + 1, -1)
    choice[heirs] = len(keys) + inherited

    # A new entity takes its smallest key that names no other.
    is_new = choice[clusters] < 0
    free = np.flatnonzero(is_new & ~np.asarray(pc.is_in(keys, old_ids)))
    free = free[_first_of_each(clusters[free], ranks[free])]
    choice[clusters[free]] = free
    left = np.flatnonzero(choice[clusters] < 0)
    left = left[_first_of_each(clusters[left], ranks[left])]
    left = left[np.argsort(ranks[left])]
    used = pa.concat_arrays([keys, old_ids])
    choice[clusters[left]] = len(used) + np.arange(len(left))
    unused = unused_ids(keys.take(left), used) if is_whole else pa.nulls(len(left), keys.type)
    return pa.concat_arrays([used, unused]).take(choice[clusters])


def _heirs(clusters: np.ndarray, ranks: np.ndarray, previous: np.ndarray, names: np.ndarray) -> tuple[np.ndarray, ...]:
    """An id goes to its cluster's largest part, and a cluster that is offered several keeps that of its largest part.

    Between equal parts, the row that the id was named after decides, and then the smallest key.
    """
    old = np.flatnonzero(previous >= 0)
    parts, part, sizes = np.unique(clusters[old] << 32 | previous[old], return_inverse=True, return_counts=True)
    least = np.full(len(parts), len(ranks) + 1)
    np.minimum.at(least, part, ranks[old])
    has_name = np.bincount(part, names[old] == previous[old], len(parts)) > 0
    merit, heirs, ids = -sizes << 33 | (~has_name).astype(np.int64) << 32 | least, parts >> 32, parts & 0xFFFFFFFF
    offered = _first_of_each(ids, merit)
    taken = offered[_first_of_each(heirs[offered], merit[offered])]
    return heirs[taken], ids[taken]


def _first_of_each(groups: np.ndarray, ranks: np.ndarray) -> np.ndarray:
    """The place of the lowest rank in each group. Ranks do not repeat."""
    least = np.full(groups.max(initial=-1) + 1, np.iinfo(np.int64).max)
    np.minimum.at(least, groups, ranks)
    return np.flatnonzero(ranks == least[groups])


def unused_ids(keys: pa.Array, used: pa.Array) -> pa.Array:
    """For a row that left the entity which keeps its key as the id."""
    if not len(keys):
        return keys
    if not pa.types.is_string(keys.type):
        # Tomorrow's keys will be above today's, so these go below, where the type has a sign.
        ends = pc.min_max(used).as_py()
        start, step = (ends["max"], 1) if pa.types.is_unsigned_integer(keys.type) else (min(ends["min"], 0), -1)
        return pa.array([start + step * (n + 1) for n in range(len(keys))], keys.type)
    taken, ids = set(used.to_pylist()), []
    for key in keys.to_pylist():
        ids.append(next(name for number in count(2) if (name := id_variant(key, number)) not in taken))
        taken.add(ids[-1])
    return pa.array(ids, keys.type)


def id_variant(key: str, number: int) -> str:
    """A UUID's column can hold only another."""
    try:
        return str(uuid.uuid5(uuid.UUID(key), str(number)))
    except ValueError:
        return f"{key}~{number}"
