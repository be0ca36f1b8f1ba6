"""Matching by meaning. None of these words is among those that its weights were fitted on."""

import duckdb
import huggingface_hub
import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from worlds.cases import generate_case

import gemsql
from gemsql.matching.meaning import neighbours
from gemsql.pretrained import hub, sentence_vectors

WORDINGS = {
    "little puppy": "young dog", "newborn kitten": "baby cat", "playing the violin": "fiddle music",
    "open ocean": "deep sea", "heavy stone": "big rock", "holiday trip": "going on vacation",
    "late autumn": "fall season", "wedding day": "marriage ceremony", "birthday present": "wrapped gift",
    "metal bucket": "tin pail", "strong earthquake": "seismic tremor", "football match": "soccer game",
    "taking a photograph": "camera picture", "poisonous snake": "venomous serpent", "pet rabbit": "tame bunny",
    "final exam": "school test", "rescue helicopter": "chopper aircraft", "sleeping baby": "napping infant",
}  # fmt: skip
GERMAN = {
    "ein junger Hund": "a young dog", "Geige spielen": "playing the violin", "unsere Hochzeit": "our wedding",
    "schweres Erdbeben": "strong earthquake", "giftige Schlange": "poisonous snake", "Brot backen": "making a loaf",
    "ein kleines Geschenk": "a small present", "mündliche Prüfung": "oral exam", "im Herbst": "during autumn",
    "mit dem Hubschrauber fliegen": "going by helicopter",
}  # fmt: skip


def opened(pairs, **options):
    con = gemsql.connect(**options)
    for name, texts in zip("lr", (list(pairs), list(pairs.values())), strict=True):
        con.register(name, pa.table({"id": range(len(texts)), f"{name}_text": texts}))
    return con


def share_right(con, options=""):
    return con.sql(
        f"SELECT count_if(l.id = r.id) / (SELECT count(*) FROM l) FROM gem_join('l', 'r'{options})"
    ).fetchall()[0][0]


@pytest.fixture
def offline(monkeypatch):
    def refuse(*_, **__):
        raise ConnectionError

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", refuse)
    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", lambda *_, **__: None)
    monkeypatch.setattr(hub, "_announce", hub._announce.__wrapped__)


def test_other_words_for_one_thing_are_found_and_that_is_said(capfd):
    con = opened(WORDINGS)
    assert share_right(con, ", top := 1") > 0.9
    assert "the model of meaning reads l_text, r_text" in capfd.readouterr().err
    assert share_right(con) > 0.6 and not con.sql("FROM gem_join('l', 'r') WHERE l.id <> r.id").fetchall()
    assert share_right(con, ", top := 1, meaning := false") < 0.2


def test_another_language_gets_the_multilingual_model(capfd):
    assert share_right(opened(GERMAN), ", top := 1") > 0.8
    assert "multilingual" in capfd.readouterr().err


def test_order_threads_and_the_cache_change_nothing(monkeypatch):
    query, con = "SELECT l.id, r.id, score FROM gem_join('l', 'r', top := 3) ORDER BY ALL", opened(WORDINGS)
    expected = con.sql(query).fetchall()
    monkeypatch.setattr(sentence_vectors, "transformer", None)
    assert con.sql(f"WITH l AS (FROM main.l ORDER BY id DESC) {query}").fetchall() == expected
    monkeypatch.undo()
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    monkeypatch.setattr(sentence_vectors, "cached_vectors", lambda _: {})
    assert con.sql(query).fetchall() == expected


def test_candidates_stay_within_their_block():
    con = opened(WORDINGS)
    blocks = "WITH a AS (SELECT *, id % 2 AS part FROM l), b AS (SELECT *, id % 2 AS part FROM r)"
    query = "SELECT l.id, r.id FROM gem_join('a', 'b', within := 'part', top := 2, meaning := true)"
    pairs = con.sql(f"{blocks} {query}").fetchall()
    assert all(a % 2 == b % 2 for a, b in pairs) and sum(a == b for a, b in pairs) > 0.9 * len(WORDINGS)


def test_one_table_merges_some_synonyms_and_no_strangers():
    con = opened(WORDINGS)
    con.execute("CREATE TABLE t AS SELECT id, l_text FROM l UNION ALL SELECT id + 100, r_text FROM r")
    links = con.sql("SELECT left_id, right_id FROM gem_links('t', meaning := true) WHERE same_cluster").fetchall()
    assert len(links) >= 3 and all(b == a + 100 for a, b in links)


def test_an_index_finds_rows_by_meaning_also_after_updates(tmp_path):
    con = opened(WORDINGS, models=tmp_path)
    gemsql.index(con, con.sql("FROM r WHERE id > 0"), name="words")
    gemsql.index(con, name="words", add=con.sql("FROM r WHERE id = 0"), remove=[2])
    found = con.sql("SELECT id, gem_search('words', l_text, k := 20) FROM l ORDER BY id").fetchall()
    assert sum(hits[0]["key"] == key for key, hits in found) > 0.8 * len(found) and found[0][1][0]["key"] == 0
    assert all(hit["key"] != 2 for _, hits in found for hit in hits)
    assert con.sql("SELECT gem_search('words', 'little puppy', k := 20)").fetchall() == [found[0][1:]]


def test_a_model_that_cannot_be_had_is_an_error_that_names_the_fix(offline, capfd):
    with pytest.raises(duckdb.Error, match=r"set GEMSQL_MEANING_MODEL .* meaning := false"):
        share_right(opened(WORDINGS))
    assert "(91 MB)" in capfd.readouterr().err


@pytest.mark.parametrize("case", ["strangers", "sister firms", "sparse variants", "distinct addresses"])
def test_people_firms_and_products_download_nothing(offline, case, capfd):
    tables = generate_case(case, 0).tables
    gemsql.join(*tables) if len(tables) == 2 else gemsql.dedupe(*tables)
    assert "meaning" not in capfd.readouterr().err


@settings(max_examples=10)
@given(st.integers(1, 40), st.integers(1, 300), st.booleans())
def test_each_way_of_searching_finds_a_vector_itself(queries, rows, by_graph):
    vectors = sentence_vectors.in_steps(np.random.default_rng(rows).normal(size=(rows, 384)))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(neighbours, "EXACT_PAIRS", 0 if by_graph else 10**9)
        found = neighbours.nearest(vectors[:queries], vectors, 3)
    assert all(row in own for row, own in enumerate(found))
