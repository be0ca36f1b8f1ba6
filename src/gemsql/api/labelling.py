"""`gemsql.pairs_to_label`, and the questions behind `gemsql label`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from duckdb import DuckDBPyConnection

from gemsql.api.task import Task, read_task
from gemsql.errors import GemsqlError
from gemsql.inputs.labels import LabelledRows
from gemsql.matching.learning.questions import Questions


def pairs_to_label(
    con: DuckDBPyConnection,
    left: Any,
    right: Any = None,
    *,
    labels: Any = None,
    count: int = 10,
    left_key: str | None = None,
    right_key: str | None = None,
    ignore: Sequence[str] = (),
) -> pa.Table:
    """Up to `count` pairs (left_id, right_id, score) whose labels would teach the most, the best first.

    It learns from `labels`, and leaves out every pair in them, even one whose label is empty.
    """
    if count < 1:
        raise GemsqlError(f"count must be at least 1, not {count}.")
    task = read_task(con, left, right, left_key, right_key, ignore)
    answered, skipped = task.read_labels(labels)
    left_rows, right_rows, scores = RowQuestions(task, answered).next(answered, skipped, count)
    left_ids, right_ids = (
        (key.text if key.is_by_content else key.values).take(rows)
        for key, rows in ((task.keys[0], left_rows), (task.keys[-1], right_rows))
    )
    return pa.table({"left_id": left_ids, "right_id": right_ids, "score": scores.astype(np.float64).round(6)})


class RowQuestions:
    """`Questions`, in rows instead of records. The first row with a record's content stands for it."""

    def __init__(self, task: Task, answered: LabelledRows) -> None:
        for key in task.keys:
            if not key.is_by_content:
                key.check_names_every_row()
        self._task = task
        self._questions = Questions(task.corpus, task.labelled_records(answered))
        self._row_of = np.zeros(len(task.corpus), np.int64)
        for records in task.corpus.record_of:
            distinct, first_rows = np.unique(records, return_index=True)
            self._row_of[distinct[distinct >= 0]] = first_rows[distinct >= 0]

    def next(self, answered: LabelledRows, skipped: LabelledRows, count: int) -> tuple[np.ndarray, ...]:
        """Left rows, right rows and probabilities."""
        records = self._task.labelled_records
        a, b, scores = self._questions.next(records(answered), records(skipped), count)
        return self._row_of[a], self._row_of[b], scores
