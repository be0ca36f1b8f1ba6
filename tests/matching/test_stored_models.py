"""Models as files: finding them, damage, and saves that stop halfway."""

import errno
import gc
import json
import os
import subprocess
import sys
import threading
from pathlib import Path

import duckdb
import numpy as np
import pytest
import shops

import gemsql
from gemsql.api.task import read_task
from gemsql.bindings.duckdb.connection import database_of
from gemsql.matching.model import load_model
from gemsql.runtime import store as stores

JOIN = "SELECT l.id, r.id FROM l JOIN r ON gem_match(l, r)"
SCORES = "SELECT sum(gem_score(l, r, model := 'shops')::DECIMAL(18, 6)) FROM l, r"
FIXTURES = Path(__file__).parent / "format_1"


def retrain(con, seed=1, name="shops"):
    return gemsql.train(con, "l", "r", labels="labels", name=name, recipe="instant", seed=seed)


def fails(con, query, message):
    with pytest.raises(duckdb.Error, match=message):
        con.execute(query).fetchall()


def test_the_model_that_fits_is_found_or_the_error_says_what_to_do(con, store):
    fails(con, "SELECT gem_match(l, {'x': 1}) FROM l", r"(?s)No model in .* fits.*same: .*shops: .*gemsql train")
    fails(con, "SELECT gem_match(l, {'title': 'a'}, model := 'shops') FROM l", "records lack place, phones")
    fails(con, "SELECT gem_match(name, r, model := 'shops') FROM l AS name, r", "has a column of its own name")
    fails(con, "SELECT gem_match(l, l, model := 'nope') FROM l", f"no model 'nope' in {store} .stored: same, shops")
    fails(con, "SELECT gem_match(l, r, 'shops') FROM (SELECT *, {'k': 1} AS l FROM l) l, r", "its own name")
    fails(con, "SELECT gem_match(l, l, 0.8) FROM l", "Write threshold := 0.8")
    retrain(con, name="again")
    fails(con, JOIN, "Several models .* again, shops")


@pytest.mark.parametrize("name", ["../outside", "/tmp/outside", "a/b", "..", ".hidden", "", "a\\b"])
def test_a_name_cannot_leave_the_store(con, name):
    with pytest.raises(gemsql.GemsqlError, match="cannot name a model"):
        retrain(con, name=name)
    fails(con, f"SELECT gem_match(l, l, model := '{name}') FROM l", "cannot name a model")


@pytest.mark.parametrize("damage", [Path.unlink, lambda path: path.write_bytes(path.read_bytes()[:-9])])
@pytest.mark.parametrize("file", ["manifest.json", "*evidence.onnx", "*frequencies.npz"])
def test_a_damaged_model_is_refused(con, store, damage, file):
    retrain(con, seed=7, name="fresh")
    damage(next((store / "fresh").glob(file)))
    fails(con, "SELECT gem_match(l, r, model := 'fresh') FROM l, r", "is damaged")


@pytest.mark.parametrize(
    ("change", "message"), [({"format_version": 3}, "Upgrade gemsql"), ({"threshold": 0.1}, "was changed")]
)
def test_a_newer_or_edited_manifest_is_refused(con, store, change, message):
    manifest = store / "shops" / "manifest.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | change))
    fails(con, SCORES, message)


def test_one_damaged_model_does_not_stop_the_others(con, store, truth):
    (store / "same" / "manifest.json").write_text("{")
    assert set(con.execute(JOIN).fetchall()) == truth


@pytest.mark.parametrize("stop", [OSError(errno.ENOSPC, "No space left on device"), KeyboardInterrupt()])
def test_a_save_that_stops_at_any_step_leaves_the_old_model(tmp_path, monkeypatch, stop):
    old, new = {"a.bin": b"1", "b.bin": b"2"}, {"a.bin": b"3", "b.bin": b"4"}
    stores.write_model(tmp_path, "m", {}, old)
    for step in range(3):
        calls = iter(range(9))

        def fsync(_, calls=calls, step=step):
            if next(calls) == step:
                raise stop

        monkeypatch.setattr(os, "fsync", fsync)
        with pytest.raises((gemsql.GemsqlError, KeyboardInterrupt)):
            stores.write_model(tmp_path, "m", {}, new)
        assert stores.read_model(tmp_path, "m")[1] == old
    monkeypatch.undo()
    stores.write_model(tmp_path, "m", {}, new)
    assert stores.read_model(tmp_path, "m")[1] == new
    assert len(list((tmp_path / "m").iterdir())) == 3


def test_readers_see_one_whole_model_while_two_writers_race(tmp_path):
    def write(letter):
        for n in range(40):
            stores.write_model(tmp_path, "m", {}, dict.fromkeys(("a.bin", "b.bin"), f"{letter}{n}".encode()))

    write("first")
    writers = [threading.Thread(target=write, args=[letter]) for letter in "xy"]
    for writer in writers:
        writer.start()
    seen = [stores.read_model(tmp_path, "m")[1] for _ in range(400)]
    for writer in writers:
        writer.join()
    assert all(files["a.bin"] == files["b.bin"] for files in seen)


def test_the_same_seed_gives_the_same_model_and_the_next_query_sees_a_new_one(con, store):
    before, files = con.execute(SCORES).fetchall(), stores.read_model(store, "shops")
    retrain(con, seed=1)
    con.begin()
    second = con.execute(SCORES).fetchall()
    retrain(con, seed=2)
    assert len({before[0], second[0], con.execute(SCORES).fetchall()[0]}) == 3
    con.commit()
    con.execute("CREATE OR REPLACE TABLE l AS FROM l ORDER BY hash(id)")
    retrain(con, seed=0)
    assert stores.read_model(store, "shops") == files


def test_a_running_query_keeps_its_model(con):
    con.execute("CREATE TABLE pairs AS SELECT l, r FROM l, r, range(30) WHERE r.id = l.id + 1000 OR l.id < 99")
    query = "SELECT gem_score(l, r, model := 'shops') FROM pairs"
    expected, reader = sorted(con.execute(query).fetchall()), gemsql.register(con.cursor())
    found = reader.execute(query).fetchmany(10)
    retrain(con, seed=3)
    assert sorted(found + reader.fetchall()) == expected != sorted(reader.execute(query).fetchall())


def test_a_model_holds_no_record_values(con, store):
    stored = b"".join(path.read_bytes() for path in (store / "shops").iterdir())
    stored += np.load(next((store / "shops").glob("*.npz")))["weights"].tobytes()
    words = con.execute("SELECT lower(unnest([name.split(' ')[1], town, phone])) FROM l").fetchall()
    assert not [word for (word,) in words if word.encode() in stored.lower()]


def test_queries_that_fail_or_stop_early_leave_no_state_behind(con):
    for n in range(20):
        con.execute(f"{JOIN} LIMIT {n}").fetchone()
        fails(con, f"SELECT error('stop') FROM ({JOIN})", "stop")
    assert len(database_of(con).queries._running) == 1


def test_a_dropped_cursor_frees_its_last_query(con):
    cursor = gemsql.register(con.cursor())
    cursor.execute(JOIN).fetchall()
    running = database_of(con).queries._running
    assert len(running) == 1
    del cursor
    gc.collect()
    assert not running


def test_querying_never_imports_torch():
    script = f"""
import sys, gemsql, shops
con = gemsql.connect(models={str(FIXTURES)!r})
shops.load(con)
assert con.execute("SELECT count(*) FROM l, r WHERE gem_explain(l, r).stage = 'promptem'").fetchall()[0][0] > 0
con.execute("FROM gem_join('l', 'r')").fetchall()
assert not {{"torch", "transformers", "sklearn"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True, cwd=Path(shops.__file__).parent)


def test_a_model_of_format_1_still_gives_its_scores():
    con = gemsql.connect(models=FIXTURES)
    shops.load(con)
    expected = json.loads((FIXTURES / "scores.json").read_text())
    for name, query in {
        "gem_score": "SELECT l.id, r.id, gem_score(l, r) AS s FROM l, r WHERE s > 0 ORDER BY 1, 2",
        "gem_join": "SELECT l.id, r.id, score FROM gem_join('l', 'r', model := 'tiny') WHERE l.id < 20 ORDER BY 1, 2",
    }.items():
        assert np.array(con.execute(query).fetchall()) == pytest.approx(np.array(expected[name]), abs=1e-4)


def test_a_model_of_format_2_still_gives_its_scores_and_reads_the_same_words():
    store = FIXTURES.with_name("format_2")
    con, expected = gemsql.connect(models=store), json.loads((store / "scores.json").read_text())
    shops.load(con, rows=60, seed=1)
    scores = con.execute("SELECT l.id, r.id, gem_score(l, r) AS s FROM l, r WHERE s > 0 ORDER BY 1, 2").fetchall()
    assert np.array(scores) == pytest.approx(np.array(expected["gem_score"]), abs=1e-4)
    # These few trees leave most features unread, where a user's would not.
    cascade, corpus = load_model(store, "tiny").cascade, read_task(con, "l", "r", None, None).corpus
    a, b = corpus.pairs_of_rows(*np.indices((60, 60)).reshape(2, -1))
    totals = cascade.lexicon.compare(corpus.encoded.records, a, b).sum(axis=0, dtype=float)
    assert dict(zip(cascade.lexicon.names, totals, strict=True)) == pytest.approx(expected["words"], abs=0.01)


def test_register_works_twice_on_a_read_only_database_and_writes_nothing(tmp_path, monkeypatch):
    monkeypatch.delenv("GEMSQL_MODELS", raising=False)
    with duckdb.connect(tmp_path / "shop.duckdb") as plain:
        truth = shops.load(plain)
    before = (tmp_path / "shop.duckdb").read_bytes()
    with gemsql.register(gemsql.connect(tmp_path / "shop.duckdb", read_only=True)) as con:
        assert retrain(con).folder == str(tmp_path / "gem_models" / "shops")
        assert set(con.execute(JOIN).fetchall()) == truth
    assert (tmp_path / "shop.duckdb").read_bytes() == before


def test_a_model_reads_the_features_that_it_lists(con, store):
    manifest, files = stores.read_model(store, "shops")
    description = {key: value for key, value in manifest.items() if key not in ("checksum", "files")}
    assert {"word.cosine", "link0.edit"} < set(description["features"])
    stores.write_model(store, "shops", description | {"features": [*description["features"], "word.aura"]}, files)
    fails(con, SCORES, "reads word.aura, which this gemsql lacks")
