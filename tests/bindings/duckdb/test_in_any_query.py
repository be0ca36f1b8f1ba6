"""The functions give the same answers whatever DuckDB's settings, and wherever in a query they stand."""

import asyncio
import os
import re
import signal
import subprocess
import sys
import time
import typing

import duckdb
import pytest

import gemsql
from gemsql.bindings.duckdb import whole
from gemsql.inputs.arrow_types import plain
from gemsql.runtime.background import checkpoint

VIEWS = "SET arrow_output_version = '1.5'; SET arrow_output_list_view = true; SET produce_arrow_string_view = true"
LAYOUTS = [VIEWS, "SET arrow_lossless_conversion = true", "SET arrow_large_buffer_size = true"]
SETTINGS = [
    *LAYOUTS,
    "SET default_order = 'desc'; SET default_null_order = 'nulls_first'; SET default_collation = 'nocase.noaccent'",
    "SET preserve_identifier_case = 'uppercase'; SET integer_division = true; SET TimeZone = 'Asia/Tokyo'",
    "SET enable_optimizer = false",
]
NOTES = """
CREATE TABLE typed AS SELECT *, id % 3 = 0 AS open, md5(name)::UUID AS code, (id * 1.5)::DECIMAL(6, 1) AS rent FROM l;
CREATE TABLE menu AS FROM (VALUES ('Rosa', ['soup', 'rice']), ('Luna', ['cake']), ('Nova', NULL)) t(cafe, dishes);
CREATE TABLE notes AS FROM (VALUES ('Rosa', 'It serves soup.'), ('Nova', 'It serves rice and cake.')) t(cafe, text);
"""
CALLS = {
    "gem_join": "SELECT l.id, r.id AS other, score FROM gem_join('{}', 'r')",
    "gem_dedupe": "FROM gem_dedupe('{}')",
    "thor_enrich": "FROM thor_enrich('{}', 'notes', method := 'paper')",
}


def spelled(array):
    return re.sub(r"type: .*", "", array.to_string())


def answers(con):
    queries = [
        "SELECT l.id, r.id, gem_score(l, r, model := 'shops') FROM l JOIN r ON gem_match(l, r, model := 'shops')",
        CALLS["gem_join"].format("typed"),
    ]
    in_order = [CALLS["gem_dedupe"].format("typed"), "FROM thor_enrich('menu', 'notes')"]
    return [sorted(con.execute(query).fetchall()) for query in queries] + [con.execute(q).fetchall() for q in in_order]


@pytest.mark.parametrize("setting", SETTINGS)
def test_settings_change_no_answer(con, setting):
    expected = answers(con.execute(NOTES))
    assert expected[-1][-1][1]
    assert answers(gemsql.register(con.execute(setting))) == expected


@pytest.mark.parametrize("setting", [*LAYOUTS, "; ".join(LAYOUTS)])
def test_every_type_comes_back_to_its_default_layout(setting):
    con, query = duckdb.connect(), "SELECT * EXCLUDE (large_enum), '{}'::JSON, 1::VARIANT FROM test_all_types()"
    expected = con.sql(query).to_arrow_table()
    for found, wanted in zip(con.execute(setting).sql(query).to_arrow_table().columns, expected.columns, strict=True):
        for start in (0, 1):
            rebuilt, default = plain(found.chunk(0)[start:]), wanted.chunk(0)[start:]
            # A NaN equals nothing, so the values are compared as text.
            assert rebuilt.type == default.type and spelled(rebuilt) == spelled(default)


def test_a_view_over_one_function_feeds_another(con):
    con.execute(f"""{NOTES}
        CREATE VIEW filled AS FROM thor_enrich('menu', 'notes');
        CREATE VIEW clustered AS FROM gem_dedupe('filled');
        CREATE TABLE stored AS FROM clustered""")
    query = "SELECT l.cafe, r.cafe, score FROM gem_join('{0}', '{0}') ORDER BY ALL"
    assert con.execute(query.format("clustered")).fetchall() == con.execute(query.format("stored")).fetchall() != []


@pytest.mark.parametrize(
    "shape",
    [
        "SELECT o.id FROM l o WHERE EXISTS (FROM {0} j WHERE j.id = o.id)",
        "SELECT j.* FROM l o, LATERAL (FROM {0} j WHERE j.id = o.id) j",
        "SELECT id, (SELECT count(*) FROM {0} j WHERE j.id <= o.id) FROM l o",
        "FROM {0} a JOIN {0} b USING (id)",
    ],
)
@pytest.mark.parametrize(
    "call",
    [
        "(SELECT l.id, score FROM gem_join('l', 'r'))",
        "gem_dedupe('l')",
        "(SELECT length(dishes) AS id FROM thor_enrich('menu', 'notes'))",
    ],
)
def test_a_function_stands_wherever_a_table_can(con, shape, call):
    con.execute(f"{NOTES}; CREATE TABLE stored AS FROM {call}")
    found, expected = (con.execute(f"{shape.format(table)} ORDER BY ALL").fetchall() for table in (call, "stored"))
    assert found == expected != []


def test_a_prepared_call_reads_the_table_anew(con):
    con.execute("PREPARE counted AS SELECT count(*) FROM gem_dedupe('l'); BEGIN")
    assert con.execute("EXECUTE counted").fetchall() == [(120,)]
    assert con.execute("DELETE FROM l WHERE id >= 100; EXECUTE counted").fetchall() == [(100,)]


def test_six_threads_make_the_first_call_at_once():
    script = f"""
from concurrent.futures import ThreadPoolExecutor
import gemsql
con = gemsql.connect()
con.execute("CREATE TABLE l AS SELECT 1 AS id, 'x' AS name;" + {NOTES!r})
cursors = [gemsql.register(con.cursor()) for _ in range(6)]
with ThreadPoolExecutor(6) as pool:
    found = list(pool.map(lambda c: c.execute("FROM thor_enrich('menu', 'notes')").fetchall(), cursors))
assert found == [found[0]] * 6
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere the cap is not enforced")
def test_a_thousand_columns_fit_in_two_gigabytes(con, tmp_path):
    columns = ", ".join(f"hash(range % 50, {n})::VARCHAR AS c{n}" for n in range(1000))
    con.execute(f"COPY (SELECT {columns} FROM range(60)) TO '{tmp_path}/wide.parquet'")
    script = """
import resource
resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30))
import gemsql
con = gemsql.connect(config={"threads": 2})
assert len(con.execute("FROM gem_join('wide.parquet', 'wide.parquet')").fetchall()) >= 60
"""
    threads = {"OMP_NUM_THREADS": "2", "OPENBLAS_NUM_THREADS": "2"}
    subprocess.run([sys.executable, "-c", script], check=True, cwd=tmp_path, env=os.environ | threads)


def test_registering_again_after_a_rollback():
    con = duckdb.connect()
    gemsql.register(con.begin()).rollback()
    assert gemsql.register(con).execute("SELECT gem_serialize({'a': 1})").fetchall() == [("[COL] a [VAL] 1",)]


def test_ctrl_c_between_queries_does_not_stop_the_next(con):
    for _ in range(3):
        with pytest.raises(KeyboardInterrupt):
            signal.raise_signal(signal.SIGINT)
        assert len(con.execute("FROM gem_dedupe('l')").fetchall()) == 120


def test_ctrl_c_stops_a_query_inside_asyncio(con, monkeypatch):
    def endless(*_):
        os.kill(os.getpid(), signal.SIGINT)
        for _ in range(3000):
            time.sleep(0.01)
            checkpoint()
        raise AssertionError("never stopped")

    async def main():
        con.execute("FROM gem_join('l', 'r')")

    monkeypatch.setattr(whole, "join_tables", endless)
    with pytest.raises(duckdb.Error, match="KeyboardInterrupt"):
        asyncio.run(main())


def nested(con, depth):
    value = "{'a': " * depth + "name" + "}" * depth
    con.execute(f"CREATE TABLE deep AS SELECT id, street, {value} AS name FROM (FROM l UNION ALL FROM flat)")


def test_a_struct_at_the_limit_is_read(con):
    nested(con, 59)
    assert con.execute("SELECT count(DISTINCT cluster_id) < 200 FROM gem_dedupe('deep')").fetchall() == [(True,)]
    gemsql.train(con, "deep", name="deep", recipe="instant")
    assert con.execute("SELECT min(gem_score(d, d, model := 'deep')) > 0.5 FROM deep d").fetchall() == [(True,)]


@pytest.mark.parametrize("query", ["FROM gem_dedupe('deep')", "SELECT gem_score(d, d) FROM deep d"])
def test_a_deeper_one_is_refused(con, query):
    nested(con, 70)
    with pytest.raises(duckdb.Error, match="nested more than 60 levels"):
        con.execute(query)


@pytest.mark.parametrize("name", gemsql.__all__)
def test_the_public_annotations_can_be_read(name):
    hints = typing.get_type_hints(getattr(gemsql, name))
    assert hints or name == "GemsqlError"
