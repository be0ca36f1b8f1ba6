"""A second kind of generated people, made in SQL so that millions take seconds.

Unlike those of people.py, they live in households, a few surnames and towns are very common, and their errors are
initials, swapped names, moves and dropped letters.
"""

from duckdb import DuckDBPyConnection

MACROS = """
CREATE OR REPLACE TEMP MACRO draw(n, salt) AS (md5_number_lower(n || salt) % 1000003) / 1000003;
CREATE OR REPLACE TEMP MACRO syllable(n) AS
    substr('bdfghjklmnprstvz', n % 16 + 1, 1) || substr('aeiou', n // 16 % 5 + 1, 1)
    || substr('lnrs', n // 80 % 7 + 1, 1);
CREATE OR REPLACE TEMP MACRO word(n) AS
    syllable((hash(n) % 560)::INT) || syllable((hash(n) // 560 % 560)::INT)
    || substr('aeio', (hash(n) % 7)::INT + 1, 1);
CREATE OR REPLACE TEMP MACRO common(n, salt, size) AS word(salt || floor(size * draw(n, salt) ** 3));
CREATE OR REPLACE TEMP MACRO slipped(text, n, salt) AS CASE
    WHEN draw(n, salt) < 0.05 THEN NULL
    WHEN draw(n, salt) < 0.13 THEN text[:length(text) // 2] || text[length(text) // 2 + 2:] ELSE text END;
"""
# From (id, person).
RECORDS = """
SELECT id, if(swapped, last, first) AS first_name, if(swapped, first, last) AS surname, dob, address, city, postcode
FROM (
    SELECT id, draw(id, 'swap') < 0.03 AS swapped,
        if(draw(id, 'initial') < 0.04, common(person, 'f', 3000)[1],
            slipped(common(person, 'f', 3000), id, 'a')) AS first,
        slipped(common(person * 2 // 5, 's', 150000), id, 'b') AS last,
        if(draw(id, 'c') < 0.05, NULL, (DATE '1935-01-01' + (30000 * draw(person, 'born'))::INT)::VARCHAR) AS dob,
        slipped((1 + 400 * draw(home, 'no') ** 2)::INT || ' ' || common(home, 'st', 60000) || ' street', id, 'd')
            AS address,
        slipped(common(home, 't', 800), id, 'e') AS city,
        if(draw(id, 'f') < 0.1, NULL, (10000 + 89999 * draw(home, 'zip'))::INT::VARCHAR) AS postcode
    FROM (SELECT *, if(draw(id, 'moved') < 0.02, -id, person * 2 // 5) AS home FROM {})
)"""


def add_two_tables(con: DuckDBPyConnection, rows: int) -> DuckDBPyConnection:
    """`l`, `r` and `matches`. Seven in ten people are in both."""
    con.execute(MACROS)
    for side, first, start in (("l", 0, 0), ("r", rows * 3 // 10, rows)):
        people = f"(SELECT {start} + n AS id, {first} + n AS person FROM range({rows}) t(n) ORDER BY hash(n))"
        con.execute(f"CREATE TABLE {side} AS {RECORDS.format(people)}")
    shift = rows - rows * 3 // 10
    con.execute(
        f"CREATE TABLE matches AS SELECT n AS left_id, n + {shift} AS right_id FROM range({rows - shift}, {rows}) t(n)"
    )
    return con


def add_one_table(con: DuckDBPyConnection, rows: int) -> DuckDBPyConnection:
    """`records` and `clusters`. One row in five is a further record of someone."""
    people = rows * 4 // 5
    con.execute(f"""{MACROS} CREATE TABLE clusters AS
        SELECT n AS id, if(n < {people}, n, (hash(n) % {people})::BIGINT) AS cluster FROM range({rows}) t(n)""")
    con.execute(f"CREATE TABLE records AS {RECORDS.format('(SELECT id, cluster AS person FROM clusters)')}")
    return con
