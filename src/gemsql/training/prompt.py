"""Trains the PromptEM stage."""

import numpy as np

from gemsql.errors import GemsqlError
from gemsql.matching.learning.supervised import Labels
from gemsql.matching.scoring.prompt_input import build_sequences
from gemsql.matching.scoring.prompt_stage import PromptStage
from gemsql.ml.logistic import sigmoid
from gemsql.training.backbone import open_backbone
from gemsql.training.devices import own_random_state, training_device
from gemsql.training.evidence import FOLDS, Evidence
from gemsql.training.export import export_prompt_model
from gemsql.training.export_check import check_export
from gemsql.training.prompt_model import make_template
from gemsql.training.recipe import Recipe
from gemsql.training.self_training import Examples, Fold, Trainer, quality_of

CHECKED_PAIRS = 24
MIN_UNLABELLED = 150


def check_ready(recipe: Recipe, device: str) -> None:
    training_device(device)
    for variant in recipe.variants():
        open_backbone(variant.backbone)


def train_prompt(
    evidence: Evidence, valid: Labels, recipe: Recipe, seed: int, device: str
) -> tuple[PromptStage, np.ndarray]:
    """The stage, and its log-odds for the labelled lessons, from models that did not train on them (else NaN)."""
    lessons, cascade = evidence.lessons, evidence.cascade
    chosen, folds = _folds(evidence, recipe, len(valid) > 0, np.random.default_rng(seed))
    a, b = np.append(lessons.a[chosen], valid.a), np.append(lessons.b[chosen], valid.b)
    validation = Examples(np.arange(len(chosen), len(a)), valid.is_match.astype(float))
    tested = chosen[np.concatenate([fold.tested.rows for fold in folds])]
    pairs, best = cascade.joined(evidence.prepared, evidence.prepared, a, b), None
    with own_random_state(training_device(device)):
        for variant in recipe.variants():
            backbone = open_backbone(variant.backbone)
            template = make_template(backbone, variant)
            sequences = build_sequences(
                backbone.tokenizer, template, cascade.layout.fields, cascade.frequencies, *pairs
            )
            trainer = Trainer(backbone, variant, sequences, training_device(device), seed)
            model, held_out = trainer.cross_fit(folds, validation)
            quality = (0.0, 0.0)
            if recipe.search:
                quality = (
                    trainer.quality(model, validation) if len(valid) else quality_of(held_out, lessons.targets[tested])
                )
            if best is None or quality > best[0]:
                best = quality, backbone, template, sequences, trainer, model, held_out
    assert best is not None
    _, backbone, template, sequences, trainer, model, held_out = best

    logits = np.full(len(lessons.a), np.nan)
    logits[tested] = held_out
    sample = np.arange(len(a))[-CHECKED_PAIRS:]
    expected = trainer.logits(model, sample, exact=True)
    stage = PromptStage(
        export_prompt_model(model, sequences.take(sample[:2])), backbone.tokenizer_json, template, "cpu"
    )
    check_export(stage.run(sequences.take(sample)), expected)
    return stage, logits


def _folds(
    evidence: Evidence, recipe: Recipe, has_validation: bool, random: np.random.Generator
) -> tuple[np.ndarray, list[Fold]]:
    """The lessons that PromptEM reads, and its folds as places among them.

    Beside the evidence, every label is held out once, to weigh the two. Alone, it is trained once, and one fold is
    kept back to measure it if nothing else can.
    """
    lessons = evidence.lessons
    guessed = _instructive(evidence, np.flatnonzero(~lessons.is_labelled), recipe, random)
    chosen = np.append(np.flatnonzero(lessons.is_labelled), guessed)
    truth = Examples(np.arange(len(chosen)), lessons.targets[chosen])
    is_labelled, folds = lessons.is_labelled[chosen], []
    for number in range(FOLDS) if recipe.evidence else [-1 if has_validation else 0]:
        is_out = lessons.folds[chosen] == number
        guesses = truth if number < 0 else Examples(truth.rows, lessons.fold_targets[number, chosen])
        # The folds' models are averaged, so they share the guesses out.
        is_taught = ~is_labelled & (truth.rows % FOLDS == number if recipe.evidence else True)
        fold = Fold(truth.take(is_labelled & ~is_out), guesses.take(is_taught), truth.take(is_labelled & is_out))
        if not len(fold.labelled) and (recipe.teacher == "promptem" or not recipe.self_training or not len(guessed)):
            raise GemsqlError(
                f"The recipe {recipe.name!r} has no pairs to train PromptEM on. Give labels, or use instant."
            )
        folds.append(fold)
    return chosen, folds


def _instructive(evidence: Evidence, pool: np.ndarray, recipe: Recipe, random: np.random.Generator) -> np.ndarray:
    """Unlabelled pairs, favouring those that the evidence finds hard: they are the ones that PromptEM will see."""
    targets = evidence.lessons.targets[pool]
    guess = sigmoid(evidence.lessons.held_out[pool]) if recipe.evidence else targets
    hardness = np.abs(guess - targets) + guess * (1 - guess) + 0.02 * targets + 0.001
    wanted = min(recipe.unlabelled_pairs, max(MIN_UNLABELLED, 8 * int(hardness.sum())))
    return np.sort(pool[np.argsort(random.exponential(size=len(pool)) / hardness**1.5)[:wanted]])
