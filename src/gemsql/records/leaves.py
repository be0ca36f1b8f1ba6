"""Any Arrow value, taken apart into text leaves under paths such as ("address", "city")."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gemsql.errors import GemsqlError
from gemsql.runtime.spill import let_go, parked, parked_arrow
from gemsql.values.text import buffers_of

Path = tuple[str, ...]

MAX_DEPTH = 64
MAX_COLUMNS = 5_000


@dataclass(frozen=True)
class Leaf:
    """The values under one path. A row appears once per list element, and not at all for NULL."""

    path: Path
    rows: np.ndarray
    values: pa.LargeStringArray


@dataclass(frozen=True)
class Rows:
    """`columns` is None for values that are not rows or structs: text, JSON, maps and lists."""

    leaves: list[Leaf]
    count: int
    columns: tuple[str, ...] | None

    @cached_property
    def filled(self) -> int:
        """How many rows are not NULL throughout."""
        has_value = np.zeros(self.count, bool)
        for leaf in self.leaves:
            has_value[leaf.rows] = True
        return int(has_value.sum())

    def without(self, prefixes: Collection[Path]) -> Rows:
        return replace(self, leaves=[leaf for leaf in self.leaves if not is_under(folded(leaf.path), prefixes)])

    def run(self, rows: slice) -> Rows:
        """Consecutive rows, without a copy of their text."""
        spans = ((leaf, slice(*np.searchsorted(leaf.rows, [rows.start, rows.stop]))) for leaf in self.leaves)
        leaves = [Leaf(leaf.path, leaf.rows[span] - rows.start, leaf.values[span]) for leaf, span in spans]
        return Rows(leaves, rows.stop - rows.start, self.columns)

    def only(self, chosen: np.ndarray) -> Rows:
        """`chosen` is in ascending order."""
        place = np.full(self.count, -1)
        place[chosen] = np.arange(len(chosen))
        masks = [(leaf, place[leaf.rows] >= 0) for leaf in self.leaves]
        leaves = [Leaf(leaf.path, place[leaf.rows[on]], leaf.values.filter(on)) for leaf, on in masks if on.any()]
        return Rows(leaves, len(chosen), self.columns)


def is_under(path: Path, prefixes: Collection[Path]) -> bool:
    return any(path[:length] in prefixes for length in range(1, len(path) + 1))


def folded(path: Path) -> Path:
    return tuple(key.casefold() for key in path)


def rows_of(array: pa.Array) -> Rows:
    columns = tuple(field.name for field in array.type) if pa.types.is_struct(array.type) else None
    check_columns(array.type)
    every = parked(np.arange(len(array)))
    leaves = []
    for leaf in filter(lambda leaf: len(leaf.rows), _split(array, (), every, 0)):
        leaves.append(Leaf(leaf.path, every if leaf.rows is every else parked(leaf.rows), parked_arrow(leaf.values)))
        let_go()
    return Rows(leaves, len(array), columns)


def check_columns(kind: pa.DataType) -> None:
    if kind.num_fields > MAX_COLUMNS:
        raise GemsqlError(f"A record has {kind.num_fields:,} columns; the limit is {MAX_COLUMNS:,}. Select fewer.")


def walk(value: Any, path: Path = (), depth: int = 0) -> Iterator[tuple[Path, str]]:
    """The leaves of one parsed JSON value, and of any JSON inside its strings."""
    _check_depth(depth, path)
    if isinstance(value, dict):
        for key, child in value.items():
            yield from walk(child, (*path, key), depth + 1)
    elif isinstance(value, list):
        for child in value:
            yield from walk(child, path, depth + 1)
    elif isinstance(value, bool):
        yield path, "true" if value else "false"
    elif value is not None:
        if value.startswith(("{", "[")) and not isinstance(parsed := parse_json(value), str):
            yield from walk(parsed, path, depth)
            return
        # JSON can spell half of a surrogate pair, which UTF-8 cannot hold.
        yield path, value if value.isascii() else value.encode(errors="replace").decode()


def parse_json(text: str) -> Any:
    """The JSON value that `text` spells, with numbers left as written; other text stands for itself."""
    try:
        return json.loads(text, parse_int=str, parse_float=str, parse_constant=lambda _: None)
    except RecursionError:
        _check_depth(MAX_DEPTH + 1, ())
    except ValueError:
        return text


def _check_depth(depth: int, path: Path) -> None:
    if depth > MAX_DEPTH:
        where = f" under {path[0]!r}" if path else ""
        raise GemsqlError(f"A record is nested more than {MAX_DEPTH} levels deep{where}. Flatten or drop that part.")


def _split(array: pa.Array, path: Path, rows: np.ndarray, depth: int) -> Iterator[Leaf]:
    _check_depth(depth, path)
    kind = array.type
    if pa.types.is_dictionary(kind):
        yield from _split(array.dictionary_decode(), path, rows, depth)
    elif isinstance(kind, pa.BaseExtensionType):
        yield from _split(array.storage, path, rows, depth)
    elif pa.types.is_struct(kind):
        # Not `flatten`, which ends the process when a field is a union.
        array, rows = _without_nulls(array, rows)
        for place, field in enumerate(kind):
            yield from _split(array.field(place), (*path, field.name), rows, depth + 1)
    elif pa.types.is_map(kind):
        yield from _split_map(array, path, rows, depth)
    elif pa.types.is_union(kind):
        array = array.take(np.arange(len(array)))  # `type_codes` ignores a slice's offset.
        for code, member in zip(kind.type_codes, range(kind.num_fields), strict=True):
            chosen = np.flatnonzero(array.type_codes.to_numpy() == code)
            yield from _split(array.field(member).take(chosen), path, rows[chosen], depth + 1)
    elif pa.types.is_nested(kind):
        sizes = pc.list_value_length(array).fill_null(0).to_numpy()
        yield from _split(array.flatten(), path, np.repeat(rows, sizes), depth + 1)
    elif not pa.types.is_null(kind):
        if pa.types.is_floating(kind):
            array = pc.if_else(pc.is_finite(array), array, None)
        array, rows = _without_nulls(array, rows)
        yield from _split_text(_as_text(array), path, rows, depth)


def _without_nulls(array: pa.Array, rows: np.ndarray) -> tuple[pa.Array, np.ndarray]:
    if not array.null_count:
        return array, rows
    is_valid = array.is_valid()
    return array.filter(is_valid), rows[np.asarray(is_valid)]


def _split_map(array: pa.MapArray, path: Path, rows: np.ndarray, depth: int) -> Iterator[Leaf]:
    lists = array.cast(pa.list_(pa.struct([array.type.key_field, array.type.item_field])))
    keys, items = map(lists.flatten().field, (0, 1))
    owners = np.repeat(rows, pc.list_value_length(lists).fill_null(0).to_numpy())
    names = pa.array(map(str, keys.to_pylist()), pa.string()) if keys.type.num_fields else _as_text(keys)
    encoded = names.dictionary_encode()
    codes = encoded.indices.to_numpy()
    groups = np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])
    for name, entries in zip(encoded.dictionary.to_pylist(), groups, strict=False):
        yield from _split(items.take(entries), (*path, name), owners[entries], depth + 1)


def _split_text(text: pa.LargeStringArray, path: Path, rows: np.ndarray, depth: int) -> Iterator[Leaf]:
    """Text that holds a JSON object or array counts as one, since files and many types bring JSON as text."""
    offsets, data = buffers_of(text)
    # Bit 32 is all that tells [ from {.
    is_nested = offsets[1:] > offsets[:-1]
    is_nested[is_nested] = data[offsets[:-1][is_nested]] | 32 == ord("{")
    if not is_nested.any():
        yield Leaf(path, rows, text)
        return
    yield Leaf(path, rows[~is_nested], text.filter(~is_nested))
    found: dict[Path, tuple[list[int], list[str]]] = defaultdict(lambda: ([], []))
    for row, document in zip(rows[is_nested].tolist(), text.filter(is_nested).to_pylist(), strict=True):
        for inner, value in walk(document, path, depth):
            owners, values = found[inner]
            owners.append(row)
            values.append(value)
    for inner, (owners, values) in found.items():
        yield Leaf(inner, np.array(owners), pa.array(values, pa.large_string()))


def _as_text(array: pa.Array) -> pa.LargeStringArray:
    kind = array.type
    if pa.types.is_timestamp(kind):
        # Dropping the zone leaves UTC. Midnight is dropped too, so that a date equals its timestamp.
        text = array.cast(pa.timestamp(kind.unit)).cast(pa.large_string())
        return pc.replace_substring_regex(text, r"( 00:00:00(\.0+)?|\.0+)$", "")
    if pa.types.is_binary(kind) or pa.types.is_large_binary(kind) or pa.types.is_fixed_size_binary(kind):
        # Bytes are only ever equal or not.
        return pa.array([hashlib.blake2b(b, digest_size=8).hexdigest() for b in array.to_pylist()], pa.large_string())
    if pa.types.is_interval(kind):
        return pa.array([" ".join(str(part) for part in span if part) for span in array.to_pylist()], pa.large_string())
    if pa.types.is_floating(kind):
        # Arrow writes 9780142500736.0 with an exponent, and such numbers are often identifiers.
        whole = pc.and_(pc.equal(pc.floor(array), array), pc.less(pc.abs(array), 2.0**53))
        integers = pc.if_else(whole, array, 0).cast(pa.int64(), safe=False)
        return pc.if_else(whole, integers.cast(pa.large_string()), array.cast(pa.large_string()))
    return array.cast(pa.large_string())
