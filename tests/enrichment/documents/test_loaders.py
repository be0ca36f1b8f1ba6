"""thor_documents."""

import datetime

import docx
import duckdb
import pytest
from fpdf import FPDF

SENTENCE = "The winemaker of Fox Run is René Voss."


def pdf_with(text, path):
    pdf = FPDF()
    pdf.add_page()
    pdf.set_font("helvetica")
    pdf.multi_cell(170, text=text)
    pdf.output(path)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "deep").mkdir()
    for encoding in ("utf-8-sig", "utf-16", "cp1252"):
        (tmp_path / f"{encoding}.txt").write_text(SENTENCE, encoding)
    (tmp_path / "deep/note.md").write_text(SENTENCE.replace("Fox Run", "**Fox Run**"), "utf-8")
    (tmp_path / "page.HTML").write_text(f"<html><style>p {{}}</style><p>{SENTENCE.replace('é', '&eacute;')}</p></html>")
    pdf_with(SENTENCE, tmp_path / "leaflet.pdf")
    letter = docx.Document()
    letter.add_paragraph(SENTENCE)
    letter.save(tmp_path / "letter.docx")
    return tmp_path


@pytest.mark.parametrize("pattern", ["", "/**"])
def test_every_kind_of_file_gives_its_text(con, folder, pattern):
    found = con.execute("FROM thor_documents(?)", [f"{folder}{pattern}"]).to_arrow_table()
    assert found.column_names == ["path", "name", "modified", "text"]
    assert found["text"].to_pylist() == [SENTENCE] * 7
    assert {"note", "leaflet"} < set(found["name"].to_pylist())
    assert all(isinstance(moment, datetime.datetime) for moment in found["modified"].to_pylist())


def test_it_feeds_thor_enrich(con, folder, vineyards, enrich):
    con.execute(f"CREATE VIEW files AS FROM thor_documents('{folder}/*.pdf')")
    assert enrich("'estates', 'files', as_of := 'modified'")["Fox Run"]["winemaker"] == "René Voss"


def test_a_word_table_keeps_each_label_beside_its_value(con, tmp_path):
    letter = docx.Document()
    letter.add_heading("Fox Run")
    label, value = letter.add_table(1, 2).rows[0].cells
    label.text, value.text = "Grape", "Merlot"
    letter.save(tmp_path / "form.docx")
    assert con.execute("SELECT text FROM thor_documents(?)", [str(tmp_path)]).fetchall() == [
        ("# Fox Run\nGrape: Merlot",)
    ]


def test_damaged_files_scans_and_other_kinds_are_named(con, folder, capfd):
    for name in ("torn.pdf", "torn.docx", "photo.jpg"):
        (folder / name).write_bytes(b"\x00\x01 not a document")
    pdf_with("", folder / "scan.pdf")
    empty = con.execute("SELECT name FROM thor_documents(?) WHERE text IS NULL", [str(folder)]).fetchall()
    assert empty == [("scan",), ("torn",), ("torn",)]
    said = capfd.readouterr().err
    assert all(name in said for name in ("torn.pdf", "torn.docx", "photo.jpg", "scan.pdf. A scan needs OCR"))


def test_no_match_and_no_access_are_errors(con, folder):
    with pytest.raises(duckdb.Error, match=r"No text, Markdown.* matches"):
        con.execute("FROM thor_documents(?)", [f"{folder}/missing/**"])
    con.execute("SET enable_external_access = false")
    with pytest.raises(duckdb.Error, match="enable_external_access"):
        con.execute("FROM thor_documents(?)", [str(folder)])
