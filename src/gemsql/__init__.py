"""Entity matching and NULL filling inside DuckDB."""

import os
from typing import TYPE_CHECKING, Any

from gemsql.errors import GemsqlError
from gemsql.runtime.imports import late

if TYPE_CHECKING:
    from gemsql.api.evaluation import evaluate
    from gemsql.api.extractors import train_extractor
    from gemsql.api.frame_calls import dedupe, enrich, join
    from gemsql.api.indexing import IndexReport, index
    from gemsql.api.labelling import pairs_to_label
    from gemsql.api.training import train
    from gemsql.bindings.duckdb.connection import connect, register
    from gemsql.evaluation.measures import Evaluation
    from gemsql.training.report import Report

# ONNX Runtime reads this as it starts. Its own switch comes too late for the first event.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

__all__ = [
    "Evaluation",
    "GemsqlError",
    "IndexReport",
    "Report",
    "connect",
    "dedupe",
    "enrich",
    "evaluate",
    "index",
    "join",
    "pairs_to_label",
    "register",
    "train",
    "train_extractor",
]

# Imported when first used, since they bring in DuckDB, NumPy, Arrow and Numba.
_LATE = {
    "Evaluation": "gemsql.evaluation.measures",
    "IndexReport": "gemsql.api.indexing",
    "Report": "gemsql.training.report",
    "connect": "gemsql.bindings.duckdb.connection",
    "dedupe": "gemsql.api.frame_calls",
    "enrich": "gemsql.api.frame_calls",
    "evaluate": "gemsql.api.evaluation",
    "index": "gemsql.api.indexing",
    "join": "gemsql.api.frame_calls",
    "pairs_to_label": "gemsql.api.labelling",
    "register": "gemsql.bindings.duckdb.connection",
    "train": "gemsql.api.training",
    "train_extractor": "gemsql.api.extractors",
}


def __getattr__(name: str) -> Any:
    if name not in _LATE:
        raise AttributeError(f"module 'gemsql' has no attribute {name!r}")
    return late(_LATE[name], name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
