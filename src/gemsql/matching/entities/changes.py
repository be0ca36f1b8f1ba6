"""What happened to each cluster between two runs."""

import numpy as np

CHANGES = ("new", "grown", "shrunk", "merged", "split", "gone")
NEW, GROWN, SHRUNK, MERGED, SPLIT, GONE = range(len(CHANGES))


def changes_between(
    before: np.ndarray, after: np.ndarray, was: np.ndarray, same_id: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each cluster that changed, once for every earlier cluster that its rows came from: (cluster, change, earlier).

    `before` and `after` number the rows' clusters from 0. `was` is each later row's earlier row, and `same_id` each
    later cluster's earlier one of the same id. -1 stands for none, here and in the result.
    """
    old_sizes, sizes, stayed = np.bincount(before), np.bincount(after), was >= 0
    parts, part_sizes = np.unique(after[stayed] << 32 | before[was[stayed]], return_counts=True)
    later, earlier = parts >> 32, parts & 0xFFFFFFFF
    origins, heirs = np.bincount(later, minlength=len(sizes)), np.bincount(earlier, minlength=len(old_sizes))
    has_same_rows = (part_sizes == sizes[later]) & (part_sizes == old_sizes[earlier])
    change = np.select(
        [origins[later] > 1, heirs[earlier] > 1, has_same_rows, sizes[later] < old_sizes[earlier]],
        [MERGED, SPLIT, NEW, SHRUNK],
        GROWN,
    )
    changed = ~has_same_rows | (same_id[later] != earlier)
    new, gone = np.flatnonzero(origins == 0), np.flatnonzero(heirs == 0)
    return (
        np.concatenate([later[changed], new, np.full(len(gone), -1)]),
        np.concatenate([change[changed], np.full(len(new), NEW), np.full(len(gone), GONE)]),
        np.concatenate([earlier[changed], np.full(len(new), -1), gone]),
    )
