"""gem_dedupe's rules and ids, gem_links, gem_changes and gem_golden, as a user calls them."""

import duckdb
import pytest

RULES = "source := 'system', distinct_sources := ['billing'], merge_on := ['tax'], split_on := ['tax']"


def ids(con, options="", table="t"):
    return dict(con.execute(f"SELECT id, cluster_id FROM gem_dedupe('{table}', {RULES}{options})").fetchall())


def decide(con, *decisions):
    con.execute(f"CREATE OR REPLACE TABLE d AS FROM (VALUES {str(list(decisions))[1:-1]}) v(left_id, right_id, label)")
    return ", decisions := 'd'"


def test_stacked_systems_are_linked_across_their_columns(customers):
    found = ids(customers)
    assert sum(cluster == key // 10 * 10 for key, cluster in found.items()) >= 0.98 * len(found)
    (fields,) = customers.execute(
        f"SELECT fields FROM gem_links('t', {RULES}) WHERE (left_id, right_id) = (0, 1)"
    ).fetchone()
    assert {"brand/trade/name", "street/town/address"} <= {field["a_field"] for field in fields}
    assert "system" not in {field["a_field"] for field in fields}
    assert max(fields, key=lambda field: abs(field["contribution"])) == fields[0]


def test_rules_overrule_scores_and_say_so(customers):
    customers.execute("""
        INSERT INTO t SELECT * REPLACE (5 AS id) FROM t WHERE id = 0;
        UPDATE t SET tax = '77' WHERE id = 11;
        INSERT INTO t (id, system, name, tax) SELECT 25, 'crm', 'Unlike any', ' ' || tax || '.' FROM t WHERE id = 20
    """)
    options = decide(customers, (30, 40, 1), (50, 51, 0))
    found = ids(customers, options)
    assert found[0] != found[5] and found[10] != found[11] and found[50] != found[51]
    assert found[25] == 20 and found[40] == 30
    links = customers.execute(
        f"SELECT (left_id, right_id), (same_cluster, reason) FROM gem_links('t', {RULES}{options})"
    )
    links = dict(links.fetchall())
    assert [links[pair] for pair in [(0, 5), (10, 11), (30, 40), (50, 51)]] == [
        (False, "distinct_sources"), (False, "split_on"), (True, "decision"), (False, "decision"),
    ]  # fmt: skip
    assert (True, "merge_on") in [link for pair, link in links.items() if 25 in pair]


@pytest.mark.parametrize("filler", ["N/A", "000000000", "noemail@example.com", " - ", "", "99999999999"])
def test_a_placeholder_neither_merges_nor_splits(customers, filler):
    customers.execute("UPDATE t SET tax = ? WHERE id IN (1, 11, 21)", [filler])
    found = ids(customers)
    assert [found[1], found[11], found[21]] == [0, 10, 20]


def test_a_value_that_many_unlike_rows_share_merges_nothing(customers, capsys):
    customers.execute("UPDATE t SET tax = 'ask accounts' WHERE system <> 'billing'")
    assert len(set(ids(customers).values())) >= 98
    assert "'ask accounts' (150 rows)" in capsys.readouterr().err


def test_a_decision_about_a_row_that_is_gone_is_passed_over(customers, capsys):
    assert ids(customers, decide(customers, (0, 7777, 1), (10, 11, 0)))[11] == 11
    assert "gone in 1 of its 2 decisions, such as (0, 7777)" in capsys.readouterr().err


@pytest.mark.parametrize("key", ["id", "'k' || lpad(id::VARCHAR, 4, '0')", "printf('%032x', id)::UUID"])
def test_ids_last_through_arrivals_departures_merges_and_splits(customers, key):
    con = customers
    con.execute(f"CREATE VIEW keyed AS SELECT * REPLACE ({key} AS id) FROM t; CREATE MACRO k(id) AS {key}")
    con.execute("CREATE TABLE late AS FROM t WHERE id IN (0, 90, 91); DELETE FROM t WHERE id IN (FROM late SELECT id)")
    con.execute(f"CREATE TABLE day1 AS FROM gem_dedupe('keyed', {RULES})")
    con.execute(f"CREATE TABLE again AS FROM gem_dedupe('keyed', {RULES}, previous := 'day1')")
    assert con.execute("FROM gem_changes('day1', 'again')").fetchall() == []

    con.execute("INSERT INTO t FROM late; DELETE FROM t WHERE id IN (20, 70, 71)")
    decide(con, (30, 40, 1), (60, 61, 0), (61, 62, 1))
    con.execute("CREATE VIEW keyed_d AS SELECT k(left_id) AS left_id, k(right_id) AS right_id, label FROM d")
    con.execute(f"CREATE TABLE day2 AS FROM gem_dedupe('keyed', {RULES}, previous := 'day1', decisions := 'keyed_d')")
    (k,) = con.execute("SELECT list(k(range) ORDER BY range) FROM range(100)").fetchone()
    changes = con.execute("FROM gem_changes('day1', 'day2')").fetchall()
    (fresh,) = con.execute("SELECT cluster_id FROM day2 WHERE id = k(60)").fetchone()
    assert sorted(changes) == sorted([
        (k[1], "grown", [k[1]]), (k[20], "shrunk", [k[20]]), (k[40], "merged", [k[30], k[40]]),
        (k[60], "split", [k[60]]), (fresh, "split", [k[60]]), (k[70], "gone", [k[70]]), (k[90], "new", []),
    ])  # fmt: skip
    assert fresh not in k


def test_golden_takes_each_value_by_source_then_time_then_count(customers):
    customers.execute("""CREATE TABLE c AS FROM (VALUES
        (1, 'web',  DATE '2026-03-01', 'Ann',  'N/A', 'New St', NULL,    ['a'], 7),
        (2, 'web',  DATE '2026-01-01', 'Anna', '555', 'Old St', 'Leeds', ['b'], 7),
        (3, 'bank', NULL,              'ANNA', NULL,  NULL,     NULL,    ['b'], 7),
        (4, 'web',  NULL,              'Anna', '555', NULL,     'York',  NULL,  7),
        (5, 'web',  NULL,              NULL,   'N/A', NULL,     NULL,    NULL,  5)
    ) v(Code, system, seen, name, phone, street, town, tags, cluster_id)""")

    def golden(options):
        query = (
            f"SELECT name, phone, street, town, tags, cluster_id, members FROM gem_golden('c', key := 'code'{options})"
        )
        return customers.execute(query).fetchall()

    assert golden("") == [
        ("Anna", "555", "New St", "Leeds", ["b"], 7, [1, 2, 3, 4]),
        (None, "N/A", None, None, None, 5, [5]),
    ]
    assert golden(", newest := 'seen'")[0][:5] == ("Ann", "555", "New St", "Leeds", ["a"])
    assert golden(", newest := 'seen', source := 'system', prefer := ['bank']")[0][:3] == ("ANNA", "555", "New St")
    assert golden(", newest := 'seen', together := [['street', 'town']]")[0][2:4] == ("New St", None)
    described = [customers.execute(f"DESCRIBE FROM {t}").fetchall() for t in ("c", "gem_golden('c', key := 'code')")]
    assert described[1][:-1] == described[0]


def test_empty_tables_give_empty_results(customers):
    customers.execute("CREATE TABLE day1 AS FROM gem_dedupe('t'); DELETE FROM t")
    customers.execute(f"CREATE TABLE day2 AS FROM gem_dedupe('t', {RULES}, previous := 'day1')")
    for call in (
        f"gem_links('t', {RULES})",
        "gem_golden('day2', source := 'system', prefer := 'crm')",
        "gem_changes('day2', 'day2')",
    ):
        assert customers.execute(f"FROM {call}").fetchall() == []
    assert customers.execute("SELECT DISTINCT change FROM gem_changes('day1', 'day2')").fetchall() == [("gone",)]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("gem_dedupe('t', merge_on := ['nope'])", "no column 'nope'.*merge_on"),
        ("gem_links('t', split_on := 'nope')", "no column 'nope'.*split_on"),
        ("gem_dedupe('t', source := 'nope')", "no column 'nope'"),
        ("gem_dedupe('t', distinct_sources := ['crm'])", "needs source"),
        ("gem_dedupe('t', source := 'system', distinct_sources := ['CRM'])", "'CRM'.*billing, crm, support"),
        ("gem_dedupe('t', decisions := 'd')", "0 and 20 differ, but also that 0 = 10 = 20"),
        ("gem_dedupe('t', decisions := 't')", "no column 'left_id'"),
        ("gem_dedupe('t', previous := 'twice')", "'twice' has id = '0' on several rows"),
        ("gem_dedupe('t', previous := 't')", "no column 'cluster_id'"),
        ("gem_dedupe('t', previous := 'named')", "cast the key to VARCHAR"),
        ("gem_links('t', key := 'nope')", "no column 'nope'"),
        ("gem_changes('named', 'twice')", "'twice' has id = '0' on several rows"),
        ("gem_changes('t', 'named')", "no column 'cluster_id'"),
        ("gem_golden('t')", "no column 'cluster_id'"),
        ("gem_golden('named', key := 'nope')", "no column 'nope'"),
        ("gem_golden('named', newest := 'name')", "is not a date"),
        ("gem_golden('named', prefer := ['crm'])", "needs source"),
        ("gem_golden('named', together := [['name'], ['name', 'tax']])", "'name' twice"),
    ],
)
def test_bad_input_names_the_cause(customers, call, message):
    decide(customers, (0, 10, 1), (20, 10, 1), (0, 20, 0))
    customers.execute("CREATE VIEW named AS SELECT *, 'c' || id AS cluster_id FROM t")
    customers.execute("CREATE VIEW twice AS SELECT 0 AS id, 0 AS cluster_id FROM range(2)")
    with pytest.raises(duckdb.Error, match=message):
        customers.execute(f"FROM {call}")
