"""The user's verdicts on values: a table (subject, column_name, value, label)."""

import pyarrow as pa
import pyarrow.compute as pc

from gemsql.enrichment.targets.columns import Column, Targets, find_column
from gemsql.enrichment.targets.known_values import as_text, enum_labels, same_value
from gemsql.enrichment.targets.typed_values import parse_typed, typed_text
from gemsql.errors import GemsqlError
from gemsql.runtime.progress import notice

COLUMNS = ("subject", "column_name", "value", "label")
_TRUTHS = dict.fromkeys(("1", "1.0", "true", "yes", "y", "t"), True)
_TRUTHS |= dict.fromkeys(("0", "0.0", "false", "no", "n", "f"), False)

type Decisions = dict[tuple[str, str], dict[str, bool]]


def read_decisions(given: pa.Table, table: pa.Table, targets: Targets) -> Decisions:
    """Rows with an empty label are passed over, and so are those about a column that is not being filled."""
    fix = "It needs subject, column_name, value and label, and has"
    parts = [given[find_column(given.schema, name, "The decisions table", fix)] for name in COLUMNS]
    if any(pa.types.is_nested(part.type) for part in parts):
        raise GemsqlError("The decisions table needs one value in each row. Unnest its lists.")
    subjects = set(pc.unique(as_text(table[targets.subject])).to_pylist()) - {None}
    columns = {column.name: column for column in targets.columns[1:]}
    decisions: Decisions = {}
    gone = []
    for subject, name, value, label in zip(*(as_text(part).to_pylist() for part in parts), strict=True):
        if not (label or "").strip():
            continue
        if (is_right := _TRUTHS.get(label.strip().lower())) is None:
            raise GemsqlError(f"The decisions table has the label {label!r}. Use 1/0, true/false or yes/no.")
        if name is None or value is None:
            raise GemsqlError(f"A decision about {subject!r} has no column_name or no value. Fill it in, or delete it.")
        column = columns.get(
            find_column(table.schema, name, "The table", "Each column_name in decisions must be one of")
        )
        if subject not in subjects:
            gone.append(subject)
        elif column is not None:
            cell = decisions.setdefault((subject, column.name), {})
            _decide(cell, _in_type(value, column, table) or _misfit(value, column, is_right), is_right, subject, column)
    if gone:
        notice(f"Passed over {len(gone):,} of the decisions: the table has no such subject, such as {gone[0]!r}.")
    return decisions


def _decide(cell: dict[str, bool], value: str, is_right: bool, subject: str, column: Column) -> None:
    for other, verdict in cell.items():
        is_same = same_value(other) == same_value(value)
        if is_same and verdict != is_right:
            raise GemsqlError(
                f"The decisions call {value!r} both right and wrong as the {column.name} of {subject!r}. Delete one."
            )
        if is_same:
            return
        if verdict and is_right and not column.is_list:
            raise GemsqlError(
                f"The decisions give {subject!r} both {other!r} and {value!r} as its {column.name}, which holds one "
                "value. Delete one."
            )
    cell[value] = is_right


def _in_type(value: str, column: Column, table: pa.Table) -> str | None:
    """As a finding would spell it."""
    if column.is_enum:
        return next((label for label in enum_labels(table, column) if same_value(label) == same_value(value)), None)
    if column.is_text:
        return value
    if pa.types.is_boolean(column.type):
        return {True: "true", False: "false", None: None}[_TRUTHS.get(value.strip().lower())]
    parsed = parse_typed(value.strip(), column)
    return None if parsed is None else typed_text(parsed, column)


def _misfit(value: str, column: Column, is_right: bool) -> str:
    if is_right:
        raise GemsqlError(
            f"The decisions give {column.name!r} the value {value!r}, which its type cannot hold. Fix it."
        )
    return value
