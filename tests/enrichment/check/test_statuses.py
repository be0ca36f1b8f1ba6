"""A cell gets only what the text says of its row, as it is now."""

import pytest

from gemsql.enrichment.check.claims import STATUSES
from gemsql.enrichment.check.forms import answered


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("Fox Run grows Merlot.", "stated"),
        ("Like its neighbour, Fox Run grows Merlot.", "stated"),
        ("Fox Run grows Merlot and may expand.", "stated"),
        ("Fox Run does not grow Merlot.", "denied"),
        ("Fox Run grew Merlot until 2015.", "past"),
        ("Fox Run is gearing up to plant Merlot.", "planned"),
        ("Fox Run is mulling a switch to Merlot.", "hedged"),
        ("The neighbour of Fox Run grows Merlot.", "other_subject"),
        ("Fox Run shares a press with Owl Wood, which grows Merlot.", "other_subject"),
    ],
)
def test_only_a_stated_value_fills_and_extract_shows_why(con, vineyards, text, status):
    assert vineyards(f"A visit to Fox Run. {text}")["grape"] == ("Merlot" if status == "stated" else None)
    query = "SELECT sentence, status FROM thor_extract('estates', 'notes', rejected := {}) WHERE value = 'Merlot'"
    assert con.sql(query.format(True)).fetchall() == [(text, status)]
    assert con.sql(query.format(False)).fetchall() == [(text, status)] * (status == "stated")


def test_two_values_in_one_sentence_get_their_own_status(vineyards):
    row = vineyards("Lena Marsh has replaced Ida Voss as the winemaker of Fox Run.")
    assert row["winemaker"] == "Lena Marsh"


def test_a_column_may_ask_for_the_past(con, vineyards):
    con.execute("ALTER TABLE estates ADD former_winemaker VARCHAR")
    row = vineyards("The winemaker of Fox Run is Tom Reyes. Ida Voss was its winemaker until 2019.")
    assert (row["winemaker"], row["former_winemaker"]) == ("Tom Reyes", "Ida Voss")
    assert vineyards("The winemaker of Fox Run is Tom Reyes.")["former_winemaker"] is None


def test_a_column_may_ask_for_what_others_have(con, enrich):
    con.execute("""
        CREATE TABLE foals AS FROM (VALUES ('Comet', ['colic', 'laminitis'], ['asthma', 'colic']),
            ('Dancer', ['asthma'], ['laminitis']), ('Ember', NULL, NULL)) t(foal, conditions, family_history);
        CREATE TABLE visits AS SELECT 'Ember' AS foal, 'Ember has asthma. Her mother had laminitis.' AS text""")
    row = enrich("'foals', 'visits'")["Ember"]
    assert (row["conditions"], row["family_history"]) == (["asthma"], ["laminitis"])


def test_a_heading_speaks_for_its_block(enrich, write):
    write("Bronchitis", "Symptoms:\ncough, fever\n\nPrevious drugs:\nibuprofen\n\nDrugs:\nparacetamol")
    assert enrich()["Bronchitis"]["drugs"] == ["paracetamol"]


def test_what_tends_to_happen_is_stated(enrich, write):
    write("Bronchitis", "Bronchitis may cause fever. Symptoms might include cough.")
    assert set(enrich()["Bronchitis"]["symptoms"]) == {"fever", "cough"}


@pytest.mark.parametrize(
    ("status", "forms"),
    [
        (
            "stated",
            ["[x] mildew", "☑ mildew ☐ rot", "mildew [X]", "mildew: Yes", "| mildew | y |", "mildew ☑ Yes ☐ No"],
        ),
        ("denied", ["[ ] mildew", "☑ rot ☐ mildew", "mildew ☐", "mildew: no, rot: yes", "mildew - not seen"]),
        (
            "denied",
            ["mildew? N", "mildew .... absent", "mildew (ruled out)", "mildew: ☐ Yes ☑ No", "mildew damage: none"],
        ),
        ("past", ["mildew (resolved)"]),
        ("hedged", ["mildew: unknown"]),
        (None, ["mildew: no worse than last year", "Seen: mildew. No rot.", "Pest: mildew (not severe)"]),
    ],
)
def test_what_a_form_answers(status, forms):
    for form in forms:
        text = f"\n{form}\n"
        found = answered(text, text.index("mildew"), text.index("mildew") + 6)
        assert (found if found is None else STATUSES[found]) == status, form


def test_a_form_fills_only_its_ticked_items(enrich, write):
    write("Bronchitis", "Symptoms\n[x] cough\n[ ] fever\nNausea: no\nHeadache: yes")
    assert set(enrich()["Bronchitis"]["symptoms"]) == {"cough", "Headache"}
