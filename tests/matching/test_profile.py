"""gem_profile."""

from datetime import datetime

import pyarrow as pa
import pytest
from faker import Faker

import gemsql


@pytest.fixture
def con():
    con = gemsql.connect()
    fake = Faker("en_NZ")
    fake.seed_instance(0)
    people = [
        {"given": fake.first_name(), "family": fake.last_name(), "born": fake.date(end_datetime=datetime(2020, 1, 1))}
        for _ in range(500)
    ]
    con.register("people", pa.Table.from_pylist(people))
    con.execute("""CREATE TABLE crm AS SELECT row_number() OVER () AS id, concat_ws(' ', given, family) AS full_name,
            born, 'crm' AS system, uuid() AS token, NULL::VARCHAR AS fax, hash(born) % 4 AS tier FROM people;
        CREATE TABLE billing AS SELECT given AS first, family AS last,
            {'day': born, 'note': ['n/a', '-'][1 + length(given) % 2]} AS birth FROM people""")
    return con


def profile(con, tables):
    rows = con.execute(f"SELECT field, kind, linked_to, weight, unused FROM gem_profile({tables})").fetchall()
    return {field: rest for field, *rest in rows}


def test_each_field_has_its_kind_and_links_or_a_reason(con):
    fields = profile(con, "'crm', 'billing'")
    assert (fields["full_name"][0], sorted(fields["full_name"][1])) == ("person name", ["first", "last"])
    assert fields["born"][:2] == ["date", ["birth.day"]]
    assert fields["first"][:2] == ["person name", ["full_name"]]
    assert fields["tier"][1:3] == [[], pytest.approx(0, abs=0.02)]
    assert sum(fields[name][2] for name in ("full_name", "born", "tier")) == pytest.approx(1, abs=0.01)
    reasons = {
        "id": "key",
        "system": "one value",
        "token": "random keys",
        "fax": "no values",
        "birth.note": "placeholders",
    }
    assert {name for name, row in fields.items() if row[3]} == set(reasons)
    assert all(reason in fields[name][3] for name, reason in reasons.items())


def test_fields_link_inside_one_table_of_stacked_systems(con):
    con.execute("CREATE TABLE stacked AS SELECT full_name, born FROM crm UNION ALL BY NAME FROM billing")
    assert {"first", "last"} <= set(profile(con, "'stacked'")["full_name"][1])


@pytest.mark.parametrize("rows", [0, 1])
def test_a_table_without_pairs_is_profiled_too(con, rows):
    con.execute(f"CREATE TABLE few AS SELECT full_name, born FROM crm LIMIT {rows}")
    assert con.execute("SELECT table_name, field FROM gem_profile('few')").fetchall() == [
        ("few", "full_name"),
        ("few", "born"),
    ]
