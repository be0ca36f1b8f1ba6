"""The kinds of frame that a caller can give and get back. Values are taken from the caller's own, so types last."""

import sys
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from gemsql.api.table_calls import joined_names


class ArrowFrames:
    def own(self, given: Any, rows: pa.Table) -> Any:
        """`given` if it is of this kind, or else the rows that were read from it."""
        return given if isinstance(given, pa.Table) else rows

    def joined(self, frames: Sequence[Any], rows: Sequence[np.ndarray], scores: np.ndarray) -> Any:
        names = joined_names(*(frame.column_names for frame in frames))
        columns = [
            column.take(pa.array(own, mask=own < 0))
            for frame, own in zip(frames, rows, strict=True)
            for column in frame.columns
        ]
        return pa.table([*columns, pa.array(scores, from_pandas=True)], [*names[0], *names[1], "score"])

    def with_column(self, frame: Any, name: str, values: pa.ChunkedArray) -> Any:
        return frame.append_column(name, values)

    def with_cells(self, frame: Any, place: int, changed: np.ndarray, values: pa.ChunkedArray) -> Any:
        """`place` counts from the last column, as -1."""
        place += frame.num_columns
        field = frame.field(place)
        field = field.with_type(values.type) if pa.types.is_null(field.type) else field
        return frame.set_column(place, field, values.cast(field.type))

    def fillable(self, given: Any, named: Collection[str]) -> Any:
        """The frame as enrichment should read it. `named` has, in lower case, the columns that the caller named."""
        return given


class PolarsFrames(ArrowFrames):
    def __init__(self) -> None:
        self.pl = sys.modules["polars"]

    def own(self, given: Any, rows: pa.Table) -> Any:
        return given if isinstance(given, self.pl.DataFrame) else self.pl.from_arrow(rows)

    def joined(self, frames: Sequence[Any], rows: Sequence[np.ndarray], scores: np.ndarray) -> Any:
        sides = zip(frames, rows, joined_names(*(frame.columns for frame in frames)), strict=True)
        columns = [
            column.gather(self.pl.Series(pa.array(own, mask=own < 0))).alias(name)
            for frame, own, names in sides
            for column, name in zip(frame.get_columns(), names, strict=True)
        ]
        return self.pl.DataFrame([*columns, self.pl.Series("score", scores, nan_to_null=True)])

    def with_column(self, frame: Any, name: str, values: pa.ChunkedArray) -> Any:
        return frame.with_columns(self.pl.Series(name, values))

    def with_cells(self, frame: Any, place: int, changed: np.ndarray, values: pa.ChunkedArray) -> Any:
        old = frame.to_series(place)
        new = self.pl.Series(old.name, values)
        return frame.with_columns(new if old.dtype == self.pl.Null else new.cast(old.dtype))


class PandasFrames(ArrowFrames):
    def __init__(self) -> None:
        self.pd = sys.modules["pandas"]

    def own(self, given: Any, rows: pa.Table) -> Any:
        return given if isinstance(given, self.pd.DataFrame) else rows.to_pandas()

    def joined(self, frames: Sequence[Any], rows: Sequence[np.ndarray], scores: np.ndarray) -> Any:
        """It has the left frame's index. The right one's becomes a column, unless it only counts the rows."""
        left, right = frames
        if any(right.index.names):
            right = right.reset_index(drop=set(right.index.names) <= set(right.columns))
        elif not right.index.equals(self.pd.RangeIndex(len(right))):
            right = right.reset_index(names=[f"right_index{n or ''}" for n in range(right.index.nlevels)])
        labels = self._taken(left.index.to_frame(index=False), rows[0])
        left_names, right_names = joined_names([*left.index.names, *left.columns], right.columns)
        names = left_names[left.index.nlevels :], right_names
        sides = zip((left, right), rows, names, strict=True)
        result = self.pd.concat([self._taken(frame, own).set_axis(new, axis=1) for frame, own, new in sides], axis=1)
        index = self.pd.MultiIndex.from_frame(labels) if labels.shape[1] > 1 else self.pd.Index(labels.iloc[:, 0])
        return result.assign(score=scores).set_axis(index.set_names(left.index.names))

    def _taken(self, frame: Any, rows: np.ndarray) -> Any:
        frame = frame.reset_index(drop=True)
        # NumPy's whole numbers and booleans have no missing value, and as floats large keys would change.
        for place, kind in enumerate(frame.dtypes if (rows < 0).any() else ()):
            if isinstance(kind, np.dtype) and kind.kind in "iub":
                frame.isetitem(place, frame.iloc[:, place].convert_dtypes())
        return frame.reindex(rows).reset_index(drop=True)

    def with_column(self, frame: Any, name: str, values: pa.ChunkedArray) -> Any:
        return frame.assign(**{name: values.to_pandas().array})

    def with_cells(self, frame: Any, place: int, changed: np.ndarray, values: pa.ChunkedArray) -> Any:
        old, frame = frame.iloc[:, place], frame.copy()
        cells = old.to_numpy(object, copy=True)
        for row, value in zip(np.flatnonzero(changed), values.filter(changed).to_pylist(), strict=True):
            cells[row] = value
        kind = "str" if old.dtype.kind == "f" and pa.types.is_string(values.type) else old.dtype
        frame.isetitem(place % frame.shape[1], self.pd.Series(cells, old.index, object).astype(kind))
        return frame

    def fillable(self, given: Any, named: Collection[str]) -> Any:
        """pandas makes floats of a column with no values. One that is not named could only be meant as text."""
        frame = given.copy(deep=False)
        for place, (name, column) in enumerate(given.items()):
            is_typeless = column.dtype == object or (column.dtype == np.float64 and str(name).lower() not in named)
            if is_typeless and column.isna().all():
                frame.isetitem(place, column.astype("string"))
        return frame


def frames_like(*given: Any) -> ArrowFrames:
    """The kind of the first one that is a frame."""
    for table in given:
        for library, kind in (("pandas", PandasFrames), ("polars", PolarsFrames)):
            if library in sys.modules and isinstance(table, sys.modules[library].DataFrame):
                return kind()
        if isinstance(table, pa.Table):
            break
    return ArrowFrames()


def collected(given: Any) -> Any:
    """A lazy frame could give its rows in another order each time."""
    return given.collect() if "polars" in sys.modules and isinstance(given, sys.modules["polars"].LazyFrame) else given
