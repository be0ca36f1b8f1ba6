"""Subjects as people spell them."""

import pytest

from gemsql.enrichment.documents.names import NameIndex

SUBJECTS = ["Acme Corporation", "Côte & Fils SA", "Ida Voss", "Oak Ltd", "Oak GmbH", "LOT-7a", "C++", "Vat 12 Ltd"]


@pytest.mark.parametrize(
    ("spelling", "subject"),
    [
        ("ACME Corp.", "Acme Corporation"),
        ("The Acme ", "Acme Corporation"),
        ("Cote and Fils S.A.", "Côte & Fils SA"),
        ("Voss, Ida", "Ida Voss"),
        ("OAK LIMITED", "Oak Ltd"),
        ("vat 12", "Vat 12 Ltd"),
        *(
            (other, None)
            for other in ("Acme Tools Corp.", "Acme GmbH", "Oak", "lot-7a", "LOT 7a", "C", "Vat 13 Ltd", "")
        ),
    ],
)
def test_a_spelling_reaches_one_subject_or_none(spelling, subject):
    assert NameIndex(SUBJECTS).find(spelling) == subject


@pytest.mark.parametrize("documents", ["notes", "bare"])
def test_a_sister_firms_document_fills_nothing(con, vineyards, enrich, capfd, documents):
    con.execute("""
        UPDATE estates SET estate = estate || ' Wines Limited';
        INSERT INTO notes VALUES ('FOX RUN WINES LTD.', NULL, 'FOX RUN WINES LTD. grows Merlot.'),
            ('Stone Gate Tours Ltd', NULL, 'Stone Gate Tours Ltd grows Syrah.');
        CREATE VIEW bare AS SELECT text FROM notes""")
    rows = enrich(f"'estates', '{documents}'")
    assert (rows["Fox Run Wines Limited"]["grape"], rows["Stone Gate Wines Limited"]["grape"]) == ("Merlot", None)
    said = capfd.readouterr().err
    assert "1 of 2 documents reached no row" in said
    assert "1 of 6 rows have a NULL to fill and got no document, such as 'Stone Gate Wines Limited'" in said
