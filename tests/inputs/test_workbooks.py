"""Excel files, in and out."""

import datetime as dt

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gemsql
from gemsql.cli.workbook import write_workbook
from gemsql.inputs.tables import read_table

HEADER = ["id", "name", "zip", "born", "paid"]
ROWS = [[1, "Ann Lee", "00501", dt.date(1980, 3, 7), 1.5], [2, "Bo Tan", "10002", dt.date(1975, 12, 31), None]]
CLEAN = [dict(zip(HEADER, row, strict=True)) for row in ROWS]


@pytest.fixture(scope="module")
def con():
    return gemsql.connect()


def saved(path, rows, **sheets):
    book = openpyxl.Workbook()
    for sheet, own in [(book.active, rows), *((book.create_sheet(name), own) for name, own in sheets.items())]:
        for row in own:
            sheet.append(row)
    book.save(path)
    return str(path)


def read(con, path):
    return read_table(con, path, "table").rows.to_pylist()


@pytest.mark.parametrize(
    "rows",
    [
        [HEADER, *ROWS],
        [["Customers"], ["Exported", dt.date(2026, 1, 1)], [], HEADER, [], ROWS[0], [" "], ROWS[1], []],
        [[], *([None, None, *row] for row in (HEADER, *ROWS))],
        [[f" {name}\n" for name in HEADER], *ROWS],
    ],
    ids=["clean", "title and empty rows", "margins", "spaces"],
)
def test_a_sheet_as_people_save_it_reads_as_the_clean_one(con, tmp_path, rows):
    assert read(con, saved(tmp_path / "a.xlsx", rows, Empty=[])) == CLEAN


def test_zeros_that_a_number_format_shows_are_kept(con, tmp_path):
    book = openpyxl.load_workbook(path := saved(tmp_path / "a.xlsx", [HEADER, *ROWS]))
    for cell in book.active["C"][1:]:
        cell.value, cell.number_format = int(cell.value), "00000"
    book.save(path)
    assert read(con, path) == CLEAN


def test_several_sheets_are_named_and_one_can_be_chosen(con, tmp_path):
    path = saved(tmp_path / "a.xlsx", [["note"], ["see Orders"]], Orders=[HEADER, *ROWS])
    with pytest.raises(gemsql.GemsqlError, match=r"several sheets: Sheet, Orders.*a\.xlsx#Sheet"):
        read(con, path)
    with pytest.raises(gemsql.GemsqlError, match=r"no sheet 'Order'\. It has: Sheet, Orders"):
        read(con, f"{path}#Order")
    assert read(con, f"{path}#orders") == CLEAN
    assert con.sql(f"SELECT zip FROM gem_dedupe('{path}#Orders')").fetchall() == [("00501",), ("10002",)]


def test_a_query_reads_a_file_as_it_is_now(con, tmp_path):
    for rows in (ROWS, ROWS[:1]):
        assert len(con.sql(f"FROM gem_sheet('{saved(tmp_path / 'a.xlsx', [HEADER, *rows])}')").fetchall()) == len(rows)


@pytest.mark.parametrize(("rows", "message"), [([], "is empty"), ([[1, 2.5], [2, 3.5]], "has no header")])
def test_a_sheet_without_a_table_is_refused(con, tmp_path, rows, message):
    with pytest.raises(gemsql.GemsqlError, match=message):
        read(con, saved(tmp_path / "a.xlsx", rows))


def test_what_is_no_workbook_or_too_large_is_refused(con, tmp_path):
    (tmp_path / "a.xlsx").write_text("id,name\n1,Ann\n")
    with pytest.raises(gemsql.GemsqlError, match="not an Excel workbook"):
        read(con, tmp_path / "a.xlsx")
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD900000"] = "far"
    book.save(tmp_path / "b.xlsx")
    with pytest.raises(gemsql.GemsqlError, match="reaches XFD900000"):
        read(con, tmp_path / "b.xlsx")


TRICKY = st.sampled_from(["=1+1", "007", "#N/A", "http://a.example", "<r>x</r>", "1e5", "_x0041_", "TRUE", "{=A1}"])


@settings(max_examples=15)
@given(st.lists(TRICKY | st.text(st.characters(exclude_categories=["C", "Z"]), min_size=1), min_size=1, max_size=9))
def test_text_that_we_write_stays_text(con, tmp_path_factory, texts):
    path = tmp_path_factory.mktemp("out") / "a.xlsx"
    write_workbook(con.sql('SELECT unnest(?::VARCHAR[]) AS "=text"', params=[texts]), path)
    assert {cell.data_type for (cell,) in openpyxl.load_workbook(path).active} == {"s"}
    assert read(con, path) == [{"=text": text} for text in texts]


def test_what_excel_cannot_hold_exactly_is_written_as_text_or_refused(con, tmp_path):
    values = (
        "9007199254740993 AS big, DATE '1850-01-02' AS old, DATE '2020-01-02' AS day, 2.50 AS price, [1, 2] AS list"
    )
    write_workbook(con.sql(f"SELECT {values}"), tmp_path / "a.xlsx")
    assert list(read(con, tmp_path / "a.xlsx")[0].values()) == [
        "9007199254740993",
        "1850-01-02",
        dt.date(2020, 1, 2),
        2.5,
        "[1, 2]",
    ]
    with pytest.raises(gemsql.GemsqlError, match="one of 'long' has more"):
        write_workbook(con.sql("SELECT repeat('x', 40000) AS long"), tmp_path / "b.xlsx")
