"""The report on a join or a clustering. It shows a bounded part of any result, so it stays small."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from gemsql.evaluation.charts import score_histogram
from gemsql.evaluation.differences import Record, marked_cells
from gemsql.evaluation.markup import bar, bounded, counted, figure, listing, marked, report_page, text
from gemsql.evaluation.review import DOUBTFUL, Review
from gemsql.matching.profile import FieldProfile

DOUBTS, LARGEST, UNMATCHED = 40, 10, 25
SHOWN_MEMBERS, SHOWN_FIELDS, SHOWN_REASONS = 4, 30, 4
# A field that moves the log-odds less than this is no reason.
LEAST_CONTRIBUTION = 0.3
SIZES = (1, 2, 3, 4, 6, 11, 101, 1001)


class _Card(NamedTuple):
    """The evidence is that between the first two rows."""

    caption: str
    rows: list[int]


def render_review(review: Review) -> str:
    names, profile = review.sources.names, list(review.sources.profile())
    doubts, largest = _doubtful_cards(review), _largest_cards(review)
    cards = _rendered(review, doubts + largest, profile)
    sections = {
        "Columns": columns_section(names, profile),
        "Scores and sizes": f'<div class="charts"><section>{_scores(review)}</section>{_sizes(review)}</div>',
        "Most doubtful": _some(cards[: len(doubts)], len(review.doubts.a), "doubtful pair", "the least certain"),
        "Largest clusters": _some(cards[len(doubts) :], int(np.sum(review.sizes > 1)), "cluster", "the largest"),
        "Unmatched rows": _unmatched(review),
    }
    return report_page(" and ".join(names), _figures(review), sections)


def columns_section(names: Sequence[str], profile: Iterable[FieldProfile]) -> str:
    def cells(field: FieldProfile) -> list[str]:
        own = [text(field.field), *[text(names[field.side])] * (len(names) > 1)]
        if field.unused:
            return [*own, f'<span class="faint">unused: {field.unused}</span>', "", ""]
        weight = field.weight or 0
        return [*own, str(field.kind), text(", ".join(field.linked_to or ())), f"{bar(weight)}{weight:.0%}"]

    headings = ["Column", *["Table"] * (len(names) > 1), "Taken for", "Compared with", "Weight"]
    note = "<p>Weight is a column's share of what likely matches have in common.</p>"
    return note + listing(headings, map(cells, profile))


def _figures(review: Review) -> list[str]:
    sizes, doubts = review.sources.sizes, f"score from {DOUBTFUL[0]} to {DOUBTFUL[1]}"
    if len(sizes) == 1:
        entities = int(np.count_nonzero(review.sizes))
        figures = [
            figure("Entities", f"{entities:,}", f"in {counted(sizes[0], 'row')}"),
            figure("Duplicates", f"{sizes[0] - entities:,}", f"in {counted(int(np.sum(review.sizes > 1)), 'cluster')}"),
        ]
    else:
        figures = [
            figure(f"Matched in {text(name, 40)}", f"{matched:,}", f"of {counted(size, 'row')}")
            for name, matched, size in zip(review.sources.names, review.matched, sizes, strict=True)
        ]
    return [*figures, figure("Doubtful pairs", f"{len(review.doubts.a):,}", doubts)]


def _scores(review: Review) -> str:
    legend = '<span class="non-match">■ unmatched</span> &nbsp; <span class="match">■ matched</span>'
    chart = score_histogram(review.best_scores, review.is_matched, review.threshold, "Rows")
    return f"<p>Rows by their best score, on a logarithmic scale. Few should lie in the middle. {legend}</p>{chart}"


def _sizes(review: Review) -> str:
    counts = np.histogram(review.sizes, [*SIZES, np.inf])[0].tolist()
    ends = [*(f" to {high - 1:,}" * (high > low + 1) for low, high in pairwise(SIZES)), " or more"]
    rows = [
        [f"{low:,}{end}", f"{count:,}", bar(count / max(counts))]
        for low, end, count in zip(SIZES, ends, counts, strict=True)
        if count
    ]
    return f"<section>{listing(['Rows in a cluster', '#Clusters', ''], rows)}</section>"


def _members(review: Review, row: int) -> list[int]:
    """Of its cluster, the least sure first."""
    rows = np.flatnonzero(review.clusters == review.clusters[row])
    return [int(own) for own in rows[np.argsort(review.best_scores[rows], kind="stable")[:SHOWN_MEMBERS]]]


def _doubtful_cards(review: Review) -> list[_Card]:
    cards = []
    for a, b, score in zip(*review.doubts.take(np.arange(min(DOUBTS, len(review.doubts.a)))), strict=True):
        verdict = "Put together" if review.clusters[a] == review.clusters[b] else "Kept apart"
        rows = list(dict.fromkeys([int(a), int(b), *_members(review, a), *_members(review, b)]))
        others = ", shown with other rows of their clusters" * (len(rows) > 2)
        cards.append(_Card(f"<strong>{verdict}</strong> at a score of {score:.2f}{others}", rows[:SHOWN_MEMBERS]))
    return cards


def _largest_cards(review: Review) -> list[_Card]:
    cards, shift = [], review.sources.sizes[0]
    for cluster in np.argsort(-review.sizes, kind="stable")[: min(LARGEST, int(np.sum(review.sizes > 1)))]:
        everyone = np.flatnonzero(review.clusters == cluster)
        rows = _members(review, everyone[0])
        # In a join, the evidence is between a row of each table.
        across = everyone[(everyone < shift) != (rows[0] < shift)][:1].tolist()
        rows = list(dict.fromkeys([rows[0], *across, *rows]))[:SHOWN_MEMBERS]
        caption = f"<strong>{len(everyone):,} rows</strong>; the least sure scores {review.best_scores[rows[0]]:.2f}"
        cards.append(_Card(caption, [*sorted(rows[:2]), *rows[2:]]))
    return cards


def _rendered(review: Review, cards: list[_Card], profile: list[FieldProfile]) -> list[str]:
    if not cards:
        return []
    evidence = review.scored.fields(*np.sort(review.record_of[[card.rows[:2] for card in cards]]).T).to_pylist()
    # A right field stands on the line of the left one that it is compared with, as do those that are read as one.
    lines = {
        (own.side, own.field.lower()): own.linked_to[0].lower()
        for own in profile
        if own.linked_to and (own.side or own.field in own.linked_to[0].split("/"))
    }
    return [
        f'<div class="card"><p>{card.caption}</p>{_side_by_side(review, card.rows, lines)}{_reasons(fields)}</div>\n'
        for card, fields in zip(cards, evidence, strict=True)
    ]


def _side_by_side(review: Review, rows: list[int], lines: dict[tuple[int, str], str]) -> str:
    records = list(map(review.sources.shown, rows))
    names: dict[str, dict[str, None]] = {}
    values: dict[tuple[str, int], list[str]] = {}
    for place, (row, record) in enumerate(zip(rows, records, strict=True)):
        for name, cell in marked_cells(record, records[not place]).items():
            line = lines.get((int(row >= review.sources.sizes[0]), name), name)
            names.setdefault(line, {})[cell.name] = None
            values.setdefault((line, place), []).append(marked(cell.pieces))
    body = "".join(
        f"<tr><th>{text(' / '.join(names[line]))}</th>"
        + "".join(f'<td dir="auto">{" · ".join(values.get((line, n), [])[:5])}</td>' for n in range(len(rows)))
        + "</tr>"
        for line in list(names)[:SHOWN_FIELDS]
    )
    keys = "".join(f"<th>{text(record.key)}</th>" for record in records)
    return f'<table><col class="name"><thead><tr><th></th>{keys}</tr></thead><tbody>{body}</tbody></table>'


def _reasons(fields: list[dict[str, Any]]) -> str:
    parts = []
    for word, sign in (("for", 1), ("against", -1)):
        own = [field for field in fields if sign * field["contribution"] > LEAST_CONTRIBUTION][:SHOWN_REASONS]
        named = (f"{text(field['a_field'] or field['b_field'])} ({field['contribution']:+.1f})" for field in own)
        parts += [f'<span class="{word}">{word.title()}:</span> {", ".join(named)}.'] * bool(own)
    return f"<p>{' '.join(parts)}</p>"


def _some(cards: list[str], total: int, noun: str, order: str) -> str:
    if not cards:
        return "<p>None.</p>"
    return (
        f"<p>{counted(total, noun)}, {order} first. <mark>Marked</mark> text differs between the first two rows, or "
        f"from the first. The figures under them are what a field adds to their log-odds.</p>{bounded(cards)}"
    )


def _unmatched(review: Review) -> str:
    parts, starts = [], np.cumsum([0, *review.sources.sizes])
    for name, start, stop in zip(review.sources.names, starts, starts[1:], strict=False):
        alone = start + np.flatnonzero(~review.is_matched[start:stop])
        rows = alone[np.argsort(-review.best_scores[alone], kind="stable")[:UNMATCHED]]
        lines = [
            [
                text((record := review.sources.shown(row)).key),
                in_one_line(record),
                "" if other < 0 else in_one_line(review.sources.shown(other)),
                f"{review.best_scores[row]:.2f}",
            ]
            for row, other in zip(rows.tolist(), review.nearest(rows).tolist(), strict=True)
        ]
        parts.append(
            f"<p>{counted(len(alone), 'row')} of {text(name)}{', the nearest misses first' * bool(lines)}.</p>"
        )
        parts += [listing(["Row", "Values", "Nearest", "#Score"], lines)] * bool(lines)
    return "".join(parts)


def in_one_line(record: Record) -> str:
    return text(" · ".join(record.fields.values()), 200)
