"""How to read large tables, learned from a sample of their rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from gemsql.matching.learning.columns import learn_corpus, without_named
from gemsql.matching.learning.stacked import SAMPLE_FACTOR, find_stacked, unstacked
from gemsql.records.fields import FieldLayout
from gemsql.records.leaves import Path, folded, rows_of
from gemsql.records.records import Records

FEWEST_ROWS = 30_000


@dataclass(frozen=True)
class Survey:
    """For each table, `unread` has the paths that are no evidence, and `columns` the columns that hold the others."""

    layout: FieldLayout
    stacked: dict[Path, Path]
    unread: list[set[Path]]
    columns: list[set[str]]

    def records(self, side: int, rows: pa.StructArray) -> Records:
        return self.layout.records(side, unstacked(rows_of(rows).without(self.unread[side]), self.stacked))


def sample_size(rows: int) -> int:
    """So many rows hold about as many matches, whatever the table's size."""
    return max(FEWEST_ROWS, int(SAMPLE_FACTOR * rows**0.5))


def take_survey(
    samples: Sequence[pa.StructArray],
    totals: Sequence[int],
    keys: Sequence[str | None],
    ignore: Sequence[str],
    is_stacked: bool = False,
) -> Survey:
    """Each sample is in a random order, and was drawn from its total of rows."""
    whole = [rows_of(sample) for sample in samples]
    tables = without_named(whole, keys, ignore)
    every, read = ([{folded(leaf.path) for leaf in rows.leaves} for rows in side] for side in (whole, tables))
    stacked = find_stacked(tables[0], np.arange(tables[0].count), totals[0]) if is_stacked else {}
    shares = [rows.count / max(total, 1) for rows, total in zip(tables, totals, strict=True)]
    layout = learn_corpus([unstacked(rows, stacked) for rows in tables], shares).layout
    unread = [paths - own for paths, own in zip(every, read, strict=True)]
    return Survey(layout, stacked, unread, [{path[0] for path in paths} for paths in read])
