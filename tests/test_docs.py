"""Runs the manual's examples, in order, in a copy of the example files."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

import gemsql
from gemsql.cli import main
from gemsql.training.recipe import load_recipe

ROOT = Path(__file__).parents[1]
# Enrichment, dbt and Spark have their own tests.
PAGES = [
    "README.md",
    *(f"docs/{name}.md" for name in ("matching", "entities", "sql-reference", "coming-from-splink", "cli-and-python")),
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
                assert con.execute(statement).fetchall(), statement.query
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
