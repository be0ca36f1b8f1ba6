"""Documents that are chunked, mapped from a file and larger than one Arrow array can hold."""

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gemsql.enrichment import Options, learn, sampling
from gemsql.enrichment.documents import slices
from gemsql.enrichment.documents.segmentation import Segmenter
from gemsql.enrichment.extraction import lesson_of
from gemsql.enrichment.notices import report_unreached
from gemsql.enrichment.targets.columns import resolve

POOL = pa.proxy_memory_pool(pa.default_memory_pool())  # It must outlive every buffer that it gave out.
ESTATES = pa.table({"estate": ["Quarry Hill", "Long Acre", "Fox Run"], "grape": ["Merlot", "Riesling", None]})
NOTES = [
    {"estate": name, "text": f"{name} picked {at} rows of Merlot. " * (at % 4) if at % 9 else None}
    for at, name in enumerate(["Quarry Hill", "Long Acre", "Fox Run", "Elsewhere", None] * 12)
]


def drawn(documents):
    segmenter = Segmenter(ESTATES, resolve(ESTATES.schema, documents.schema, Options()))
    lesson = lesson_of(ESTATES, documents, None, segmenter)
    return [[(one.subject, one.text) for one in part] for part in (lesson.sample, lesson.filled)], lesson.windows


@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    notes=st.permutations(NOTES),
    chunk=st.integers(1, 60),
    size=st.integers(1, 2_000),
    kind=st.sampled_from([pa.string(), pa.large_string(), pa.string_view()]),
    names=st.sampled_from([["estate", "text"], ["text"]]),
)
def test_what_is_learned_depends_on_no_order_chunks_or_type(notes, chunk, size, kind, names):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sampling, "SAMPLE_BYTES", 700)
        patch.setattr(sampling, "FILLED_BYTES", 500)
        expected = drawn(pa.Table.from_pylist(NOTES).select(names))
        patch.setattr(slices, "SLICE_BYTES", size)
        shuffled = pa.Table.from_pylist(notes, pa.schema(dict.fromkeys(names, kind)))
        assert drawn(pa.Table.from_batches(shuffled.to_batches(chunk))) == expected
    assert all(3 < len(part) < 15 for part in expected[0])


def test_over_two_gigabytes_of_text_are_never_copied(tmp_path, capsys):
    strays = pa.record_batch({"estate": ["Elsewhere"] * 20, "text": ["Nothing of note. " * 60_000] * 20})
    last = pa.record_batch({"estate": ["Fox Run"], "text": ["Fox Run grows the grape Merlot."]})
    with pa.ipc.new_file(tmp_path / "notes.arrow", strays.schema) as file:
        file.write(strays)
    mapped = pa.ipc.open_file(pa.memory_map(str(tmp_path / "notes.arrow"))).get_batch(0)
    documents = pa.Table.from_batches([mapped] * 110 + [last])
    assert documents["text"].nbytes > 2**31

    usual = pa.default_memory_pool()
    pa.set_memory_pool(POOL)
    try:
        extractor = learn(ESTATES, documents)
        [batch] = extractor.stream(documents)
        read = np.isin(np.arange(len(documents)), list(batch.documents))
        report_unreached(ESTATES, documents, extractor.targets, read, batch.subjects)
    finally:
        pa.set_memory_pool(usual)
    assert 0 < POOL.max_memory() < 50_000_000
    assert {"value": "Merlot", "document": 2_200} in batch.findings.select(["value", "document"]).to_pylist()
    assert "2,200 of 2,201 documents reached no row, such as one about 'Elsewhere'" in capsys.readouterr().err
