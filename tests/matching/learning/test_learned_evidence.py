"""What training learns beyond the overlap of tokens, and what it reports."""

import random

import numpy as np
import pyarrow as pa
import shops

import gemsql
from gemsql.matching.compare.features import compare
from gemsql.matching.compare.field_links import align
from gemsql.matching.compare.missing_words import learn_telling
from gemsql.matching.learning.columns import learn_corpus
from gemsql.records.leaves import rows_of
from gemsql.training import train


def paired(left, right):
    corpus = learn_corpus([rows_of(pa.array(rows)) for rows in (left, right)])
    return corpus, *corpus.record_of


def feature(name, corpus, comparison, a, b):
    features = compare(comparison, corpus.encoded, corpus.encoded, a, b)
    return features[:, comparison.names.index(name)]


def test_a_word_that_matches_always_share_is_more_telling_than_one_that_they_drop():
    rng = random.Random(0)
    names = [shops.shop(rng)["name"] for _ in range(60)]
    left = [{"name": name + [" upgrade", " bargain", ""][n % 3]} for n, name in enumerate(names)]
    right = [{"name": row["name"].replace(" bargain", "")} for row in left]
    corpus, a, b = paired(left, [*right, {"name": names[0]}])
    comparison = align(corpus, a, b[:60])._replace(telling=learn_telling(corpus.encoded, a, b[:60], np.ones(60)))
    upgrade, bargain, nothing = feature("most_telling_only_a", corpus, comparison, a[:3], b[[60, 1, 2]])
    assert upgrade > 5 * bargain > nothing == 0


def test_two_coordinates_give_one_distance():
    random = np.random.default_rng(0)
    here = random.uniform((40, -80), (41, -79), (50, 2))
    there = here + random.normal(0, 1e-4, here.shape)
    # One place moves east, which its latitude does not show.
    there[0] = here[0] + (0, 0.01)
    left, right = [{"north": y, "east": x} for y, x in here], [{"position": f"{y:.6f}; {x:.6f}"} for y, x in there]
    corpus, a, b = paired(left, right)
    distances = feature("distance", corpus, align(corpus, a, b), a, b)
    assert distances[0] > distances[1:].max() + 0.2


def test_reversed_labels_get_a_notice_and_no_flattering_report(con, capsys):
    con.execute("UPDATE labels SET label = 1 - label")
    report = gemsql.train(con, "l", "r", labels="labels", name="reversed", recipe="instant")
    assert "Check that 1 means a match" in capsys.readouterr().err
    found = con.execute("SELECT l.id, r.id FROM gem_join('l', 'r', model := 'reversed')").fetchall()
    wanted = set(con.execute("SELECT left_id, right_id FROM labels WHERE label = 1").fetchall())
    assert report.join_f1 <= shops.f1(wanted & set(found), wanted) + 0.1 < 0.9


def test_labels_chosen_for_being_hard_do_not_lower_the_threshold():
    hard, is_match = np.full(40, 0.45), np.arange(40) % 2 == 0
    assert train._threshold(hard, is_match) == 0.5
    among_easy = np.append(hard, np.zeros(400)), np.append(is_match, np.zeros(400, bool))
    assert train._threshold(*among_easy) == 0.33
