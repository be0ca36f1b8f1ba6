"""Which row each stretch of a document is about."""

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gemsql.enrichment.documents.markup import readable
from gemsql.enrichment.documents.segmentation import Segmenter
from gemsql.enrichment.targets.columns import Options, resolve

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


@given(st.lists(st.lists(st.sampled_from([*SUBJECTS, "is", ".", "\n", "#", "bad", "😀"])).map(" ".join), min_size=1))
def test_passages_are_slices_that_do_not_depend_on_other_documents(texts):
    passages = segment(*texts)
    assert all(readable(texts[one.document])[0][one.offset :].startswith(one.text) for one in passages)
    assert passages == [one._replace(document=at) for at, text in enumerate(texts) for one in segment(text)]
