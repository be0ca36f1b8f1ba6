"""Columns that have no value yet."""

import pyarrow as pa

from gemsql.enrichment import Options, fill, learn
from gemsql.enrichment.finders import lesson, teaching
from gemsql.enrichment.finders.reader import Reader

NOTE = "Fox Run lies in Tokaj. Its winemaker is Vera Lantos. It was planted in 1987 and covers 120,000 m²."


def test_an_empty_table_is_filled_from_its_names(con, vineyards):
    con.execute("""CREATE OR REPLACE TABLE estates AS SELECT 'Fox Run' AS estate, NULL AS winemaker,
        NULL::INT AS year_planted, NULL::DOUBLE AS area_ha, NULL AS telephone""")
    row = vineyards(NOTE, arguments="columns := ['winemaker', 'year_planted', 'area_ha', 'telephone']")
    assert list(row.values()) == ["Fox Run", "Vera Lantos", 1987, 12, None]


def test_a_description_comes_before_a_comment_and_that_before_the_name(con, vineyards):
    con.execute("ALTER TABLE estates DROP winemaker; ALTER TABLE estates ADD c7 VARCHAR")
    con.execute("COMMENT ON COLUMN estates.c7 IS 'The winemaker'")
    assert vineyards(NOTE)["c7"] == "Vera Lantos"
    assert vineyards(NOTE, arguments="descriptions := MAP {'C7': 'When was it planted?'}")["c7"] == "1987"


def test_a_list_gets_every_item(con, vineyards):
    con.execute("ALTER TABLE estates ADD export_countries VARCHAR[]")
    row = vineyards("Fox Run exports to Japan, Denmark and Brazil.")
    assert set(row["export_countries"]) == {"Japan", "Denmark", "Brazil"}


def test_in_a_large_job_the_reader_teaches_the_fast_stage(monkeypatch):
    monkeypatch.setattr(lesson, "MOST_QUESTIONS", 50)
    monkeypatch.setattr(teaching, "TEACHING_WINDOWS", 25)
    read, asked = Reader.read, []
    monkeypatch.setattr(
        Reader, "read", lambda self, prose, spans, *more: asked.extend(spans) or read(self, prose, spans, *more)
    )
    firsts, lasts = (
        ["Ida", "Tom", "Lena", "Omar", "Vera", "Paul", "Nina", "Karl"],
        ["Voss", "Reyes", "Marsh", "Pike", "Lantos"],
    )
    names = [f"{first} {last}{end}" for first in firsts for last in lasts for end in ("", "ley", "ton")]
    table = pa.table({"estate": [f"E{at}" for at in range(120)], "winemaker": pa.nulls(120, pa.string())})
    documents = pa.table(
        {"estate": table["estate"], "text": [f"A sunny slope. The winemaker is {name}." for name in names]}
    )
    extractor = learn(table, documents, options=Options())
    filled = fill(table, extractor.extract(documents), extractor.layout)["winemaker"].to_pylist()
    assert filled == names
    assert len(asked) < 30
