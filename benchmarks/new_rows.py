"""The plain join on rows that training never saw, with the instant recipe.

python benchmarks/new_rows.py --data DIR [tasks people kinds]

tasks   Half of the left rows are hidden from training, with their partners and half of the other right rows. Their test
        pairs are scored, and then the other half's.
people  A model of generated people joins 100,000 x 100,000 others, with the same stock of names and with another.
kinds   A model of half of a generated table's things, with no labels, joins those and then the other half.
"""

import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pyarrow as pa
from common import FOUND, LABELS, MODELS, one, open_task, parser_for, print_header, print_row
from duckdb import DuckDBPyConnection
from pairs import PLAIN_JOIN, pairs_f1
from people import two_tables

import gemsql

sys.path.append(str(Path(__file__).parents[1] / "tools"))

TRAINED_PEOPLE, JOINED_PEOPLE = 20_000, 100_000
KINDS, KIND_SEEDS = ("flats", "dense variants", "sparse variants", "invoice numbers"), 5
KNOWN_MATCHES = "(FROM (FROM train UNION ALL FROM test) WHERE label = 1)"


def unseen_f1(con: DuckDBPyConnection, labels: int, seed: int) -> float:
    con.execute("CREATE OR REPLACE TABLE found AS SELECT left_id, right_id FROM test LIMIT 0")
    for half in (0, 1):
        con.execute(
            f"""CREATE OR REPLACE TABLE seen_l AS FROM l WHERE hash(id, {seed}) // 7 % 2 <> {half};
            CREATE OR REPLACE TABLE seen_r AS FROM r WHERE coalesce(
                (SELECT bool_and(left_id IN (SELECT id FROM seen_l)) FROM {KNOWN_MATCHES} WHERE right_id = id),
                hash(id, {seed}) // 11 % 2 <> {half});
            CREATE OR REPLACE TABLE labels AS FROM train
            WHERE left_id IN (SELECT id FROM seen_l) AND right_id IN (SELECT id FROM seen_r)
            ORDER BY hash(left_id, right_id, {seed}) LIMIT {labels}"""
        )
        report = gemsql.train(con, "seen_l", "seen_r", labels="labels", name="m", recipe="instant", seed=seed)
        con.execute(
            f"""INSERT INTO found SELECT DISTINCT left_id, right_id
            FROM (FROM test WHERE left_id NOT IN (SELECT id FROM seen_l)) JOIN l ON l.id = left_id
            JOIN r ON r.id = right_id WHERE gem_score(l, r, model := 'm') >= {report.threshold}"""
        )
    return pairs_f1(con, "test")


def tasks(data: Path, names: list[str], seeds: int) -> None:
    print_header("Task", "F1 on new rows")
    for task in names:
        con = open_task(data, task)
        print_row(task, float(np.mean([unseen_f1(con, LABELS[task], seed) for seed in range(seeds)])))


def people() -> None:
    con = gemsql.connect(models=MODELS)

    def load(rows: int, seed: int, land: int) -> None:
        for name, table in zip("lr", two_tables(rows, seed, land=land), strict=True):
            con.register(f"{name}_truth", table)
            con.execute(f"CREATE OR REPLACE TABLE {name} AS SELECT * EXCLUDE person FROM {name}_truth")

    load(TRAINED_PEOPLE, 1, 0)
    gemsql.train(con, "l", "r", name="m", recipe="instant")
    print_header("Names", "Precision", "Recall")
    for land, title in enumerate(("the same stock", "another stock")):
        load(JOINED_PEOPLE, 2, land)
        con.execute(PLAIN_JOIN)
        true = "l_truth l JOIN r_truth r USING (person)"
        right = one(con, f"SELECT count(*) FROM {true} JOIN found ON l.id = left_id AND r.id = right_id")
        print_row(title, *(100 * right / one(con, f"SELECT count(*) FROM {of}") for of in ("found", true)))


def kinds() -> None:
    from worlds.cases import generate_case

    print_header("Kind", "Precision", "Recall", "On new rows: precision", "Recall")
    for name in KINDS:
        totals = np.zeros((2, 3))
        for seed in range(KIND_SEEDS):
            task, con = generate_case(name, seed, rows=1000), gemsql.connect(models=MODELS)
            (left, right), is_one = (task.things[0], task.things[-1]), len(task.tables) == 1
            for half in (0, 1):
                for side, table, things in zip("lr", (task.tables[0], task.tables[-1]), (left, right), strict=True):
                    con.register(
                        side, table.append_column("id", pa.array(range(len(table)))).filter(things % 2 == half)
                    )
                if not half:
                    gemsql.train(con, "l", None if is_one else "r", name="m", recipe="instant")
                con.execute(FOUND + "l JOIN r ON gem_match(l, r, model := 'm')" + " AND l.id <> r.id" * is_one)
                found, partners = con.execute("FROM found").fetchall(), Counter(right)
                true = sum(partners[thing] - is_one for thing in left[left % 2 == half])
                totals[half] += sum(left[a] == right[b] for a, b in found), len(found), true
        print_row(name, *(float(100 * right / of) for right, *both in totals for of in both))


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("parts", nargs="*", choices=["tasks", "people", "kinds"])
    parser.add_argument("--tasks", nargs="+", default=list(LABELS))
    parser.add_argument("--seeds", type=int, default=1)
    args = parser.parse_args()
    parts = {"tasks": lambda: tasks(args.data, args.tasks, args.seeds), "people": people, "kinds": kinds}
    for part in args.parts or parts:
        parts[part]()


if __name__ == "__main__":
    main()
