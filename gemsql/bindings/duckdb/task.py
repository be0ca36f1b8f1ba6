"""The tables and labels that a user named, read and ready for learning."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from gemsql.bindings.duckdb.labels import LabelledRows, read_labels
from gemsql.bindings.duckdb.tables import Table, read_table
from gemsql.matching.columns import learn_corpus, without_named
from gemsql.matching.corpus import Corpus, pair_keys
from gemsql.matching.supervised import Labels
from gemsql.records.leaves import rows_of

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection


@dataclass(frozen=True)
class Task:
    """One table to deduplicate, or two to match, each with its key column."""

    con: DuckDBPyConnection
    tables: list[Table]
    keys: list[str]
    ignore: Sequence[str]

    @cached_property
    def corpus(self) -> Corpus:
        return learn_corpus(without_named([rows_of(table.rows) for table in self.tables], self.keys, self.ignore))

    def labelled_rows(self, labels: Any, role: str = "labels table") -> LabelledRows:
        if labels is None:
            return LabelledRows(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0, bool))
        return read_labels(read_table(self.con, labels, role), self.tables, self.keys)

    def labelled_records(self, rows: LabelledRows) -> Labels:
        """Blank rows teach nothing. Where rows of the same content have different labels, the commoner wins."""
        a, b = self.corpus.pairs_of_rows(rows.left, rows.right)
        usable = (a >= 0) & (b >= 0) & (a != b)
        _, first, pair = np.unique(pair_keys(a[usable], b[usable]), return_index=True, return_inverse=True)
        is_match = 2 * np.bincount(pair, rows.is_match[usable]) >= np.bincount(pair)
        return Labels(a[usable][first], b[usable][first], is_match)


def read_task(
    con: DuckDBPyConnection, left: Any, right: Any, left_key: str | None, right_key: str | None, ignore: Sequence[str]
) -> Task:
    given = (
        [(left, "table", left_key)]
        if right is None
        else [(left, "left table", left_key), (right, "right table", right_key)]
    )
    tables = [read_table(con, table, role) for table, role, _ in given]
    for table, (_, _, key) in zip(tables, given, strict=True):
        if key is not None:
            table.column(key, "Name one of them as the key.")
    return Task(con, tables, [key or "id" for _, _, key in given], [ignore] if isinstance(ignore, str) else ignore)
