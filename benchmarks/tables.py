"""F1 on whole tables, with no labels and with 100 that gemsql chose, beside Splink and TF-IDF.

python benchmarks/tables.py --data DIR --cache DIR
"""

import sys
from pathlib import Path

from common import best_f1, cluster_f1, open_task, parser_for, print_header, print_row, whole_f1
from duckdb import DuckDBPyConnection
from peers import SPLINK_COLUMNS, run_splink, run_tfidf, splink_plan

import gemsql

sys.path.append(str(Path(__file__).parents[1] / "tools"))
from judge.measure import has, judging_with, left_out_networks

TASKS = ["abt-buy", "dblp-acm", "imdb-tmdb", "imdb-dbpedia", "names-hospital", "febrl4", "people-50k"]
ROUNDS, QUESTIONS = 10, 10


def join(con: DuckDBPyConnection, options: str = "") -> None:
    pairs = f"SELECT l.id AS left_id, r.id AS right_id, score FROM gem_join('l', 'r'{options})"
    con.execute(f"CREATE OR REPLACE TABLE found AS {pairs}")


def train_on_answers(con: DuckDBPyConnection, tables: list[str], answer: str) -> None:
    con.execute("CREATE OR REPLACE TABLE labels (left_id BIGINT, right_id BIGINT, label INTEGER)")
    for done in range(ROUNDS):
        con.register("asked", gemsql.pairs_to_label(con, *tables, labels="labels" if done else None, count=QUESTIONS))
        con.execute(f"INSERT INTO labels SELECT left_id, right_id, {answer} FROM asked")
    gemsql.train(con, *tables, labels="labels", name="m", recipe="instant")


def peers_of_two(con: DuckDBPyConnection, task: str) -> list:
    run_tfidf(con)
    row = [best_f1(con, "peer"), ""]
    if task in SPLINK_COLUMNS:
        for side, columns in zip("lr", SPLINK_COLUMNS[task], strict=True):
            con.execute(f"CREATE TABLE {side}_clean AS SELECT id, {columns} FROM {side}")
        run_splink(con, splink_plan(task), ["l_clean", "r_clean"], threshold=0.001)
        row[1] = best_f1(con, "peer")
    return row


def two_tables(con: DuckDBPyConnection) -> list:
    join(con)
    row = [whole_f1(con)]
    train_on_answers(con, ["l", "r"], "(left_id, right_id) IN (SELECT (m.left_id, m.right_id) FROM matches m)")
    join(con, ", model := 'm'")
    return [*row, whole_f1(con)]


def peers_of_one(con: DuckDBPyConnection, task: str) -> list:
    if task not in SPLINK_COLUMNS:
        return ["", ""]
    con.execute(f"CREATE TABLE clean AS SELECT id, {SPLINK_COLUMNS[task][0]} FROM records")
    peer = []
    for threshold in (0.5, 0.8, 0.95):
        run_splink(con, splink_plan(task), ["clean"], threshold)
        peer.append(cluster_f1(con, "peer"))
    return ["", max(peer)]


def one_table(con: DuckDBPyConnection) -> list:
    con.execute("CREATE TABLE found AS SELECT id, cluster_id FROM gem_dedupe('records')")
    row = [cluster_f1(con)]
    train_on_answers(
        con, ["records"], "(SELECT count(DISTINCT cluster) = 1 FROM clusters WHERE id IN (left_id, right_id))"
    )
    con.execute("CREATE OR REPLACE TABLE found AS SELECT id, cluster_id FROM gem_dedupe('records', model := 'm')")
    return [*row, cluster_f1(con)]


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--tasks", nargs="+", default=TASKS)
    parser.add_argument("--cache", type=Path, required=True, help="that of tools/fit_judge.py, for its left-out fits")
    parser.add_argument("--no-peers", action="store_true")
    args = parser.parse_args()
    print_header("Task", "TF-IDF, best threshold", "Splink, best threshold", "No labels", "100 labels")
    for task in args.tasks:
        con = open_task(args.data, task)
        with judging_with(left_out_networks(args.cache)(task)):
            peers = ["", ""] if args.no_peers else (peers_of_two if has(con, "l") else peers_of_one)(con, task)
            print_row(task, *peers, *(two_tables if has(con, "l") else one_table)(con))


if __name__ == "__main__":
    main()
