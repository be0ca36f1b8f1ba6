"""Rules, lasting ids and lookup: their accuracy on `customers`, and their speed on generated people.

python benchmarks/entities.py --data DIR [customers lookup rules] [--rows 1000000]
"""

import os
import subprocess
import sys
import time
from argparse import Namespace
from collections.abc import Callable
from statistics import median
from typing import Any

from common import MODELS, cluster_f1, one, open_task, parser_for, timed
from duckdb import DuckDBPyConnection
from people import two_tables

import gemsql

RULES = "source := 'source', distinct_sources := ['billing'], merge_on := ['tax_id'], split_on := ['tax_id']"
COLUMNS = ("first_name", "surname", "dob", "address", "city", "postcode")
LOOKUPS, SCANS, ADDED = 200, 10, 1000


def customers(given: Namespace) -> None:
    con = open_task(given.data, "customers")
    con.execute("CREATE TABLE plain AS FROM gem_dedupe('records')")
    con.execute(f"CREATE TABLE found AS FROM gem_dedupe('records', {RULES})")
    tax = "nullif(regexp_replace(tax_id, '\\D', '', 'g'), '').nullif('000000000')"
    broken = (
        f"SELECT 1 FROM found GROUP BY cluster_id HAVING count(DISTINCT {tax}) > 1 OR countif(source = 'billing') > 1"
    )
    print(f"Pairwise F1 {cluster_f1(con):.1f} with rules, {cluster_f1(con, 'plain'):.1f} without; ", end="")
    print(f"{one(con, f'SELECT count(*) FROM ({broken})')} clusters break a rule")

    con.execute(f"""
        CREATE TABLE again AS FROM gem_dedupe('records', {RULES}, previous := 'found');
        CREATE TABLE grown AS FROM records UNION ALL BY NAME FROM arrivals;
        CREATE TABLE next AS FROM gem_dedupe('grown', {RULES}, previous := 'found')""")
    moved = one(con, "SELECT 100 * avg((a.cluster_id <> b.cluster_id)::INT) FROM found a JOIN next b USING (id)")
    joined = """SELECT bool_or(x.cluster_id = y.cluster_id) AS ok
        FROM arrival_clusters a JOIN clusters c USING (cluster)
        JOIN next x ON x.id = a.id JOIN next y ON y.id = c.id GROUP BY a.id"""
    print(f"The same rows change {one(con, "SELECT count(*) FROM gem_changes('found', 'again')")} clusters; ", end="")
    print(f"arrivals move {moved:.2f}% of old rows, and {_share(con, joined):.1f}% of the known join their entity")

    gemsql.index(con, "records", name="customers")
    con.execute("""CREATE TABLE hits AS
        SELECT hit.score, a.cluster IN (SELECT cluster FROM clusters) AS known, a.cluster = c.cluster AS is_right
        FROM (SELECT id, gem_search('customers', arrivals)[1] AS hit FROM arrivals) JOIN arrival_clusters a USING (id)
        LEFT JOIN clusters c ON c.id = hit.key""")
    owners = """SELECT c.cluster IN (
            SELECT cluster FROM clusters JOIN records o USING (id) WHERE lower(o.email) = lower(r.email)
        ) AS ok
        FROM records r LEFT JOIN clusters c ON c.id = gem_search('customers', {'email': r.email})[1].key
        WHERE r.email LIKE '%@%'"""
    print(
        f"gem_search: right first for {_share(con, 'SELECT is_right AS ok FROM hits WHERE known'):.1f}% of the known;",
        end="",
    )
    print(
        f" {_share(con, 'SELECT coalesce(score, 0) < 0.5 AS ok FROM hits WHERE NOT known'):.1f}% of the new below 0.5;",
        end="",
    )
    print(f" an e-mail address alone finds an owner for {_share(con, owners):.1f}%")


def lookup(given: Namespace) -> None:
    con, (left, right) = gemsql.connect(models=MODELS), two_tables(given.rows)
    con.register("l", left).register("r", right).execute(f"""
        CREATE TABLE people AS SELECT * EXCLUDE person FROM l;
        CREATE TABLE texts AS SELECT id, concat_ws(' ', {", ".join(COLUMNS)}) AS text FROM l;
        CREATE TABLE added AS SELECT * EXCLUDE person REPLACE (-1 - id AS id) FROM r LIMIT {ADDED}""")
    build = _seconds(lambda: gemsql.index(con, "people", name="people"))
    record = f"struct_pack({', '.join(f'r.{column}' for column in COLUMNS)})"
    asked = con.execute(f"SELECT l.id, {record} FROM r JOIN l USING (person) ORDER BY r.id LIMIT {LOOKUPS}").fetchall()
    scan = "SELECT id FROM texts ORDER BY jaro_winkler_similarity(text, ?) DESC LIMIT 5"
    ours = _each(asked, lambda record: con.execute("SELECT gem_search('people', ?)[1].key", [record]).fetchall())
    theirs = _each(
        asked[:SCANS], lambda record: con.execute(scan, [" ".join(filter(None, record.values()))]).fetchall()
    )
    for name, (wall, cpu, right_first) in (("gem_search", ours), ("jaro_winkler_similarity", theirs)):
        print(f"{name}: {1000 * wall:.2f} ms ({1000 * cpu:.2f} ms of CPU), right first for {right_first:.0%}")
    print(f"{given.rows:,} rows: {theirs[0] / ours[0]:.0f} times as fast, in {theirs[1] / ours[1]:.0f} times less CPU")

    query = "SELECT gem_search('people', 'ann lee')"
    script = f"import gemsql; gemsql.connect(models={str(MODELS)!r}).execute({query!r}).fetchall()"
    cold = min(_seconds(lambda: subprocess.run([sys.executable, "-c", script], check=True)) for _ in range(3))
    size = sum(file.stat().st_size for file in (MODELS / "indexes/people").iterdir())
    add = _seconds(lambda: gemsql.index(con, name="people", add="added"))
    for name, (wall, cpu) in {"A new process's answer": cold, "Building": build, f"Adding {ADDED:,} rows": add}.items():
        print(f"{name}: {wall:.2f} s ({cpu:.2f} s of CPU)")
    print(f"Adding takes 1/{build[0] / add[0]:.0f} of building (1/{build[1] / add[1]:.0f}). It has {size / 1e6:.0f} MB")


def rules(given: Namespace) -> None:
    con, (left, right) = gemsql.connect(), two_tables(given.rows // 2)
    con.register("l", left).register("r", right).execute("""CREATE TABLE t AS
        SELECT * EXCLUDE person, if(hash(id) % 3 = 0, (hash(person) % 1e12::BIGINT)::VARCHAR, NULL) AS tax_id
        FROM (SELECT *, 'billing' AS source FROM l UNION ALL SELECT * REPLACE (-1 - id AS id), 'crm' FROM r)""")
    con.execute("CREATE TABLE few AS FROM t LIMIT 2000; CREATE TABLE warm AS FROM gem_dedupe('few')")
    con.execute(f"FROM gem_dedupe('few', {RULES}, previous := 'warm')")
    plain = _seconds(lambda: con.execute("CREATE TABLE day1 AS FROM gem_dedupe('t', ignore := 'source')"))
    ruled = _seconds(lambda: con.execute(f"CREATE TABLE day2 AS FROM gem_dedupe('t', {RULES}, previous := 'day1')"))
    print(
        f"{given.rows:,} rows: gem_dedupe {plain[0]:.1f} s ({plain[1]:.1f} s of CPU); with rules and previous ", end=""
    )
    print(f"{ruled[0]:.1f} s ({ruled[1]:.1f}): {ruled[0] / plain[0]:.2f} times ({ruled[1] / plain[1]:.2f})")


def _share(con: DuckDBPyConnection, query: str) -> float:
    return one(con, f"SELECT 100 * avg(coalesce(ok, false)::INT) FROM ({query})")


def _seconds(work: Callable[[], Any]) -> tuple[float, float]:
    """By the clock, and of CPU, with that of any process that it runs."""
    started = time.process_time() + sum(os.times()[2:4])
    return timed(work), time.process_time() + sum(os.times()[2:4]) - started


def _each(asked: list[tuple[int, Any]], find: Callable[[Any], list[tuple[int]]]) -> tuple[float, float, float]:
    """The median seconds of a lookup, by the clock and of CPU, and the share that put the right row first."""
    find(asked[0][1])
    found: list[int] = []
    wall, cpu = zip(
        *(_seconds(lambda record=record: found.append(find(record)[0][0])) for _, record in asked), strict=True
    )
    return median(wall), median(cpu), sum(key == hit for (key, _), hit in zip(asked, found, strict=True)) / len(asked)


PARTS = {part.__name__: part for part in (customers, lookup, rules)}

if __name__ == "__main__":
    parser = parser_for(__doc__)
    parser.add_argument("parts", nargs="*", choices=PARTS)
    parser.add_argument("--rows", type=int, default=1_000_000)
    arguments = parser.parse_args()
    for name in arguments.parts or PARTS:
        PARTS[name](arguments)
