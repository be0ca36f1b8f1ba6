"""gem_join, and the choice of a model for whole tables."""

from typing import Any

import pyarrow as pa

from gemsql.bindings.duckdb.jobs import Call
from gemsql.inputs.blocks import read_blocks
from gemsql.inputs.decisions import read_decisions
from gemsql.inputs.keys import Key
from gemsql.inputs.tables import Table
from gemsql.matching.learning.columns import without_named
from gemsql.matching.model import Model
from gemsql.matching.model_choice import find_model, shape_of
from gemsql.matching.whole_tables import JoinOptions, join_tables
from gemsql.records.leaves import rows_of
from gemsql.runtime.kernels import on_each


def join(call: Call) -> dict[str, Any]:
    given, tables = call.options, [call.tables["left"], call.tables["right"]]
    names = [given["left_key"], given["right_key"]]
    for table, name in zip(tables, names, strict=True):
        if name is not None:
            table.column(name, "Name one of them as the key.")
    options = JoinOptions(
        given["threshold"],
        (given["cardinality"] or "auto").lower(),
        (given["how"] or "inner").lower(),
        given["top"],
        read_blocks(tables[0], tables[1], given["within"]),
        read_decisions(
            call.tables.get("decisions"), [Key(t, name or "id") for t, name in zip(tables, names, strict=True)]
        ),
        given["meaning"],
        call.database.device,
    )
    rows = without_named(on_each(rows_of, [table.rows for table in tables]), names, given["ignore"])
    hashes = [call.hashes["left"], call.hashes["right"]]
    joining = join_tables(rows, hashes, *model_for(call, *tables), options)
    call.keep(joining, options.decisions)
    left, right, scores = joining.pairs
    return {"l": left, "r": right, "score": pa.array(scores, mask=(left < 0) | (right < 0))}


def model_for(call: Call, left: Table, right: Table) -> tuple[Model | None, bool]:
    if (name := call.options["model"]) is None:
        return None, False
    shapes = shape_of(left.rows.type), shape_of(right.rows.type)
    return find_model(call.database.models, name, *shapes, call.database.device)
