"""The reader: asks a passage about a column, and marks the values that answer."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
from scipy.special import log_expit

from gemsql.enrichment.check.forms import field_lines
from gemsql.enrichment.documents.passages import Finding
from gemsql.enrichment.finders.lesson import WINDOW, Answers
from gemsql.enrichment.finders.questions import question_for
from gemsql.enrichment.targets.columns import Column
from gemsql.enrichment.text.sentences import Prose
from gemsql.enrichment.text.tokens import best_disjoint
from gemsql.pretrained.registry import READER
from gemsql.pretrained.transformer import Encoded, transformer

ADAPTER = Path(__file__).with_name("reader_adapter.npz")
LONGEST = 24  # tokens of a value
LEAST_SCORE = 0.05
_WINDOW = re.compile(rf"\S.{{0,{WINDOW}}}(?:[.!?](?=\s)|(?=\n)|\Z)|\S.{{0,{WINDOW}}}(?=\s)|\S.{{0,{WINDOW}}}", re.S)


class Reader:
    def __init__(self, columns: Sequence[Column], device: str, answers: Answers) -> None:
        self.model, self._device, self._kept = READER.source, device, answers
        self._questions = [question_for(column.name_words, column.description) for column in columns]
        self._labels = [column.label for column in columns]

    def read_passages(self, prose: Prose, columns: Sequence[int], keep: bool = False) -> list[Finding]:
        bounds = pairwise(prose.text_start.tolist())
        return self.read(prose, [(start, end - 1, column) for start, end in bounds for column in columns], keep)

    def read(self, prose: Prose, asked: Iterable[tuple[int, int, int]], keep: bool = False) -> list[Finding]:
        """`asked` has the start and end of each stretch of text, and the column to ask it about."""
        places: dict[tuple[str, str], list[tuple[int, int]]] = {}
        for start, end, column in asked:
            for window in _WINDOW.finditer(prose.joined, start, end):
                text, offset = window[0], window.start()
                if field := field_lines(self._labels[column]).fullmatch(text):
                    # It reads a sentence far better than a field.
                    opening = f"The {self._labels[column]} is "
                    text, offset = f"{opening}{field['value']}", offset + field.start("value") - len(opening)
                    text += "" if text.endswith(".") else "."
                places.setdefault((self._questions[column], text), []).append((offset, column))
        answers = self._kept if keep else {pair: self._kept[pair] for pair in places if pair in self._kept}
        if pairs := [pair for pair in places if pair not in answers]:
            for at, encoded in transformer(self.model, self._device, ADAPTER).run(pairs):
                answers[pairs[at]] = list(_answers(encoded, pairs[at][1]))
        return [
            Finding(offset + start, offset + end, column, score, " ".join(pair[1][start:end].split()), was_read=True)
            for pair, own in places.items()
            for start, end, score in answers[pair]
            for offset, column in own
            if prose.joined[max(offset + start, 0) : offset + end] == pair[1][start:end]
            and pair[1][start:end].lower() != self._labels[column]
        ]


def _answers(encoded: Encoded, text: str) -> Iterator[tuple[int, int, float]]:
    """Spans of whole words that start and end a value, with no other start or end inside."""
    in_text = np.flatnonzero(encoded.words[:, 0] >= 0)
    starts, ends = (encoded.logits[in_text] - encoded.logits[0]).T
    if min(starts.max(initial=-99), ends.max(initial=-99)) < -4:
        return
    low, high = encoded.words[in_text].T
    is_inside = np.array([*map(str.isalnum, text), False])
    opens = np.r_[True, low[1:] != low[:-1]] & ~(is_inside[low - 1] & is_inside[low])
    closes = np.r_[high[1:] != high[:-1], True] & ~(is_inside[high - 1] & is_inside[high])
    first, last = np.nonzero(((starts > -4) & opens)[:, None] & ((ends > -4) & closes))
    kept = (first <= last) & (last - first < LONGEST) & (low[first] < high[last])
    first, last = first[kept], last[kept]
    no_start, no_end = np.cumsum(log_expit(-starts)), np.r_[0, np.cumsum(log_expit(-ends))]
    inside = no_start[last] - no_start[first] + no_end[last] - no_end[first]
    scores = np.exp((log_expit(starts[first]) + log_expit(ends[last]) + inside) / 2)
    for at in best_disjoint(first, last + 1, scores):
        if scores[at] >= LEAST_SCORE and any(map(str.isalnum, text[low[first[at]] : high[last[at]]])):
            yield int(low[first[at]]), int(high[last[at]]), round(float(scores[at]), 4)
