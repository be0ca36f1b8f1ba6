"""The questions of `gemsql label` about a clustering."""

from dataclasses import replace
from typing import Any

import numpy as np

from gemsql.api.task import Task
from gemsql.inputs.decisions import check_consistent
from gemsql.inputs.entity_options import EntityOptions
from gemsql.inputs.labels import LabelledRows
from gemsql.matching.entities.doubts import doubtful_links, still_open
from gemsql.matching.entities.rules import Decisions
from gemsql.matching.search.pairs import pair_keys


class LinkQuestions:
    """A table's cluster_id, if it has one, is the clustering to review. `rules` are those of gem_dedupe."""

    def __init__(self, task: Task, answered: LabelledRows, **rules: Any) -> None:
        (key,), table, ignore = task.keys, task.tables[0], list(task.ignore)
        if not key.is_by_content:
            key.check_names_every_row()
        decisions = Decisions(answered.left, answered.right, answered.is_match)
        check_consistent(decisions, task.keys, "The labels file")
        options = EntityOptions(table, None if key.is_by_content else key.name, ignore=ignore, **rules)
        if table.place_of("cluster_id") is not None:
            options = replace(options, previous=None if key.is_by_content else table, ignore=[*ignore, "cluster_id"])
        self._count = len(table.rows)
        self._links = doubtful_links(options.deduplicate(key.ranks(), None, decisions).resolution)

    def next(self, answered: LabelledRows, skipped: LabelledRows, count: int) -> tuple[np.ndarray, ...]:
        """Left rows, right rows and scores."""
        links = self._links
        is_open = still_open(links, self._count, Decisions(answered.left, answered.right, answered.is_match))
        is_open &= ~np.isin(pair_keys(links.a, links.b), pair_keys(skipped.left, skipped.right))
        return tuple(links.take(np.flatnonzero(is_open)[:count]))
