"""Training and running PromptEM, on tiny backbones."""

import json
import sys

import numpy as np
import pyarrow as pa
import pytest
import shops
import torch

import gemsql
from gemsql.matching.scoring.prompt_input import SHARED_WORD, build_sequences
from gemsql.matching.search.encoded import encode
from gemsql.records.leaves import rows_of
from gemsql.records.records import build_records
from gemsql.runtime.sessions import open_session
from gemsql.runtime.store import read_model
from gemsql.training import prompt
from gemsql.training.backbone import open_backbone
from gemsql.training.prompt_model import make_template
from gemsql.training.recipe import BUILT_IN, load_recipe
from gemsql.training.self_training import Examples, Trainer

ALONE = {"evidence": False, "learning_rate": 3e-3, "student_epochs": 14, "teacher_epochs": 20, "prune_every": 6}
BESIDE = {"learning_rate": 5e-3, "student_epochs": 5, "pruning": False, "mark_shared": False}
SCORES = "SELECT l.id, r.id, gem_score(l, r, model := 'm') FROM l, r WHERE r.id - l.id IN (1000, 1001) ORDER BY ALL"


@pytest.fixture
def recipe(backbones, tmp_path):
    def write(backbone="bert", search="", **settings):
        settings = {"backbone": str(backbones.get(backbone, backbone)), "max_tokens": 128, **settings}
        path = tmp_path / "recipe.toml"
        path.write_text("".join(f"{key} = {json.dumps(value)}\n" for key, value in settings.items()) + search)
        return path

    return write


def train(con, recipe, **options):
    return gemsql.train(con, "l", "r", labels="labels", name="m", recipe=recipe, **options)


@pytest.mark.parametrize(
    "settings",
    [
        {"template": "t1", "continuous": True},
        {"template": "t2", "continuous": False, "backbone": "roberta", "pruning": False},
        {"template": "t2", "continuous": True, "teacher": "promptem", "dropout_passes": 3},
        {"prompt_tuning": False, "self_training": False},
    ],
)
def test_promptem_alone_learns_to_match(con, truth, recipe, settings):
    report = train(con, recipe(gate=False, **ALONE | settings))
    scores = con.execute(SCORES).fetchall()
    assert report.prompt_share == 1
    assert shops.f1([row[:2] for row in scores if row[2] >= 0.5], truth) > 0.8


def test_the_cascade_is_repeatable_and_pure(con, store, recipe):
    train(con, recipe(**ALONE | {"student_epochs": 1}))
    first, scores = read_model(store, "m"), con.execute(SCORES).fetchall()
    for left, right, score in [row for row in scores if row[2] > 0][::8]:
        one = f"SELECT gem_score(l, r, model := 'm') FROM (FROM l WHERE id = {left}) l, (FROM r WHERE id = {right}) r"
        assert con.execute(one).fetchall() == [(score,)]
    train(con, recipe(**ALONE | {"student_epochs": 1}))
    assert read_model(store, "m") == first


def test_with_no_label_in_doubt_promptem_is_not_trained(con, store, truth, recipe, monkeypatch):
    monkeypatch.delattr(prompt, "train_prompt")
    for labels in ("labels", None):
        report = gemsql.train(con, "l", "r", labels=labels, name="m", recipe=recipe())
        found = con.execute("SELECT l.id, r.id FROM l JOIN r ON gem_match(l, r, model := 'm')").fetchall()
        assert shops.f1(found, truth) > 0.97
        assert (report.f1 is None) == (labels is None)
        assert "PromptEM   reads no pair: too few labels" in str(report)


def test_promptem_is_kept_where_it_knows_what_the_trees_cannot(con, store, recipe):
    shops.load_with_a_rule_of_meaning(con)
    report = train(con, recipe(**BESIDE))
    assert report.prompt_gain > 0.1, str(report)
    assert f"F1 +{100 * report.prompt_gain:.1f} points" in str(report)
    # The trees have learned their own rows by heart, so the gain shows on others.
    truth, found = (
        shops.load_with_a_rule_of_meaning(con, seed=1),
        "SELECT l.id, r.id FROM l JOIN r ON gem_match(l, r, 'm')",
    )
    with_prompt = shops.f1(con.execute(found).fetchall(), truth)

    shops.load_with_a_rule_of_meaning(con)
    report = train(con, recipe(**BESIDE | {"learning_rate": 1e-9, "student_epochs": 1}))
    assert report.prompt_share == 0
    assert "reads no pair, for want of a clear gain" in str(report)
    assert "prompt.onnx" not in read_model(store, "m")[1]
    shops.load_with_a_rule_of_meaning(con, seed=1)
    assert with_prompt > shops.f1(con.execute(found).fetchall(), truth) + 0.1


def test_a_search_keeps_the_best_on_the_validation_labels(con, recipe):
    settings = {key: value for key, value in ALONE.items() if key != "learning_rate"}
    report = train(
        con, recipe(gate=False, search="[search]\nlearning_rate = [1e-9, 3e-3, 1e-8]", **settings), valid="labels"
    )
    assert (report.method, report.f1 > 0.9) == ("validation", True)


def sequences_of(recipe, left, right, background=()):
    texts = [left, right, *background]
    records = build_records(rows_of(pa.array(texts)).leaves, len(texts), {(): 0}, 1)
    backbone, first = open_backbone(recipe.backbone), np.zeros(1, np.int64)
    template = make_template(backbone, recipe)
    built = build_sequences(
        backbone.tokenizer, template, [("a",)], encode(records).frequencies, records, first, first + 1
    )
    return built, " ".join(map(backbone.tokenizer.piece_of, built.ids[0, : built.lengths[0]])).replace(" ##", "")


@pytest.mark.parametrize(
    ("template", "text"),
    [
        ("t1", "[CLS] col a val ka lo [SEP] col a val lo mi They are [MASK] [SEP]"),
        ("t2", "[CLS] col a val ka lo [SEP] is [MASK] to col a val lo mi [SEP]"),
    ],
)
def test_the_papers_templates(recipe, template, text):
    built, spelled = sequences_of(load_recipe(recipe(template=template, continuous=False)), "Ka lo", "lo mi")
    assert spelled == text
    assert built.ids[0, built.read[0]] == 3
    assert (built.shared == SHARED_WORD).sum() == 2


def test_a_long_record_keeps_its_rare_words_and_leaves_room_for_the_other(recipe):
    common = " ".join(shops.SYLLABLES[:12])
    loaded = load_recipe(recipe(max_tokens=24, continuous=False, mark_shared=False))
    built, spelled = sequences_of(loaded, f"{common} sol", f"{common} pra", [f"{common} {n}" for n in range(40)])
    left, right = spelled.split("[SEP]")[:2]
    assert built.lengths[0] <= 24
    assert "sol" in left.split()
    assert "pra" in right.split()


def test_special_tokens_in_a_record_are_text(recipe):
    built, _ = sequences_of(load_recipe(recipe("roberta", continuous=False)), "<mask> </s>", "ka")
    assert (built.ids == 3).sum() == 1


def test_pseudo_labels_are_the_least_uncertain_and_pruning_drops_the_easiest(recipe, monkeypatch):
    loaded = load_recipe(recipe(teacher="promptem", pseudo_label_share=0.5, prune_share=0.5))
    trainer, fitted = Trainer(None, loaded, None, torch.device("cpu"), 0), []
    passes = np.array([[0.99, 0.7, 0.2, 0.01], [0.8, 0.71, 0.21, 0.3]])
    monkeypatch.setattr(trainer, "_dropout_passes", lambda *_: passes)
    monkeypatch.setattr(trainer, "_fit", lambda examples, *_: fitted.append(examples))
    four = Examples(np.arange(4), np.array([1.0, 0, 1, 0]))
    trainer.self_train(Examples(np.array([9]), np.ones(1)), four, four.take(slice(0)))
    assert dict(zip(fitted[1].rows, fitted[1].targets, strict=True)) == {9: 1, 1: 1, 2: 0}
    assert trainer._pruned(None, four).rows.tolist() == [1, 2]


def test_an_export_that_scores_differently_is_not_saved(con, store, recipe, monkeypatch):
    export = prompt.export_prompt_model

    def broken(model, example):
        model.head[-1].bias.data[0] += 5
        return export(model, example)

    monkeypatch.setattr(prompt, "export_prompt_model", broken)
    with pytest.raises(gemsql.GemsqlError, match="was not saved"):
        train(con, recipe(evidence=False))
    assert not (store / "m").exists()


@pytest.mark.parametrize("name", BUILT_IN)
def test_built_in_recipes_load(name):
    assert load_recipe(name).promptem == (name != "instant")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"epochs": 3}, "unknown key 'epochs'"),
        ({"template": "t9"}, "'t1' or 't2'"),
        ({"batch_size": "big"}, "batch_size must be like 16"),
        ({"evidence": False, "promptem": False}, "Keep at least one"),
        ({"search": "[search]\ngate = [true]"}, "must be a list of values for a PromptEM setting"),
        ({"backbone": "/no/such/model/here"}, "Could not download .* local folder"),
    ],
)
def test_a_bad_recipe_leaves_the_old_model(con, store, recipe, settings, message):
    before = read_model(store, "shops")
    with pytest.raises(gemsql.GemsqlError, match=message):
        gemsql.train(con, "l", "r", labels="labels", name="shops", recipe=recipe(**settings))
    assert read_model(store, "shops") == before


def test_training_without_the_extra_says_how_to_get_it(con, monkeypatch):
    monkeypatch.delattr(gemsql.training, "prompt")
    for module in ("prompt", "devices"):
        monkeypatch.delitem(sys.modules, f"gemsql.training.{module}")
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(gemsql.GemsqlError, match=r"needs torch.*\[train\].*--recipe instant"):
        train(con, "default")


@pytest.mark.skipif(torch.cuda.is_available(), reason="there is a GPU")
def test_cuda_is_never_quietly_replaced_by_the_cpu(con, store, recipe, monkeypatch):
    import duckdb
    import onnxruntime

    with pytest.raises(gemsql.GemsqlError, match=r"device='cuda' was asked for, but torch"):
        train(con, recipe(), device="cuda")
    train(con, recipe(evidence=False))
    gemsql.register(con, device="cuda")
    with pytest.raises(duckdb.Error, match=r"GPU build.*onnxruntime-gpu"):
        con.execute(SCORES).fetchall()
    monkeypatch.setattr(
        onnxruntime, "get_available_providers", lambda: ["CUDAExecutionProvider", "CPUExecutionProvider"]
    )
    with pytest.raises(gemsql.GemsqlError, match="could not start CUDA"):
        open_session(read_model(store, "m")[1]["prompt.onnx"], "cuda")
    with pytest.raises(gemsql.GemsqlError, match="Unknown device 'tpu'"):
        gemsql.register(con, device="tpu")


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")
def test_a_model_from_a_gpu_scores_alike_on_either_device(con, truth, recipe):
    import onnxruntime

    before = torch.cuda.memory_stats().get("allocation.all.allocated", 0)
    train(con, recipe(gate=False, **ALONE), device="cuda")
    assert torch.cuda.memory_stats()["allocation.all.allocated"] > before
    on_cpu = gemsql.register(con, device="cpu").execute(SCORES).fetchall()
    assert shops.f1([row[:2] for row in on_cpu if row[2] >= 0.5], truth) > 0.8
    if "CUDAExecutionProvider" not in onnxruntime.get_available_providers():
        pytest.skip("ONNX Runtime is the CPU build")
    on_gpu = gemsql.register(con, device="cuda").execute(SCORES).fetchall()
    assert np.array(on_gpu) == pytest.approx(np.array(on_cpu), abs=1e-4)


def test_a_backbone_with_no_fused_attention_trains(con, recipe):
    train(con, recipe("mpnet", evidence=False, student_epochs=1, self_training=False))
    assert len({score for _, _, score in con.execute(SCORES).fetchall()}) > 1
