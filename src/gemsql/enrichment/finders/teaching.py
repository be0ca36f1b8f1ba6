"""In a large job the reader answers for a sample, and the fast stage learns from that to read the rest."""

from dataclasses import replace

import numpy as np

from gemsql.enrichment.check.claims import STATED
from gemsql.enrichment.documents.passages import passage_of
from gemsql.enrichment.finders.default import DefaultFinder
from gemsql.enrichment.finders.lesson import Cells, Lesson, windows_in
from gemsql.enrichment.targets.columns import Targets
from gemsql.enrichment.targets.known_values import Known
from gemsql.enrichment.text.tokens import stable_hash

TEACHING_WINDOWS = 200


def taught_by_reader(targets: Targets, lesson: Lesson) -> Lesson:
    """The reader's answers become known values and filled rows, for the columns that have none."""
    empty = [column.wanted and not known.values for column, known in zip(targets.columns, lesson.known, strict=True)]
    if not lesson.sample or lesson.can_ask(sum(empty[1:])):
        return lesson
    windows = np.cumsum([windows_in(len(passage.text)) for passage in lesson.sample])
    passages = lesson.sample[: windows.searchsorted(TEACHING_WINDOWS) + 1]
    columns = tuple(replace(column, wanted=wanted) for column, wanted in zip(targets.columns, empty, strict=True))
    teacher = DefaultFinder(replace(targets, columns=columns, options=replace(targets.options, threshold=None)), lesson)
    prose, found = teacher.find(passages)
    cells: Cells = {passage.subject: {} for passage in passages}
    cells |= {name: dict(row) for name, row in lesson.cells.items()}
    for one in sorted(found, key=lambda one: -one.score):
        if one.status == STATED and empty[one.column] and one.column:
            values = cells[passages[passage_of(prose, [one.start])[0]].subject].setdefault(one.column, [])
            if one.value not in values and (columns[one.column].is_list or not values):
                values.append(one.value)
    known, taught = list(lesson.known), tuple(at for at in range(1, len(columns)) if empty[at])
    for at in taught:
        values = [value for row in cells.values() for value in row.get(at, ())]
        distinct = sorted(set(values), key=lambda value: (stable_hash(value), value))
        known[at] = Known(distinct, (len(values) - len(distinct)) / (len(values) + 1))
    filled = lesson.filled + [passage for passage in passages if passage.subject not in lesson.cells]
    return replace(lesson, known=known, filled=filled, cells=cells, taught=taught)
