"""What can be said of filled cells without the answers, and the report on them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from gemsql.enrichment.targets.columns import Targets
from gemsql.enrichment.targets.known_values import as_text
from gemsql.evaluation.markup import bar, counted, figure, listing, marked, report_page, text
from gemsql.evaluation.printable import printable

SURE_SCORE = 0.7
SHOWN_VALUES, AROUND = 2000, 160
_PLACE = ["subject", "column_name", "value"]


@dataclass(frozen=True)
class FillReview:
    """`cells` has, for each column and row, the new content as texts, or None where it stayed as it was."""

    name: str
    table: pa.Table
    documents: pa.Table
    findings: pa.Table
    targets: Targets
    cells: Mapping[str, list[Any]]

    @cached_property
    def filled(self) -> dict[str, int]:
        return {name: len(cells) - cells.count(None) for name, cells in self.cells.items()}

    @cached_property
    def empty(self) -> dict[str, int]:
        return {name: self.table[name].null_count for name in self.cells}

    @cached_property
    def unasked(self) -> list[str]:
        """The columns that have gaps, and were not to be filled."""
        others = [name for name in self.table.column_names if name not in {*self.cells, self.targets.subject}]
        return [name for name in others if self.table[name].null_count]

    @cached_property
    def doubts(self) -> pa.Table:
        """The best mention of each value that filled a cell on a low score, the lowest first."""
        subjects = as_text(self.table[self.targets.subject]).to_pylist()
        used = {
            (subject, name, value.casefold())
            for name, cells in self.cells.items()
            for subject, values in zip(subjects, cells, strict=True)
            for value in values or ()
            if value is not None
        }
        stated = self.findings.filter(pc.equal(self.findings["status"], "stated")).sort_by("score")
        places = zip(*(stated[name].to_pylist() for name in _PLACE), strict=True)
        best = {(subject, name, value.casefold()): at for at, (subject, name, value) in enumerate(places)}
        chosen = stated.take(pa.array(sorted(best[place] for place in used & best.keys()), pa.int64()))
        return chosen.filter(pc.less(chosen["score"], SURE_SCORE))


def render_fills(review: FillReview) -> str:
    filled, empty, rows = sum(review.filled.values()), sum(review.empty.values()), max(len(review.table), 1)
    figures = [
        figure("Cells filled", f"{filled:,}", f"of {empty:,} that were empty"),
        figure("Doubtful values", f"{len(review.doubts):,}", f"score below {SURE_SCORE}"),
        figure("Documents", f"{len(review.documents):,}", f"for {counted(len(review.table), 'row')}"),
    ]
    rates = [
        [
            text(name),
            f"{review.empty[name]:,}",
            f"{count:,}",
            f"{min(count / review.empty[name], 1):.0%}" if review.empty[name] else "",
            bar(1 - review.empty[name] / rows) + bar(min(count, review.empty[name]) / rows, "added"),
        ]
        for name, count in review.filled.items()
    ]
    legend = '<span class="match">■ had a value</span> &nbsp; <span class="non-match">■ filled</span>'
    doubts = listing(["Subject", "Column", "Value", "#Score", "Sentence"], _doubtful_lines(review))
    sections = {
        "Columns": listing(["Column", "#Empty", "#Filled", "#Fill rate", legend], rates),
        "Doubtful values": f"<p>The lowest score first.</p>{doubts}" if len(review.doubts) else "<p>None.</p>",
    }
    return report_page(review.name, figures, sections)


def _doubtful_lines(review: FillReview) -> Iterator[list[str]]:
    texts = review.documents[review.targets.text]
    for found in review.doubts[:SHOWN_VALUES].to_pylist():
        spelled = " ".join(texts[found["document"]].as_py()[found["span_start"] : found["span_end"]].split())
        sentence = _marked_in(found["sentence"], [spelled, found["value"]])
        yield [*(text(found[name]) for name in _PLACE), f"{found['score']:.2f}", sentence]


def _marked_in(sentence: str, spellings: list[str]) -> str:
    """A span can hold markup that its sentence lacks."""
    spelled = next((own for own in spellings if own and own in sentence), sentence)
    before, value, after = sentence.partition(spelled or " ")
    before, after = "…" * (len(before) > AROUND) + before[-AROUND:], after[:AROUND] + "…" * (len(after) > AROUND)
    return marked([(printable(before), False), (printable(value[: 2 * AROUND]), True), (printable(after), False)])
