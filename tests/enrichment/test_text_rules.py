"""Segmentation, denial and span keys, which need no model."""

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gemsql.enrichment.documents.passages import mentions
from gemsql.enrichment.documents.segmentation import Segmenter
from gemsql.enrichment.finders.quantities import quantities
from gemsql.enrichment.targets.columns import Options, resolve
from gemsql.enrichment.text.denial import is_denied
from gemsql.enrichment.text.tokens import TextTokens, best_disjoint, text_keys

quick = settings(max_examples=100, derandomize=True, deadline=None)
SUBJECTS = ["Acne", "Tuberculosis", "Q fever", "Fever", "Cough", "SKU-10423", "Acoustic neuroma"]


def segment(*texts):
    table, documents = pa.table({"name": SUBJECTS}), pa.table({"text": texts})
    return list(Segmenter(table, resolve(table.schema, documents.schema, Options())).passages(documents))


@pytest.mark.parametrize(
    "runs",
    [
        [("Acoustic neuroma", "Acoustic Neuroma grows. It is benign. "), ("Acne", "Acne harms the skin.")],
        [("Acne", "Acne is common. "), ("Tuberculosis", "Patients with tuberculosis are tired. They sweat.")],
        [("Acne", "Acne is common. "), ("Tuberculosis", "Unlike acne, tuberculosis is contagious.")],
        [("Tuberculosis", "Tuberculosis causes a cough. It also brings fever. Signs include cough and fever.")],
        [("Tuberculosis", "Tuberculossis is spelled wrongly here.")],
        [("Q fever", "A short note. Q fever comes from goats.")],
        [("Acne", "# Acne\nSpots appear. Fever is rare with it.\n"), ("Cough", "# Cough\nIt is loud.")],
        [("SKU-10423", "We stock sku-10423 in red.")],
    ],
)  # fmt: skip
def test_sentences_go_to_the_subject_that_they_are_about(runs):
    assert [(one.subject, one.text) for one in segment("".join(text for _, text in runs))] == runs


@pytest.mark.parametrize("text", ["We stock SKU-10424 in red.", "The couch is soft.", "Nothing to see."])
def test_identifiers_and_short_words_are_not_matched_by_near_spelling(text):
    assert segment(text) == []


def test_a_subject_holds_through_a_long_document_and_no_further():
    text = "Acne is common. " + "It itches a lot. " * 30_000
    passages = segment(text, "It is red.")
    assert {(one.document, one.subject) for one in passages} == {(0, "Acne")}
    assert "".join(one.text for one in passages) == text


@quick
@given(st.lists(st.lists(st.sampled_from([*SUBJECTS, "is", ".", "\n", "#", "bad", "😀"])).map(" ".join), min_size=1))
def test_passages_are_slices_that_do_not_depend_on_other_documents(texts):
    passages = segment(*texts)
    assert all(texts[one.document][one.offset :].startswith(one.text) for one in passages)
    assert passages == [one._replace(document=at) for at, text in enumerate(texts) for one in segment(text)]


@pytest.mark.parametrize(
    ("text", "denied"),
    [
        ("It does not cause fever.", True),
        ("It doesn’t cause cough, rash or fever.", True),
        ("It causes neither cough nor fever.", True),
        ("There is no sign of\nfever.", True),
        ("A cough without fever.", True),
        ("Patients are fever-free.", True),
        ("Unlike flu, fever is not a symptom.", True),
        ("Rash and fever were absent.", True),
        ("It does not cause rash but causes fever.", False),
        ("It does not cause rash. It causes fever.", False),
        ("It causes fever but not rash.", False),
        ("It causes fever and is not a danger.", False),
        ("It causes not only rash but also fever.", False),
        ("Signs include, but are not limited to, fever.", False),
        ("If it is not treated, it causes fever or rash.", False),
        ("Without treatment, fever and rash follow.", False),
        ("A rash with or without fever.", False),
        ("Ward No. 5 treats fever.", False),
        ("The fever is not severe.", False),
    ],
)
def test_denial(text, denied):
    tokens = TextTokens([text])
    start = np.array([tokens.joined.index("fever")])
    assert is_denied(tokens, mentions(start, start + 5, 1, 1.0)).tolist() == [denied]


@quick
@given(st.text(max_size=10), st.lists(st.sampled_from(["Red", "oak", "12", "Москва"]), min_size=1, max_size=4))
def test_a_span_has_the_key_of_its_words_anywhere(before, words):
    tokens = TextTokens([before, " ".join(words)])
    last = np.array([len(tokens) - 2])
    key, longer = text_keys([", ".join(words).upper(), " ".join([*words, "oak"])])
    assert tokens.keys(last - len(words) + 1, last)[0] == key != longer


@quick
@given(st.lists(st.tuples(st.integers(0, 20), st.integers(1, 5), st.integers(0, 9)), min_size=1))
def test_a_range_is_dropped_only_for_one_as_good(ranges):
    start, length, score = np.array(ranges).T
    stop = start + length
    kept = best_disjoint(start, stop, score)
    assert (stop[kept][:-1] <= start[kept][1:]).all()
    for at in range(len(ranges)):
        assert ((start[kept] < stop[at]) & (start[at] < stop[kept]) & (score[kept] >= score[at])).any()


@pytest.mark.parametrize(
    ("text", "values"),
    [("15,2 kg", ["15.2"]), ("€ 3,50", ["3.50"]), ("1,250 kg", ["1250"]), ("sizes 3,4 and up", []), ("1,2,3 kg", [])],
)
def test_a_decimal_comma_counts_only_beside_a_unit(text, values):
    assert [str(found.value) for found in quantities(text)] == values
