import duckdb
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gemsql
from gemsql.inputs.tables import read_table

FRAMES = {
    "pandas": lambda rows: rows.df(),
    "pandas indexed": lambda rows: rows.df().set_index(rows.columns[0]),
    "polars": lambda rows: rows.pl(),
    "polars lazy": lambda rows: rows.pl().lazy(),
    "arrow": lambda rows: rows.to_arrow_table(),
    "arrow reader": lambda rows: rows.to_arrow_table().to_reader(),
    "relation": lambda rows: rows,
    "relation of another database": lambda rows: duckdb.connect().from_arrow(rows.to_arrow_table()),
}


@pytest.mark.parametrize("kind", FRAMES)
def test_frames_teach_what_tables_do_and_leave_no_view(shop, lesson, kind):
    frames = [FRAMES[kind](shop.table(name)) for name in ("l", "r", "labels")]
    assert lesson(shop, *frames) == lesson(shop)
    assert shop.sql("SHOW TABLES").fetchall() == [("l",), ("labels",), ("r",)]


@pytest.mark.parametrize(
    ("created", "name"),
    [
        ('"my table"', "my table"),
        ('"my table"', '"My Table"'),
        ('"order"', "order"),
        ('"a.b"', "a.b"),
        ('"x.csv"', "x.csv"),
        ('"it\'s ""x"""', 'it\'s "x"'),
        ('raw."Shop items"', "raw.shop items"),
        ('raw."a.b"', 'memory.raw."a.b"'),
        ('"l; DROP TABLE r; --"', "l; DROP TABLE r; --"),
    ],
)
def test_awkward_table_names(shop, lesson, created, name):
    shop.execute(f"CREATE SCHEMA raw; CREATE VIEW {created} AS FROM main.l")
    assert lesson(shop, name) == lesson(shop)


@settings(max_examples=40)
@given(st.text("aB.'\" ;-é/*", min_size=1, max_size=8))
def test_any_name_reads_its_own_table(trained_shop, name):
    quoted = '"' + name.replace('"', '""') + '"'
    trained_shop.execute(f"CREATE TEMP TABLE {quoted} AS SELECT ? AS name", [name])
    try:
        assert read_table(trained_shop, name, "table").rows.to_pylist() == [{"name": name}]
    finally:
        trained_shop.execute(f"DROP TABLE {quoted}")


def test_an_unknown_table_lists_the_known_ones_and_spares_the_transaction(shop):
    shop.execute("BEGIN; DELETE FROM labels")
    with pytest.raises(gemsql.GemsqlError, match=r"'nope' is neither a table nor a file.*l, labels, r"):
        gemsql.train(shop, "nope", "r")
    assert shop.sql("SELECT count(*) FROM labels").fetchall() == [(0,)]


def test_what_is_no_table_is_refused(shop):
    with pytest.raises(gemsql.GemsqlError, match="left table is a list"):
        gemsql.train(shop, [1, 2], "r")
    with pytest.raises(gemsql.GemsqlError, match="right table has no rows"):
        gemsql.train(shop, "l", shop.sql("FROM r LIMIT 0"))
    with pytest.raises(gemsql.GemsqlError, match="no values to match on"):
        gemsql.train(shop, shop.sql("SELECT id FROM l"), "r", recipe="instant")


def test_next_query_reads_plainly(shop):
    report = gemsql.train(shop, "l", "r", labels="labels", name="shop", recipe="instant")
    assert report.sql == "SELECT * FROM l JOIN r ON gem_match(l, r, model := 'shop');"
    found = set(shop.sql(report.sql).project("#1, #8").fetchall())
    assert len(found & set(shop.sql("SELECT left_id, right_id FROM labels WHERE label = 1").fetchall())) >= 30


def test_next_query_runs_for_a_frame_a_file_and_columns_named_like_aliases(shop, tmp_path):
    file = tmp_path / "it's.json"
    shop.execute("COPY r TO ?", [str(file)])
    frame = shop.sql("SELECT * RENAME (brand AS L, color AS r1) FROM l").df()
    report = gemsql.train(shop, frame, file, labels="labels", name="my-shop", recipe="instant")
    assert 45 <= len(shop.sql(report.sql).fetchall()) <= 63


def test_next_query_of_one_table_gives_each_pair_once(shop):
    shop.execute(
        """CREATE TABLE "group" AS SELECT id AS "my key", brand, name, model FROM l
        UNION ALL SELECT id + 100, brand, name || ' new', model FROM l WHERE id % 2 = 0"""
    )
    report = gemsql.train(shop, "group", left_key="MY KEY", recipe="instant")
    pairs = shop.sql(report.sql).project("#1, #5").fetchall()
    assert all(a < b for a, b in pairs)
    assert sum(b == a + 100 for a, b in pairs) >= 25
