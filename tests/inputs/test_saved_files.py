import json

import duckdb
import pytest

import gemsql

SAME = {
    "semicolons": lambda text: text.replace(",", ";"),
    "tabs": lambda text: text.replace(",", "\t"),
    "byte-order mark and CRLF": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "empty rows": lambda text: text.replace("\n", "\n\n" + "," * text.split("\n")[0].count(",") + "\n", 3),
    "title": lambda text: "Exported on Monday\n\n" + text,
    "upper-case header": lambda text: text.split("\n")[0].upper() + text[text.index("\n") :],
    "trailing delimiters": lambda text: text.replace("\n", ",,,,,,,\n"),
}
REFUSED = {
    "padded title": (lambda text: "Catalog,,,,,,\n" + text, "does not start with a header"),
    "no header": (lambda text: text.split("\n", 1)[1], "does not start with a header"),
    "note below": (lambda text: text + "63 products\n", "different numbers of fields"),
    "narrow header": (lambda _: "id,name\n1,a\n2,b,x\n3,c,y\n", "line 3 would be taken for the header"),
    "mixed line ends": (lambda text: text.replace("\n", "\r\n", 5), "mixed line endings"),
    "fence": (lambda text: f"```csv\n{text}```\n", "Markdown code fence"),
    "fence in a reply": (lambda text: f"Here it is:\n\n~~~\n{text}~~~\n", "Markdown code fence"),
    "empty": (lambda _: "", "is empty"),
}


def saved(folder, name, text, encoding="utf-8"):
    (folder / name).write_bytes(text.encode(encoding))
    return folder / name


def refusal_in_sql(con, file):
    with pytest.raises(duckdb.Error, match="GemsqlError") as refusal:
        con.execute(f"FROM gem_join('{file}', 'r')").fetchall()
    assert str(refusal.value).count("\n") < 5
    return str(refusal.value)


@pytest.mark.parametrize("form", SAME)
def test_files_as_people_save_them(shop, lesson, example, tmp_path, form):
    left, labels = (
        saved(tmp_path, name, SAME[form]((example / name).read_text())) for name in ("products.csv", "labels.csv")
    )
    assert lesson(shop, left, "r", labels) == lesson(shop)


@pytest.mark.parametrize("form", REFUSED)
def test_misread_files_name_the_cause(shop, example, tmp_path, form):
    change, cause = REFUSED[form]
    with pytest.raises(gemsql.GemsqlError, match=cause):
        gemsql.train(shop, file := saved(tmp_path, "l.csv", change((example / "products.csv").read_text())), "r")
    assert cause in refusal_in_sql(shop, file)


@pytest.mark.parametrize("text", ["", " \n", "[]", "{}", "null", '{"data": []}'])
def test_json_with_no_records_is_refused(shop, tmp_path, text):
    with pytest.raises(gemsql.GemsqlError, match="holds no records"):
        gemsql.train(shop, "l", file := saved(tmp_path, "r.json", text))
    assert "holds no records" in refusal_in_sql(shop, file)


def test_a_file_is_checked_again_once_mended(shop, tmp_path):
    # Past the lines that DuckDB samples.
    text = "id,name\n" + "1,a\n" * 30_000 + "2,café\n"
    assert "not UTF-8" in refusal_in_sql(shop, file := saved(tmp_path, "l.csv", text, "cp1252"))
    saved(tmp_path, "l.csv", "id,name\n2,café\n")
    assert shop.execute(f"SELECT name FROM gem_dedupe('{file}')").fetchall() == [("café",)]


def test_a_connection_without_file_access_learns_nothing_of_a_file(shop, tmp_path):
    shop.execute("SET enable_external_access = false")
    with pytest.raises(duckdb.PermissionException):
        shop.execute(f"FROM gem_dedupe('{saved(tmp_path, 'l.csv', 'name\ncafé\n', 'cp1252')}')")


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_other_encodings_name_the_cause(shop, tmp_path, encoding):
    with pytest.raises(gemsql.GemsqlError, match="not UTF-8"):
        gemsql.train(shop, file := saved(tmp_path, "l.csv", "id,name\n1,café\n", encoding), "r")
    assert "not UTF-8" in refusal_in_sql(shop, file)


def test_decimal_commas_get_a_notice_whose_fix_works(shop, lesson, example, tmp_path, capsys):
    text = shop.sql("SELECT * REPLACE (replace(price::VARCHAR, '.', ',') AS price) FROM l")
    text.to_csv(str(tmp_path / "l.csv"), sep=";")
    lesson(shop, tmp_path / "l.csv")
    fix = capsys.readouterr().err.split("read it with ")[1].rstrip(".\n")
    assert lesson(shop, shop.sql(f"FROM {fix}")) == lesson(shop)


@pytest.mark.parametrize(("before", "after"), [('{"data": ', "}"), ("\ufeff", "")])
def test_json_that_reads_as_one_row_gets_a_fix_that_works(shop, lesson, example, tmp_path, before, after):
    records = json.dumps(json.loads((example / "listings.json").read_text()))
    with pytest.raises(gemsql.GemsqlError, match="reads as one row") as refusal:
        lesson(shop, "l", saved(tmp_path, "r.json", before + records + after))
    assert "reads as one row" in refusal_in_sql(shop, tmp_path / "r.json")
    assert lesson(shop, "l", shop.sql(str(refusal.value).split("with: ")[1])) == lesson(shop)


def test_parquet_patterns_and_txt(shop, lesson, example, tmp_path):
    for part in (0, 1):
        shop.sql(f"FROM r WHERE hash(id) % 2 = {part}").to_parquet(str(tmp_path / f"r{part}.parquet"))
    left = saved(tmp_path, "l.txt", (example / "products.csv").read_text())
    assert lesson(shop, left, str(tmp_path / "r*.parquet")) == lesson(shop)
