"""Where a pretrained network comes from, and where it runs."""

import selectors
import socket
import tomllib
from importlib.resources import files

import duckdb
import huggingface_hub
import pytest

import gemsql
from gemsql.pretrained.hub import model_file
from gemsql.pretrained.registry import NETWORKS, PHRASE_ENCODER


def test_a_network_comes_at_its_pinned_revision():
    assert model_file(PHRASE_ENCODER.source, "tokenizer.json").parent.name == PHRASE_ENCODER.revision


def test_every_recipes_backbone_is_pinned():
    recipes = (path.read_text("utf-8") for path in files("gemsql.recipes").iterdir() if path.name.endswith(".toml"))
    lines = [line for recipe in recipes for line in recipe.splitlines() if line.startswith("backbone")]
    assert lines
    assert {tomllib.loads(line)["backbone"] for line in lines} <= set(NETWORKS)


def test_a_folder_stands_in(tmp_path, monkeypatch):
    monkeypatch.setenv("GEMSQL_PHRASE_MODEL", str(tmp_path))
    with pytest.raises(gemsql.GemsqlError, match=r"has no tokenizer\.json"):
        model_file(PHRASE_ENCODER.source, "tokenizer.json")
    (tmp_path / "tokenizer.json").touch()
    assert model_file(PHRASE_ENCODER.source, "tokenizer.json") == tmp_path / "tokenizer.json"


def test_a_download_is_announced_and_its_failure_names_the_stand_in(monkeypatch, capfd):
    def offline(*_, **__):
        raise ConnectionError

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", offline)
    monkeypatch.setattr(gemsql.pretrained.hub, "_announce", gemsql.pretrained.hub._announce.__wrapped__)
    with pytest.raises(gemsql.GemsqlError, match="set GEMSQL_PHRASE_MODEL"):
        model_file(PHRASE_ENCODER.repository, "never-downloaded.json")
    assert "Xenova/all-MiniLM-L6-v2 (24 MB)" in capfd.readouterr().err


def test_the_encoder_runs_on_the_connections_device():
    import onnxruntime

    if "CUDAExecutionProvider" in onnxruntime.get_available_providers():
        pytest.skip("needs ONNX Runtime's CPU build")
    query = """WITH t AS (SELECT 'Oak' AS tree, 'green' AS leaf), d AS (SELECT 'Oak has green leaves.' AS text)
        FROM thor_enrich('t', 'd')"""
    with gemsql.connect(device="cuda") as con, pytest.raises(duckdb.Error, match="GPU build"):
        con.execute(query)


def test_a_timeout_that_means_never_does_not_break_a_download(monkeypatch):
    def download(*_, **__):
        with selectors.DefaultSelector() as selector, socket.create_server(("127.0.0.1", 0)) as server:
            with socket.create_connection(server.getsockname()):
                selector.register(server, selectors.EVENT_READ)
                selector.select(huggingface_hub.constants.HF_HUB_ETAG_TIMEOUT)
            return "downloaded"

    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_ETAG_TIMEOUT", 10**10)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    assert model_file("nobody/nothing", "config.json").name == "downloaded"
