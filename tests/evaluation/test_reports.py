"""The reports without labels, in a real browser."""

import shutil

import pyarrow as pa
import pytest
from playwright.sync_api import sync_playwright
from worlds import People, generate

import gemsql
from gemsql.evaluation import fill_review, review

MARKUP = '<img src="x.png" onerror="document.title = 1">'


@pytest.fixture(scope="module")
def opened():
    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("needs Chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)

        def open_page(path):
            page, fetched = browser.new_page(viewport={"width": 800, "height": 600}), []
            page.on("request", lambda request: fetched.append(request.url))
            page.goto(path.as_uri())
            assert fetched == [path.as_uri()] and not page.locator("img, script").count()
            assert page.evaluate("document.documentElement.scrollWidth") <= 800
            return page

        yield open_page


@pytest.mark.parametrize("is_one_table", [True, False])
def test_a_matching_report_has_every_part_and_shows_markup_as_text(opened, tmp_path, monkeypatch, is_one_table):
    monkeypatch.setattr(review, "DOUBTFUL", (0.001, 0.9999))
    task = generate(
        5, family=People, is_one_table=is_one_table, rows=400, noise=2, overlap=0.7, ratio=1, duplicates="some"
    )
    tables = [own.append_column(MARKUP, [[f"{MARKUP}{n % 2}" for n in range(len(own))]]) for own in task.tables]
    result = (gemsql.dedupe if is_one_table else gemsql.join)(*tables, report=tmp_path / "report.html")
    page = opened(tmp_path / "report.html")
    headings = ["Columns", "Scores and sizes", "Most doubtful", "Largest clusters", "Unmatched rows"]
    assert page.locator("h2").all_inner_texts() == headings
    assert (
        page.locator("svg rect").count() > 2
        and page.locator(".card mark").count()
        and page.locator(".card .for").count()
    )
    assert MARKUP in page.locator(".card").first.inner_text() and "person name" in page.inner_text("body")
    counted = (
        len(result["cluster_id"].unique())
        if is_one_table
        else len(
            result.select(range(tables[0].num_columns))
            .group_by(result.column_names[: tables[0].num_columns])
            .aggregate([])
        )
    )
    assert int(page.locator(".figures strong").first.inner_text()) == pytest.approx(counted, abs=3 * (not is_one_table))


def test_a_doubtful_value_is_marked_in_its_sentence(opened, tmp_path, monkeypatch):
    monkeypatch.setattr(fill_review, "SURE_SCORE", 1.1)
    table = pa.table({"firm": ["Alder Mill", "Fox Run Cider"], "town": pa.nulls(2, pa.string())})
    documents = pa.table(
        {"firm": ["Alder Mill"], "text": ["<p>Alder Mill is based in <b>Kendal</b> &amp; thrives.</p>"]}
    )
    gemsql.enrich(table, documents, report=tmp_path / "report.html")
    page = opened(tmp_path / "report.html")
    assert page.locator("td mark").all_inner_texts() == ["Kendal"]
    assert "Alder Mill is based in Kendal & thrives." in page.inner_text("body") and "50%" in page.inner_text("body")


def test_a_report_stays_small_however_wide_and_long_the_values(tmp_path, monkeypatch):
    monkeypatch.setattr(review, "DOUBTFUL", (0, 1))
    columns = {
        f"c{c}": [" ".join(f"<é{(n // 2 * 7 + c + w) % 997}&{n % 2}" for w in range(60)) for n in range(60)]
        for c in range(32)
    }
    gemsql.dedupe(pa.table(columns), report=tmp_path / "report.html")
    assert 500_000 < (tmp_path / "report.html").stat().st_size < 5_000_000
