"""`gemsql.index`."""

import os
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from duckdb import DuckDBPyConnection

from gemsql.bindings.duckdb.connection import database_of
from gemsql.errors import GemsqlError
from gemsql.inputs.keys import Key, as_text, plain_numbers
from gemsql.inputs.tables import read_table
from gemsql.matching.indexing import Update, build_index, update_index
from gemsql.matching.learning.columns import without_named
from gemsql.matching.model_choice import OPEN, find_model, shape_of
from gemsql.matching.stored_index import read_settings
from gemsql.records.leaves import rows_of
from gemsql.runtime.array_store import index_folder, read_index_manifest
from gemsql.runtime.progress import notice

_NO_KEYS = pa.array([], pa.large_string())


@dataclass(frozen=True)
class IndexReport:
    """`rows` is how many the index now has. Of those `added`, `replaced` took the place of one with the same key."""

    name: str
    folder: str
    rows: int
    columns: list[str]
    added: int
    replaced: int
    removed: int
    seconds: float

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)

    def __str__(self) -> str:
        return (
            f"The index {self.name!r} has {self.rows:,} rows: {self.added:,} added ({self.replaced:,} in place of "
            f"others) and {self.removed:,} removed in {self.seconds:.1f} s.\n"
            f"It reads {', '.join(self.columns)}, and keeps a copy of their values in {self.folder}."
        )


def index(
    con: DuckDBPyConnection,
    table: Any = None,
    *,
    name: str = "default",
    key: str | None = None,
    ignore: Sequence[str] = (),
    model: str | None = None,
    meaning: bool | Literal["multilingual"] | None = None,
    add: Any = None,
    remove: Any = None,
) -> IndexReport:
    """Stores an index of `table` for gem_search, in place of any of that name. It holds the rows' values.

    Without `table` it updates the index: `add` is a table of new or changed rows, and `remove` is a list of keys or a
    table that has them.
    """
    started, database = time.perf_counter(), database_of(con)
    folder, is_update = index_folder(database.models, name), add is not None or remove is not None
    if (table is not None) == is_update:
        raise GemsqlError("Give either a table, to build the index, or rows to add or remove, to update it.")
    if meaning not in (None, True, False, "multilingual"):
        raise GemsqlError(f"meaning must be None, True, False or 'multilingual', not {meaning!r}.")
    if is_update:
        if key or ignore or model or meaning is not None:
            raise GemsqlError(
                "An index keeps its key, ignored columns, model and meaning. To change them, build it again."
            )
        added, (manifest, replaced, removed) = _update(con, folder, add, remove)
    else:
        keys = _named_rows(con, table, "table", key or "id")
        if not (added := len(keys.values)):
            raise GemsqlError(f"{keys.table.title} has no rows.")
        (rows,) = without_named([rows_of(keys.table.rows)], [key], [ignore] if isinstance(ignore, str) else ignore)
        found, swapped = None, False
        if model is not None:
            found, swapped = find_model(database.models, model, OPEN, shape_of(keys.table.rows.type), database.device)
        about = {"key": keys.name, "key_kind": "integer" if _are_integers(keys.values) else "text"}
        manifest = build_index(folder, rows, _spelled(keys.values), about, found, swapped, meaning, database.device)
        replaced = removed = 0
    reading, count = read_settings(folder, manifest)[0], sum(entry["count"] for entry in manifest["segments"])
    columns = reading.columns[reading.row_side]
    return IndexReport(name, str(folder), count, columns, added, replaced, removed, time.perf_counter() - started)


def _update(con: DuckDBPyConnection, folder: Path, add: Any, remove: Any) -> tuple[int, Update]:
    manifest = read_index_manifest(folder)
    rows, added, removed = None, _NO_KEYS, _NO_KEYS
    if add is not None:
        keys = _named_rows(con, add, "table to add", manifest["key"])
        rows, added = rows_of(keys.table.rows), _like_stored(keys.values, manifest)
    if isinstance(remove, list | tuple | set | range | np.ndarray):
        removed = _like_stored(pa.array(map(str, remove), pa.string()), manifest)
    elif remove is not None:
        table = read_table(con, remove, "table to remove", as_text=isinstance(remove, str | os.PathLike))
        removed = _like_stored(Key(table, manifest["key"]).values.drop_null(), manifest)
    update = update_index(folder, rows, added, removed, database_of(con).device)
    if unknown := len(removed.unique()) - update.removed:
        notice(f"{unknown:,} of the keys to remove were not in the index.")
    return len(added), update


def _named_rows(con: DuckDBPyConnection, table: Any, role: str, key: str) -> Key:
    keys = Key(read_table(con, table, role), key)
    keys.check_names_every_row()
    return keys


def _are_integers(values: pa.Array) -> bool:
    return bool(pa.types.is_integer(values.type) and pc.max(values).as_py() < 2**63)


def _spelled(values: pa.Array) -> pa.Array:
    return (values if pa.types.is_string(values.type) else as_text(values)).cast(pa.large_string())


def _like_stored(values: pa.Array, manifest: dict[str, Any]) -> pa.Array:
    if manifest["key_kind"] == "text":
        return _spelled(values)
    try:
        return _spelled(plain_numbers(as_text(values).fill_null("")).cast(pa.int64()))
    except pa.ArrowInvalid as error:
        raise GemsqlError(
            f"The index's {manifest['key']} is a whole number, unlike one of these keys ({error}). Correct it, or "
            "build the index again with text keys."
        ) from error
