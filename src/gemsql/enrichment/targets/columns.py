"""The user's arguments, checked against the columns that the tables really have."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import pyarrow as pa

from gemsql.enrichment.text.sentences import role_of
from gemsql.errors import GemsqlError
from gemsql.runtime.checks import checked_choice, checked_threshold

MODES = ("fill", "extend")
METHODS = ("default", "paper")
MAX_COLUMNS = 200
LABEL_WORDS = 6
MAX_DESCRIPTION = 300  # characters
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
    descriptions: Mapping[str, str | None] | None = None
    as_of: str | None = None
    rejected: bool = False
    comments: Mapping[str, str] = field(default_factory=dict)  # the table's own, which `descriptions` overrule
    device: str | None = None  # the connection's; by default GEMSQL_DEVICE, or else "auto"


@dataclass(frozen=True)
class Column:
    name: str
    type: pa.DataType  # of one value, also in a list
    is_list: bool
    wanted: bool  # The others are learned all the same, so that their values are not taken for these.
    description: str | None = None

    @property
    def name_words(self) -> str:
        """'sideEffects' and 'side_effects' both become 'side effects'."""
        return re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", self.name).strip().lower()

    @cached_property
    def label(self) -> str:
        """What the column holds, in a few words: its description if that is short, or else its name."""
        words = re.findall(r"[^\W_]+", re.split(r"[(,;:]|\. ", (self.description or "").lower())[0])
        is_phrase = 0 < len(words) <= LABEL_WORDS and "?" not in (self.description or "")
        if not words or (not is_phrase and re.search(r"[^\W\d]{4}", self.name_words.replace("field", ""))):
            return self.name_words
        telling = [word for word in words if role_of(word) == "content"]
        return (
            " ".join(words[words[0] in ("the", "a", "an") :] if is_phrase else telling[:LABEL_WORDS]) or self.name_words
        )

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
    as_of: str | None
    options: Options
    # For a subject and a column's name: each value that the user has decided on, and whether it is right.
    decisions: Mapping[tuple[str, str], Mapping[str, bool]] = field(default_factory=dict)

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
    return Targets(columns, owner, text, _date_column(documents, options.as_of), options)


def _date_column(documents: pa.Schema, name: str | None) -> str | None:
    if name is None:
        return None
    name = find_column(documents, name, "The documents' table", "Set as_of to one of")
    kind = documents.field(name).type
    if not (pa.types.is_date(kind) or pa.types.is_timestamp(kind) or is_number(kind) or is_string(kind)):
        raise GemsqlError(f"as_of names {name!r}, which holds no dates. Cast it to DATE or TIMESTAMP.")
    return name


def _descriptions(table: pa.Schema, options: Options) -> dict[str, str]:
    given = options.descriptions or {}
    if not isinstance(given, Mapping) or not all(
        isinstance(text, str | None) for pair in given.items() for text in pair
    ):
        raise GemsqlError(
            "descriptions maps names to text, as in descriptions := MAP {'hq': 'city of the head office'}."
        )
    if given and options.method == "paper":
        raise GemsqlError("method 'paper' does not read descriptions. Leave them out, or use the default method.")
    described = {}
    for name, text in given.items():
        name = find_column(table, name, "The table", "In descriptions, choose from")
        if text and len(text) > MAX_DESCRIPTION:
            raise GemsqlError(f"The description of {name!r} is over {MAX_DESCRIPTION} characters. Shorten it.")
        if text and text.strip():
            described[name] = text
    return described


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
    columns, described = [], _descriptions(table, options)
    for one in table:
        is_list = pa.types.is_list(one.type) or pa.types.is_large_list(one.type)
        kind = one.type.value_type if is_list else one.type
        kind = pa.string() if pa.types.is_null(one.type) else kind
        wanted = named is None or one.name in named
        description = described.get(one.name) or options.comments.get(one.name, "")[:MAX_DESCRIPTION].strip() or None
        column = Column(one.name, kind, is_list, wanted, description)
        if wanted and one.name != subject and (named is not None or one.name in described):
            if not (
                column.is_text
                or is_number(kind)
                or pa.types.is_date(kind)
                or (pa.types.is_boolean(kind) and not is_list)
            ):
                raise GemsqlError(
                    f"The column {one.name!r} cannot be filled: only text, enums, numbers, dates, lists of those, "
                    "and booleans can. Cast it to one of those, or take it out of columns."
                )
            if not column.is_text and options.method == "paper":
                raise GemsqlError(f"method 'paper' fills text only. Use the default method for {one.name!r}.")
            columns.append(column)
        elif column.is_text and one.name != subject and one.name.lower() != "id":
            columns.append(column)
    if len(columns) > MAX_COLUMNS:
        raise GemsqlError(
            f"The table has {len(columns)} columns to learn, and the limit is {MAX_COLUMNS}. "
            "Enrich a view that holds the subject and fewer columns."
        )
    return columns
