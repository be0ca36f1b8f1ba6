import shutil
from pathlib import Path

import duckdb
import pytest

import gemsql

REPOSITORY = Path(__file__).parents[3]


class Project:
    """A copy of examples/dbt. dbt runs in this process, which saves importing it for every command."""

    def __init__(self, folder):
        self.folder = folder

    def dbt(self, *command):
        from dbt.cli.main import dbtRunner

        return dbtRunner().invoke([*command, "--quiet"])

    def build(self, *options):
        """Each node's result, by its name."""
        outcome = self.dbt("build", *options)
        assert outcome.exception is None
        return {result.node.name: result for result in outcome.result}

    def write(self, files):
        for name, text in files.items():
            (self.folder / name).write_text(text)

    def rows(self, query):
        with duckdb.connect(self.folder / "purchasing.duckdb") as con:
            return con.execute(query).fetchall()


@pytest.fixture(scope="package")
def trained_example(tmp_path_factory):
    pytest.importorskip("dbt.adapters.duckdb")
    root = tmp_path_factory.mktemp("repository")
    left_by_runs = shutil.ignore_patterns("target", "dbt_packages", "logs", "gem_models", "*.duckdb*")
    for part in ("sql", "examples/dbt"):
        shutil.copytree(REPOSITORY / part, root / part, ignore=left_by_runs)
    example = root / "examples/dbt"
    with gemsql.connect(models=example / "gem_models") as con:
        tables = example / "seeds/payees.csv", example / "seeds/suppliers.csv"
        gemsql.train(con, *tables, labels=example / "training/labels.csv", name="suppliers", recipe="instant")
    return root


@pytest.fixture
def project(trained_example, tmp_path, monkeypatch):
    from dbt.adapters.duckdb.connections import DuckDBConnectionManager

    shutil.copytree(trained_example, tmp_path, dirs_exist_ok=True)
    project = Project(tmp_path / "examples/dbt")
    monkeypatch.chdir(project.folder)
    monkeypatch.setenv("DBT_SEND_ANONYMOUS_USAGE_STATS", "false")
    monkeypatch.delenv("GEMSQL_MODELS", raising=False)
    assert project.dbt("deps").success
    yield project
    # dbt-duckdb keeps its database open for as long as the profile reads the same.
    DuckDBConnectionManager.close_all_connections()
