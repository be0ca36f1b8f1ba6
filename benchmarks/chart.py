"""Draws docs/accuracy.svg from the table of docs/benchmarks.md that has the paper's figures.

python benchmarks/chart.py
"""

import re
from pathlib import Path

from matplotlib import pyplot

DOCS = Path(__file__).parents[1] / "docs"
SERIES = {"PromptEM paper": ("o", "#777777"), "`gem_match`": ("s", "#0072b2"), "`gem_join`": ("^", "#d55e00")}


def labelled_tasks() -> list[dict[str, str]]:
    lines = re.search(r"(?m)^\| Task \| N .*\n(\|.*\n)+", (DOCS / "benchmarks.md").read_text())[0].splitlines()
    header, _, *rows = ([cell.strip(" *") for cell in line.split("|")[1:-1]] for line in lines)
    return [dict(zip(header, row, strict=True)) for row in rows]


def main() -> None:
    rows = labelled_tasks()
    pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "gemsql"})
    figure, axes = pyplot.subplots(figsize=(7.5, 4.2), layout="constrained")
    for shift, (name, (marker, color)) in enumerate(SERIES.items()):
        points = [(float(row[name]), place + 0.18 * (shift - 1)) for place, row in enumerate(rows) if row[name]]
        axes.scatter(*zip(*points, strict=True), marker=marker, color=color, label=name.strip("`"), zorder=2)
    axes.set_yticks(range(len(rows)), [f"{row['Task']}, {row['N']} labels" for row in rows])
    axes.set_xlabel("F1 on the test pairs, %")
    axes.invert_yaxis()
    axes.grid(color="#e5e5e5")
    figure.legend(loc="outside upper center", ncols=len(SERIES), frameon=False)
    figure.savefig(DOCS / "accuracy.svg", metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()
