"""Ctrl-C and kills, with real signals."""

import os
import signal
import subprocess
import sys
import threading
import time

import duckdb
import pytest

import gemsql
from gemsql.matching import pair_scores
from gemsql.runtime import store as stores
from gemsql.runtime.kernels import in_chunks

STOPPED = (KeyboardInterrupt, duckdb.Error, RuntimeError)


@pytest.mark.parametrize("query", ["FROM gem_join('l', 'r')", "FROM gem_dedupe('l')"])
@pytest.mark.parametrize("threads", [1, 4])
def test_ctrl_c_stops_a_table_function_that_would_never_end(con, monkeypatch, query, threads):
    con.execute(f"SET threads = {threads}")
    expected, workers = sorted(con.execute(query).fetchall(), key=repr), []

    def endless(*_):
        workers.append(threading.current_thread())
        os.kill(os.getpid(), signal.SIGINT)
        for _ in range(6000):
            in_chunks(lambda _: time.sleep(0.01), 1, 1)
        raise AssertionError("never stopped")

    monkeypatch.setattr(pair_scores, "judge_candidates", endless)
    with pytest.raises(STOPPED, match=r"(?i)interrupt|^$"):
        con.execute(query).fetchall()
    monkeypatch.undo()
    assert sorted(con.execute(query).fetchall(), key=repr) == expected
    workers[0].join(60)
    assert not workers[0].is_alive()


def test_ctrl_c_while_promptem_trains_keeps_the_old_model(con, store, backbones, tmp_path, monkeypatch):
    import torch

    before, recipe = stores.read_model(store, "shops"), tmp_path / "endless.toml"
    recipe.write_text(
        f"backbone = '{backbones['bert']}'\nmax_tokens = 64\nstudent_epochs = 100\npruning = false\nevidence = false"
    )
    monkeypatch.setattr(torch.optim.AdamW, "step", lambda *_: os.kill(os.getpid(), signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        gemsql.train(con, "l", "r", labels="labels", name="shops", recipe=recipe)
    assert stores.read_model(store, "shops") == before
    assert con.execute("SELECT count(*) > 0 FROM l JOIN r ON gem_match(l, r)").fetchall() == [(True,)]


@pytest.mark.parametrize(("call", "step"), [("fsync", 0), ("fsync", 2), ("replace", 1), ("replace", 2), ("unlink", 3)])
def test_a_kill_during_a_save_leaves_one_whole_model(tmp_path, call, step):
    old, new = {"a.bin": b"1", "b.bin": b"2"}, {"a.bin": b"3", "b.bin": b"4"}
    stores.write_model(tmp_path, "m", {}, old)
    script = f"""
import itertools, os, pathlib, signal
from gemsql.runtime.store import write_model
real, calls = os.{call}, itertools.count()
os.{call} = lambda *args: os.kill(os.getpid(), signal.SIGKILL) if next(calls) == {step} else real(*args)
write_model(pathlib.Path({str(tmp_path)!r}), "m", {{}}, {new!r})
"""
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == -signal.SIGKILL
    assert stores.read_model(tmp_path, "m")[1] == (new if call == "unlink" else old)
    stores.write_model(tmp_path, "m", {}, new)
    assert len(list((tmp_path / "m").iterdir())) == 3
