"""From tables and labels to a stored model."""

import os
import tempfile
from dataclasses import replace
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

import numpy as np

from gemsql.errors import GemsqlError
from gemsql.matching.learning.supervised import Labels
from gemsql.matching.model import Model, load_model, save_model
from gemsql.matching.scoring.cascade import Cascade
from gemsql.matching.search.corpus import Corpus
from gemsql.matching.search.pairs import pair_keys
from gemsql.ml.logistic import logit, sigmoid
from gemsql.ml.metrics import Counts, counts_at, log_loss
from gemsql.training.blend import FEWEST_LABELS, blended, choose_band, labels_in
from gemsql.training.evidence import Evidence, folds_of, look_up, train_evidence
from gemsql.training.export_check import check_export
from gemsql.training.recipe import Recipe
from gemsql.training.report import Report

CHECKED_PAIRS = 200
# Under a quarter of random labels score this near to even, and over half of those that `gemsql label` asks for.
HARD_LOGIT, HARD_SHARE = 2.0, 0.4
# In the log loss, one wrong label costs no more than these log-odds.
SUREST = 7.0
# A few labels raise the F1 by luck half of the time. PromptEM must also make them e ** this times as likely.
LEAST_SAVED = 2.0


class _Measured(NamedTuple):
    cascade: Cascade
    threshold: float
    counts: Counts
    loss: float


def check_ready(recipe: Recipe, device: str, labels: int) -> None:
    """Fails now on what would otherwise fail minutes into training. With too few labels, PromptEM needs nothing."""
    if recipe.promptem:
        if labels >= FEWEST_LABELS or not recipe.evidence or device == "cuda":
            _prompt_training().check_ready(recipe, device)
    elif device == "cuda":
        raise GemsqlError(f"device='cuda' was asked for, but the recipe {recipe.name!r} has nothing to run on a GPU.")


def train_model(
    corpus: Corpus, labels: Labels, valid: Labels, name: str, recipe: Recipe, seed: int, device: str
) -> tuple[Model, Report]:
    evidence = train_evidence(corpus.deepened() if len(labels) else corpus, labels, recipe, seed)
    lessons, cascade, prepared = evidence.lessons, evidence.cascade, evidence.prepared
    if not len(evidence.teacher_matches) or not len(lessons.a):
        raise GemsqlError(
            "Found no likely matches to learn from. Check that these are the right tables, or give labels with "
            "both matches and non-matches (`gemsql label` collects them)."
        )
    measured, method = (valid, "validation") if len(valid) else (labels, "cross-validated")
    if not recipe.evidence and not len(valid):
        measured, method = labels.take(folds_of(labels.a, labels.b, seed) == 0), "held out"

    def measure(cascade: Cascade, held_out: np.ndarray) -> _Measured:
        """`held_out` has the lessons' log-odds from models that did not train on them."""
        if len(valid):
            scores = cascade.score(prepared, prepared, valid.a, valid.b)[0]
        else:
            scores = look_up(pair_keys(lessons.a, lessons.b), sigmoid(held_out), pair_keys(measured.a, measured.b))
        threshold, passed = _threshold(scores, measured.is_match), scores > 0
        loss = log_loss(logit(scores[passed]).clip(-SUREST, SUREST), measured.is_match[passed])
        return _Measured(cascade, threshold, counts_at(scores >= threshold, measured.is_match), loss)

    gain = loss_gain = None
    if not recipe.evidence:
        stage, prompt_logits = _prompt_training().train_prompt(evidence, valid, recipe, seed, device)
        chosen = measure(replace(cascade, prompt=stage), np.nan_to_num(prompt_logits))
    else:
        alone = cascade.combine(lessons.held_out, np.zeros(len(lessons.a)))
        chosen, band = measure(cascade, alone), choose_band(evidence, recipe.prompt_pairs_per_row)
        if recipe.promptem and len(labels_in(evidence, band)) >= FEWEST_LABELS:
            stage, prompt_logits = _prompt_training().train_prompt(evidence, valid, recipe, seed, device)
            cascade, logits = blended(evidence, replace(cascade, prompt=stage, band=band), prompt_logits)
            both = measure(cascade, np.where(np.isnan(logits), alone, logits))
            gain, loss_gain = both.counts.f1 - chosen.counts.f1, 1 - both.loss / max(chosen.loss, 1e-9)
            if gain > 0 and chosen.loss - both.loss >= LEAST_SAVED:
                chosen = both
    cascade, threshold, counts, _ = chosen
    matches = labels.take(labels.is_match) if len(labels) else evidence.teacher_matches
    joined = counts_at(sigmoid(evidence.table_held_out) >= threshold, labels.is_match)
    report = Report(
        name,
        recipe.name,
        seed,
        labels=len(labels),
        matches=int(labels.is_match.sum()),
        measured_on=len(measured),
        method=method,
        precision=counts.precision if len(measured) else None,
        recall=counts.recall if len(measured) else None,
        f1=counts.f1 if len(measured) else None,
        join_f1=joined.f1 if len(labels) and recipe.evidence else None,
        gate_recall=float(cascade.passes_gate(prepared, prepared, matches.a, matches.b).mean())
        if recipe.gate
        else None,
        prompt_share=float(np.average(cascade.in_band(lessons.held_out), weights=lessons.weights)),
        threshold=threshold,
        prompt_gain=gain,
        prompt_loss_gain=loss_gain,
        has_prompt_stage=recipe.promptem,
    )
    model = Model(name, cascade, evidence.table if recipe.evidence else None, threshold, report.as_dict())
    _check_reloaded(model, evidence)
    return model, report


def _threshold(scores: np.ndarray, is_match: np.ndarray) -> float:
    """For calibrated scores, F1 peaks at half its own value. Labels chosen for being hard say nothing of that value."""
    if np.sum(np.abs(logit(scores)) < HARD_LOGIT) >= HARD_SHARE * len(scores):
        return 0.5
    return round(max(counts_at(scores >= 0.4, is_match).f1 / 2, 0.33), 2)


def _prompt_training() -> ModuleType:
    # On a machine that has other work, torch's threads would spin for each other and train ten times slower.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    try:
        from gemsql.training import prompt
    except ModuleNotFoundError as error:
        raise GemsqlError(
            f"This recipe trains PromptEM, which needs {error.name}. Install gemsql with its [train] extra "
            '(pip install ".[train]" in its checkout), or use the recipe that needs none: --recipe instant.'
        ) from error
    return prompt


def _check_reloaded(model: Model, evidence: Evidence) -> None:
    lessons, records = evidence.lessons, evidence.prepared.encoded.records
    step = 1 + len(lessons.a) // (CHECKED_PAIRS if model.cascade.evidence else CHECKED_PAIRS // 10)
    a, b = lessons.a[::step], lessons.b[::step]
    with tempfile.TemporaryDirectory() as store:
        save_model(Path(store), model)
        reloaded = load_model(Path(store), model.name, "cpu").cascade
    pairs = np.arange(len(a))
    again = reloaded.score(reloaded.prepare(records.take(a)), reloaded.prepare(records.take(b)), pairs, pairs)[0]
    check_export(logit(again), logit(model.cascade.score(evidence.prepared, evidence.prepared, a, b)[0]))
