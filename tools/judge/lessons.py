"""A task as the judge hears it, with the right answers, and samples of its pairs to learn from."""

import zlib
from dataclasses import dataclass

import numpy as np
from worlds import Task

from gemsql.matching.compare.cell_evidence import Cells
from gemsql.matching.learning.columns import learn_corpus
from gemsql.matching.scoring.docket import Docket
from gemsql.matching.scoring.hearing import Exhibits, Hearing, Reading, Round
from gemsql.matching.scoring.judge import Network, open_pairs
from gemsql.records.leaves import rows_of


@dataclass(frozen=True)
class Lesson:
    name: str
    exhibits: Exhibits
    is_match: np.ndarray


class Trial:
    """With `varied`, a task may get as few candidates as a large table would, or have its cardinality declared."""

    def __init__(self, task: Task, varied: bool = True) -> None:
        self.name, self.rng = task.name, np.random.default_rng(zlib.crc32(f"{task.name}{len(task.things[0])}".encode()))
        corpus = learn_corpus([rows_of(table.to_struct_array().combine_chunks()) for table in task.tables])
        things, records = np.concatenate(task.things), np.concatenate(corpus.record_of)
        self.thing_of = np.zeros(len(corpus) + 1, np.int64)
        self.thing_of[records] = things
        if varied and not corpus.is_one_table and self.rng.random() < 0.15:
            corpus = corpus.deepened()
        a, b = corpus.candidates
        exclusive = None
        if varied and not corpus.is_one_table and self.rng.random() < 0.15:
            exclusive = tuple(len(np.unique(own)) == len(own) for own in task.things[::-1])
        self.hearing = None
        if len(a):
            docket = Docket.of(corpus, a, b)
            if varied and len(corpus) > 500 and self.rng.random() < 0.3:
                top = docket.neighbours(corpus.is_one_table).top[
                    :, : 8 if corpus.is_one_table else self.rng.choice([2, 2, 3])
                ]
                docket = docket.take(np.unique(top[top >= 0]))
            self.hearing, (a, b) = Hearing(Reading(corpus, exclusive), docket), docket.graph[:2]
        self.is_match = self.thing_of[a] == self.thing_of[b]
        self.logits = self.hearing.opening if self.hearing else np.empty(0)
        self.open = np.arange(len(a))

    def advance(self, network: Network) -> None:
        if self.hearing is None:
            return
        self.logits = network.hear(self.hearing, self.logits, self.open)
        self.open = open_pairs(self.hearing, self.logits)

    def lesson(self, size: int) -> Lesson | None:
        """Rare levels of belief are drawn more often. The draw never looks at the answer, so it biases nothing."""
        if not len(self.open):
            return None
        levels = np.unique(np.rint(self.logits[self.open] + 4 * self.hearing.nearness[self.open]), return_inverse=True)[
            1
        ]
        chances = np.bincount(levels)[levels] ** -0.9
        pairs = np.sort(self.open[np.argsort(self.rng.exponential(size=len(chances)) / chances)[:size]])
        (offsets, fields, cells), *others = Round(self.hearing, self.logits).exhibits(pairs)
        exhibits = Exhibits(
            Cells(offsets, fields, cells.astype(np.float16)), *(part.astype(np.float16) for part in others)
        )
        return Lesson(self.name, exhibits, self.is_match[pairs])
