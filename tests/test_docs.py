"""Runs the manual's examples, in order, in a copy of the example files."""

import inspect
import re
import shlex
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

import gemsql
import gemsql.spark
from gemsql.cli import main
from gemsql.training.recipe import load_recipe

ROOT = Path(__file__).parents[1]
# Enrichment, dbt and Spark have their own tests.
PAGES = [
    "README.md",
    *(f"docs/{name}.md" for name in ("files", "matching", "entities", "scale")),
    *(f"docs/{name}.md" for name in ("sql-reference", "coming-from-splink", "cli-and-python")),
]


@pytest.mark.parametrize("page", PAGES)
def test_examples_run(page, tmp_path, monkeypatch):
    for folder in ("matching", "enrichment", "entities"):
        shutil.copytree(
            ROOT / "examples" / folder, tmp_path, dirs_exist_ok=True, ignore=shutil.ignore_patterns("gem_models")
        )
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("GEMSQL_MODELS", raising=False)
    con, names = gemsql.connect(), {}
    blocks = re.findall(r"```(sql|python|sh|toml)\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)
    assert blocks
    for language, code in blocks:
        if language == "sql":
            for statement in con.extract_statements(code):
                assert con.execute(statement).fetchall() or statement.query.startswith("SET"), statement.query
        elif language == "python":
            exec(code, names)
        elif language == "toml":
            Path("recipe.toml").write_text(code)
            load_recipe("recipe.toml")
        else:
            for line in re.findall(r"^gemsql (.*)", code, re.MULTILINE):
                result = CliRunner().invoke(main, shlex.split(line, comments=True), input="y\nq\n")
                assert result.exit_code == 0, result.output


@pytest.mark.parametrize("page", ["README.md", *(f"docs/{path.name}" for path in sorted(ROOT.glob("docs/*.md")))])
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", (ROOT / page).read_text("utf-8"))
    assert [target for target in targets if not (ROOT / page).parent.joinpath(target).exists()] == []


def test_every_function_argument_and_command_is_in_the_manual():
    manual = "\n".join(path.read_text("utf-8") for path in ROOT.glob("docs/*.md"))
    macros = "SELECT function_name FROM duckdb_functions()"
    names = {name for (name,) in gemsql.connect().sql(f"{macros} WHERE function_name ~ '^(gem|thor)_.*'").fetchall()}
    for file in (ROOT / "src/gemsql/udfs").glob("[!_]*.sql"):
        names |= set(re.findall(r'(\w+)"? :=', re.split(r"\) AS", file.read_text("utf-8").partition("MACRO")[2])[0]))
    for module in (gemsql, gemsql.spark):
        for name in filter(str.islower, module.__all__):
            parameters = inspect.signature(getattr(module, name)).parameters.values()
            names |= {f"{module.__name__}.{name}", *(own.name for own in parameters if own.kind == own.KEYWORD_ONLY)}
    for name, command in main.commands.items():
        names |= {
            f"gemsql {name}",
            *(flag for own in command.params for flag in own.opts + own.secondary_opts if flag[0] == "-"),
        }
    assert len(names) > 100
    assert [name for name in sorted(names) if not re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-])", manual)] == []
