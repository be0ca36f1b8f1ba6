import pytest

import gemsql

pytest.importorskip("pyspark")

import gemsql.spark
from gemsql.bindings.spark import sampling

TABLES = """
CREATE TABLE illnesses (illness VARCHAR, "main.organ" VARCHAR, symptoms VARCHAR[], days INT, seen TIMESTAMPTZ);
INSERT INTO illnesses BY POSITION SELECT *, TIMESTAMPTZ '2024-05-01 10:00:00+00' FROM (VALUES
    ('Flu', 'lungs', ['fever', 'cough', 'fatigue'], 7),
    ('Migraine', 'brain', ['headache', 'nausea'], 2),
    ('Gastritis', 'stomach', ['stomach pain', 'vomiting'], 5),
    ('Bronchitis', NULL, NULL, NULL),
    ('Bronchitis', 'chest', NULL, NULL),
    ('Meningitis', NULL, NULL, NULL),
    ('Sinusitis', 'nose', ['headache'], NULL),
    (NULL, NULL, NULL, NULL));
CREATE TABLE articles AS FROM (VALUES
    ('Flu', 'Flu affects the lungs. Symptoms include fever and cough. It lasts 7 days.'),
    ('Bronchitis', 'Bronchitis affects the lungs. Symptoms include cough, wheezing and fever. It lasts 9 days.'),
    ('Bronchitis', 'Bronchitis also causes fatigue and a cough.'),
    ('Meningitis', 'Meningitis affects the brain. It causes headache and nausea.'),
    ('Sinusitis', 'Sinusitis causes headache, fatigue and a cough.'),
    ('Colic', 'Colic affects the stomach.'),
    ('Flu', NULL)) t(illness, text);
CREATE TABLE notes AS SELECT text AS body FROM articles;
CREATE TABLE seeds AS SELECT 'symptoms' AS column_name, 'wheezing' AS value;
"""


@pytest.fixture(autouse=True)
def tables(con):
    con.execute(TABLES)


def rows(table):
    return sorted(table.drop_columns("seen").to_pylist(), key=str)


def test_gives_duckdbs_rows_and_keeps_the_schema(con, frame):
    illnesses = frame("illnesses")
    enriched = gemsql.spark.enrich(illnesses, frame("articles"))
    found = enriched.toArrow()

    assert rows(found) == rows(con.sql("FROM thor_enrich('illnesses', 'articles')").to_arrow_table())
    assert rows(found) != rows(illnesses.toArrow())
    assert found["seen"] == illnesses.toArrow()["seen"]
    assert enriched.schema == illnesses.schema


def test_takes_every_option_and_documents_without_a_subject(con, frame):
    options = {
        "subject": "ILLNESS",
        "text": "body",
        "columns": ["symptoms", "days"],
        "threshold": 0.3,
        "mode": "extend",
    }
    named = ", ".join(f"{name} := {value!r}" for name, value in options.items())
    expected = rows(con.sql(f"FROM thor_enrich('illnesses', 'notes', seeds := 'seeds', {named})").to_arrow_table())
    enriched = gemsql.spark.enrich(frame("illnesses"), frame("notes"), seeds=frame("seeds"), **options)

    assert rows(enriched.toArrow()) == expected
    assert any(row["days"] == 9 and "wheezing" in row["symptoms"] for row in expected)


@pytest.mark.parametrize(("documents", "text"), [("articles", "text"), ("notes", "body")])
def test_rows_outside_the_learning_sample_are_filled(frame, monkeypatch, documents, text):
    monkeypatch.setattr(sampling, "SAMPLE_ROWS", 3)
    monkeypatch.setattr(sampling, "SAMPLE_BYTES", 150)
    enriched = gemsql.spark.enrich(frame("illnesses"), frame(documents), text=text).collect()
    symptoms = {row.illness: row.symptoms for row in enriched}

    assert len(enriched) == 8
    assert "cough" in symptoms["Bronchitis"]
    assert "headache" in symptoms["Meningitis"]


def test_subjects_of_different_number_types_meet(frame):
    code = "length(illness) * 10000000"
    illnesses = frame("illnesses").where("illness IN ('Flu', 'Migraine', 'Meningitis')")
    articles = frame("articles").where("illness = 'Meningitis'").selectExpr(f"double({code}) AS id", "text")
    table = illnesses.selectExpr(f"{code} AS id", "symptoms", "NULL AS untyped")
    enriched = gemsql.spark.enrich(table, articles, subject="id")

    assert "headache" in {row.id: row.symptoms for row in enriched.collect()}[100_000_000]
    assert enriched.dtypes[-1] == ("untyped", "string")


def test_no_documents_change_nothing(frame):
    illnesses = frame("illnesses")
    assert rows(gemsql.spark.enrich(illnesses, frame("articles").limit(0)).toArrow()) == rows(illnesses.toArrow())


def test_unknown_column_is_refused_on_the_driver(frame):
    with pytest.raises(gemsql.GemsqlError, match="no column 'text'"):
        gemsql.spark.enrich(frame("illnesses"), frame("notes"))


def test_dates_decisions_descriptions_spellings_and_a_stored_extractor(con, frame, tmp_path, capfd):
    con.execute("""
        CREATE TABLE estates AS SELECT unnest(['Fox Run Ltd', 'Stone Gate Ltd', 'Windfall Ltd']) AS estate,
            NULL::VARCHAR AS c1;
        CREATE TABLE visits AS FROM (VALUES
            ('FOX RUN LIMITED', DATE '2019-01-01', 'The winemaker is Ida Voss.'),
            ('Fox Run', DATE '2024-01-01', 'The winemaker is Tom Reyes.'),
            ('Stone Gate Ltd', NULL, 'The winemaker is Omar Pike.'),
            ('Windfall Tours Ltd', NULL, 'The winemaker is Lena Marsh.')) t(estate, day, text);
        CREATE TABLE verdicts AS
            SELECT 'Stone Gate Ltd' AS subject, 'c1' AS column_name, 'Omar Pike' AS value, 0 AS label""")
    described = {"descriptions": {"c1": "winemaker"}}
    gemsql.train_extractor(gemsql.register(con, models=tmp_path), "estates", "visits", name="wine", **described)
    for more in (described, {"model": "wine", "models": tmp_path}):
        found = gemsql.spark.enrich(frame("estates"), frame("visits"), as_of="day", decisions=frame("verdicts"), **more)
        assert dict(found.collect()) == {"Fox Run Ltd": "Tom Reyes", "Stone Gate Ltd": None, "Windfall Ltd": None}
        assert "1 of 4 documents reached no row" in capfd.readouterr().err
