"""gem_match, gem_score, gem_explain and gem_serialize."""

import threading
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import ChunkedArray as Column

from gemsql.bindings.duckdb.database import Database
from gemsql.bindings.duckdb.interrupts import CtrlC
from gemsql.inputs.arguments import constant, distinct_rows, fields_of, record_values
from gemsql.matching.join_index import BoxJoin
from gemsql.matching.model import Model
from gemsql.matching.model_choice import find_model, shape_of
from gemsql.matching.scoring.explain import explain as explain_pairs
from gemsql.records.leaves import rows_of
from gemsql.records.records import Records
from gemsql.records.serialize import serialize_json
from gemsql.runtime.checks import checked_threshold


@dataclass
class _Call:
    """One way of calling a function in one query."""

    model: Model
    swapped: bool
    threshold: float
    join: BoxJoin
    ctrl_c: CtrlC | None = None
    # Each thread asks for the same rows' box several times in a row, once per comparison.
    recent: threading.local = field(default_factory=threading.local)

    def records(self, side: int, packed: Column, positions: np.ndarray) -> Records:
        is_whole = np.array_equal(positions, np.arange(len(packed)))
        rows = rows_of(record_values(packed if is_whole else packed.take(positions)))
        return self.model.cascade.layout.records(side, rows)

    def pairs(self, *columns: Column) -> tuple[Records, Records, np.ndarray, np.ndarray]:
        """From (key of a, a, key of b, b): each side's distinct records, and each row's pair of them."""
        sides = [columns[:2], columns[2:]][:: -1 if self.swapped else 1]
        (left_positions, a), (right_positions, b) = (distinct_rows(keys) for keys, _ in sides)
        return self.records(0, sides[0][1], left_positions), self.records(1, sides[1][1], right_positions), a, b

    def scores(self, *columns: Column) -> np.ndarray:
        left, right, a, b = self.pairs(*columns)
        cascade = self.model.cascade
        return cascade.score(cascade.prepare(left), cascade.prepare(right), a, b)[0]


def _call(database: Database, description: Column) -> _Call:
    given = dict(zip((field.name for field in description.type), fields_of(description), strict=True))
    join_name, types = given["name"][0].as_py(), given["types"][0].as_py()
    name, threshold = constant(given["model"], "model"), checked_threshold(constant(given["threshold"], "threshold"))
    chosen, key = database.chosen(given["transaction"][0].as_py()), (name, *types)
    if key not in chosen:
        a, b = (
            shape_of(given[x].type.value_type, kind in ("JSON", "VARIANT")) for x, kind in zip("ab", types, strict=True)
        )
        found, swapped = find_model(database.models, name, a, b, database.device)
        chosen.setdefault(key, (chosen.setdefault(found.name, found), swapped))
    model, swapped = chosen[key]

    cut = threshold or model.threshold
    call = _Call(model, swapped, cut, BoxJoin(model.cascade, cut))
    if join_name is not None:
        call = database.joins[join_name] = database.queries.get(join_name.partition(" ")[0], join_name, lambda: call)
        call.ctrl_c = call.ctrl_c or database.ctrl_c(join_name)
        call.ctrl_c.check()
    return call


def _has_null(a_keys: Column, b_keys: Column) -> np.ndarray:
    return np.asarray(a_keys.is_null().to_numpy() | b_keys.is_null().to_numpy())


def score(database: Database, description: Column, *columns: Column) -> pa.Array:
    return pa.array(_call(database, description).scores(*columns), mask=_has_null(*columns[::2]))


def decide(database: Database, description: Column, *columns: Column) -> pa.Array:
    call, has_null = _call(database, description), _has_null(*columns[::2])
    if not has_null.all():
        call.join.stop_indexing()
    return pa.array(call.scores(*columns) >= call.threshold, mask=has_null)


def edge(database: Database, description: Column, which: Column, keys: Column, packed: Column) -> pa.Array:
    """One coordinate of each row's box; `which` is (dimension, test, argument). See `_gem_overlap`."""
    call = _call(database, description)
    dimension, test, argument = which[0].as_py()
    side = argument ^ call.swapped
    last = getattr(call.recent, f"side{side}", None)
    if last is None or not last[0].equals(keys):
        is_null = keys.is_null().to_numpy()
        present = np.flatnonzero(~is_null)
        found = call.join.corners(
            side, keys.drop_null().to_pylist(), lambda new: call.records(side, packed, present[new])
        )
        corners = np.zeros((len(keys), *found.shape[1:]), found.dtype)
        corners[present] = found
        last = (keys.take(np.arange(len(keys))), corners, is_null if is_null.any() else None)
        setattr(call.recent, f"side{side}", last)
    return pa.array(last[1][:, test ^ argument, dimension] * (-1 if test else 1), mask=last[2])


def zero(_: Database, keys: Column) -> pa.Array:
    return pa.array(np.zeros(len(keys), np.int8))


def explain(database: Database, description: Column, *columns: Column) -> pa.Array:
    call = _call(database, description)
    scores, stages, fields = explain_pairs(call.model.cascade, *call.pairs(*columns), call.swapped)
    parts: dict[str, Any] = {"score": scores, "is_match": scores >= call.threshold, "stage": stages, "fields": fields}
    return pa.StructArray.from_arrays(list(parts.values()), list(parts), mask=pa.array(_has_null(*columns[::2])))


def serialize(_: Database, documents: Column) -> pa.Array:
    return pa.array([text and serialize_json(text) for text in documents.to_pylist()], pa.string())
