import shutil
from importlib import resources

import pytest
from click.testing import CliRunner

from gemsql.cli import main

EXAMPLE = str(resources.files("gemsql.examples") / "matching")


def run_command(*arguments, code=0, input=None):
    result = CliRunner().invoke(main, [str(argument) for argument in arguments], input=input, catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """Runs `gemsql ARGUMENTS` in a copy of the example, and checks the exit code."""
    shutil.copytree(EXAMPLE, tmp_path, dirs_exist_ok=True, ignore=shutil.ignore_patterns("gem_models"))
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("GEMSQL_MODELS", raising=False)
    return run_command


@pytest.fixture(scope="session")
def cli_store(tmp_path_factory):
    """Holds the model 'shop', trained on the example."""
    store = tmp_path_factory.mktemp("store")
    tables = [f"{EXAMPLE}/products.csv", f"{EXAMPLE}/listings.json", "--labels", f"{EXAMPLE}/labels.csv"]
    run_command("train", *tables, "--name", "shop", "--recipe", "instant", "--models", store)
    return store
