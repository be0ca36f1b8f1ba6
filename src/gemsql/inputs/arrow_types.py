"""DuckDB's settings choose among several Arrow layouts for one type. This brings each back to the default."""

import uuid
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

_TEXT, _BYTES = pa.string(), pa.binary()
_SPELLINGS = {pa.string_view(): _TEXT, pa.large_string(): _TEXT, pa.binary_view(): _BYTES, pa.large_binary(): _BYTES}
_OTHER_LISTS = (pa.ListViewType, pa.LargeListViewType, pa.LargeListType)
_MAX_TEXT_BYTES = 2**31 - 1


def plain(column: Any) -> Any:
    """Takes an array or a chunked array, and returns the same kind."""
    if _is_plain(column.type):
        return column
    if isinstance(column, pa.ChunkedArray):
        return pa.chunked_array([_rebuilt(column.chunk(0) if column.num_chunks == 1 else column.combine_chunks())])
    return _rebuilt(column)


def _is_plain(kind: pa.DataType) -> bool:
    if kind.num_fields:
        return not isinstance(kind, _OTHER_LISTS) and all(_is_plain(kind.field(n).type) for n in range(kind.num_fields))
    if isinstance(kind, pa.DictionaryType):
        return _is_plain(kind.value_type)
    if isinstance(kind, pa.OpaqueType) and kind.type_name == "bignum":
        return _is_plain(kind.storage_type)
    return kind not in _SPELLINGS and not isinstance(kind, pa.BaseExtensionType | pa.Decimal32Type | pa.Decimal64Type)


def _rebuilt(array: pa.Array) -> pa.Array:
    kind = array.type
    if kind in _SPELLINGS:
        return array.cast(_SPELLINGS[kind] if array.nbytes < _MAX_TEXT_BYTES else _large(kind))
    if pa.types.is_decimal(kind):
        return array.cast(pa.decimal128(kind.precision, kind.scale))
    if isinstance(kind, pa.BaseExtensionType):
        return _unwrapped(array)
    if isinstance(kind, pa.DictionaryType):
        return pa.DictionaryArray.from_arrays(array.indices, plain(array.dictionary))
    if isinstance(kind, pa.UnionType):
        # `type_codes` ignores a slice's offset.
        codes = pa.array(np.frombuffer(array.buffers()[1], np.int8, len(array), array.offset))
        members = [plain(array.field(n)) for n in range(kind.num_fields)]
        return pa.UnionArray.from_sparse(codes, members, [member.name for member in kind], kind.type_codes)
    mask = array.is_null()
    if isinstance(kind, pa.StructType):
        fields = [plain(array.field(n)) for n in range(kind.num_fields)]
        names = [field.with_type(column.type) for field, column in zip(kind, fields, strict=True)]
        return pa.StructArray.from_arrays(fields, fields=names, mask=mask)
    if isinstance(kind, pa.MapType):
        offsets = pa.array(array.offsets.to_numpy())
        return pa.MapArray.from_arrays(offsets, plain(array.keys), plain(array.items), mask=mask)
    if isinstance(kind, pa.FixedSizeListType):
        values = array.values.slice(array.offset * kind.list_size, len(array) * kind.list_size)
        return pa.FixedSizeListArray.from_arrays(plain(values), kind.list_size, mask=mask)
    # Arrow's own cast from a list view gives wrong offsets.
    offsets = np.append(0, np.cumsum(pc.list_value_length(array).fill_null(0).to_numpy())).astype(np.int32)
    return pa.ListArray.from_arrays(offsets, plain(array.flatten()), mask=mask)


def _large(kind: pa.DataType) -> pa.DataType:
    return pa.large_string() if _SPELLINGS[kind] == _TEXT else pa.large_binary()


def _unwrapped(array: pa.ExtensionArray) -> pa.Array:
    """What `arrow_lossless_conversion` wraps."""
    storage = plain(array.storage)
    match getattr(array.type, "type_name", array.type.extension_name):
        case "arrow.bool8":
            return storage.cast(pa.bool_())
        case "arrow.uuid":
            return pa.array([value and str(uuid.UUID(bytes=value)) for value in storage.to_pylist()], _TEXT)
        case "hugeint" | "uhugeint":
            return storage.view(pa.decimal128(38, 0))
        case "time_tz":
            # The low 24 bits are the zone.
            return pc.shift_right(storage.view(pa.int64()), 24).view(pa.time64("us"))
        case "bignum":
            return pa.ExtensionArray.from_storage(pa.opaque(storage.type, "bignum", "DuckDB"), storage)
    return storage
