"""`method := 'paper'` on a tiny spaCy pipeline, with spaczz as the oracle."""

import difflib
import sys

import duckdb
import numpy as np
import pyarrow as pa
import pytest
import spacy
from spaczz.matcher import SimilarityMatcher

from gemsql.enrichment import Options, learn

# Each word's direction, in degrees.
ANGLES = {"lungs": 0, "liver": 20, "kidney": 40, "fever": 120, "chills": 135, "pain": 150, "chest": 100, "table": 260}


@pytest.fixture(scope="module")
def nlp(tmp_path_factory):
    nlp = spacy.blank("en")
    for word, angle in ANGLES.items():
        nlp.vocab.set_vector(word, np.array([np.cos(np.radians(angle)), np.sin(np.radians(angle))], "f"))
    ruler = nlp.add_pipe("attribute_ruler")
    ruler.add([[{"LOWER": {"IN": list(ANGLES)}}]], {"POS": "NOUN"})
    folder = tmp_path_factory.mktemp("spacy")
    nlp.to_disk(folder)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GEMSQL_SPACY_MODEL", str(folder))
        yield nlp


def extractor(tau, text="x"):
    table = pa.table({"illness": ["Flu"], "organ": ["lungs"], "symptoms": [["fever", "chest pain"]]})
    documents = pa.table({"illness": ["Flu"], "text": [text]})
    return learn(table, documents, options=Options(method="paper", threshold=tau)), documents


@pytest.mark.filterwarnings("ignore:.*W008")
@pytest.mark.parametrize("tau", [0.5, 0.8, 0.9, 0.97])
def test_matches_what_spaczz_matches(nlp, tau):
    def spaczz_matches(patterns, word):
        matcher = SimilarityMatcher(nlp.vocab, min_r=round(tau * 100), flex=0)
        matcher.add("concept", [nlp(pattern) for pattern in patterns])
        return bool(matcher(nlp(word)))

    table = pa.table({"illness": ["Flu"], "organ": ["lungs"], "symptoms": [["fever", "chills"]]})
    matcher = learn(table, pa.table({"text": ["x"]}), options=Options(method="paper", threshold=tau)).finder
    matches = matcher.match(matcher.embed(list(ANGLES)))
    for column, seeds in ((1, ["lungs"]), (2, ["fever", "chills"])):
        expanded = [word for word in ANGLES if spaczz_matches(seeds, word)]
        assert matches[:, column].tolist() == [spaczz_matches(expanded, word) for word in ANGLES]


def test_expansion_reaches_a_word_that_no_seed_is_near(nlp):
    found = {}
    for tau in (0.9, 0.97):
        paper, documents = extractor(tau, "It harms the kidney on the table.")
        found[tau] = paper.extract(documents)["value"].to_pylist()
    assert found == {0.9: ["kidney"], 0.97: []}


def test_the_score_is_the_mean_of_three_similarities(nlp):
    paper, documents = extractor(0.9, "It harms the liver.")
    [found] = paper.extract(documents).to_pylist()
    gestalt = difflib.SequenceMatcher(None, "liver", "lungs").ratio()
    assert (found["column_name"], found["nearest_seed"]) == ("organ", "lungs")
    assert found["score"] == pytest.approx((nlp("liver").similarity(nlp("lungs")) + 0 + gestalt) / 3, abs=1e-4)


def test_through_sql(nlp, enrich, write):
    write("Bronchitis", "🤒 It harms the liver and brings chills.", "Nothing here.")
    row = enrich("'illnesses', 'articles', method := 'paper'")["Bronchitis"]
    assert (row["organ"], row["symptoms"]) == ("liver", ["chills"])


def test_a_noun_phrase_gives_its_best_subphrase_with_its_modifiers(nlp, monkeypatch):
    from gemsql.enrichment.finders import paper as module

    words = ["severe", "chest", "pain", "on", "the", "table"]
    parse = {"heads": [2, 2, 2, 2, 5, 3], "deps": ["amod", "compound", "ROOT", "prep", "det", "pobj"]}
    doc = spacy.tokens.Doc(nlp.vocab, words, pos=["ADJ", "NOUN", "NOUN", "ADP", "DET", "NOUN"], **parse)
    paper, documents = extractor(0.9, " ".join(words))
    monkeypatch.setattr(type(module.pipeline(paper.finder._pipeline)), "pipe", lambda *_, **__: [doc])
    [found] = paper.extract(documents).to_pylist()
    assert (found["value"], found["nearest_seed"], found["score"]) == ("severe chest pain", "chest pain", 1.0)


def test_without_a_spacy_model_the_error_gives_the_command(con, monkeypatch):
    monkeypatch.setenv("GEMSQL_SPACY_MODEL", "no_such_model")
    with pytest.raises(duckdb.Error, match="python -m spacy download en_core_web_md"):
        con.execute("FROM thor_enrich('illnesses', 'articles', method := 'paper')")


def test_without_spacy_the_error_names_the_extra(con, monkeypatch):
    monkeypatch.setenv("GEMSQL_SPACY_MODEL", "never_loaded")
    monkeypatch.setitem(sys.modules, "spacy", None)
    with pytest.raises(duckdb.Error, match=r"extra \[paper\]"):
        con.execute("FROM thor_enrich('illnesses', 'articles', method := 'paper')")
