"""`gemsql.spark.join`."""

import os
from collections.abc import Sequence
from typing import Literal

from pyspark.sql import DataFrame

from gemsql.bindings.spark.frames import check_frame, listed, shape_of, spelled
from gemsql.bindings.spark.judged_join import judged_join
from gemsql.bindings.spark.stored_join import stored_join
from gemsql.bindings.spark.tasks import plain_errors
from gemsql.errors import GemsqlError
from gemsql.matching.model_choice import any_model_fits
from gemsql.matching.whole_tables import CARDINALITIES, JOIN_THRESHOLD
from gemsql.runtime.checks import checked_choice, checked_threshold
from gemsql.runtime.sessions import check_device
from gemsql.runtime.store import resolve_store


def join(
    left: DataFrame,
    right: DataFrame,
    model: str | Literal[False] | None = None,
    *,
    threshold: float | None = None,
    cardinality: str | None = None,
    ignore: Sequence[str] | None = None,
    left_key: str | None = None,
    right_key: str | None = None,
    models: str | os.PathLike[str] | None = None,
    device: str | None = None,
) -> DataFrame:
    """The matching rows, as (l STRUCT, r STRUCT, score DOUBLE).

    With no model they are `gem_join`'s. With one from the driver's folder `models`, they are those of
    `JOIN … ON gem_match(l, r)`. None takes the stored model that fits the columns, if there is one; False never does.
    """
    check_frame(left, "left table")
    check_frame(right, "right table")
    checked_threshold(threshold)
    device, store = check_device(device), resolve_store(models)
    options = {"cardinality": cardinality, "ignore": ignore, "left_key": left_key, "right_key": right_key}
    given = [name for name, value in options.items() if value]
    if model and given:
        raise GemsqlError(f"On Spark, {given[0]} is for a join with no stored model. Leave out one or the other.")
    if model or (model is None and not given and any_model_fits(store, shape_of(left), shape_of(right))):
        return stored_join(left, right, store, model or None, threshold, device)

    exclusive = CARDINALITIES[checked_choice("cardinality", str(cardinality or "auto").lower(), CARDINALITIES)]
    keys = [
        key and spelled(frame, f"The {role} table", key, "Name one of them as the key.")
        for frame, role, key in ((left, "left", left_key), (right, "right", right_key))
    ]
    with plain_errors():
        return judged_join([left, right], keys, listed(ignore), threshold or JOIN_THRESHOLD, exclusive)
