import shutil
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest

import gemsql
from gemsql.matching.model import load_model, save_model
from gemsql.matching.scoring.cascade import Gate

pytest.importorskip("pyspark")

import gemsql.spark
from gemsql.bindings.spark import routing

SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
TABLES = """
CREATE TABLE shops AS
SELECT id, name AS "shop.name", {'street': street, 'tags': [trade]} AS l, TIMESTAMPTZ '2020-01-01 23:30:00+00'
    + to_days(id % 90 * 7) AS opened
FROM made WHERE id < 300;
CREATE TABLE listings AS
SELECT id, upper(name[:-2]) || ' ' || trade AS title, if(id % 7 > 0, street, NULL) AS "key", (DATE '2020-01-01'
    + (id % 90 * 7)::INT) AS since
FROM made WHERE id >= 60;
INSERT INTO shops SELECT * REPLACE (id + 1000 AS id) FROM shops WHERE id % 50 = 0;
INSERT INTO shops FROM shops WHERE id = 70;
INSERT INTO shops (id) VALUES (2000);
INSERT INTO listings (id) VALUES (2000);
"""


def create_tables(con):
    rng = np.random.default_rng(0)
    names, streets = (["".join(parts) for parts in rng.choice(SYLLABLES, (360, size))] for size in (5, 3))
    trades = rng.choice(["bakery", "garage", "florist"], 360)
    con.register("made", pa.table({"id": range(360), "name": names, "street": streets, "trade": trades}))
    con.execute(TABLES)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    store = tmp_path_factory.mktemp("models")
    with gemsql.connect(models=store) as con:
        create_tables(con)
        gemsql.train(con, "shops", "listings", name="shops", recipe="instant")
    return store


@pytest.fixture(autouse=True)
def tables(con, trained, tmp_path, monkeypatch):
    create_tables(con)
    shutil.copytree(trained / "shops", tmp_path / "shops")
    monkeypatch.setenv("GEMSQL_MODELS", str(tmp_path))


def in_duckdb(con, left="shops", right="listings", threshold=None):
    query = f"SELECT a.id, b.id, gem_score(a, b) FROM {left} a JOIN {right} b ON gem_match(a, b, threshold := ?)"
    return sorted(con.execute(query, [threshold]).fetchall())


def ids_and_scores(joined):
    return sorted(map(tuple, joined.select("l.id", "r.id", "score").collect()))


def test_gives_duckdbs_pairs_and_scores_without_the_store(con, frame, tmp_path):
    expected, shops, listings = in_duckdb(con), frame("shops"), frame("listings")
    joined = gemsql.spark.join(shops, listings, model="shops")
    shutil.rmtree(tmp_path / "shops")

    assert len(expected) > 200
    assert ids_and_scores(joined) == expected
    assert joined.columns == ["l", "r", "score"]
    assert (joined.schema["l"].dataType, joined.schema["r"].dataType) == (shops.schema, listings.schema)


def test_shuffle_on_signatures_loses_no_pair_to_a_hot_key(con, frame, monkeypatch):
    con.execute("INSERT INTO shops SELECT s.* REPLACE (3000 + n AS id, s.opened + to_days(n) AS opened) "
                "FROM shops s, range(120) t(n) WHERE id = 101")  # fmt: skip
    con.execute("INSERT INTO listings SELECT s.* REPLACE (3000 + n AS id, since + n::INT AS since) "
                "FROM listings s, range(120) t(n) WHERE id = 101")  # fmt: skip
    monkeypatch.setattr(routing, "ROWS_PER_TASK", 6)
    # The sides are swapped too, and so low a threshold shows every pair that passes the gate.
    expected = in_duckdb(con, "listings", "shops", threshold=1e-6)

    assert len(expected) > 120 * 120
    assert ids_and_scores(gemsql.spark.join(frame("listings"), frame("shops"), threshold=1e-6)) == expected


def test_model_without_a_gate_scores_every_pair(con, frame, tmp_path):
    model = load_model(tmp_path, "shops")
    save_model(tmp_path, replace(model, cascade=replace(model.cascade, gate=Gate(0, 0.0))))
    con.execute("DELETE FROM shops WHERE id NOT BETWEEN 60 AND 79; DELETE FROM listings WHERE id >= 80")
    expected = in_duckdb(con, threshold=1e-6)

    assert len(expected) == 21 * 20
    assert ids_and_scores(gemsql.spark.join(frame("shops"), frame("listings"), threshold=1e-6)) == expected


def test_variant_columns_are_read_and_unused_ones_are_kept(con, frame):
    shops = frame("shops").selectExpr("id", "`shop.name`", "to_variant_object(l) AS L", "opened", "map(1, 2) AS score")
    rows = gemsql.spark.join(shops, frame("listings")).select("l.id", "r.id", "score", "l.score").collect()

    assert sorted(row[:3] for row in rows) == in_duckdb(con)
    assert rows[0][3] == {1: 2}


def test_empty_table_matches_nothing(frame):
    assert gemsql.spark.join(frame("shops"), frame("listings").limit(0)).collect() == []


def test_bad_arguments_are_refused_on_the_driver(frame):
    shops, listings = frame("shops"), frame("listings")
    for arguments, options, message in [
        ((shops, listings, "other"), {}, "no model 'other'"),
        ((shops, listings.drop("title"), "shops"), {}, "lack title"),
        ((shops, listings), {"threshold": 50}, "threshold must be"),
        ((shops, "listings"), {}, "not a Spark DataFrame"),
        ((shops.select("*", "id"), listings), {}, "several columns named 'id'"),
    ]:
        with pytest.raises(gemsql.GemsqlError, match=message):
            gemsql.spark.join(*arguments, **options)
