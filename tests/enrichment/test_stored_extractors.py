"""An extractor is stored as data, and serves rows that it never saw."""

import json
import shutil
from pathlib import Path

import duckdb
import pytest
from click.testing import CliRunner

import gemsql
from gemsql.cli import main
from gemsql.enrichment import stored

NEW_ROWS = """
CREATE TABLE new AS SELECT 7 AS id, 'Owl Wood' AS estate, NULL AS grape, NULL AS winemaker;
CREATE TABLE news AS SELECT 'OWL WOOD' AS estate, 'Owl Wood grows Syrah, and its winemaker is Vera Lantos.' AS text"""
FILLED = [(7, "Owl Wood", "Syrah", "Vera Lantos")]


@pytest.fixture
def folder(con, vineyards, tmp_path):
    vineyards("Fox Run grows Merlot. Its winemaker is Tom Reyes.")
    con.execute("INSERT INTO notes VALUES ('Windfall', NULL, 'Windfall grows Malbec. Its winemaker is Omar Pike.')")
    con.execute(NEW_ROWS)
    return gemsql.train_extractor(gemsql.register(con, models=tmp_path), "estates", "notes", name="wine")


def test_it_gives_the_cells_of_a_fresh_run_and_serves_new_rows(con, folder):
    query = "FROM thor_extract('estates', 'notes'{})"
    assert con.sql(query.format(", model := 'wine'")).fetchall() == con.sql(query.format("")).fetchall()
    assert con.sql("FROM thor_enrich('new', 'news', model := 'wine')").fetchall() == FILLED
    assert all(json.loads(file.read_bytes()) for file in folder.iterdir())


def test_format_1_still_opens(tmp_path):
    shutil.copytree(Path(__file__).with_name("format_1"), tmp_path, dirs_exist_ok=True)
    with gemsql.connect(models=tmp_path) as con:
        assert con.execute(f"{NEW_ROWS}; FROM thor_enrich('new', 'news', model := 'wine')").fetchall() == FILLED


@pytest.mark.parametrize(
    ("change", "arguments", "message"),
    [
        ("ALTER TABLE new ALTER grape TYPE DATE", "", "learned 'grape' as string"),
        ("ALTER TABLE new ADD soil VARCHAR", ", columns := ['soil']", "did not learn 'soil'"),
        ("ALTER TABLE new DROP grape; ALTER TABLE new DROP winemaker", "", "none of the columns"),
        ("FROM new", ", seeds := 'news'", "Leave seeds out"),
    ],
)
def test_a_table_that_does_not_fit_is_refused(con, folder, change, arguments, message):
    con.execute(change)
    with pytest.raises(duckdb.Error, match=message):
        con.execute(f"FROM thor_enrich('new', 'news', model := 'wine'{arguments})")


def test_a_later_format_and_a_damaged_file_are_refused(con, folder, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(duckdb.Error, match=r"format version 1.*Upgrade"):
        patch.setattr(stored, "FORMAT_VERSION", 0)
        con.execute("FROM thor_enrich('new', 'news', model := 'wine')")
    next(folder.glob("*lesson.json")).write_text("{}")
    with pytest.raises(duckdb.Error, match="damaged"):
        con.execute("FROM thor_enrich('new', 'news', model := 'wine')")


def test_matchers_and_extractors_share_a_store_and_are_kept_apart(con, folder):
    shutil.copytree(Path(__file__).parents[1] / "matching/format_1/tiny", folder.with_name("tiny"))
    with pytest.raises(gemsql.GemsqlError, match="another kind of model"):
        gemsql.train_extractor(con, "estates", "notes", name="tiny")
    with pytest.raises(duckdb.Error, match="is no extractor"):
        con.execute("FROM thor_enrich('new', 'news', model := 'tiny')")
    with pytest.raises(duckdb.Error, match="no matcher"):
        con.execute("SELECT gem_score('a', 'b', model := 'wine')")
    assert "an extractor, by estate" in CliRunner().invoke(main, ["models", "--models", str(folder.parent)]).output


def test_the_command_saves_one_and_uses_it_on_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("GEMSQL_MODELS", raising=False)
    Path("estates.csv").write_text("estate,wm\nFox Run,\n")
    Path("notes.csv").write_text("estate,text\nFox Run,Its winemaker is Tom Reyes.\n")
    Path("new.csv").write_text("estate,wm\nOwl Wood,\n")
    Path("files").mkdir()
    Path("files/a.txt").write_text("The winemaker of Owl Wood is Vera Lantos.")
    saved = CliRunner().invoke(
        main, ["enrich", "estates.csv", "notes.csv", "--describe", "wm=winemaker", "--save", "wine"]
    )
    assert "Fox Run,Tom Reyes" in saved.output
    assert CliRunner().invoke(main, ["enrich", "new.csv", "files", "--model", "wine", "-o", "out.csv"]).exit_code == 0
    assert Path("out.csv").read_text() == "estate,wm\nOwl Wood,Vera Lantos\n"
