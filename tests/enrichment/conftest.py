import pytest

import gemsql

ILLNESSES = """
CREATE TABLE illnesses (illness VARCHAR, organ VARCHAR, symptoms VARCHAR[], drugs VARCHAR[]);
INSERT INTO illnesses VALUES
    ('Flu', 'lungs', ['fever', 'cough', 'fatigue'], ['oseltamivir', 'paracetamol']),
    ('Migraine', 'brain', ['headache', 'nausea'], ['ibuprofen']),
    ('Gastritis', 'stomach', ['stomach pain', 'vomiting'], ['omeprazole']),
    ('Bronchitis', NULL, NULL, NULL),
    ('Meningitis', NULL, NULL, NULL),
    ('Sinusitis', 'nose', ['headache'], NULL);
CREATE TABLE articles (doc_id INTEGER, illness VARCHAR, text VARCHAR);
INSERT INTO articles VALUES
    (1, 'Bronchitis', 'Bronchitis affects the lungs. Symptoms include cough, wheezing and fever.'),
    (2, 'Meningitis', 'Meningitis affects the brain. It causes headache and nausea, and is treated with penicillin.'),
    (3, 'Sinusitis', 'Sinusitis causes headache, fatigue and a cough. Ibuprofen helps.');
"""


@pytest.fixture
def con():
    with gemsql.connect() as connection:
        connection.execute(ILLNESSES)
        yield connection


@pytest.fixture
def enrich(con):
    """Runs thor_enrich and returns its rows by their first column."""

    def run(arguments="'illnesses', 'articles'"):
        rows = con.sql(f"FROM thor_enrich({arguments})").to_arrow_table().to_pylist()
        return {next(iter(row.values())): row for row in rows}

    return run


@pytest.fixture
def write(con):
    """Replaces the articles with texts about one illness."""

    def run(illness, *texts):
        con.execute("DELETE FROM articles")
        con.executemany("INSERT INTO articles VALUES (?, ?, ?)", [(at, illness, text) for at, text in enumerate(texts)])

    return run


VINEYARDS = """
CREATE TABLE estates (estate VARCHAR, grape VARCHAR, winemaker VARCHAR, village VARCHAR);
INSERT INTO estates VALUES
    ('Quarry Hill', 'Merlot', 'Ida Voss', 'Alba'), ('Long Acre', 'Riesling', 'Tom Reyes', 'Beaune'),
    ('Three Oaks', 'Syrah', 'Lena Marsh', 'Rust'), ('Windfall', 'Malbec', 'Omar Pike', 'Sancerre');
INSERT INTO estates (estate) VALUES ('Fox Run'), ('Stone Gate');
CREATE TABLE notes (estate VARCHAR, written DATE, text VARCHAR);
"""


@pytest.fixture
def vineyards(con):
    """Writes notes about the estate Fox Run, each a text or a (date, text), and returns its enriched row."""
    con.execute(VINEYARDS)

    def run(*notes, arguments=""):
        con.execute("DELETE FROM notes")
        dated = [note if isinstance(note, tuple) else (None, note) for note in notes]
        con.executemany("INSERT INTO notes VALUES ('Fox Run', ?, ?)", dated)
        query = f"FROM thor_enrich('estates', 'notes'{arguments and ', ' + arguments}) WHERE estate = 'Fox Run'"
        return con.sql(query).to_arrow_table().to_pylist()[0]

    return run
