"""How a table macro hands its work to Python, which cannot define a DuckDB table function. See udfs/_gem_jobs.sql.

The macro sends each table in batches as it scans it, so it sees temp tables, CTEs and uncommitted rows. It then starts
a job on a thread of its own, waits for it in short turns, and unnests the list that it returns.
"""

from dataclasses import dataclass, field
from itertools import count
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from pyarrow import ChunkedArray as Column

from gemsql.bindings.duckdb.database import Database
from gemsql.bindings.duckdb.interrupts import CtrlC
from gemsql.bindings.duckdb.table_functions import TABLE_FUNCTIONS
from gemsql.errors import GemsqlError
from gemsql.inputs.arguments import with_spelled
from gemsql.inputs.files import check_queried_file
from gemsql.inputs.tables import Table
from gemsql.records.leaves import check_columns
from gemsql.runtime.background import Background
from gemsql.runtime.imports import late
from gemsql.runtime.progress import job

_handles = count()


@dataclass(frozen=True)
class Call:
    """One call of a table function. A row's place in its table is the macro's `_gem_n`.

    `tables` lacks those whose name was NULL. `hashes` has a number for each row that follows from its content.
    """

    database: Database
    options: dict[str, Any]
    tables: dict[str, Table]
    hashes: dict[str, np.ndarray]

    def keep(self, *workings: Any) -> None:
        """For a caller that wants more than the rows, such as a report."""
        if self.database.kept is not None:
            self.database.kept.append((self, *workings))


class _Batch(NamedTuple):
    numbers: np.ndarray
    hashes: np.ndarray
    rows: pa.StructArray
    ctrl_c: CtrlC


@dataclass
class _Scope:
    batches: dict[int, _Batch] = field(default_factory=dict)
    jobs: dict[int, tuple[Background, CtrlC]] = field(default_factory=dict)


def receive(
    database: Database, scope: Column, _unique: Column, numbers: Column, hashes: Column, rows: Column, spelled: Column
) -> pa.Array:
    """Keeps a batch of rows, and gives each row the batch's handle. A row numbered -1 only shows the columns."""
    check_columns(rows.type)
    handle, values = next(_handles), with_spelled(rows.chunk(0), spelled.chunk(0))
    batch = _Batch(numbers.to_numpy(), hashes.to_numpy(), values, database.ctrl_c(scope[0].as_py()))
    _scope(database, scope).batches[handle] = batch
    return pa.repeat(handle, len(numbers))


def start(database: Database, scope: Column, function: Column, options: Column, tables: Column) -> list[int]:
    state, handle, given = _scope(database, scope), next(_handles), tables[0].as_py()
    module, name, _ = TABLE_FUNCTIONS[function[0].as_py()]
    batches = {role: list(map(state.batches.pop, sorted(table["batches"]))) for role, table in given.items()}
    ctrl_c = next(iter(batches.values()))[0].ctrl_c

    def work() -> pa.Array:
        call = Call(database, options[0].as_py(), {}, {})
        for role, table in given.items():
            if table["name"] is not None:
                call.hashes[role], rows = _gathered(batches.pop(role))
                check_queried_file(table["name"], rows)
                title = database.titles.get(table["name"], f"The table {table['name']!r}")
                call.tables[role] = Table(title, table["name"], rows)
        with job("Starting"):
            columns = late(f"{__package__}.{module}", name)(call)
        rows = pa.StructArray.from_arrays(list(columns.values()), list(columns))
        return pa.ListArray.from_arrays([0, len(rows)], rows)

    state.jobs[handle] = Background(work), ctrl_c
    return [handle]


def wait(database: Database, scope: Column, handle: Column) -> list[bool]:
    work, ctrl_c = _scope(database, scope).jobs[handle[0].as_py()]
    ctrl_c.check()
    return [work.wait()]


def result(database: Database, scope: Column, handle: Column) -> pa.Array:
    return _scope(database, scope).jobs.pop(handle[0].as_py())[0].result()


def _scope(database: Database, scope: Column) -> _Scope:
    return database.jobs.get(scope[0].as_py(), None, _Scope)


def _gathered(batches: list[_Batch]) -> tuple[np.ndarray, pa.StructArray]:
    """The hashes and the rows, in the order of their numbers."""
    filled = [batch for batch in batches if batch.numbers[0] >= 0]
    if not filled:
        return batches[0].hashes[:0], batches[0].rows[:0]
    try:
        rows = pa.concat_arrays([batch.rows for batch in filled])
    except pa.ArrowInvalid as error:
        raise GemsqlError("A column holds over 2 GB of text. Leave it out, or shorten its values.") from error
    numbers, hashes = (np.concatenate([batch[part] for batch in filled]) for part in (0, 1))
    if (numbers[1:] > numbers[:-1]).all():
        return hashes, rows
    order = np.argsort(numbers)
    return hashes[order], rows.take(order)
