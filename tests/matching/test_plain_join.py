"""The indexed join returns exactly the pairs that scoring every pair returns."""

import random
import re
import threading

import duckdb
import pyarrow as pa
import pytest
import shops
from hypothesis import given, settings
from hypothesis import strategies as st

import gemsql
from gemsql.matching import join_index
from gemsql.matching.scoring.cascade import Cascade

SHAPES = [
    "SELECT a.id, b.id FROM {a} a JOIN {b} b ON {on}",
    "SELECT a.id, b.id FROM {a} a LEFT JOIN {b} b ON {on}",
    "SELECT a.id, b.id FROM {a} a RIGHT JOIN {b} b ON {on}",
    "SELECT a.id, b.id FROM {a} a FULL JOIN {b} b ON {on}",
    "SELECT a.id FROM {a} a SEMI JOIN {b} b ON {on}",
    "SELECT a.id FROM {a} a ANTI JOIN {b} b ON {on}",
    "SELECT a.id, b.id FROM {a} a, {b} b WHERE {on}",
    "SELECT a.id FROM {a} a WHERE NOT EXISTS (FROM {b} b WHERE {on})",
]
EXTRAS = ["", " AND a.id % 3 = b.id % 3", " AND a.id < b.id", " AND a.id % 7 >= b.id % 5", " AND a.id <> b.id"]
SIDES = [("l", "r", "shops"), ("r", "l", "shops"), ("l", "flat", "same"), ("both_sides", "both_sides", "same")]


def rows(con, query, parameters=None):
    return sorted(con.execute(query, parameters).fetchall(), key=repr)


def match(model, threshold):
    return f"gem_match(a, b, model := '{model}', threshold := {threshold})"


def scored(model, threshold):
    return f"gem_score(a, b, model := '{model}') >= {threshold}"


@pytest.fixture(scope="module")
def shared(trained_store):
    return gemsql.connect(models=trained_store)


@settings(max_examples=60)
@given(
    st.sampled_from(SHAPES),
    st.sampled_from(EXTRAS),
    st.sampled_from(SIDES),
    st.sampled_from([0.002, 0.5, 0.95]),
    st.integers(0, 99),
    st.sampled_from([1, 4]),
)
def test_every_join_shape_equals_scoring_every_pair(shared, shape, extra, sides, threshold, seed, threads):
    shops.load(shared, rows=30, seed=seed)
    shared.execute(f"SET threads = {threads}; INSERT INTO l FROM l LIMIT 4; INSERT INTO r FROM r LIMIT 2")
    shared.execute("INSERT INTO l (id) VALUES (77); CREATE OR REPLACE TABLE both_sides AS FROM l UNION ALL FROM flat")
    a, b, model = sides
    indexed, exhaustive = (shape.format(a=a, b=b, on=on(model, threshold) + extra) for on in (match, scored))
    assert rows(shared, indexed) == rows(shared, exhaustive)


def test_the_join_finds_the_true_pairs_on_rows_that_training_never_saw(con):
    truth = shops.load(con, rows=300, seed=5)
    assert shops.f1(rows(con, "SELECT l.id, r.id FROM l JOIN r ON gem_match(l, r)"), truth) > 0.95


def test_training_on_a_sample_of_large_tables_keeps_their_matches(con, monkeypatch):
    monkeypatch.setattr("gemsql.matching.learning.supervised.SURVEYED_RECORDS", 100)
    monkeypatch.setattr("gemsql.matching.search.candidates.TOTAL_CANDIDATES", 1)
    truth = shops.load(con, rows=2000)
    gemsql.train(con, "l", "r", name="shops", recipe="instant")
    assert shops.f1(rows(con, "SELECT l.id, r.id FROM l JOIN r ON gem_match(l, r)"), truth) > 0.97


def test_large_tables_are_settled_first_and_searched_again(con, monkeypatch):
    for name, value in (("candidates.LARGE", 0), ("corpus.LARGE", 0), ("corpus.SURVEYED_RECORDS", 400)):
        monkeypatch.setattr(f"gemsql.matching.search.{name}", value)
    truth = shops.load(con, rows=1500)
    assert shops.f1(rows(con, "SELECT l.id, r.id FROM gem_join('l', 'r')"), truth) > 0.98


def test_a_prepared_statement_sees_new_rows_and_thresholds(con):
    con.execute(f"PREPARE pairs AS SELECT a.id, b.id FROM l a JOIN r b ON {match('shops', '$1')}")
    for seed, threshold in enumerate((0.5, 0.002, 0.9)):
        con.execute("DELETE FROM l WHERE id % 5 = ?", [seed])
        expected = rows(con, f"SELECT a.id, b.id FROM l a JOIN r b ON {scored('shops', threshold)}")
        assert rows(con, f"EXECUTE pairs({threshold})") == expected != []


def test_two_thresholds_in_one_query(con):
    median = rows(con, "SELECT median(gem_score(l, r)) + 1e-7 FROM l JOIN r ON r.id = l.id + 1000 AND l.id < 90")[0][0]
    query = "SELECT 0, a.id, b.id FROM l a JOIN r b ON {} UNION ALL SELECT 1, a.id, b.id FROM l a JOIN r b ON {}"
    indexed, exhaustive = (rows(con, query.format(on("shops", 0.001), on("shops", median))) for on in (match, scored))
    assert indexed == exhaustive
    assert sum(row[0] == 0 for row in indexed) > sum(row[0] == 1 for row in indexed)


def test_the_join_is_a_hash_join(con):
    """DuckDB's inequality join drops rows from SEMI and ANTI joins that have a further inequality."""
    plan = con.execute(
        f"EXPLAIN (FORMAT json) FROM l a ANTI JOIN r b ON {match('shops', 0.5)} AND a.id < b.id"
    ).fetchall()
    assert "HASH_JOIN" in plan[0][1]
    assert "IE_JOIN" not in plan[0][1]


def test_the_two_tests_of_each_dimension_stay_together(con):
    """Apart, each rules out only half of the pairs, and the join takes three times as long."""
    plan = con.execute(f"EXPLAIN (FORMAT json) FROM l a JOIN r b ON {match('shops', 0.5)}").fetchall()[0][1]
    assert re.findall(r"\[(\d), \d, 0\]", plan) == [str(n) for n in range(join_index.DIMENSIONS) for _ in range(2)]


def test_few_pairs_reach_python_across_batches_and_clusters(con, monkeypatch):
    rng = random.Random(1)
    originals = [shops.shop(rng) for _ in range(1500)]
    for name in ("big_l", "big_r"):
        copies = [shops.noisy(shop, rng) for shop in originals for _ in range(3)]
        rng.shuffle(copies)
        con.register("_rows", pa.Table.from_pylist(copies)).execute(f"CREATE TABLE {name} AS FROM _rows")
    reached, recall = [], join_index.BoxJoin.recall
    monkeypatch.setattr(join_index.BoxJoin, "recall", lambda join, a, b: reached.append(1) or recall(join, a, b))
    found = rows(con, f"SELECT count(*) FROM big_l a JOIN big_r b ON {match('same', 0.5)}")[0][0]
    assert 12_000 < found <= sum(reached) < 4 * found


def test_rows_that_differ_only_in_their_key_are_scored_once(con, monkeypatch, truth):
    con.execute("CREATE TABLE orders AS SELECT l.*, n AS order_number FROM l, range(50) t(n)")
    scored, score = [], Cascade.score_passed
    monkeypatch.setattr(Cascade, "score_passed", lambda *given: scored.append(len(given[-1])) or score(*given))
    found = rows(con, f"SELECT a.id, b.id FROM orders a JOIN r b ON {match('shops', 0.5)}")
    assert found == sorted([*truth] * 50, key=repr)
    assert sum(scored) < 5 * len(truth)


def test_a_score_does_not_depend_on_its_batch_or_the_order_of_the_sides(con):
    together = rows(con, "SELECT l.id, f.id, gem_score(l, f, model := 'same') AS s FROM l, flat f WHERE s > 0")
    assert together == rows(con, "SELECT l.id, f.id, gem_score(f, l, model := 'same') AS s FROM flat f, l WHERE s > 0")
    for left, right, score in together[::10]:
        alone = "SELECT gem_score(l, f, model := 'same') FROM (FROM l WHERE id = ?) l, (FROM flat WHERE id = ?) f"
        assert rows(con, alone, [left, right]) == [(score,)]


def test_null_gives_null_and_a_blank_record_matches_nothing(con):
    con.execute("INSERT INTO l VALUES (500, '', 'N/A', NULL, '-')")
    query = "SELECT gem_match(l, {0}, model := 'same'), gem_score(l, {0}, model := 'same') FROM l WHERE id = 500"
    assert rows(con, query.format("l")) == [(False, 0.0)]
    assert rows(con, query.format("NULL")) == [(None, None)]
    assert rows(con, query.format("CASE WHEN id < 0 THEN l END")) == [(None, None)]


def test_eight_cursors_run_different_queries_at_once(con):
    queries = [shape.format(a="l", b="r", on=match("shops", 0.5)) for shape in SHAPES[:6]]
    queries += ["SELECT l.id, r.id, score FROM gem_join('l', 'r')", "SELECT id, cluster_id FROM gem_dedupe('l')"]
    expected, results = [rows(con, query) for query in queries], {}

    def run(number):
        cursor = gemsql.register(con.cursor())
        results[number] = [rows(cursor, queries[number]) for _ in range(3)]

    threads = [threading.Thread(target=run, args=[number]) for number in range(len(queries))]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert results == {number: [answer] * 3 for number, answer in enumerate(expected)}


def test_a_flood_of_candidates_is_refused_and_its_values_are_named(con, monkeypatch):
    monkeypatch.setattr(join_index, "FREE_CANDIDATES", 1000)
    monkeypatch.setattr(join_index, "MAX_CANDIDATES_PER_ROW", 100)
    con.execute(
        "CREATE TABLE chain AS SELECT l.* REPLACE (n AS id, phone || n AS phone) FROM l, range(400) t(n) WHERE id = 0"
    )
    name = rows(con, "SELECT lower(name) FROM chain")[0][0]
    with pytest.raises(duckdb.Error, match=f"candidates for each row.*{name}"):
        rows(con, f"FROM chain a JOIN chain b ON {match('same', 0.5)}")


@pytest.mark.parametrize("threshold", ["0", "1.5", "-1", "'nan'", "l.id / 1000 + 0.1"])
def test_a_bad_threshold_is_refused(con, threshold):
    with pytest.raises(duckdb.Error, match="threshold must be"):
        rows(con, f"SELECT gem_match(l, l, model := 'same', threshold := {threshold}) FROM l")
