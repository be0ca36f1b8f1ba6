"""F1 on labelled test pairs after training on N labels, from joins of the whole tables.

python benchmarks/pairs.py --data DIR --recipe instant --seeds 3
"""

import resource

import numpy as np
from common import (
    FOUND,
    LABELS,
    draw_labels,
    one,
    open_task,
    parser_for,
    print_header,
    print_row,
    timed,
    whole_f1,
)
from duckdb import DuckDBPyConnection

import gemsql

PLAIN_JOIN = FOUND + "l JOIN r ON gem_match(l, r, model := 'm')"
GEM_JOIN = FOUND + "gem_join('l', 'r', model := 'm')"
SCORED = (
    "SELECT gem_score(l, r, model := 'm') AS score, label FROM {} JOIN l ON l.id = left_id JOIN r ON r.id = right_id"
)


def pairs_f1(con: DuckDBPyConnection, split: str) -> float:
    hits = "count(*) FILTER (label = 1 AND found.left_id IS NOT NULL)"
    return one(
        con,
        f"SELECT 200 * {hits} / (count(found.left_id) + sum(label)) "
        f"FROM {split} LEFT JOIN found USING (left_id, right_id)",
    )


def calibration_error(con: DuckDBPyConnection, split: str) -> float:
    """Over ten bins of equal width."""
    gaps = "abs(sum(score - label)) AS gap, count(*) AS n"
    bins = f"SELECT {gaps} FROM ({SCORED.format(split)}) GROUP BY least(floor(10 * score), 9)"
    return one(con, f"SELECT sum(gap) / sum(n) FROM ({bins})")


def measure(con: DuckDBPyConnection, recipe: str, seed: int, split: str, valid: bool) -> list[float]:
    report = gemsql.train(
        con, "l", "r", labels="labels", valid="valid" if valid else None, name="m", recipe=recipe, seed=seed
    )
    if report.gate_recall is None:
        # Without a gate the join would score every pair, so only the test pairs are scored.
        con.execute(
            f"""CREATE OR REPLACE TABLE found AS SELECT DISTINCT left_id, right_id FROM {split}
            JOIN l ON l.id = left_id JOIN r ON r.id = right_id
            WHERE gem_score(l, r, model := 'm') >= {report.threshold}"""
        )
        return [pairs_f1(con, split), np.nan, calibration_error(con, split), np.nan, report.seconds, np.nan, 100]
    seconds = timed(lambda: con.execute(PLAIN_JOIN))
    has_truth = one(con, "SELECT count(*) FROM duckdb_tables() WHERE table_name = 'matches'")
    matched, whole = pairs_f1(con, split), whole_f1(con) if has_truth else np.nan
    con.execute(GEM_JOIN)
    return [
        matched,
        pairs_f1(con, split),
        calibration_error(con, split),
        whole,
        report.seconds,
        seconds,
        100 * report.prompt_share,
    ]


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--tasks", nargs="+", default=list(LABELS))
    parser.add_argument("--recipe", default="default")
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--labels", type=int, help="instead of each task's N")
    parser.add_argument("--split", default="test", choices=["test", "valid"], help="tune on valid")
    parser.add_argument(
        "--with-valid", action="store_true", help="give training the validation labels, as the paper did"
    )
    args = parser.parse_args()
    print_header(
        "Task",
        "Labels",
        "gem_match",
        "gem_join",
        "ECE",
        "Whole-table F1",
        "Training, s",
        "Plain join, s",
        "PromptEM reads, %",
    )
    for task in args.tasks:
        con, count, runs = open_task(args.data, task), args.labels or LABELS[task], []
        for seed in range(args.seeds):
            draw_labels(con, count, seed)
            runs.append(measure(con, args.recipe, seed, args.split, args.with_valid))
        matched, joined, error, *rest = np.mean(runs, axis=0)
        print_row(
            task,
            count,
            *("" if np.isnan(x) else x for x in (matched, joined)),
            f"{error:.3f}",
            *("" if np.isnan(x) else x for x in rest),
        )
    print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20:.1f} GB")


if __name__ == "__main__":
    main()
