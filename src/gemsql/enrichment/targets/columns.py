"""The user's arguments, checked against the columns that the tables really have."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import pyarrow as pa

from gemsql.errors import GemsqlError
from gemsql.runtime.checks import checked_choice, checked_threshold

MODES = ("fill", "extend")
METHODS = ("default", "paper")
MAX_COLUMNS = 200
WIDE = 40  # columns


@dataclass(frozen=True)
class Options:
    """The named arguments of `thor_enrich` and `thor_extract`."""

    subject: str | None = None
    document_subject: str | None = None
    text: str = "text"
    columns: Sequence[str] | None = None
    threshold: float | None = None
    mode: str = "fill"
    method: str = "default"
    device: str | None = None  # the connection's; by default GEMSQL_DEVICE, or else "auto"


@dataclass(frozen=True)
class Column:
    name: str
    type: pa.DataType  # of one value, also in a list
    is_list: bool
    wanted: bool  # The others are learned all the same, so that their values are not taken for these.

    @property
    def label(self) -> str:
        """The name as words: 'sideEffects' and 'side_effects' both become 'side effects'."""
        return re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", self.name).strip().lower()

    @property
    def is_enum(self) -> bool:
        return bool(pa.types.is_dictionary(self.type))

    @property
    def is_text(self) -> bool:
        return self.is_enum or is_string(self.type)


@dataclass(frozen=True)
class Targets:
    """`columns[0]` is the subject."""

    columns: tuple[Column, ...]
    document_subject: str | None
    text: str
    options: Options

    @property
    def subject(self) -> str:
        return self.columns[0].name

    def text_budget(self, size: int) -> int:
        """Memory grows with phrases times columns, so a wide table reads less text at once."""
        return size * WIDE // max(len(self.columns), WIDE)


def is_string(kind: pa.DataType) -> bool:
    return bool(pa.types.is_string(kind) or pa.types.is_large_string(kind) or pa.types.is_string_view(kind))


def is_number(kind: pa.DataType) -> bool:
    return bool(pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind))


def find_column(schema: pa.Schema, name: str | None, where: str, fix: str) -> str:
    """The column's own spelling. As in SQL, case does not matter."""
    found = _spelling(schema, name)
    if found is None:
        raise GemsqlError(f"{where} has no column {name!r}. {fix}: {', '.join(map(repr, schema.names))}.")
    return found


def resolve(table: pa.Schema, documents: pa.Schema, options: Options) -> Targets:
    checked_choice("mode", options.mode, MODES)
    checked_choice("method", options.method, METHODS)
    checked_threshold(options.threshold)

    subject = _subject(table, options.subject)
    text = find_column(documents, options.text, "The documents' table", "Set text to one of")
    if not (is_string(documents.field(text).type) or pa.types.is_null(documents.field(text).type)):
        raise GemsqlError(f"The documents' column {text!r} is not text. Cast it to VARCHAR, or set text to another.")
    if options.document_subject is None:
        owner = _spelling(documents, subject)
        owner = None if owner == text else owner
    else:
        owner = find_column(
            documents, options.document_subject, "The documents' table", "Set document_subject to one of"
        )
    for schema, name in ((table, subject), (documents, owner)):
        if name is not None and pa.types.is_nested(schema.field(name).type):
            raise GemsqlError(f"The column {name!r} is nested, so it cannot name a subject. Choose a plain column.")
    columns = (Column(subject, pa.string(), is_list=True, wanted=True), *_columns(table, subject, options))
    return Targets(columns, owner, text, options)


def _spelling(schema: pa.Schema, name: str | None) -> str | None:
    if name is None or name in schema.names:
        return name
    return next((column for column in schema.names if column.lower() == name.lower()), None)


def _subject(table: pa.Schema, name: str | None) -> str:
    if name is not None:
        return find_column(table, name, "The table", "Set subject to one of")
    first = table.field(0)
    if first.name.lower() == "id" or is_number(first.type):
        raise GemsqlError(
            f"The table's first column, {first.name!r}, looks like a key, so it is not taken as the subject. "
            f"Set subject to the column that the documents are about, one of: {', '.join(map(repr, table.names))}."
        )
    return str(first.name)


def _columns(table: pa.Schema, subject: str, options: Options) -> list[Column]:
    named = None
    if options.columns is not None:
        named = {find_column(table, name, "The table", "In columns, choose from") for name in options.columns}
        if subject in named:
            raise GemsqlError(f"{subject!r} is the subject, which is never filled. Take it out of columns.")
    columns = []
    for field in table:
        is_list = pa.types.is_list(field.type) or pa.types.is_large_list(field.type)
        kind = field.type.value_type if is_list else field.type
        kind = pa.string() if pa.types.is_null(field.type) else kind
        column = Column(field.name, kind, is_list, wanted=named is None or field.name in named)
        if named is not None and column.wanted:
            if not (column.is_text or is_number(kind) or pa.types.is_date(kind)):
                raise GemsqlError(
                    f"The column {field.name!r} cannot be filled: only text, enums, numbers, dates and lists of "
                    "them can. Cast it to one of those, or take it out of columns."
                )
            if not column.is_text and options.method == "paper":
                raise GemsqlError(f"method 'paper' fills text only. Use the default method for {field.name!r}.")
            columns.append(column)
        elif column.is_text and field.name != subject and field.name.lower() != "id":
            columns.append(column)
    if len(columns) > MAX_COLUMNS:
        raise GemsqlError(
            f"The table has {len(columns)} columns to learn, and the limit is {MAX_COLUMNS}. "
            "Enrich a view that holds the subject and fewer columns."
        )
    return columns
