"""An evaluation as one HTML page, with no script and nothing to fetch."""

from html import escape

from gemsql.evaluation.charts import score_histogram, threshold_chart
from gemsql.evaluation.differences import Cell, side_by_side
from gemsql.evaluation.findings import Estimate, Findings, Mistake
from gemsql.evaluation.markup import figure, framed, marked, template
from gemsql.evaluation.printable import printable


def render_page(result: Findings) -> str:
    figures = [_estimate(name, share) for name, share in result.estimates.items()]
    if result.gate_lost is not None:
        figures.append(figure("Lost at the gate", f"{result.gate_lost:,}", f"of {result.matches:,} matches"))
    body = template("page.html").substitute(
        model=escape(result.model or "Evaluation"),
        heading=escape(result.heading),
        caution=escape(result.caution),
        figures="".join(figures),
        charts="" if result.subject else _charts(result),
        false_matches=_mistakes([pair for pair in result.mistakes if not pair.is_match], result.wrong),
        missed_matches=_mistakes([pair for pair in result.mistakes if pair.is_match], result.missed),
    )
    return framed(f"{result.model or 'Evaluation'}: gemsql evaluation", body)


def _charts(result: Findings) -> str:
    """Only a stored model gives every labelled pair a score."""
    given = result.scores, result.is_match, result.threshold
    return template("charts.html").substitute(thresholds=threshold_chart(*given), histogram=score_histogram(*given))


def _estimate(name: str, share: Estimate | None) -> str:
    if share is None:
        return figure(name, "–", "no pair counts towards it")
    return figure(name, f"{share.value:.1%}", f"95% interval {share.low:.1%} to {share.high:.1%}")


def _mistakes(mistakes: list[Mistake], total: int) -> str:
    if not total:
        return "<p>None.</p>"
    shown = f"The worst {len(mistakes)} of {total:,}" if len(mistakes) < total else f"{total} in all, the worst first"
    return f"<p>{shown}. <mark>Marked</mark> text is not in the other record.</p>{''.join(map(_pair, mistakes))}"


def _pair(mistake: Mistake) -> str:
    keys = "".join(f'<th colspan="2">{escape(printable(side.key))}</th>' for side in (mistake.left, mistake.right))
    lines = "".join(f"<tr>{_cell(a)}{_cell(b)}</tr>" for a, b in side_by_side(mistake.left, mistake.right))
    verdict = "Kept apart" if mistake.is_match else "Put together"
    if mistake.stage:
        verdict = f"Score {mistake.score:.3f}, decided by the {mistake.stage} stage"
    return (
        f"<table><caption>{verdict}</caption>"
        f'<col class="name"><col><col class="name"><col><thead><tr>{keys}</tr></thead><tbody>{lines}</tbody></table>'
    )


def _cell(cell: Cell) -> str:
    return f'<th>{escape(cell.name)}</th><td dir="auto">{marked(cell.pieces)}</td>'
