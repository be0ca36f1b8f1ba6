"""How a table macro hands its work to Python, which cannot define a DuckDB table function. See udfs/_gem_jobs.sql.

The macro sends each table in batches as it scans it, so it sees temp tables, CTEs and uncommitted rows. It then starts
a job on a thread of its own, waits for it in short turns, and takes its result in parts.
"""

from dataclasses import dataclass, field
from itertools import chain, count
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import ChunkedArray as Column

from gemsql.bindings.duckdb.batches import Batches, gathered, in_parts
from gemsql.bindings.duckdb.database import Database
from gemsql.bindings.duckdb.interrupts import CtrlC
from gemsql.bindings.duckdb.table_functions import TABLE_FUNCTIONS
from gemsql.inputs.arguments import with_spelled
from gemsql.inputs.files import check_queried_file
from gemsql.inputs.tables import Table
from gemsql.records.leaves import check_columns
from gemsql.runtime.background import Background
from gemsql.runtime.imports import late
from gemsql.runtime.progress import job
from gemsql.runtime.spill import Budget, within

_handles = count()


@dataclass(frozen=True)
class Call:
    """One call of a table function. A row's place in its table is the macro's `_gem_n`.

    `tables` lacks those whose name was NULL. `hashes` has a number for each row that follows from its content.
    The rows of the documents stay in chunks.
    """

    database: Database
    options: dict[str, Any]
    tables: dict[str, Table]
    hashes: dict[str, np.ndarray]

    def keep(self, *workings: Any) -> None:
        """For a caller that wants more than the rows, such as a report."""
        if self.database.kept is not None:
            self.database.kept.append((self, *workings))


@dataclass
class _Scope:
    batches: Batches = field(default_factory=Batches)
    # By a batch's handle: Ctrl-C counts from the first that its query sent.
    ctrl_c: dict[int, CtrlC] = field(default_factory=dict)
    jobs: dict[int, tuple[Background, CtrlC]] = field(default_factory=dict)


def receive(
    database: Database, scope: Column, _unique: Column, limits: Column,
    numbers: Column, hashes: Column, rows: Column, spelled: Column,
) -> pa.Array:  # fmt: skip
    """Keeps a batch of rows, and gives each row the batch's handle. A row numbered -1 only shows the columns."""
    check_columns(rows.type)
    state, handle, budget = _scope(database, scope), next(_handles), Budget.of(*limits[0].as_py())
    if budget != state.batches.budget:
        state.batches.budget = budget
    state.ctrl_c[handle] = database.ctrl_c(scope[0].as_py())
    state.batches.add(handle, numbers.chunk(0), hashes.chunk(0), with_spelled(rows.chunk(0), spelled.chunk(0)))
    return pa.repeat(handle, len(numbers))


def start(database: Database, scope: Column, function: Column, options: Column, tables: Column) -> list[int]:
    state, handle, given = _scope(database, scope), next(_handles), tables[0].as_py()
    module, name, _ = TABLE_FUNCTIONS[function[0].as_py()]
    handles = {role: table["batches"] for role, table in given.items()}
    batches, budget = state.batches.take(handles)
    ctrl_c, *_ = [state.ctrl_c.pop(own) for own in sorted(chain(*handles.values()))]
    # The work must not refer to `state`, whose end is what stops it.
    limit = state.batches.budget

    def work() -> list[pa.StructArray]:
        call = Call(database, options[0].as_py(), {}, {})
        with job("Starting"), within(budget):
            for role, table in given.items():
                if table["name"] is not None:
                    call.hashes[role], rows = gathered(batches.pop(role), in_chunks=role == "documents")
                    check_queried_file(table["name"], rows)
                    title = database.titles.get(table["name"], f"The table {table['name']!r}")
                    call.tables[role] = Table(title, table["name"], rows)
            found = late(f"{__package__}.{module}", name)(call)
            return in_parts([found] if isinstance(found, dict) else found, limit)

    state.jobs[handle] = Background(work), ctrl_c
    return [handle]


def wait(database: Database, scope: Column, handle: Column) -> list[bool]:
    work, ctrl_c = _scope(database, scope).jobs[handle[0].as_py()]
    ctrl_c.check()
    return [work.wait()]


def result(database: Database, scope: Column, handle: Column, part: Column) -> pa.Array:
    """One part as a list, or NULL after the last."""
    state = _scope(database, scope)
    parts = state.jobs[handle[0].as_py()][0].result()
    if state.batches.budget:
        state.batches.budget.let_go()
    if part[0].as_py() < len(parts):
        return pa.ListArray.from_arrays([0, len(rows := parts[part[0].as_py()])], rows)
    del state.jobs[handle[0].as_py()]
    return pa.nulls(1, pa.list_(parts[0].type))


def _scope(database: Database, scope: Column) -> _Scope:
    return database.jobs.get(scope[0].as_py(), None, _Scope)
