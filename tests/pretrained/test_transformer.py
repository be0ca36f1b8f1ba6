"""The ONNX graphs of BERT and RoBERTa, with transformers as the oracle."""

import shutil

import numpy as np
import pytest

from gemsql.pretrained.hub import model_file
from gemsql.pretrained.registry import PHRASE_ENCODER, READER
from gemsql.pretrained.transformer import Transformer

torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")

PAIRS = [("Who grows it?", "Fox Run's wine, from 1987, is rosé."), ("Where?", "In Alba"), ("What?", "Merlot")]
SIZES = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4, "intermediate_size": 48}


@pytest.fixture(params=["Bert", "Roberta"])
def family(request, tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_ASSETS_CACHE", str(tmp_path / "cache"))
    source = PHRASE_ENCODER if request.param == "Bert" else READER
    shutil.copyfile(model_file(source.source, "tokenizer.json"), tmp_path / "tokenizer.json")
    return request.param


def tiny(family, head, folder):
    torch.manual_seed(0)
    config = getattr(transformers, f"{family}Config")(**SIZES, initializer_range=0.2)
    model = getattr(transformers, f"{family}For{head}")(config).eval()
    model.save_pretrained(folder)
    return model


@pytest.mark.parametrize("head", ["QuestionAnswering", "SequenceClassification"])
@pytest.mark.parametrize(("has_gpu", "tolerance"), [(True, 1e-4), (False, 0.15)], ids=["float", "quantized"])
def test_the_graph_computes_what_transformers_does(family, tmp_path, monkeypatch, head, has_gpu, tolerance):
    monkeypatch.setattr("gemsql.pretrained.transformer._has_gpu", lambda _: has_gpu)
    model = tiny(family, head, tmp_path)
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_file=str(tmp_path / "tokenizer.json"))
    for at, encoded in Transformer(str(tmp_path), "cpu", None).run(PAIRS):
        output = model(**tokenizer(*PAIRS[at], return_tensors="pt", return_token_type_ids=family == "Bert"))
        logits = output.logits if "logits" in output else torch.stack([output.start_logits, output.end_logits], -1)
        np.testing.assert_allclose(encoded.logits, logits[0].detach(), atol=tolerance)


def test_a_texts_numbers_do_not_depend_on_its_batch_or_the_cache(family, tmp_path):
    tiny(family, "QuestionAnswering", tmp_path)
    together = dict(Transformer(str(tmp_path), "cpu", None).run(PAIRS * 3))
    assert len(list(tmp_path.glob("cache/gemsql/*.onnx"))) == 1
    cached = Transformer(str(tmp_path), "cpu", None)
    for at, pair in enumerate(PAIRS):
        assert np.array_equal(next(cached.run([pair]))[1].states, together[at].states)
