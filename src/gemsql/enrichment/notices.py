"""What a user should know about a job: what could not be filled, and why."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gemsql.enrichment.documents.slices import slices, text_bytes
from gemsql.enrichment.targets.columns import Targets, is_number
from gemsql.enrichment.targets.known_values import Known, as_text
from gemsql.enrichment.text.tokens import Array
from gemsql.runtime.progress import notice


def report_unfillable(table: pa.Table, targets: Targets, known: Sequence[Known]) -> None:
    if not len(table):
        return
    if len(targets.columns) == 1:
        notice(
            "The table has no text, enum or text-list column to fill. Name number, date and boolean columns in columns."
        )
    elif targets.options.columns is None:
        learned = {column.name for column in targets.columns}
        for field in table.schema:
            is_typed = is_number(field.type) or pa.types.is_date(field.type) or pa.types.is_boolean(field.type)
            if is_typed and field.name not in learned and table[field.name].null_count == len(table):
                notice(f"The column {field.name!r} is empty, and is filled only if it is named in columns.")
    for column, values in zip(targets.columns[1:], known[1:], strict=True):
        if column.wanted and not values.values and targets.options.method == "paper":
            notice(f"The column {column.name!r} has no values to learn from, so it stays NULL. Give it some in seeds.")


def report_unreached(table: pa.Table, documents: pa.Table, targets: Targets, read: Array, reached: set[str]) -> None:
    """`read` is true for each document that reached a row, and `reached` are the subjects that got one."""
    strays, example, owner = 0, None, targets.document_subject
    for offset, rows in slices(documents, targets):
        own = np.flatnonzero((text_bytes(rows[targets.text]) > 0) & ~read[offset : offset + len(rows)])
        if owner and len(own) and not strays:
            example = rows[owner][own[0]].as_py()
        strays += len(own)
    has_gap = pa.repeat(False, len(table))
    for column in targets.columns[1:]:
        has_gap = pc.or_(has_gap, table[column.name].is_null()) if column.wanted else has_gap
    subjects = as_text(table[targets.subject]).filter(
        has_gap.combine_chunks() if isinstance(has_gap, pa.ChunkedArray) else has_gap
    )
    waiting = [name for name in subjects.to_pylist() if name not in reached]
    report_counts(strays, len(documents), example, len(waiting), len(table), waiting[0] if waiting else None)


def report_counts(strays: int, documents: int, stray: object, waiting: int, rows: int, row: object) -> None:
    def such_as(example: object, words: str) -> str:
        return "" if example is None else f", such as {words}{str(example)!r}"

    if strays or waiting:
        notice(
            f"{strays:,} of {documents:,} documents reached no row{such_as(stray, 'one about ')}. "
            f"{waiting:,} of {rows:,} rows have a NULL to fill and got no document{such_as(row, '')}."
        )


def report_disputes(disputes: Sequence[tuple[str, str, str, str]]) -> None:
    """Each is a subject, a column and two values."""
    if disputes:
        subject, column, one, other = disputes[0]
        cells = "1 cell, which stays" if len(disputes) == 1 else f"{len(disputes):,} cells, which stay"
        notice(
            f"Documents disagree on {cells} "
            f"NULL, such as the {column} of {subject!r}: {one!r} or {other!r}. thor_extract shows the sentences. "
            "Settle it with as_of or decisions."
        )
