import json
from html.parser import HTMLParser

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binomtest

import gemsql
from gemsql.evaluation.differences import Record, side_by_side
from gemsql.evaluation.measures import wilson
from gemsql.evaluation.printable import printable

# Wrong on purpose, so that there are mistakes of both kinds, and matches that the gate loses.
NOISY = "SELECT l.id AS left_id, r.id AS right_id, hash(l.id, r.id) % 2 = 0 AS label FROM l, r WHERE l.id <= 40"


def test_counts_are_those_of_gem_match(trained_shop):
    result = gemsql.evaluate(trained_shop, "l", "r", labels=trained_shop.sql(NOISY), threshold=0.3)
    expected = trained_shop.sql(
        f"""SELECT count_if(is_match AND label), count_if(is_match AND NOT label), count_if(label AND NOT is_match),
            count_if(label AND stage = 'gate')
        FROM (SELECT label, gem_match(l, r, threshold := 0.3) AS is_match, gem_explain(l, r).stage AS stage
              FROM ({NOISY}) JOIN l ON l.id = left_id JOIN r ON r.id = right_id)"""
    ).fetchall()[0]
    found, wrong, missed, _ = expected
    assert (result.found, result.wrong, result.missed, result.gate_lost) == expected
    assert min(expected) > 0
    assert result.precision.value == found / (found + wrong)
    assert result.recall.value == found / (found + missed)
    assert result.f1.value == pytest.approx(2 * found / (2 * found + wrong + missed))
    false_scores = [mistake.score for mistake in result.mistakes if not mistake.is_match]
    assert false_scores == sorted(result.scores[~result.is_match], reverse=True)[:10]
    assert json.loads(json.dumps(result.as_dict()))["pairs"] == 40 * 63


def test_sides_may_be_swapped(trained_shop):
    swapped = trained_shop.sql("SELECT right_id AS left_id, left_id AS right_id, label FROM labels")
    straight = gemsql.evaluate(trained_shop, "l", "r", labels="labels")
    assert sorted(gemsql.evaluate(trained_shop, "r", "l", labels=swapped).scores) == sorted(straight.scores)
    assert "trained on 84 labels" in str(straight)


def test_what_no_pair_measures_is_not_called_zero(trained_shop):
    result = gemsql.evaluate(
        trained_shop, "l", "r", labels=trained_shop.sql("FROM labels WHERE label = 0"), threshold=1
    )
    assert (result.precision, result.recall, result.f1) == (None, None, None)
    assert "not measured" in str(result)
    assert "no pair counts" in result.to_html()


@pytest.mark.parametrize(
    ("given", "message"),
    [({"threshold": 0}, "above 0"), ({"model": "other"}, "no model 'other'"), ({"labels": None}, "no labels")],
)
def test_bad_arguments(trained_shop, given, message):
    with pytest.raises(gemsql.GemsqlError, match=message):
        gemsql.evaluate(trained_shop, "l", "r", **{"labels": "labels"} | given)


def test_record_text_in_the_page_stays_text(trained_shop):
    markup = '</td><script>alert("$model")</script><img src=x>'
    left = trained_shop.sql(f"SELECT *, '{markup}' AS \"<b>note\" FROM l")
    tags, text, parser = set(), [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.update([tag, *dict(attributes)])
    parser.handle_data = text.append
    parser.feed(gemsql.evaluate(trained_shop, left, "r", labels=trained_shop.sql(NOISY)).to_html())
    assert {"svg", "polyline", "rect", "mark"} <= tags
    assert not {"script", "img", "b", "link", "src", "href"} & tags
    assert f"<b>note{markup}" in "".join(text)


@settings(max_examples=50)
@given(st.integers(0, 300), st.integers(1, 300))
def test_intervals_are_wilsons(successes, failures):
    for hits in (successes, successes + failures):
        ours, theirs = (
            wilson(hits, successes + failures),
            binomtest(hits, successes + failures).proportion_ci(method="wilson"),
        )
        assert (ours.low, ours.high) == pytest.approx(theirs, abs=1e-6)
        assert 0 <= ours.low <= ours.value <= ours.high <= 1


def test_only_what_differs_is_marked():
    left = Record("1", {"brand": "Tarnwick", "Name": "Trail backpack 28"})
    right = Record("2", {"name": "TRAIL backpak 45", "title": "by Tarnwyck"})
    marked = [
        [(cell.name, [text for text, differs in cell.pieces if differs]) for cell in line]
        for line in side_by_side(left, right)
    ]
    assert marked == [[("Name", ["c", "28"]), ("name", ["backpak", "45"])], [("brand", ["i"]), ("title", ["by", "y"])]]


@settings(max_examples=100)
@given(st.text(max_size=30), st.text(max_size=30))
def test_marking_keeps_the_text_and_spares_equal_records(text, other):
    ((shown, _),) = side_by_side(Record("1", {"a": text}), Record("2", {"a": other}))
    assert "".join(piece for piece, _ in shown.pieces) == printable(text)
    ((same, _),) = side_by_side(Record("1", {"a": text}), Record("2", {"a": text}))
    assert not any(differs for _, differs in same.pieces)
