"""Phase 3: findings becomes cells."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gemsql.enrichment.targets.columns import Column, Targets
from gemsql.enrichment.targets.known_values import as_text, enum_labels


def new_cells(table: pa.Table, findings: pa.Table, targets: Targets) -> dict[str, list[list[str | None] | None]]:
    """For each column to fill and each row: the cell's new content as text, or None to leave it as it is."""
    subjects = as_text(table[targets.subject]).to_pylist()
    # Ties go to the earlier mention and then to the alphabet, never to the order of the documents.
    ranked = findings.sort_by([("score", "descending"), ("span_start", "ascending"), ("value", "ascending")])
    cells = {}
    for column in targets.columns[1:]:
        if column.wanted:
            found = _values_by_subject(ranked.filter(pc.equal(ranked["column_name"], column.name)), table, column)
            if column.is_list and targets.options.mode == "extend":
                olds = table[column.name].cast(pa.list_(pa.string())).to_pylist()
                cells[column.name] = [
                    _extended(old, found.get(name, [])) for name, old in zip(subjects, olds, strict=True)
                ]
            else:
                empty = table[column.name].is_null().to_numpy()
                cells[column.name] = [
                    found.get(name) if is_empty else None for name, is_empty in zip(subjects, empty, strict=True)
                ]
    return cells


def fill(table: pa.Table, findings: pa.Table, targets: Targets) -> pa.Table:
    """The table with the same rows, columns and types. `findings` needs subject, column_name, value, score and
    span_start, and must hold all that there is for the table's subjects."""
    columns = {column.name: column for column in targets.columns}
    for name, cells in new_cells(table, findings, targets).items():
        old, texts = table[name].combine_chunks(), pa.array(cells, pa.list_(pa.string()))
        old = old.cast(pa.string()) if pa.types.is_null(old.type) else old
        new = texts if columns[name].is_list else pc.list_element(texts, 0)
        changed = texts.is_valid().to_numpy(zero_copy_only=False)
        merged = pa.concat_arrays([old, new.cast(old.type)]).take(np.arange(len(old)) + len(old) * changed)
        table = table.set_column(table.schema.get_field_index(name), table.field(name).with_type(old.type), merged)
    return table


def _values_by_subject(ranked: pa.Table, table: pa.Table, column: Column) -> dict[str, list[str | None]]:
    labels = {_same(label): label for label in enum_labels(table, column)} if column.is_enum else None
    found: dict[str, dict[str, str | None]] = {}
    for subject, value in zip(ranked["subject"].to_pylist(), ranked["value"].to_pylist(), strict=True):
        key = _same(value)
        if labels is None or key in labels:
            found.setdefault(subject, {}).setdefault(key, value if labels is None else labels[key])
    return {subject: list(values.values())[: None if column.is_list else 1] for subject, values in found.items()}


def _same(value: str) -> str:
    return " ".join(value.casefold().split())


def _extended(old: list[str | None] | None, found: list[str | None]) -> list[str | None] | None:
    present = {_same(value) for value in old or () if value is not None}
    added = [value for value in found if value is not None and _same(value) not in present]
    return [*(old or ()), *added] if added else None
