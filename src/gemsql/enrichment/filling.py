"""Findings become cells."""

import re
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gemsql.enrichment.notices import report_disputes
from gemsql.enrichment.targets.columns import Column, Targets
from gemsql.enrichment.targets.known_values import as_text, enum_labels, same_value

# `document` is a position in the batch, and `source` tells documents apart in any batch. `subject` and `value` are
# text that casts to the table's types.
FINDINGS = pa.schema(
    {
        "subject": pa.string(),
        "column_name": pa.string(),
        "value": pa.string(),
        "score": pa.float64(),
        "document": pa.int64(),
        "span_start": pa.int64(),
        "span_end": pa.int64(),
        "nearest_seed": pa.string(),
        "sentence": pa.string(),
        "status": pa.string(),
        "as_of": pa.float64(),
        "source": pa.int64(),
    }
)
# Ties go to the earlier mention and then to the alphabet, never to the order of the documents. No date is the oldest.
RANKING = [("as_of", "descending"), ("score", "descending"), ("span_start", "ascending"), ("value", "ascending")]
RANKING += [("source", "ascending")]
RETRACTING = ("denied", "past")
# Another document's value disputes the best one if it scores this much, and this share of the best.
PLAIN_SCORE, PLAIN_SHARE = 0.5, 0.6


class _Statement(NamedTuple):
    value: str
    status: str
    score: float
    as_of: float | None
    source: int


def is_refused(targets: Targets, subject: str, column: str, value: str) -> bool:
    verdicts = targets.decisions.get((subject, column), {})
    return any(not is_right and same_value(text) == same_value(value) for text, is_right in verdicts.items())


def new_cells(table: pa.Table, findings: pa.Table, targets: Targets) -> dict[str, list[list[str | None] | None]]:
    """For each column to fill and each row: the cell's new content as text, or None to leave it as it is."""
    subjects = as_text(table[targets.subject]).to_pylist()
    ranked, cells, disputes = findings.sort_by(RANKING), {}, []
    for column in targets.columns[1:]:
        if not column.wanted:
            continue
        standing = _standing(ranked.filter(pc.equal(ranked["column_name"], column.name)), table, column)
        is_empty = table[column.name].is_null().to_pylist()
        extends = column.is_list and targets.options.mode == "extend"
        olds = table[column.name].cast(pa.list_(pa.string())).to_pylist() if extends else [None] * len(table)
        new: list[list[str | None] | None] = []
        for subject, is_open, old in zip(subjects, is_empty, olds, strict=True):
            values = []
            if is_open or extends:
                verdicts = targets.decisions.get((subject, column.name), {})
                found = [
                    one for one in standing.get(subject, ()) if not is_refused(targets, subject, column.name, one.value)
                ]
                values = [value for value, is_right in verdicts.items() if is_right]
                rival = None if values or column.is_list or targets.options.method == "paper" else _rival(found, column)
                if rival:
                    disputes.append((subject, column.name, found[0].value, rival))
                else:
                    values += [one.value for one in found]
            new.append(_extended(old, values if column.is_list else values[:1]))
        cells[column.name] = new
    report_disputes(disputes)
    return cells


def fill(table: pa.Table, findings: pa.Table, targets: Targets) -> pa.Table:
    """The table with the same rows, columns and types. `findings` must hold all that there is for its subjects."""
    columns = {column.name: column for column in targets.columns}
    for name, cells in new_cells(table, findings, targets).items():
        old, texts = table[name].combine_chunks(), pa.array(cells, pa.list_(pa.string()))
        old = old.cast(pa.string()) if pa.types.is_null(old.type) else old
        new = texts if columns[name].is_list else pc.list_element(texts, 0)
        changed = texts.is_valid().to_numpy(zero_copy_only=False)
        merged = pa.concat_arrays([old, new.cast(old.type)]).take(np.arange(len(old)) + len(old) * changed)
        table = table.set_column(table.schema.get_field_index(name), table.field(name).with_type(old.type), merged)
    return table


def _standing(ranked: pa.Table, table: pa.Table, column: Column) -> dict[str, list[_Statement]]:
    """Each subject's values at their best statements, without those that a later document takes back."""
    labels = {same_value(label): label for label in enum_labels(table, column)} if column.is_enum else None
    stated: dict[str, dict[str, _Statement]] = {}
    retracted: dict[tuple[str, str], float | None] = {}
    for subject, *parts in zip(*(ranked[name].to_pylist() for name in ("subject", *_Statement._fields)), strict=True):
        one = _Statement(*parts)
        key = same_value(one.value)
        if one.status in RETRACTING:
            retracted.setdefault((subject, key), one.as_of)
            continue
        holds = one.status == "stated" and retracted.get((subject, key), one.as_of) == one.as_of
        if holds and (labels is None or key in labels):
            stated.setdefault(subject, {}).setdefault(key, one if labels is None else one._replace(value=labels[key]))
    return {subject: list(values.values()) for subject, values in stated.items()}


def _rival(found: list[_Statement], column: Column) -> str | None:
    """A value that another document of the same date states as plainly as the best one."""
    for other in found[1:]:
        best = found[0]
        is_plain = other.as_of == best.as_of and other.score >= max(PLAIN_SCORE, PLAIN_SHARE * best.score)
        if is_plain and other.source != best.source and not (column.is_text and _holds(best.value, other.value)):
            return other.value
    return None


def _holds(value: str, other: str) -> bool:
    """Whether one is the other said at more length: "Lyon" and "Lyon, France", or "16 GB" and "16GB"."""
    words = [set(re.findall(r"[\d.]*\d|[^\W\d]+", text.casefold())) for text in (value, other)]
    return words[0] <= words[1] or words[1] <= words[0]


def _extended(old: list[str | None] | None, found: list[str]) -> list[str | None] | None:
    present = {same_value(value) for value in old or () if value is not None}
    added: dict[str, str] = {}
    for value in found:
        if same_value(value) not in present:
            added.setdefault(same_value(value), value)
    return [*(old or ()), *added.values()] if added else None
