import json
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from gemsql.cli import main

TABLES = ("products.csv", "listings.json")


@pytest.mark.parametrize("command", [[], *([name] for name in main.commands)])
def test_every_help_has_an_example_that_parses(cli, command):
    examples = cli(*command, "--help").stdout.split("Example")[1].split("\n\n")[0].splitlines()[1:]
    assert examples
    for example in examples:
        _, name, *arguments = shlex.split(example)
        assert main.commands[name].make_context(name, arguments).params


def test_help_imports_nothing_heavy():
    run = subprocess.run([sys.executable, "-X", "importtime", "-m", "gemsql", "--help"], capture_output=True, text=True)
    imported = {line.split("|")[-1].strip() for line in run.stderr.splitlines()}
    assert run.stdout.startswith("Usage: gemsql")
    assert "click" in imported
    assert not imported & {"duckdb", "numpy", "pyarrow", "rich", "torch"}


def test_train_on_a_database_prints_a_command_that_runs(cli):
    Path("my data").mkdir()
    db = Path("my data/shop.duckdb")
    cli(
        "sql",
        """CREATE TABLE "it's $HOME" AS FROM 'products.csv'; CREATE TABLE r AS FROM 'listings.json'""",
        "--db",
        db,
    )
    before = db.read_bytes()
    printed = cli("train", "it's $HOME", "r", "--labels", "labels.csv", "--db", db, "--recipe", "instant").stdout
    assert db.read_bytes() == before
    assert Path("my data/gem_models/default").is_dir()
    command = printed.splitlines()[-1].replace("gemsql", f"{shlex.quote(sys.executable)} -m gemsql", 1)
    run = subprocess.run(command, shell=True, capture_output=True, text=True, check=True)
    assert 45 <= len(run.stdout.splitlines()) <= 64
    assert run.stderr == ""


def test_train_json_is_all_of_stdout(cli):
    report = json.loads(cli("train", *TABLES, "--labels", "labels.csv", "--recipe", "instant", "--json").stdout)
    assert (report["labels"], report["recipe"]) == (84, "instant")
    assert report["f1"] > 0.85


def test_models_lists_good_and_damaged_ones(cli, cli_store, monkeypatch):
    assert "No models in" in cli("models").stdout
    shutil.copytree(cli_store, "store")
    Path("store/broken").mkdir()
    Path("store/broken/manifest.json").write_text("{")
    monkeypatch.setenv("GEMSQL_MODELS", "store")
    broken, shop = json.loads(cli("models", "--json").stdout)
    assert "damaged" in broken["error"]
    assert (shop["name"], shop["right_columns"]) == ("shop", ["title", "specs", "offer"])
    assert "instant recipe, 84 labels" in cli("models").stdout


def test_evaluate_prints_json_and_writes_the_page(cli, cli_store):
    given = [*TABLES, "--labels", "test_labels.csv", "--models", cli_store]
    result = json.loads(cli("evaluate", *given, "--json", "--report", "report.html").stdout)
    assert (result["pairs"], result["matches"]) == (42, 19)
    assert result["f1"]["low"] < result["f1"]["value"]
    assert f"{result['f1']['value']:.1%}" in Path("report.html").read_text("utf-8")
    assert "flatter" in cli("evaluate", *given).stdout
    assert ".html" in cli("evaluate", *given, "--report", "labels.csv", code=2).stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["train", "nope.csv"], "neither a table nor a file"),
        (["train", "t", "--db", "nope.duckdb"], "There is no database"),
        (["train", *TABLES, "--ignore", "nope", "--recipe", "instant"], "not a column"),
        (["train", *TABLES, "--name", "../up"], "cannot name a model"),
        (["evaluate", *TABLES, "--labels", "labels.csv", "--model", "x"], "no model 'x'"),
        (["sql", "nope.sql"], "No such file"),
        (["sql", "SELEC 1"], "syntax error"),
    ],
)
def test_failures_are_one_message_on_stderr(cli, arguments, message):
    before = set(Path().iterdir())
    result = cli(*arguments, code=1)
    assert result.stdout == ""
    assert result.stderr.startswith("Error: ")
    assert message in result.stderr
    assert set(Path().iterdir()) == before


def test_demo_without_torch_says_so_and_runs_both_halves(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    before = set(Path().iterdir())
    result = cli("demo")
    assert "uses the instant recipe" in result.stderr
    assert "Ferowick 650W corded jig saw" in result.stdout
    assert "South Africa" in result.stdout
    assert set(Path().iterdir()) == before
