import json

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
    "empty": (lambda _: "", "is empty"),
}


def saved(folder, name, text, encoding="utf-8"):
    (folder / name).write_bytes(text.encode(encoding))
    return folder / name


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
        gemsql.train(shop, saved(tmp_path, "l.csv", change((example / "products.csv").read_text())), "r")


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_other_encodings_name_the_cause(shop, tmp_path, encoding):
    with pytest.raises(gemsql.GemsqlError, match="not UTF-8"):
        gemsql.train(shop, saved(tmp_path, "l.csv", "id,name\n1,café\n", encoding), "r")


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
    assert lesson(shop, "l", shop.sql(str(refusal.value).split("with: ")[1])) == lesson(shop)


def test_parquet_patterns_and_txt(shop, lesson, example, tmp_path):
    for part in (0, 1):
        shop.sql(f"FROM r WHERE hash(id) % 2 = {part}").to_parquet(str(tmp_path / f"r{part}.parquet"))
    left = saved(tmp_path, "l.txt", (example / "products.csv").read_text())
    assert lesson(shop, left, str(tmp_path / "r*.parquet")) == lesson(shop)
