"""gem_join and gem_dedupe."""

import random
from collections import Counter

import duckdb
import numpy as np
import pyarrow as pa
import pytest
import shops
from hypothesis import given, settings
from hypothesis import strategies as st

import gemsql
from gemsql.matching.entities import row_pairs
from gemsql.matching.entities.clustering import DEDUPE_THRESHOLD, cluster


def joined(con, left="l", right="r", options=""):
    return sorted(con.execute(f"SELECT l.id, r.id, score FROM gem_join('{left}', '{right}'{options})").fetchall())


def pairs(con, *args, **options):
    return [row[:2] for row in joined(con, *args, **options)]


def clusters(con, table, options=""):
    return dict(con.execute(f"SELECT id, cluster_id FROM gem_dedupe('{table}'{options})").fetchall())


@pytest.mark.parametrize("options", ["", ", model := 'shops'"])
def test_true_pairs_match_and_rows_without_a_partner_do_not(con, truth, options):
    assert set(pairs(con, options=options)) == truth
    assert {pair[::-1] for pair in pairs(con, "r", "l", options)} == truth


@settings(max_examples=8)
@given(st.integers(0, 999), st.sampled_from([1, 3]), st.sampled_from(["auto", "one_to_one"]))
def test_row_order_and_threads_change_nothing(seed, threads, cardinality):
    con = gemsql.connect()
    shops.load(con, rows=60, seed=seed)
    con.execute(
        "INSERT INTO l SELECT * REPLACE (id + 500 AS id) FROM l LIMIT 5; CREATE TABLE t AS FROM l UNION ALL FROM flat"
    )
    options, numbered = (
        f", cardinality := '{cardinality}'",
        "WITH u AS (SELECT * EXCLUDE id FROM t) FROM gem_dedupe('u') ORDER BY ALL",
    )
    before = joined(con, options=options), clusters(con, "t"), con.execute(numbered).fetchall()
    con.execute(f"SET threads = {threads}")
    for table in "lrt":
        con.execute(f"CREATE OR REPLACE TABLE {table} AS FROM {table} ORDER BY hash(id, {seed})")
    assert (joined(con, options=options), clusters(con, "t"), con.execute(numbered).fetchall()) == before


def test_tables_with_nothing_in_common_give_next_to_nothing(con):
    shops.load(con, rows=800, seed=1)
    con.execute("DELETE FROM l WHERE id < 300; DELETE FROM r WHERE id BETWEEN 1300 AND 1599")
    # Names have three of sixteen syllables, so some strangers among these 500 x 500 share a name or a street.
    assert len(pairs(con)) <= 10


def test_namesakes_in_tables_with_nobody_in_common_are_not_certain(con):
    rng = random.Random(0)
    names = [shops.shop(rng)["name"].split()[0] for _ in range(100)]
    for table in "ab":
        people = [(rng.choice(names[:40]), rng.choice(names[40:]), shops.shop(rng)) for _ in range(500)]
        rows = [
            {**place, "id": n, "name": f"{first} {last}", "mail": f"{first}.{last}{rng.randrange(99)}@example.org"}
            for n, (first, last, place) in enumerate(people)
        ]
        con.register(table, pa.Table.from_pylist(rows))
    assert len(pairs(con, "a", "b", ", threshold := 0.95")) <= 5


@pytest.mark.parametrize("change", ["title", "title || 's'"])
def test_both_copies_of_a_duplicated_row_match(con, truth, change):
    con.execute(f"INSERT INTO r SELECT id + 1000, {change}, place, phones FROM r WHERE id IN (1003, 1040)")
    assert set(pairs(con)) == truth | {(3, 2003), (40, 2040)}


@pytest.mark.parametrize(
    "column",
    [
        "row_number() OVER (ORDER BY hash(id))",
        "7 * row_number() OVER (ORDER BY hash(id))",
        "'row-' || row_number() OVER (ORDER BY hash(id))",
        "TIMESTAMP '2026-01-01 08:00:00' + to_seconds(hash(id) % 5000)",
        "DATE '2026-01-01' + (hash(id) % 3)::INTEGER",
        "now()",
        "uuid()",
    ],
)
def test_serial_keys_and_load_times_change_nothing(con, column):
    before = joined(con)
    for table in "lr":
        con.execute(f"CREATE OR REPLACE TABLE {table} AS SELECT *, {column} AS extra FROM {table}")
        con.execute(f"INSERT INTO {table} (id) VALUES (NULL)")
    assert joined(con) == before


def test_a_reference_number_that_the_other_table_mentions_is_evidence(con):
    con.execute("CREATE TABLE orders AS SELECT *, 7 * id AS reference FROM l")
    con.execute("CREATE TABLE notes AS SELECT * REPLACE (name || ' order ' || 7 * (id - 1000) AS name) FROM flat")
    assert joined(con, "orders", "notes") != joined(con, "orders", "notes", ", ignore := ['reference']")


def test_a_timestamp_that_matches_agree_on_is_evidence(con):
    for table in ("l", "flat"):
        at = "TIMESTAMP '2026-01-01' + to_seconds(hash(id % 1000) % 9999999)"
        con.execute(f"CREATE OR REPLACE TABLE {table} AS SELECT *, {at} AS opened FROM {table}")
    gemsql.train(con, "l", "flat", name="timed", recipe="instant")
    fields = con.execute(
        "SELECT unnest(gem_explain(l, l, model := 'timed').fields).a_field FROM l WHERE id = 0"
    ).fetchall()
    assert ("opened",) in fields


@pytest.mark.parametrize(
    ("cardinality", "count", "most_per_left", "most_per_right"),
    [
        ("one_to_one", 2, 1, 1),
        ("many_to_one", 3, 1, 3),
        ("one_to_many", 2, 2, 1),
        ("many_to_many", 6, 2, 3),
        ("auto", 6, 2, 3),
    ],
)
def test_cardinality_is_enforced(con, cardinality, count, most_per_left, most_per_right):
    con.execute("INSERT INTO l SELECT l.* REPLACE (n AS id) FROM l, range(500, 502) t(n) WHERE id = 0")
    con.execute("INSERT INTO r SELECT * REPLACE (5000 AS id) FROM r WHERE id = 1000")
    found = [pair for pair in pairs(con, options=f", cardinality := '{cardinality}'") if pair[1] in (1000, 5000)]
    most = [max(Counter(side).values()) for side in zip(*found, strict=True)]
    assert (len(found), *most) == (count, most_per_left, most_per_right)


@pytest.mark.parametrize("repeated", [8, 30])
def test_a_few_rows_with_misspelt_duplicates_on_both_sides_all_match(con, monkeypatch, repeated):
    monkeypatch.setattr("gemsql.matching.search.candidates.TOTAL_CANDIDATES", 1)
    rng = random.Random(0)
    originals = [shops.shop(rng) for _ in range(500)]
    owners = [*range(500), *[*range(100, 100 + repeated)] * 3]
    left, right = [n for n in owners if n < 400], [n for n in owners if n >= 100]
    for name, side in (("a", left), ("b", right)):
        rows = [{"id": place, **shops.noisy(originals[n], rng)} for place, n in enumerate(side)]
        con.register(name, pa.Table.from_pylist(rows))
    truth = {(i, j) for i, x in enumerate(left) for j, y in enumerate(right) if x == y}
    assert shops.f1(pairs(con, "a", "b"), truth) > 0.97
    gemsql.train(con, "a", "b", name="repeats", recipe="instant")
    assert (
        shops.f1(con.execute("SELECT a.id, b.id FROM a JOIN b ON gem_match(a, b, 'repeats')").fetchall(), truth) > 0.97
    )


def test_a_misspelt_duplicate_matches_where_every_first_partner_is_exact(con):
    shops.load(con, rows=400)
    con.execute("""CREATE TABLE copies AS FROM l UNION ALL
        SELECT * REPLACE (id + 1000 AS id, name[:2] || name[4:] AS name) FROM l WHERE id < 30""")
    truth = {(n, n) for n in range(400)} | {(n, 1000 + n) for n in range(30)}
    assert shops.f1(pairs(con, "l", "copies"), truth) > 0.995
    gemsql.train(con, "l", "copies", name="exact", recipe="instant")
    found = con.execute("SELECT l.id, c.id FROM l JOIN copies c ON gem_match(l, c, 'exact')").fetchall()
    assert shops.f1(found, truth) > 0.995


@pytest.mark.parametrize("options", ["", ", cardinality := 'one_to_one'"])
def test_variants_of_one_product_match_only_themselves(con, options):
    con.execute("""CREATE TABLE variants AS SELECT row_number() OVER (ORDER BY hash(name, color, size)) AS id,
        name, street, color, size FROM l, unnest(['Red', 'Blue']) c(color), unnest(['S', 'M', 'L']) s(size);
        CREATE TABLE titles AS SELECT id, concat_ws(' ', name, street, color, size) AS title FROM variants""")
    assert pairs(con, "variants", "titles", options) == [(n, n) for n in range(1, 721)]


def test_a_module_named_like_a_file_ending_does_not_hide_the_file(con, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    con.execute("COPY l TO 'l.csv'")
    csv = pytest.importorskip("csv")
    assert len(con.execute(f"FROM gem_dedupe('l.{csv.__name__}')").fetchall()) == 120


def test_many_rows_to_one_is_inferred(con):
    rng = random.Random(0)
    originals = [shops.shop(rng) for _ in range(100)]
    copies = [{"id": 10 * n + copy, **shops.noisy(shop, rng)} for n, shop in enumerate(originals) for copy in range(4)]
    con.register("orders", pa.Table.from_pylist(copies))
    con.register("known", pa.Table.from_pylist([{"id": n, **shop} for n, shop in enumerate(originals[:80])]))
    assert shops.f1(pairs(con, "orders", "known"), {(row["id"], row["id"] // 10) for row in copies[:320]}) > 0.99


@pytest.mark.parametrize(
    ("left", "right", "expected"),
    [
        ("FROM l LIMIT 0", "FROM r", []),
        ("FROM l", "FROM r LIMIT 0", []),
        ("FROM l WHERE id = 1", "FROM r", [(1, 1001)]),
        ("FROM l WHERE id = 1", "FROM r WHERE id = 1001", [(1, 1001)]),
        ("FROM l WHERE id = 1", "FROM r WHERE id = 1002", []),
        ("SELECT id, NULL::VARCHAR AS name FROM l", "FROM r", []),
        ("SELECT id FROM l", "SELECT id FROM r", []),
        ("SELECT id, 'N/A' AS name, '' AS town FROM l", "SELECT id, 'N/A' AS name, '' AS town FROM r", []),
        ("SELECT 1 AS id, 'xyz' AS name", "SELECT 2 AS id, 'abc' AS name", []),
    ],
)
def test_small_and_empty_tables(con, left, right, expected):
    con.execute(f"CREATE TEMP VIEW a AS {left}; CREATE TEMP VIEW b AS {right}")
    assert pairs(con, "a", "b") == expected
    assert all(row == label for row, label in clusters(con, "a").items())


def test_rows_that_hold_only_a_common_value_match_nothing(con):
    truth = shops.load(con, rows=600)
    for table in ("l", "flat"):
        con.execute(f"INSERT INTO {table} (id, town) SELECT n, 'Eastmere' FROM range(5000, 5600) t(n)")
    assert shops.f1(pairs(con, "l", "flat"), truth) > 0.99
    assert all(row == label for row, label in clusters(con, "l").items() if row >= 5000)


def test_a_join_that_would_explode_names_the_value(con, monkeypatch):
    monkeypatch.setattr(row_pairs, "MAX_PAIRS", 1000)
    con.execute("CREATE TABLE same AS SELECT n AS id, 'Walk-in customer' AS name FROM range(200) t(n)")
    with pytest.raises(duckdb.Error, match="200 right rows all hold 'walk-in customer'"):
        pairs(con, "same", "same")


def test_odd_names_stay_names(con, truth):
    con.execute("""CREATE SCHEMA "my schema"; CREATE TABLE "my schema"."it's; a.table" AS
        SELECT id, name AS l, street AS r, town AS score, phone AS "n", 'x' AS "select ""one\"\"" FROM l""")
    query = """WITH right_side AS (FROM r) SELECT j.l.id, j.r.id FROM gem_join(?, 'right_side') j"""
    assert set(con.execute(query, ['"my schema"."it\'s; a.table"']).fetchall()) == truth


@pytest.mark.parametrize("line", [60, 120])
def test_a_file_with_an_unquoted_comma_is_refused(con, tmp_path, line):
    file = tmp_path / "l.csv"
    con.execute(f"COPY l TO '{file}'")
    lines = file.read_text().splitlines()
    lines[line] = lines[line].replace(" Road", " Road, flat 2")
    file.write_text("\n".join(lines) + "\n")
    for call in (f"gem_dedupe('{file}')", f"gem_join('r', '{file}')"):
        with pytest.raises(duckdb.Error, match=r"numbers? of fields"):
            con.execute(f"FROM {call}").fetchall()


def test_ignore_leaves_a_column_out(con):
    con.execute("CREATE VIEW fewer AS SELECT * EXCLUDE phone FROM l")
    assert joined(con, options=", ignore := ['PHONE']") == joined(con, "fewer") != joined(con)
    assert joined(con, options=", ignore := 'phone'") == joined(con, "fewer")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("gem_join('l', 'r', ignore := ['nope'])", "'nope', which is not a column.*name, street"),
        ("gem_join('l', 'r', cardinality := 'few')", "one_to_one, many_to_one"),
        ("gem_join('l', 'r', model := 'same')", "does not fit"),
        ("gem_dedupe('l', key := 'nope')", "has no column 'nope'"),
        ("gem_dedupe('l', key := 'town')", "on rows that are not duplicates"),
        ("gem_dedupe('flat', key := 'phone')", "it is NULL"),
        ("gem_dedupe('done')", "already has a column cluster_id"),
    ],
)
def test_bad_arguments(con, call, message):
    con.execute("CREATE VIEW done AS SELECT *, 1 AS cluster_id FROM l")
    with pytest.raises(duckdb.Error, match=message):
        con.execute(f"FROM {call}").fetchall()


def test_dedupe_keeps_the_rows_and_names_each_cluster_by_its_smallest_key(con, truth):
    con.execute("CREATE TABLE t AS FROM flat UNION ALL FROM l")
    assert (
        con.execute("SELECT * EXCLUDE cluster_id FROM gem_dedupe('t')").fetchall() == con.execute("FROM t").fetchall()
    )
    assert {(label, row) for row, label in clusters(con, "t").items() if label != row} == truth
    con.execute("CREATE TABLE coded AS SELECT lpad(id::VARCHAR, 6, '0') AS code, * EXCLUDE id FROM t")
    found = con.execute("SELECT cluster_id FROM gem_dedupe('coded', key := 'CODE') WHERE code = '001007'").fetchall()
    assert found == [("000007",)]


def test_one_table_trains_for_dedupe_and_for_a_self_join(con, truth):
    con.execute("CREATE TABLE t AS FROM flat UNION ALL FROM l")
    gemsql.train(con, "t", labels="labels", name="one", recipe="instant")
    assert {(label, row) for row, label in clusters(con, "t", ", model := 'one'").items() if label != row} == truth
    query = "SELECT a.id, b.id FROM t a JOIN t b ON gem_match(a, b, model := 'one') AND a.id < b.id"
    assert set(con.execute(query).fetchall()) == truth


def test_one_link_does_not_chain_two_clusters():
    a, b = np.array([[0, 1], [0, 2], [1, 2], [3, 4], [3, 5], [4, 5], [2, 3]]).T
    labels = cluster(a, b, np.array([0.99] * 6 + [0.9]), 6, DEDUPE_THRESHOLD)
    assert len({*labels[:3]}) == len({*labels[3:]}) == 1
    assert labels[0] != labels[3]


def test_explain_names_the_fields_that_decided(con):
    query = "SELECT gem_explain({0}), gem_score({0}) FROM l, r WHERE l.id = 4 AND r.id = {1}"
    ((why, score),) = con.execute(query.format("l, r", 1004)).fetchall()
    assert (why["score"], why["is_match"], why["stage"]) == (score, True, "evidence")
    links = {("name", "title"), ("street", "place.street"), ("town", "place.town"), ("phone", "phones")}
    assert {(field["a_field"], field["b_field"]) for field in why["fields"]} == links
    assert why["fields"][0]["contribution"] > 0
    ((crossed, _),) = con.execute(query.format("r, l", 1004)).fetchall()
    assert [field["a_value"] for field in crossed["fields"]] == [field["b_value"] for field in why["fields"]]
    ((why, score),) = con.execute(query.format("l, r", 1005)).fetchall()
    assert (score, why["is_match"], why["stage"]) == (0, False, "gate")
