"""Yes-or-no columns, and columns of a few fixed labels."""

import pytest


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Fox Run has a restaurant.", True),
        ("Restaurant: yes", True),
        ("There is no restaurant.", False),
        ("[ ] Restaurant", False),
        ("A restaurant is planned.", None),
        ("Its neighbour has a restaurant.", None),
        ("The harvest was early.", None),
    ],
)
def test_a_boolean_is_what_the_text_says_and_else_null(con, vineyards, text, expected):
    con.execute("ALTER TABLE estates ADD has_restaurant BOOLEAN")
    assert vineyards(text, arguments="columns := ['has_restaurant']")["has_restaurant"] is expected


def test_a_yes_or_no_column_keeps_the_tables_spelling(con, vineyards):
    con.execute("ALTER TABLE estates ADD irrigated VARCHAR; UPDATE estates SET irrigated = 'Yes' WHERE grape = 'Syrah'")
    assert vineyards("Fox Run is not irrigated.")["irrigated"] == "No"


def test_a_question_can_describe_a_boolean(con, vineyards):
    con.execute("ALTER TABLE estates ADD f1 BOOLEAN")
    assert (
        vineyards("Fox Run has a shop.", arguments="descriptions := MAP {'f1': 'Does it have a shop?'}")["f1"] is True
    )


@pytest.mark.parametrize(
    ("text", "column", "expected"),
    [
        ("The soil is CLAY.", "soil", "Clay"),
        ("The soil is sandy.", "soil", "Sand"),
        ("Soil: clay-rich.", "soil", "Clay"),
        ("The style is semi dry.", "style", "Semi-dry"),
        ("The label colour is navy.", "label_colour", "Blue"),
        ("Fox Run is in the village of Albi.", "village", "Albi"),
    ],
)
def test_a_small_vocabulary_is_filled_in_its_own_spelling(con, vineyards, text, column, expected):
    con.execute("""CREATE OR REPLACE TABLE estates AS SELECT 'Plot ' || i AS estate,
        ['Clay', 'Sand', 'Chalk'][i % 3 + 1] AS soil, ['Dry', 'Semi-dry', 'Sweet'][i % 3 + 1] AS style,
        ['Blue', 'Red'][i % 2 + 1] AS label_colour, ['Alba', 'Rust'][i % 2 + 1] AS village FROM range(15) t(i);
        INSERT INTO estates (estate) VALUES ('Fox Run')""")
    assert vineyards(f"Notes on Fox Run. {text}")[column] == expected


def test_a_column_in_millions_is_scaled(con, vineyards):
    con.execute("ALTER TABLE estates ADD revenue_meur DECIMAL(6, 2)")
    assert (
        str(vineyards("Fox Run has a revenue of €1,250k.", arguments="columns := ['revenue_meur']")["revenue_meur"])
        == "1.25"
    )
