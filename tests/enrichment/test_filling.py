"""Documents that disagree, dates, and the user's decisions."""

import duckdb
import pytest

OLD, NEW = (
    ("2019-05-01", "The winemaker of Fox Run is Ida Voss."),
    ("2024-02-01", "The winemaker of Fox Run is Tom Reyes."),
)


def test_documents_that_disagree_leave_the_cell_null(vineyards, capfd):
    assert vineyards(OLD, NEW)["winemaker"] is None
    assert "Documents disagree on 1 cell" in (said := capfd.readouterr().err)
    assert "thor_extract" in said
    assert vineyards(OLD, OLD[1].upper(), "Winemaker: Ida Voss")["winemaker"].title() == "Ida Voss"


def test_the_newest_statement_wins(vineyards):
    silent, undated = ("2025-01-01", "Fox Run grows Merlot."), "The winemaker of Fox Run is Lena Marsh."
    for notes in ((OLD, NEW, silent, undated), (undated, silent, NEW, OLD)):
        assert vineyards(*notes, arguments="as_of := 'written'")["winemaker"] == "Tom Reyes"
    assert vineyards(OLD, (OLD[0], NEW[1]), arguments="as_of := 'written'")["winemaker"] is None


def test_a_newer_document_can_take_a_value_back(vineyards):
    later = ("2024-02-01", "Ida Voss is no longer the winemaker of Fox Run.")
    assert vineyards(OLD, later, arguments="as_of := 'written'")["winemaker"] is None
    assert vineyards(("2025-01-01", OLD[1]), later, arguments="as_of := 'written'")["winemaker"] == "Ida Voss"


def test_dates_may_be_text_but_not_ambiguous(con, vineyards):
    con.execute("ALTER TABLE notes ALTER written TYPE VARCHAR")
    assert vineyards(("3 May 2025", OLD[1]), NEW, arguments="as_of := 'written'")["winemaker"] == "Ida Voss"
    with pytest.raises(duckdb.Error, match="two readings"):
        vineyards(("03/05/2025", OLD[1]), arguments="as_of := 'written'")


@pytest.fixture
def decide(con, vineyards):
    def run(rows, *notes):
        con.execute(f"CREATE OR REPLACE TABLE verdicts AS FROM (VALUES {rows}) t(subject, column_name, value, label)")
        return vineyards(*notes, arguments="decisions := 'verdicts'")

    return run


def test_decisions_are_obeyed(decide):
    assert decide("('Fox Run', 'winemaker', 'Vera Lantos', true)", OLD)["winemaker"] == "Vera Lantos"
    assert decide("('Fox Run', 'WINEMAKER', 'ida voss', 'no')", OLD)["winemaker"] is None
    assert decide("('Fox Run', 'winemaker', 'Ida Voss', 0)", OLD, NEW)["winemaker"] == "Tom Reyes"


def test_decisions_are_learned_from(con, decide):
    refused = "('Stone Gate', 'grape', 'Gamay', 0), ('Windfall', 'grape', 'Gamay', 0)"
    assert decide("('Windfall', 'grape', 'Gamay', NULL)", "Fox Run's grape is Gamay.")["grape"] == "Gamay"
    assert decide(refused, "Fox Run's grape is Gamay.")["grape"] is None
    decide("('Stone Gate', 'grape', 'Zweigelt', 1)", "Fox Run's grape is Zweigelt.")
    query = (
        "SELECT nearest_seed FROM thor_extract('estates', 'notes', decisions := 'verdicts') WHERE value = 'Zweigelt'"
    )
    assert con.sql(query).fetchall() == [("Zweigelt",)]


def test_a_decision_changes_no_filled_cell_and_one_about_no_row_is_passed_over(con, decide, capfd):
    decide("('Windfall', 'grape', 'Gamay', 1), ('Gone', 'grape', 'Gamay', 1)", OLD)
    assert "no such subject, such as 'Gone'" in capfd.readouterr().err
    query = "SELECT grape FROM thor_enrich('estates', 'notes', decisions := 'verdicts') WHERE estate = 'Windfall'"
    assert con.sql(query).fetchall() == [("Malbec",)]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("('Fox Run', 'grape', 'Gamay', 1), ('Fox Run', 'grape', 'gamay', 0)", "both right and wrong"),
        ("('Fox Run', 'grape', 'Gamay', 1), ('Fox Run', 'grape', 'Syrah', 1)", "holds one value"),
        ("('Fox Run', 'grape', 'Gamay', 'maybe')", "the label 'maybe'"),
        ("('Fox Run', 'colour', 'red', 1)", "no column 'colour'"),
    ],
)
def test_bad_decisions_name_the_fix(decide, rows, message):
    with pytest.raises(duckdb.Error, match=message):
        decide(rows, OLD)
