"""`gemsql.spark.join` with no model, and `gemsql.spark.dedupe`."""

import pytest
import shops

import gemsql

pytest.importorskip("pyspark")

import gemsql.spark
from gemsql.bindings.spark.components import connected

RULES = {"source": "System", "distinct_sources": ["billing"], "merge_on": "tax", "split_on": ["TAX"]}
SQL_RULES = "source := 'system', distinct_sources := ['billing'], merge_on := ['tax'], split_on := ['tax']"


@pytest.fixture
def con(customers):
    return customers


def pairs_of(joined):
    return sorted(map(tuple, joined.select("l.id", "r.id").collect()))


def test_small_tables_give_gem_joins_pairs(con, frame, tmp_path):
    shops.load(con)
    con.execute("""INSERT INTO l FROM l WHERE id = 3; INSERT INTO l (id) VALUES (500);
        ALTER TABLE l RENAME name TO "shop.name"; ALTER TABLE r RENAME title TO task""")
    left, right = frame("l"), frame("r")
    joined = gemsql.spark.join(left, right, models=tmp_path / "empty")

    assert pairs_of(joined) == sorted(con.execute("SELECT l.id, r.id FROM gem_join('l', 'r')").fetchall())
    assert (joined.schema["l"].dataType, joined.schema["r"].dataType) == (left.schema, right.schema)


@pytest.mark.usefixtures("in_parts")
def test_a_join_in_parts_uses_each_copy_of_a_hot_row_once(con, frame):
    truth = shops.load(con)
    con.execute("""INSERT INTO l SELECT l.* REPLACE (5000 + n AS id) FROM l, range(99) t(n) WHERE id = 0;
        INSERT INTO r SELECT r.* REPLACE (6000 + n AS id) FROM r, range(49) t(n) WHERE id = 1000""")
    found = pairs_of(gemsql.spark.join(frame("l"), frame("r"), cardinality="one_to_one"))

    assert all(len(set(ends)) == len(found) for ends in zip(*found, strict=True))
    hot = [(left, right) for left, right in found if left == 0 or left >= 5000]
    assert len(hot) == 50 and all(right == 1000 or right >= 6000 for _, right in hot)
    assert shops.f1(set(found) - set(hot), truth - {(0, 1000)}) > 0.97


@pytest.mark.usefixtures("in_parts")
def test_dedupe_in_parts_keeps_the_rules_and_the_ids_of_duckdb(con, frame, capsys):
    con.execute("""CREATE TABLE day1 AS SELECT id, id // 10 * 10 AS cluster_id FROM t WHERE id NOT IN (1, 90, 91);
        INSERT INTO t SELECT * REPLACE (5 AS id) FROM t WHERE id = 0;
        UPDATE t SET tax = 'ask accounts' WHERE system <> 'billing' AND id > 100;
        UPDATE t SET tax = '77' WHERE id = 11;
        INSERT INTO t (id, system, name, tax) SELECT 25, 'crm', 'Unlike any', ' ' || tax || '.' FROM t WHERE id = 20;
        INSERT INTO t (id) VALUES (7);
        CREATE TABLE d AS FROM (VALUES (30, 40, 1), (60, 61, 0), (61, 62, 1), (0, 7777, 1)) v(left_id, right_id, label)
    """)
    result = gemsql.spark.dedupe(frame("t"), **RULES, decisions=frame("d"), previous=frame("day1"))
    found, notices = dict(result.select("id", "cluster_id").collect()), capsys.readouterr().err
    query = f"SELECT id, cluster_id FROM gem_dedupe('t', {SQL_RULES}, decisions := 'd', previous := 'day1')"
    expected = dict(con.execute(query).fetchall())

    assert result.columns == [*frame("t").columns, "cluster_id"] and found.keys() == expected.keys()
    assert sum(found[key] == expected[key] for key in found) >= 0.98 * len(found)
    assert found[0] != found[5] and found[10] != found[11] and found[25] == 20 and found[7] == 7
    assert found[30] == found[40] and found[61] == found[62] == 60 and found[60] < 0
    assert "'ask accounts' (135 rows)" in notices and "such as (0, 7777)" in notices


def test_components_of_a_long_chain_and_a_hub(spark, monkeypatch):
    monkeypatch.setattr("gemsql.bindings.spark.tasks.RECORDS_PER_TASK", 60)
    edges = spark.range(2000).selectExpr("id AS a", "CASE WHEN id < 1000 THEN id + 1 ELSE 5000 END AS b")
    found = dict(connected(edges.where("a <> 999")).collect())

    assert found.keys() == {*range(2000), 5000}
    assert all((component < 1000) == (node < 1000) for node, component in found.items())
    assert len(set(found.values())) == 2


def test_bad_input_names_the_cause(spark):
    def table(rows, names="id, name"):
        return spark.sql(f"SELECT * FROM VALUES {rows} t({names})")

    t, earlier, labels = table("(1, 'a'), (2, 'b'), (3, 'c')"), "id, cluster_id", "left_id, right_id, label"
    for given, options, message in [
        (t, {"merge_on": "nope"}, "no column 'nope'.*merge_on"),
        (t, {"distinct_sources": "a"}, "needs source"),
        (t, {"source": "name", "distinct_sources": "A"}, "'A'.*a, b, c"),
        (t, {"previous": t}, "no column 'cluster_id'"),
        (t, {"previous": table("(1, 1), (1, 2)", earlier)}, "id = '1' on several rows"),
        (t, {"previous": table("(1, 'c1')", earlier)}, "cast the key to a string"),
        (t, {"decisions": table("(1, 2, 1), (2, 3, 1), (1, 3, 0)", labels)}, "1 and 3 differ, but also that 1 = 2 = 3"),
        (t.drop("id"), {"previous": t}, "no column 'id'"),
        (table("(1, 'a'), (NULL, 'b')"), {}, "no id in 1 of its rows"),
        (t.toDF("id", "cluster_id"), {}, "already has a column cluster_id"),
    ]:
        with pytest.raises(gemsql.GemsqlError, match=message):
            gemsql.spark.dedupe(given, **options)
    with pytest.raises(gemsql.GemsqlError, match="cardinality is for a join with no stored model"):
        gemsql.spark.join(t, t, "shops", cardinality="one_to_one")
