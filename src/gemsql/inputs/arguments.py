"""Reads the arguments that the matching macros pass."""

import json
from typing import Any

import numpy as np
import pyarrow as pa

from gemsql.errors import GemsqlError
from gemsql.inputs.arrow_types import plain


def fields_of(struct: pa.Array | pa.ChunkedArray) -> list[pa.Array]:
    whole = struct.combine_chunks() if isinstance(struct, pa.ChunkedArray) else struct
    return [whole.field(place) for place in range(whole.type.num_fields)]


def record_values(packed: pa.Array | pa.ChunkedArray) -> pa.Array:
    """The value in `_gem_record(x)`, with the parts that Arrow cannot show taken from its JSON."""
    return with_spelled(*fields_of(plain(packed)))


def with_spelled(value: pa.Array, spelled: pa.Array) -> pa.Array:
    """`spelled` is `_gem_json(value)`."""
    if spelled.null_count == len(spelled):
        return value
    if _is_opaque(value.type, deep=False) or not pa.types.is_struct(value.type):
        return spelled
    documents = [json.loads(text or "null") or {} for text in spelled.to_pylist()]
    columns = [
        pa.array([_as_text(document.get(field.name)) for document in documents], pa.string())
        if _is_opaque(field.type)
        else column
        for field, column in zip(value.type, fields_of(value), strict=True)
    ]
    return pa.StructArray.from_arrays(columns, [field.name for field in value.type], mask=value.is_null())


def _as_text(value: Any) -> str | None:
    return value if value is None or isinstance(value, str) else json.dumps(value)


def _is_opaque(kind: pa.DataType, deep: bool = True) -> bool:
    children = [kind.field(n) for n in range(kind.num_fields)]
    is_variant = [child.name for child in children] == ["metadata", "value"] and pa.types.is_binary(children[0].type)
    return is_variant or isinstance(kind, pa.BaseExtensionType) or (deep and any(_is_opaque(c.type) for c in children))


def constant(column: pa.Array, name: str) -> Any:
    if len(column) > 1 and len(column.unique()) > 1:
        raise GemsqlError(f"{name} must be the same for every row. Write it as a literal or a parameter.")
    return column[0].as_py()


def distinct_rows(keys: pa.ChunkedArray) -> tuple[np.ndarray, np.ndarray]:
    """One position for each distinct key, and each row's place among them."""
    encoded = keys.combine_chunks().dictionary_encode(null_encoding="encode")
    places = encoded.indices.to_numpy().astype(np.int64)
    positions = np.empty(len(encoded.dictionary), np.int64)
    positions[places] = np.arange(len(places))
    return positions, places
