"""The reports on an index, and on lookups in one."""

from collections.abc import Callable, Iterable

import numpy as np

from gemsql.evaluation.charts import score_histogram
from gemsql.evaluation.differences import Record
from gemsql.evaluation.markup import counted, figure, listing, report_page, text
from gemsql.evaluation.review import DOUBTFUL
from gemsql.evaluation.review_page import columns_section, in_one_line
from gemsql.matching.profile import FieldProfile

FOUND, SHOWN_LOOKUPS = 0.5, 100


def render_index(name: str, rows: int, profile: Iterable[FieldProfile]) -> str:
    figures = [figure("Rows", f"{rows:,}", "in the index")]
    return report_page(f"The index {name}", figures, {"Columns": columns_section([name], profile)})


def doubtful_lookups(scores: np.ndarray) -> np.ndarray:
    """The least certain first."""
    doubts = np.flatnonzero((scores >= DOUBTFUL[0]) & (scores <= DOUBTFUL[1]))
    return doubts[np.argsort(np.abs(scores[doubts] - FOUND), kind="stable")]


def render_lookups(name: str, keys: list[object], scores: np.ndarray, shown: Callable[[int], Record]) -> str:
    """`keys` and `scores` are those of each lookup's best row."""

    def listed(lookups: np.ndarray) -> str:
        lines = [
            [text(shown(n).key), in_one_line(shown(n)), "" if keys[n] is None else text(keys[n]), f"{scores[n]:.2f}"]
            for n in lookups[:SHOWN_LOOKUPS].tolist()
        ]
        return listing(["Row", "Values", "Best key", "#Score"], lines) if lines else "<p>None.</p>"

    is_found, doubts = scores >= FOUND, doubtful_lookups(scores)
    figures = [
        figure("Found", f"{is_found.sum():,}", f"of {counted(len(scores), 'row')}"),
        figure("Doubtful", f"{len(doubts):,}", f"score from {DOUBTFUL[0]} to {DOUBTFUL[1]}"),
    ]
    sections = {
        "Scores": f'<div class="charts"><section>{score_histogram(scores, is_found, FOUND, "Rows")}</section></div>',
        "Most doubtful": listed(doubts),
        "Unmatched rows": listed(np.flatnonzero(~is_found)),
    }
    return report_page(f"Lookups in {name}", figures, sections)
