"""The report's charts, as inline SVG. Both have the score on their x axis."""

import math

import numpy as np

from gemsql.ml.metrics import counts_at

WIDTH, HEIGHT = 480, 270
LEFT, RIGHT, TOP, BOTTOM = 68, 466, 24, 226
BINS = 20


def threshold_chart(scores: np.ndarray, is_match: np.ndarray, threshold: float) -> str:
    counts = {cut: counts_at(scores >= cut, is_match) for cut in np.arange(1, 101) / 100}
    lines = {
        "precision": [(cut, at.precision) for cut, at in counts.items() if at.found + at.wrong],
        "recall": [(cut, at.recall) for cut, at in counts.items() if at.found + at.missed],
    }
    marks = [
        f'<polyline class="{name}" points="{" ".join(f"{_x(cut)},{_y(share)}" for cut, share in points)}"/>'
        for name, points in lines.items()
    ]
    ticks = {share: f"{share:.0%}" for share in (0, 0.25, 0.5, 0.75, 1)}
    return _chart("Precision and recall by threshold", "Threshold", ticks, marks, threshold)


def score_histogram(scores: np.ndarray, is_match: np.ndarray, threshold: float, what: str = "Labelled pairs") -> str:
    counts = {
        name: np.histogram(scores[chosen], BINS, (0, 1))[0]
        for name, chosen in (("non-match", ~is_match), ("match", is_match))
    }
    # Logarithmic, since the few pairs in the middle are the interesting ones. A single pair gets half a decade.
    decades = math.ceil(math.log10(max(10, *(int(bins.max()) for bins in counts.values()))))

    def height(count: int | np.integer) -> float:
        return (math.log10(count) + 0.5) / (decades + 0.5)

    width = (RIGHT - LEFT) / BINS / 2 - 1
    marks = [
        f'<rect class="{name}" x="{_x((place + side / 2) / BINS)}" y="{_y(height(count))}" width="{width:.1f}" '
        f'height="{BOTTOM - _y(height(count)):.1f}"><title>{count:,} {name}, score {place / BINS:.2f} to '
        f"{(place + 1) / BINS:.2f}</title></rect>"
        for side, (name, bins) in enumerate(counts.items())
        for place, count in enumerate(bins)
        if count
    ]
    ticks = {0.0: "0"} | {height(10**power): f"{10**power:,}" for power in range(decades + 1)}
    return _chart(f"{what} by score", "Score", ticks, marks, threshold)


def _chart(title: str, x_name: str, y_ticks: dict[float, str], marks: list[str], threshold: float) -> str:
    parts = [f'<svg viewBox="0 0 {WIDTH} {HEIGHT}" role="img" aria-label="{title}">']
    for share, label in y_ticks.items():
        parts.append(f'<path class="grid" d="M{LEFT} {_y(share)}H{RIGHT}"/>')
        parts.append(f'<text x="{LEFT - 6}" y="{_y(share) + 4}" text-anchor="end">{label}</text>')
    parts += [f'<text x="{_x(n / 5)}" y="{BOTTOM + 17}" text-anchor="middle">{n / 5:g}</text>' for n in range(6)]
    parts.append(f'<text x="{_x(0.5)}" y="{HEIGHT - 6}" text-anchor="middle">{x_name}</text>')
    parts.append(f'<path class="cut" d="M{_x(threshold)} {TOP - 6}V{BOTTOM}"/>')
    parts.append(f'<text x="{_x(threshold)}" y="{TOP - 10}" text-anchor="middle">{threshold:g}</text>')
    return "".join([*parts, *marks, "</svg>"])


def _x(share: float) -> float:
    return round(LEFT + share * (RIGHT - LEFT), 1)


def _y(share: float) -> float:
    return round(BOTTOM - share * (BOTTOM - TOP), 1)
