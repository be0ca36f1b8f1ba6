"""The stored index, and gem_search."""

import json
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import duckdb
import pytest
import shops
from click.testing import CliRunner

import gemsql
from gemsql.cli import main


@pytest.fixture(scope="module")
def built(tmp_path_factory, trained_store):
    store = shutil.copytree(trained_store, tmp_path_factory.mktemp("index") / "models")
    con = gemsql.connect(models=store)
    shops.load(con)
    gemsql.index(con, "l", name="shops")
    return store


@pytest.fixture
def store(built, tmp_path):
    return shutil.copytree(built, tmp_path / "models")


def search(con, record, name="shops", k=5):
    return con.execute("SELECT gem_search(?, ?, k := ?)", [name, record, k]).fetchall()[0][0]


def best(con, record="flat", name="shops", table="flat"):
    query = f"SELECT id, hit.key, hit.score FROM (SELECT id, gem_search('{name}', {record})[1] AS hit FROM {table})"
    return {own: (key, score or 0) for own, key, score in con.execute(query).fetchall()}


def test_known_rows_find_their_match_and_new_ones_score_low(con):
    con.execute("DROP TABLE l")
    found = best(con)
    assert all(found[1000 + n][0] == n and found[1000 + n][1] > 0.5 for n in range(90))
    assert sum(found[1000 + n][1] < 0.5 for n in range(90, 120)) >= 28


@pytest.mark.parametrize(
    "record", ["{'PHONE': phone}", "name || ' ' || street", "to_json(l)", "{'name': name, 'town': town, 'x': 1}"]
)
def test_a_part_of_a_record_is_enough(con, record):
    assert sum(own == key and score > 0.5 for own, (key, score) in best(con, record, table="l").items()) >= 115


def test_the_answer_is_a_list_best_first_and_does_not_depend_on_its_batch(con):
    ((record, batched),) = con.execute(
        "SELECT first(flat), first(gem_search('shops', flat, k := 7)) FROM flat"
    ).fetchall()
    assert search(con, record, k=7) == batched and len(batched) == 7
    assert [hit["score"] for hit in batched] == sorted((hit["score"] for hit in batched), reverse=True)
    assert [search(con, record) for record in (None, "", {"name": None}, "qqq")] == [None, [], [], []]


def test_rows_come_change_and_go_without_a_rebuild(con, store):
    first_files = set((store / "indexes/shops").glob("*.arrays"))
    for start in range(1090, 1120, 3):
        gemsql.index(con, name="shops", add=con.sql(f"FROM flat WHERE id BETWEEN {start} AND {start + 2}"))
    assert all(best(con)[key][0] == key for key in range(1090, 1120, 7))
    assert first_files < set((store / "indexes/shops").glob("*.arrays"))
    assert len(json.loads((store / "indexes/shops/manifest.json").read_text())["segments"]) <= 4

    renamed = con.sql("SELECT 3 AS id, 'Wholly Other' AS name")
    report = gemsql.index(con, name="shops", add=renamed, remove=[0, 1090, 77777])
    assert (report.rows, report.added, report.replaced, report.removed) == (148, 1, 1, 2)
    everything = {
        key for (key,) in con.execute("SELECT unnest(gem_search('shops', flat, k := 50)).key FROM flat").fetchall()
    }
    assert everything.isdisjoint({0, 1090}) and best(con)[1003][1] < 0.5
    assert search(con, "wholly other")[0]["key"] == 3
    assert gemsql.index(con, name="shops", remove=con.sql("FROM l UNION ALL FROM flat")).rows == 0
    assert search(con, "wholly other") == []


def test_a_stored_model_can_score_from_either_side(con):
    gemsql.index(con, "l", name="modelled", model="shops")
    expected = con.execute(
        "SELECT gem_score(l, r, model := 'shops') FROM l, r WHERE (l.id, r.id) = (5, 1005)"
    ).fetchone()
    assert best(con, "r", "modelled", "r")[1005] == (5, pytest.approx(expected[0], abs=1e-6))


def test_one_column_and_text_keys_from_the_command_line(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("GEMSQL_MODELS", raising=False)
    (tmp_path / "names.csv").write_text("code,name\n007,Brackenmoor Timber\nb,Zorrel Freight\n")
    assert "keeps a copy" in CliRunner().invoke(main, ["index", "names.csv", "--key", "code"]).stdout
    (hit, *_) = json.loads(CliRunner().invoke(main, ["search", "default", "brackenmor timber", "--json"]).stdout)
    assert hit["key"] == "007" and hit["score"] > 0.5


@pytest.mark.parametrize(("call", "step"), [("fsync", 0), ("fsync", 2), ("replace", 0), ("unlink", 1)])
def test_a_kill_during_an_update_leaves_the_old_index_or_the_new(con, store, call, step):
    gemsql.index(con, name="shops", add=con.sql("SELECT 500 AS id, 'First Other' AS name"))
    script = f"""
import itertools, os, signal, gemsql
con, index = gemsql.connect(models={str(store)!r}), gemsql.index
real, calls = os.{call}, itertools.count()
def dying(*args):
    if {call!r} != "unlink" or str(args[0]).endswith(".arrays"):
        if next(calls) == {step}:
            os.kill(os.getpid(), signal.SIGKILL)
    return real(*args)
os.{call} = dying
index(con, name="shops", add=con.sql("SELECT 501 AS id, 'Second Other' AS name"), remove=[0])
"""
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == -signal.SIGKILL
    is_new = call == "unlink"
    assert {hit["key"] for hit in search(con, "other")} >= {500, 501 if is_new else 500}
    assert (best(con)[1000][0] != 0) == is_new
    assert gemsql.index(con, name="shops", remove=[500]).rows == 120


def test_any_damaged_file_is_named(con, store):
    assert search(con, "cafe")
    for file in [*(store / "indexes/shops").glob("*.arrays"), store / "indexes/shops/manifest.json"]:
        content = file.read_bytes()
        middle = len(content) // 2
        for damaged in (content[:middle] + bytes([content[middle] ^ 1]) + content[middle + 1 :], b""):
            file.unlink()
            file.write_bytes(damaged)
            with pytest.raises(duckdb.Error, match=f"is damaged: .*{file.name}.*Build it again"):
                search(con, "cafe")
        file.write_bytes(content)
    assert search(con, "cafe")


def test_an_index_of_format_1_keeps_its_answers_and_takes_rows(tmp_path):
    """It has two segments and a removed row. Users have such files, so never make this one again."""
    folder = shutil.copytree(Path(__file__).with_name("format_1"), tmp_path / "old")
    old = gemsql.connect(models=folder)
    for record, expected in json.loads((folder / "answers.json").read_text()):
        found = search(old, record, k=2)
        assert all(hit["key"] == was["key"] for hit, was in zip(found, expected, strict=True) if was["score"] > 1e-4)
        assert [hit["score"] for hit in found] == pytest.approx([hit["score"] for hit in expected], abs=1e-4)
    gemsql.index(old, name="shops", add=old.sql("SELECT 500 AS id, 'Wholly Other' AS name"))
    assert search(old, "wholly other")[0]["key"] == 500


def test_a_newer_format_is_refused(con, store):
    manifest = store / "indexes/shops/manifest.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format_version": 2}))
    with pytest.raises(duckdb.Error, match="format version 2"):
        search(con, "cafe")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("'nope', 'x'", "no index 'nope'.*stored: shops"),
        ("'../shops', 'x'", "cannot name an index"),
        (
            "'shops', {'colour': 'red'}",
            "no indexed column: it has colour, and the index reads name, street, town, phone",
        ),
        ("'shops', 'x', k := 0", "k must be from 1"),
    ],
)
def test_a_bad_lookup_names_the_cause(con, arguments, message):
    with pytest.raises(duckdb.Error, match=message):
        con.execute(f"SELECT gem_search({arguments})")


@pytest.mark.parametrize(
    ("query", "role", "message"),
    [
        ("FROM l UNION ALL FROM l", "table", "on several rows"),
        ("SELECT id FROM l", "table", "no values to index"),
        ("SELECT name FROM l", "add", "no column 'id'"),
        ("SELECT 'x' AS id, 'y' AS name", "add", "is a whole number"),
        ("SELECT 1 AS id, 'red' AS colour", "add", "no indexed column"),
    ],
)
def test_a_bad_table_leaves_the_index_as_it_was(con, query, role, message):
    before = best(con)
    with pytest.raises(gemsql.GemsqlError, match=message):
        gemsql.index(con, name="shops", **{role: con.sql(query)})
    assert best(con) == before
