"""The tables and labels that a user named, read and ready for learning."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from duckdb import DuckDBPyConnection

from gemsql.bindings.duckdb.connection import register
from gemsql.errors import GemsqlError
from gemsql.evaluation.differences import Record, record_at
from gemsql.inputs.keys import Key
from gemsql.inputs.labels import NO_ROWS, LabelledRows, read_labels
from gemsql.inputs.tables import Table, read_table
from gemsql.matching.learning.columns import learn_corpus, without_named
from gemsql.matching.learning.supervised import Labels, labels_of_rows
from gemsql.matching.search.corpus import Corpus
from gemsql.records.leaves import rows_of


@dataclass(frozen=True)
class Task:
    """One table to deduplicate, or two to match, each with its key column."""

    con: DuckDBPyConnection
    keys: list[Key]
    ignore: Sequence[str]

    @property
    def tables(self) -> list[Table]:
        return [key.table for key in self.keys]

    @cached_property
    def corpus(self) -> Corpus:
        rows = [rows_of(table.rows) for table in self.tables]
        corpus = learn_corpus(without_named(rows, [key.name for key in self.keys], self.ignore))
        for table, records in zip(self.tables, corpus.record_of, strict=True):
            if not (records >= 0).any():
                raise GemsqlError(f"{table.title} has no values to match on, apart from keys and ignored columns.")
        return corpus

    def read_labels(self, labels: Any, role: str = "labels table") -> tuple[LabelledRows, LabelledRows]:
        """The answered pairs, and the skipped ones."""
        if labels is None:
            return NO_ROWS, NO_ROWS
        return read_labels(read_table(self.con, labels, role, as_text=True), self.keys)

    def labelled_records(self, rows: LabelledRows) -> Labels:
        return labels_of_rows(self.corpus, rows.left, rows.right, rows.is_match)

    def shown_pair(self, left_row: int, right_row: int) -> tuple[Record, Record]:
        left, right = (
            record_at(key.table.rows, row, key.name, key.text[row].as_py())
            for key, row in ((self.keys[0], left_row), (self.keys[-1], right_row))
        )
        return left, right


def read_task(
    con: DuckDBPyConnection,
    left: Any,
    right: Any,
    left_key: str | None,
    right_key: str | None,
    ignore: Sequence[str] = (),
) -> Task:
    register(con)
    given = (
        [(left, "table", left_key or right_key)]
        if right is None
        else [(left, "left table", left_key), (right, "right table", right_key)]
    )
    keys = []
    for source, role, key in given:
        table = read_table(con, source, role)
        if not len(table.rows):
            raise GemsqlError(f"{table.title} has no rows.")
        if key is not None:
            table.column(key, "Name one of them as the key.")
        keys.append(Key(table, key or "id"))
    return Task(con, keys, [ignore] if isinstance(ignore, str) else ignore)
