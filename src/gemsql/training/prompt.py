"""Trains the PromptEM stage, and finds how far to trust it against the evidence."""

from dataclasses import replace

import numpy as np

from gemsql.errors import GemsqlError
from gemsql.matching.learning.supervised import Labels
from gemsql.matching.scoring.cascade import Cascade
from gemsql.matching.scoring.prompt_input import build_sequences
from gemsql.matching.scoring.prompt_stage import PromptStage
from gemsql.ml.logistic import fit_logistic, logit, sigmoid
from gemsql.training.backbone import open_backbone
from gemsql.training.devices import own_random_state, training_device
from gemsql.training.evidence import Evidence, fitting_weights
from gemsql.training.export import export_prompt_model
from gemsql.training.export_check import check_export
from gemsql.training.prompt_model import make_template
from gemsql.training.recipe import Recipe
from gemsql.training.self_training import Examples, Trainer

# Beyond these log-odds from the threshold, the evidence is left to decide even when there is time to spare.
WIDEST_BAND, BAND_CENTRE = 3.0, -0.4
NARROWEST_BAND = 0.05
BLEND_PAIRS = 700
BLEND_STIFFNESS = np.array([5.0, 5.0, 1.0])
CHECKED_PAIRS = 24
MIN_UNLABELLED = 150


def check_ready(recipe: Recipe, device: str) -> None:
    training_device(device)
    for variant in recipe.variants():
        open_backbone(variant.backbone)


def add_prompt_stage(
    evidence: Evidence, labels: Labels, valid: Labels, recipe: Recipe, seed: int, device: str
) -> tuple[Cascade, np.ndarray]:
    """The cascade with PromptEM in it, and PromptEM's log-odds for the lessons that it was tested on (else NaN)."""
    lessons, random = evidence.lessons, np.random.default_rng(seed)
    band = _band(evidence, recipe)
    # One fold is kept back to weigh PromptEM against the evidence, or to measure it when nothing else can.
    kept_back = (lessons.folds == 0) & (recipe.evidence or not len(valid))
    in_band = (band[0] <= lessons.held_out) & (lessons.held_out <= band[1])
    judged = np.flatnonzero(kept_back & in_band & lessons.is_labelled)
    if recipe.evidence:
        judged = np.append(
            judged, random.permutation(np.flatnonzero(kept_back & in_band & ~lessons.is_labelled))[:BLEND_PAIRS]
        )
    labelled = np.flatnonzero(lessons.is_labelled & ~kept_back)
    unlabelled = _instructive(evidence, np.flatnonzero(~lessons.is_labelled & ~kept_back), recipe, random)
    if not len(labelled) and (recipe.teacher == "promptem" or not recipe.self_training or not len(unlabelled)):
        raise GemsqlError(f"The recipe {recipe.name!r} has no pairs to train PromptEM on. Give labels, or use instant.")

    chosen = np.concatenate([labelled, unlabelled, judged])
    a, b = np.append(lessons.a[chosen], valid.a), np.append(lessons.b[chosen], valid.b)
    everything = Examples(np.arange(len(a)), np.append(lessons.targets[chosen], valid.is_match))
    groups = np.split(everything.rows, np.cumsum([len(labelled), len(unlabelled), len(judged)]))
    known, guessed, tested, validation = map(everything.take, groups)
    cascade, best = evidence.cascade, None
    pairs = cascade.joined(evidence.prepared, evidence.prepared, a, b)
    with own_random_state(training_device(device)):
        for variant in recipe.variants():
            backbone = open_backbone(variant.backbone)
            template = make_template(backbone, variant)
            sequences = build_sequences(
                backbone.tokenizer, template, cascade.layout.fields, cascade.frequencies, *pairs
            )
            trainer = Trainer(backbone, variant, sequences, training_device(device), seed)
            model = trainer.self_train(known, guessed, validation)
            quality = trainer.quality(model, validation if len(validation) else tested) if recipe.search else ()
            if best is None or quality > best[0]:
                best = quality, backbone, template, sequences, trainer, model
    assert best is not None
    _, backbone, template, sequences, trainer, model = best

    logits = np.full(len(lessons.a), np.nan)
    logits[judged] = trainer.logits(model, tested.rows, exact=True)
    sample = everything.rows[-CHECKED_PAIRS:]
    expected = trainer.logits(model, sample, exact=True)
    stage = PromptStage(
        export_prompt_model(model, sequences.take(sample[:2])), backbone.tokenizer_json, template, "cpu"
    )
    check_export(stage.run(sequences.take(sample)), expected)
    blend = _blend(evidence, logits, judged) if recipe.evidence else (0.0, 1.0, 0.0)
    return replace(cascade, prompt=stage, band=band, blend=blend), logits


def narrowed(cascade: Cascade, prompt_logits: np.ndarray, threshold: float) -> Cascade:
    """Asks PromptEM only where it moves scores far enough to change an answer."""
    moves, (slope, shift) = cascade.blend[1] * prompt_logits[~np.isnan(prompt_logits)], cascade.calibration
    reach = max(np.quantile(np.abs(moves), 0.9) if len(moves) else 0, NARROWEST_BAND)
    edges = (logit(np.array(threshold)) + np.array([-reach, reach]) - shift) / slope
    low, high = np.clip(edges, cascade.band[0], cascade.band[1])
    return replace(cascade, band=(float(low), float(high)))


def _band(evidence: Evidence, recipe: Recipe) -> tuple[float, float]:
    """The range of the evidence's log-odds that holds the least certain pairs, as many as the recipe allows."""
    if not recipe.evidence:
        return 0.0, 0.0
    lessons, (slope, shift) = evidence.lessons, evidence.cascade.calibration
    distance = np.abs(slope * lessons.held_out + shift - BAND_CENTRE)
    order = np.argsort(distance)
    too_many = np.cumsum(lessons.weights[order]) > max(recipe.prompt_pairs_per_row * evidence.rows, 50)
    reach = min([WIDEST_BAND, *distance[order][too_many][:1]])
    low, high = sorted(float((BAND_CENTRE + side * reach - shift) / slope) for side in (-1, 1))
    return low, high


def _instructive(evidence: Evidence, pool: np.ndarray, recipe: Recipe, random: np.random.Generator) -> np.ndarray:
    """Unlabelled pairs, favouring those that the evidence finds hard: they are the ones that PromptEM will see."""
    targets = evidence.lessons.targets[pool]
    guess = sigmoid(evidence.lessons.held_out[pool]) if recipe.evidence else targets
    hardness = np.abs(guess - targets) + guess * (1 - guess) + 0.02 * targets + 0.001
    wanted = min(recipe.unlabelled_pairs, max(MIN_UNLABELLED, 8 * int(hardness.sum())))
    return np.sort(pool[np.argsort(random.exponential(size=len(pool)) / hardness**1.5)[:wanted]])


def _blend(evidence: Evidence, prompt_logits: np.ndarray, judged: np.ndarray) -> tuple[float, ...]:
    lessons, (slope, shift) = evidence.lessons, evidence.cascade.calibration
    both = np.column_stack([lessons.held_out, prompt_logits])[judged]
    weights = np.maximum(fitting_weights(lessons)[judged], 0.5)
    prior = np.array([slope, 0.0, shift])
    return tuple(fit_logistic(both, lessons.targets[judged], weights, prior, BLEND_STIFFNESS).tolist())
