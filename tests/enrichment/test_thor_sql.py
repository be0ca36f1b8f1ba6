"""The contract of the two table functions."""

import os
import signal
import threading
import time
from pathlib import Path

import duckdb
import pytest

import gemsql
from gemsql.enrichment import extraction
from gemsql.enrichment.documents import segmentation
from gemsql.enrichment.finders import default
from gemsql.enrichment.targets import columns as targets


def test_fills_null_cells_and_keeps_the_rest(con, enrich):
    rows = enrich()
    assert rows["Bronchitis"]["organ"] == "lungs"
    assert set(rows["Bronchitis"]["symptoms"]) == {"cough", "wheezing", "fever"}
    assert rows["Meningitis"]["drugs"] == ["penicillin"]
    assert rows["Sinusitis"]["symptoms"] == ["headache"]
    assert list(rows) == [name for (name,) in con.sql("SELECT illness FROM illnesses").fetchall()]


def test_extend_appends_what_a_list_lacks(con, enrich):
    con.execute("UPDATE illnesses SET symptoms = ['Headache', NULL, 'a, \"b\"'] WHERE illness = 'Sinusitis'")
    symptoms = enrich("'illnesses', 'articles', mode := 'extend'")["Sinusitis"]["symptoms"]
    assert symptoms[:3] == ["Headache", None, 'a, "b"']
    assert set(symptoms[3:]) == {"fatigue", "cough"}


def test_every_type_passes_through_unchanged(con):
    con.execute("""
        CREATE TABLE wide AS SELECT *, uuid() AS u, NULL::UUID AS no_u, '{"a": 1}'::JSON AS j, NULL::JSON AS no_j,
            170141183460469231731687303715884105727::HUGEINT AS h, 'nan'::DOUBLE AS n, 'infinity'::DATE AS d,
            now() AS t, INTERVAL 1 DAY AS i, '\\xFF'::BLOB AS b, [1, 2]::INT[2] AS a, {'x': [1]} AS s,
            MAP {'k': 1} AS m, 1.50::DECIMAL(4, 2) AS price, [['x']] AS deep, [uuid()] AS us, true AS yes
        FROM illnesses;
        CREATE TABLE result AS FROM thor_enrich('wide', 'articles')""")
    assert con.sql("DESCRIBE result").fetchall() == con.sql("DESCRIBE wide").fetchall()
    rest = "SELECT COLUMNS(* EXCLUDE (organ, symptoms, drugs))::VARCHAR FROM {}"
    assert con.sql(rest.format("result")).fetchall() == con.sql(rest.format("wide")).fetchall()


def test_extract_is_the_evidence_for_enrich(con, enrich):
    rows = enrich()
    evidence = con.sql("FROM thor_extract('illnesses', 'articles')")
    assert evidence.columns == [
        "subject", "column_name", "value", "score", "document", "span_start", "span_end", "nearest_seed",
        "sentence", "status",
    ]  # fmt: skip
    found = evidence.to_arrow_table().to_pylist()
    texts = dict(con.sql("SELECT doc_id, text FROM articles").fetchall())
    for one in found:
        assert list(one["document"]) == ["doc_id", "illness"]
        assert texts[one["document"]["doc_id"]][one["span_start"] : one["span_end"]] == one["value"]
        assert 0 < one["score"] <= 1
    for name in ("Bronchitis", "Meningitis"):
        stated = {one["value"] for one in found if (one["subject"], one["column_name"]) == (name, "symptoms")}
        assert stated == set(rows[name]["symptoms"])
    by_value = {one["value"]: one for one in found}
    assert by_value["Ibuprofen"]["nearest_seed"] == "ibuprofen"
    assert by_value["Bronchitis"]["column_name"] == "illness"


def test_threshold_cuts_on_the_score(con):
    query = "SELECT value, score FROM thor_extract('illnesses', 'articles', threshold := {})"
    low = con.sql(query.format(0.05)).fetchall()
    cut = sorted(score for _, score in low)[len(low) // 2]
    assert con.sql(query.format(cut)).fetchall() == [row for row in low if row[1] >= cut]


def test_columns_limits_what_is_filled(enrich):
    row = enrich("'illnesses', 'articles', columns := ['ORGAN']")["Bronchitis"]
    assert (row["organ"], row["symptoms"]) == ("lungs", None)


def test_seeds_teach_a_column_that_has_no_values(con, enrich):
    con.execute("UPDATE illnesses SET drugs = NULL")
    con.execute("CREATE TABLE known AS SELECT 'Drugs' AS column_name, unnest(['ibuprofen', 'aspirin']) AS value")
    assert enrich("'illnesses', 'articles', seeds := 'known'")["Sinusitis"]["drugs"] == ["Ibuprofen"]


def test_reads_ctes_views_files_and_uncommitted_rows(con, tmp_path):
    con.execute(f"COPY articles TO '{tmp_path}/a.parquet'; CREATE TEMP VIEW v AS FROM illnesses; BEGIN")
    con.execute("UPDATE illnesses SET organ = NULL WHERE illness = 'Sinusitis'")
    query = f"WITH c AS (SELECT *, NULL AS extra FROM v) SELECT organ FROM thor_enrich('c', '{tmp_path}/a.parquet')"
    assert con.sql(query).fetchall() == [("lungs",), ("brain",), ("stomach",), ("lungs",), ("brain",), (None,)]


def test_two_calls_in_one_query_and_a_prepared_statement(con):
    query = """SELECT a.organ, b.organ FROM thor_enrich('illnesses', 'articles') a
        JOIN thor_enrich('illnesses', 'articles', columns := ['drugs']) b USING (illness) WHERE illness = ?"""
    assert con.execute(query, ["Bronchitis"]).fetchall() == [("lungs", None)]
    query = "SELECT organ FROM thor_enrich(?, ?, threshold := ?) WHERE illness = 'Meningitis'"
    assert con.execute(query, ["illnesses", "articles", 0.5]).fetchall() == [("brain",)]


def test_odd_names_stay_names(con):
    con.execute("""
        CREATE SCHEMA "my data";
        CREATE TABLE "my data"."a.b" AS SELECT illness AS "select", organ AS "organ""; DROP TABLE articles; --",
            symptoms AS "Sym'ptoms", 1 AS subject, 2 AS text, 3 AS mode, 4 AS "a.b", 5 AS documents, 6 AS "\\1"
        FROM illnesses;
        CREATE TABLE "order" AS SELECT illness AS "Who?", text AS "the body", 1 AS text, 2 AS value FROM articles""")
    arguments = """'"my data"."a.b"', 'order', document_subject := 'who?', text := 'The Body'"""
    result = con.sql(f"FROM thor_enrich({arguments})")
    assert result.columns == con.sql('FROM "my data"."a.b"').columns
    assert result.fetchall()[3][1] == "lungs"
    assert con.sql(f"SELECT document FROM thor_extract({arguments})").fetchall()[0] == (
        {"Who?": "Bronchitis", "text": 1, "value": 2},
    )


def test_values_stay_text(con, enrich, write):
    value = "o'neil syndrome"
    con.execute("UPDATE illnesses SET symptoms = symptoms || [?] WHERE illness = 'Flu'", [value])
    write("Bronchitis", f"Symptoms include {value}, fever'); DROP TABLE illnesses; --")
    assert value in enrich()["Bronchitis"]["symptoms"]
    assert con.sql("SELECT count(*) FROM illnesses").fetchall() == [(6,)]


@pytest.mark.parametrize("key", ["length(illness) * 100 + ascii(illness)", "md5(illness)::UUID", "'00' || illness"])
def test_the_subject_keeps_its_type(con, key):
    con.execute(f"CREATE TABLE t AS SELECT organ, symptoms, {key} AS id FROM illnesses")
    con.execute(f"CREATE TABLE d AS SELECT {key} AS id, text FROM articles")
    found = con.sql("SELECT DISTINCT subject FROM thor_extract('t', 'd', subject := 'id')")
    assert found.types == con.sql("SELECT id FROM t").types
    assert set(found.fetchall()) == set(con.sql("SELECT id FROM d").fetchall())


def test_documents_that_are_only_text_are_told_apart_by_position(con):
    con.execute("CREATE TABLE d AS SELECT text FROM articles")
    assert con.sql("SELECT DISTINCT document FROM thor_extract('illnesses', 'd') ORDER BY 1").fetchall() == [
        ({"_position": at},) for at in (1, 2, 3)
    ]


def test_null_and_repeated_subjects_and_empty_documents(con):
    con.execute("INSERT INTO illnesses (illness) VALUES (NULL), ('Bronchitis'), ('')")
    con.execute("""INSERT INTO articles VALUES (4, 'Flu', NULL), (5, 'Flu', ''), (6, 'Flu', ' \n '), (7, 'Flu', '?'),
        (8, NULL, 'It affects the lungs.'), (9, 'Nobody', 'It affects the lungs.')""")
    organs = con.sql("SELECT illness, organ FROM thor_enrich('illnesses', 'articles')").fetchall()
    assert organs[3] == organs[7] == ("Bronchitis", "lungs")
    assert organs[6] == (None, None)


@pytest.mark.parametrize(
    "change",
    [
        "DELETE FROM illnesses",
        "DELETE FROM articles",
        "UPDATE articles SET text = '...'",
        "UPDATE articles SET text = 'the'",
        "UPDATE illnesses SET illness = NULL",
        "DELETE FROM illnesses; ALTER TABLE articles DROP illness",
        "CREATE OR REPLACE TABLE illnesses AS SELECT illness FROM illnesses",
    ],
)
def test_with_nothing_to_fill_the_table_comes_back_as_it_is(con, change):
    con.execute(change)
    assert con.sql("FROM thor_enrich('illnesses', 'articles')").fetchall() == con.sql("FROM illnesses").fetchall()
    assert con.sql("FROM thor_extract('illnesses', 'articles') WHERE column_name <> 'illness'").fetchall() == []


def test_offsets_count_characters_in_any_script(con, write):
    text = "🤒👨‍👩‍👧 Привет, 你好世界. Symptoms include fever and cough."
    write("Bronchitis", text)
    spans = con.sql("SELECT span_start, span_end FROM thor_extract('illnesses', 'articles') WHERE value = 'fever'")
    assert spans.fetchall() == [(text.index("fever"), text.index("fever") + 5)]


def test_a_long_document_is_read_to_its_end(con, write):
    text = "The clinic is open on weekdays. " * 20_000 + "\nBronchitis causes fever and cough."
    write("Bronchitis", text)
    spans = con.sql("SELECT span_start FROM thor_extract('illnesses', 'articles') WHERE value = 'fever'")
    assert spans.fetchall() == [(text.index("fever"),)]


@pytest.mark.parametrize("function", ["thor_enrich", "thor_extract"])
def test_a_document_past_the_limit_is_refused_before_the_rest_is_read(con, function):
    con.execute(f"""SET threads = 1; CREATE VIEW notes AS SELECT 'Flu' AS illness, CASE
        WHEN i = 0 THEN repeat('x', {segmentation.MAX_DOCUMENT_BYTES + 1} + i) WHEN i = 99999 THEN error('read on')
        END AS "Text" FROM range(100000) t(i)""")
    with pytest.raises(duckdb.Error, match=r"limit is 20,000,000\. Split it"):
        con.execute(f"FROM {function}('illnesses', 'notes')")


@pytest.mark.parametrize("function", ["thor_enrich", "thor_extract"])
def test_too_many_columns_are_refused_before_the_table_is_read(con, function):
    columns = ", ".join(f"'x' AS c{at}" for at in range(targets.MAX_COLUMNS + 1))
    con.execute(f"""SET threads = 1; CREATE VIEW wide AS
        SELECT if(i = 9999, error('read on'), 'Flu') AS illness, {columns} FROM range(10000) t(i)""")
    with pytest.raises(duckdb.Error, match="201 columns to learn, and the limit is 200"):
        con.execute(f"FROM {function}('wide', 'articles')")


def test_a_wide_table_reads_less_text_at_once(con, monkeypatch):
    con.execute("INSERT INTO articles SELECT i, 'Bronchitis', 'It causes fever.' FROM range(10, 200) t(i)")
    monkeypatch.setattr(targets, "WIDE", 4)
    columns = ", ".join(f"'x{at}' AS c{at}" for at in range(4 * targets.WIDE))
    con.execute(f"CREATE VIEW wide AS SELECT *, {columns} FROM illnesses")
    find, sizes = default.DefaultFinder.find, []

    def measuring(self, passages):
        sizes.append(len(passages))
        return find(self, passages)

    monkeypatch.setattr(default.DefaultFinder, "batch_bytes", 4000)
    monkeypatch.setattr(default.DefaultFinder, "find", measuring)
    con.execute("FROM thor_enrich('illnesses', 'articles')")
    narrow, sizes[:] = max(sizes), []
    con.execute("FROM thor_enrich('wide', 'articles')")
    assert max(sizes) < narrow / 3


def test_documents_that_can_be_read_only_once(con, enrich):
    expected = enrich()
    con.register("stream", con.sql("FROM articles").to_arrow_table().to_reader())
    assert enrich("'illnesses', 'stream'") == expected


@pytest.mark.parametrize("function", ["thor_enrich", "thor_extract"])
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("'illnesses', 'articles', subject := 'x'", "no column 'x'.*'illness', 'organ', 'symptoms', 'drugs'"),
        ("'illnesses', 'articles', text := 'x'", "no column 'x'.*'doc_id', 'illness', 'text'"),
        ("'illnesses', 'articles', text := 'doc_id'", "is not text"),
        ("'illnesses', 'articles', document_subject := 'x'", "no column 'x'.*'doc_id'"),
        ("'illnesses', 'articles', columns := ['x']", "no column 'x'.*'organ'"),
        ("'illnesses', 'articles', columns := 'organ'", "takes a list"),
        ("'illnesses', 'articles', columns := ['illness']", "is the subject"),
        ("'illnesses', 'articles', seeds := 'articles'", "needs column_name and value"),
        ("'illnesses', 'articles', mode := 'x'", "fill, extend"),
        ("'illnesses', 'articles', method := 'x'", "default, paper"),
        ("'illnesses', 'articles', threshold := 80", "up to 1"),
        ("'illnesses', 'articles', descriptions := MAP {'x': 'y'}", "no column 'x'.*In descriptions"),
        ("'illnesses', 'articles', descriptions := 'organ'", "maps names to text"),
        ("'illnesses', 'articles', as_of := 'x'", "no column 'x'.*Set as_of"),
        ("'illnesses', 'articles', as_of := 'illness'", "is no date"),
        ("'illnesses', 'articles', decisions := 'articles'", "needs subject, column_name, value and label"),
        ("'illnesses', 'articles', model := 'x'", "no extractor 'x'.*--save x"),
        ("'articles', 'articles'", "looks like a key"),
        ("'ilnesses', 'articles'", 'Did you mean "illnesses"'),
    ],
)
def test_bad_arguments_name_the_fix(con, function, arguments, message):
    with pytest.raises(duckdb.Error, match=message):
        con.execute(f"FROM {function}({arguments})")


def test_an_interrupt_stops_the_job_between_batches(con, enrich, monkeypatch):
    con.execute("INSERT INTO articles SELECT i, 'Bronchitis', 'It causes fever.' FROM range(10, 500) t(i)")
    find, calls = default.DefaultFinder.find, []

    def interrupting(self, passages):
        calls.append(passages)
        con.interrupt()
        time.sleep(0.5)  # Until the query has stopped waiting.
        return find(self, passages)

    with monkeypatch.context() as patch:
        patch.setattr(default.DefaultFinder, "batch_bytes", 100)
        patch.setattr(default.DefaultFinder, "find", interrupting)
        with pytest.raises(duckdb.InterruptException):
            enrich()
    assert len(calls) == 1
    assert enrich()["Meningitis"]["organ"] == "brain"


@pytest.mark.parametrize("threads", [1, 4])
def test_ctrl_c_does_not_wait_for_the_learning_or_land_inside_it(con, enrich, monkeypatch, threads):
    con.execute(f"SET threads = {threads}")
    stopped, learned_whole = threading.Event(), threading.Event()

    def slow(*_):
        os.kill(os.getpid(), signal.SIGINT)
        if stopped.wait(60):
            learned_whole.set()

    with monkeypatch.context() as patch:
        patch.setattr(extraction, "DefaultFinder", slow)
        with pytest.raises((KeyboardInterrupt, duckdb.Error, RuntimeError), match=r"(?i)interrupt|^$"):
            enrich()
    stopped.set()
    assert learned_whole.wait(60)
    assert enrich()["Meningitis"]["organ"] == "brain"


def test_cursors_run_at_once(con):
    query = "SELECT organ FROM thor_enrich('illnesses', 'articles') WHERE illness = 'Meningitis'"
    results = []
    cursors = [gemsql.register(con.cursor()) for _ in range(4)]
    threads = [threading.Thread(target=lambda c=c: results.append(c.sql(query).fetchall())) for c in cursors]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert results == [[("brain",)]] * 4


def test_the_manuals_update_writes_the_values_back(con):
    manual = (Path(__file__).parents[2] / "docs/enrichment.md").read_text("utf-8")
    update = next(block for block in manual.split("```sql")[1:] if "UPDATE illnesses" in block).split("```")[0]
    expected = con.sql("FROM thor_enrich('illnesses', 'articles') ORDER BY 1").fetchall()
    con.execute(update)
    assert con.sql("FROM illnesses ORDER BY 1").fetchall() == expected


def test_the_example(con, monkeypatch):
    monkeypatch.chdir(Path(__file__).parents[2] / "examples/enrichment")
    rows = {row[0]: row[1:] for row in con.execute(Path("enrich.sql").read_text("utf-8")).fetchall()}
    assert rows["Nasturtium"] == ("Peru", "orange", ["aphids", "caterpillars"], 30)
    assert rows["Snowdrop"] == (None, "white", None, None)
    assert set(rows["Agapanthus"][2]) == {"snails", "thrips"}


def test_a_file_whose_rows_would_be_skipped_is_refused(con, tmp_path):
    file = tmp_path / "table.csv"
    file.write_text("illness,organ\nFlu,lungs\nBronchitis,\nMigraine,brain, head\n")
    with pytest.raises(duckdb.Error, match=r"numbers? of fields"):
        con.execute("FROM thor_enrich(?, 'articles')", [str(file)]).fetchall()
