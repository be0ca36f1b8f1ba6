import csv
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import duckdb
import pytest

from gemsql.cli.prompt import run_prompt

ROWS = "FROM (VALUES ('007', 'é, \"x\"'), ('8', NULL)) t(id, name)"


def test_piped_output_is_only_rows_and_all_of_them(cli):
    result = cli("sql", "CREATE TABLE t AS FROM range(20000); UPDATE t SET range = range + 1; FROM t; -- done")
    assert result.stdout.split() == ["range", *map(str, range(1, 20001))]


def test_a_file_standard_input_and_formats(cli, cli_store):
    assert "Ferowick 650W" in cli("sql", "match.sql", "--models", cli_store).stdout
    assert json.loads(cli("sql", "--format", "json", input="\ufeffSELECT 'é' AS a".encode()).stdout) == [{"a": "é"}]
    assert "\x1b" not in cli("sql", "SELECT chr(27) || '[2J'", "--format", "table").stdout
    assert cli("sql", "CREATE TABLE t (a INT); SHOW TABLES").stdout == "name\nt\n"


def test_an_error_in_a_function_is_just_its_message(cli, tmp_path):
    assert cli("sql", "SELECT gem_match('a', 'b', model := 'nope')", code=1).stderr == (
        f"Error: There is no model 'nope' in {tmp_path / 'gem_models'} (stored: none). "
        "Train it with: gemsql train LEFT RIGHT --name nope\n"
    )


@pytest.mark.parametrize("name", ["it's.csv", "o.parquet", "o.json", "o.jsonl"])
def test_output_holds_the_last_result(cli, name):
    result = cli("sql", f"SELECT 1; {ROWS}", "--output", name)
    assert (result.stdout, result.stderr) == ("", f"Wrote 2 rows to {name}\n")
    assert duckdb.execute("FROM query_table(?)", [f'"{name}"']).fetchall() == duckdb.sql(ROWS).fetchall()


def test_output_replaces_a_file_only_when_forced(cli):
    assert "--force" in cli("sql", "SELECT 1 AS a", "-o", "labels.csv", code=1).stderr
    assert Path("labels.csv").read_text().startswith("left_id")
    cli("sql", "SELECT 1 AS a", "-o", "labels.csv", "--force")
    assert Path("labels.csv").read_text() == "a\n1\n"


@pytest.mark.parametrize(
    "query", ["FROM 'products.csv'", "FROM products.csv", "FROM read_csv('./prod*.csv')", "FROM 'link.csv'", "FROM v"]
)
def test_output_never_replaces_an_input(cli, query):
    Path("link.csv").symlink_to("products.csv")
    if query == "FROM v":
        cli("sql", "CREATE VIEW v AS FROM 'products.csv'", "--db", "shop.duckdb")
    before = Path("products.csv").read_bytes()
    result = cli("sql", f"{query} LIMIT 1", "--db", "shop.duckdb", "-o", "products.csv", "--force", code=1)
    assert "is an input" in result.stderr
    assert Path("products.csv").read_bytes() == before


def test_output_never_replaces_the_database_or_the_script(cli):
    cli("sql", "CREATE TABLE t AS SELECT 1", "--db", "shop.duckdb")
    for target in ("shop.duckdb", "match.sql"):
        result = cli("sql", "match.sql", "--db", "shop.duckdb", "-o", target, "--format", "csv", "--force", code=1)
        assert "is an input" in result.stderr


@pytest.mark.skipif(os.name == "nt", reason="needs named pipes")
def test_output_never_replaces_a_pipe(cli):
    os.mkfifo("pipe.csv")
    assert "not a regular file" in cli("sql", "SELECT 1", "-o", "pipe.csv", "--force", code=1).stderr
    assert Path("pipe.csv").is_fifo()


def test_a_query_that_fails_late_leaves_the_old_file(cli):
    before = set(Path().iterdir()), Path("labels.csv").read_bytes()
    cli(
        "sql",
        "SELECT if(range < 500000, range, error('late')) FROM range(600000)",
        "-o",
        "labels.csv",
        "--force",
        code=1,
    )
    assert (set(Path().iterdir()), Path("labels.csv").read_bytes()) == before


def test_csv_keeps_formulas_text_unless_exact(cli):
    query = """SELECT '=1+1' AS "@a", -1 AS n, 'a=b' AS t, NULL::TEXT AS e, '=A1'::BLOB AS b FROM range(2)"""
    for flags in ([], ["--for-spreadsheet"]):
        result = cli("sql", query, *flags)
        assert result.stdout == "'@a,n,t,e,b\n" + "'=1+1,-1,a=b,,'=A1\n" * 2
        assert "before 5 cells" in result.stderr
    result = cli("sql", query, "--exact")
    assert (result.stdout, result.stderr) == ("@a,n,t,e,b\n" + "=1+1,-1,a=b,,=A1\n" * 2, "")
    assert json.loads(cli("sql", query, "--format", "json").stdout)[0]["@a"] == "=1+1"


def test_only_text_that_would_run_is_guarded(cli):
    kept = ["-5", "+3.5", "-1,234.50", "-1e-3", "-$5", "-10%", "+44 (0)20 7946-0958", "+1 555 010 0199 x12", "-", "--"]
    guarded = ["=1", "+1+1", "-A1", "@SUM(A1)", "+SUM(1)", "-2+3+A1", "\t=1", "-1\n=A1", "- a list's item"]
    values = ", ".join(f"$${text}$$" for text in kept + guarded)
    result = cli("sql", f"SELECT unnest([{values}]) AS text", "-o", "out.csv")
    with open("out.csv", newline="") as file:
        assert [row["text"] for row in csv.DictReader(file)] == kept + ["'" + text for text in guarded]
    assert f"before {len(guarded)} cells" in result.stderr


def test_the_prompt_outlives_errors_and_waits_for_the_semicolon(monkeypatch, capfd):
    lines = iter(["SELECT nope;", "SELECT 'é;", "b' AS a; -- done", ".quit"])
    monkeypatch.setattr("builtins.input", lambda _: next(lines))
    run_prompt(duckdb.connect(), "jsonl")
    printed = capfd.readouterr()
    assert json.loads(printed.out) == {"a": "é;\nb"}
    assert printed.err.count("Error: Binder Error") == 1


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals")
def test_ctrl_c_stops_a_query(cli):
    command = [sys.executable, "-m", "gemsql", "sql", "SELECT 1 AS a; SELECT sum(range) FROM range(10000000000000)"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout.readline() == "a\n"
            with pytest.raises(subprocess.TimeoutExpired):
                process.wait(0.3)
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=60)[1].strip() == "Interrupted."
        finally:
            process.kill()
    assert process.returncode == 130


@pytest.mark.parametrize(
    ("content", "cause"), [(b"a,b\n1,caf\xe9\n", "not UTF-8"), (b"a,b\r\n1,2\n3,4\r\n5,6\n", "mixed line endings")]
)
def test_an_unreadable_file_gets_one_line_in_any_query(cli, content, cause):
    Path("l.csv").write_bytes(content)
    (line,) = cli("sql", "FROM 'l.csv'", code=1).stderr.splitlines()
    assert line.startswith("Error: The file 'l.csv' cannot be read") and cause in line
