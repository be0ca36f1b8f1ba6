"""Tags, entities and wrapped lines do no harm."""

import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gemsql.enrichment.documents.markup import readable


@pytest.mark.parametrize(
    ("given_text", "seen"),
    [
        ("<p>Pinot\n   <b>Noir</b>&nbsp;&amp; ros&eacute;</p><!-- Syrah -->", "Pinot Noir & rosé\n"),
        ("<script>var a = 'Syrah';</script><del>Gamay</del><p hidden>Malbec</p>Merlot", "Merlot"),
        ("<table><tr><th>Grape</th><td>Merlot</td></tr></table>", "Grape: Merlot\n"),
        ('<h2>Pests</h2><input type="checkbox" checked>mites', "# Pests\n[x] mites"),
        ("**Grape:** [Merlot](merlot.html)", "Grape: Merlot"),
        ("Write to <ida@example.org> if 3 < 4 & R&D agrees", "Write to <ida@example.org> if 3 < 4 & R&D agrees"),
        ("The main grape is Pinot\nblanc, as before.", "The main grape is Pinot blanc, as before."),
        ("Pests\nmites\nmoths\nleaf rollers", "Pests\nmites\nmoths\nleaf rollers"),
    ],
)
def test_what_a_reader_sees(given_text, seen):
    assert readable(given_text)[0] == seen


@pytest.mark.parametrize("width", [40, 60, 72])
def test_a_wrapped_paragraph_is_one_line(width):
    text = "For years the winemaker here has been Ida Maria Voss, who came to it from the far south of Italy"
    assert readable(textwrap.fill(text, width))[0] == text


PARTS = [
    "<p>",
    "</p>",
    "<b>",
    "</b>",
    "&amp;",
    "&eacute;",
    "<!-- x -->",
    "<!--",
    "**",
    "\n",
    " ",
    "oak",
    "é",
    "<",
    "<td>",
]


@given(st.lists(st.sampled_from(PARTS), max_size=14).map("".join))
def test_every_seen_letter_leads_back_to_its_place(text):
    seen, origins = readable(text)
    for at, character in enumerate(seen):
        start, end = origins.span(at, at + 1) if origins else (at, at + 1)
        assert not character.isalpha() or text[start:end] in (character, "&eacute;")


def test_spans_point_into_the_text_as_given(con, vineyards):
    page = "<!-- grape: Syrah --><p>Fox Run&rsquo;s winemaker is <b>Ren&eacute;</b>\n Voss.</p>"
    row = vineyards(page)
    assert (row["grape"], row["winemaker"]) == (None, "René Voss")
    query = "SELECT span_start, span_end FROM thor_extract('estates', 'notes') WHERE column_name = 'winemaker'"
    assert page[slice(*con.sql(query).fetchall()[0])] == "Ren&eacute;</b>\n Voss"
