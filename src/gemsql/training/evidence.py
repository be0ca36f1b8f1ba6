"""Trains the gate and the evidence stage.

The teacher sees each pair's rivals, and labels every candidate. The evidence stage learns from those labels to judge
a pair on its own. Each fold has its own teacher and trees, so every pair is also scored by trees that never saw it.
"""

from dataclasses import dataclass, replace

import numpy as np

from gemsql.matching.entities.clustering import DEDUPE_THRESHOLD, cluster
from gemsql.matching.learning.supervised import Labels, Workbench
from gemsql.matching.scoring.cascade import Cascade, Gate, Prepared, length_classes
from gemsql.matching.scoring.table_model import TableModel
from gemsql.matching.search.candidates import LARGE
from gemsql.matching.search.corpus import Corpus
from gemsql.matching.search.pairs import pair_keys, sorted_unique, split_keys
from gemsql.ml.forest import export_trees, fit_trees, tree_logits
from gemsql.ml.logistic import fit_logistic, sigmoid
from gemsql.runtime.progress import notice, progress
from gemsql.training.export_check import check_export
from gemsql.training.forgetting import forgetful
from gemsql.training.gate import choose_gate, passing_pairs
from gemsql.training.lexicon import learn_lexicon
from gemsql.training.recipe import Recipe

FOLDS = 4
TREES_PER_FOLD, LEAF, TRIED_FEATURES = 16, 2, 0.2
# A label outweighs this many of the teacher's guesses.
LABEL_WEIGHT = 10.0
# Pairs that the teacher scores low are plentiful and alike. This many are drawn below, between and above the cuts.
EASY, UNLIKELY = 0.01, 0.15
DRAWN_PAIRS = np.array([8_000, 6_000, 12_000])
# The shares of words and of 3-grams that are forgotten in further draws, and those draws' size and weight.
FORGETTING = ((1.0, 0.0), (0.7, 0.5))
STRANGE_SHARE, STRANGE_WEIGHT = 0.25, 0.3
CHECKED_PAIRS = 2000


@dataclass(frozen=True)
class Lessons:
    """Pairs that pass the gate. `targets` is the label or the teacher's probability; `weights` undoes the sampling.

    `held_out` is the evidence's log-odds from the trees that did not train on the pair.
    """

    a: np.ndarray
    b: np.ndarray
    targets: np.ndarray
    weights: np.ndarray
    is_labelled: np.ndarray
    folds: np.ndarray
    held_out: np.ndarray
    # A row of `targets` for each fold, from the teacher that had none of that fold's labels.
    fold_targets: np.ndarray


@dataclass(frozen=True)
class Evidence:
    """`table_held_out` is the whole-table model's cross-validated log-odds for each label."""

    cascade: Cascade
    prepared: Prepared
    table: TableModel
    lessons: Lessons
    table_held_out: np.ndarray
    teacher_matches: Labels
    # How many left records the lessons stand for.
    rows: int


def folds_of(a: np.ndarray, b: np.ndarray, seed: int) -> np.ndarray:
    mixed = (pair_keys(a, b).astype(np.uint64) + np.uint64(seed)) * np.uint64(0x9E3779B97F4A7C15)
    return (
        np.asarray((mixed ^ mixed >> np.uint64(31)) * np.uint64(0x2545F4914F6CDD1D) >> np.uint64(40)).astype(int)
        % FOLDS
    )


def train_evidence(corpus: Corpus, labels: Labels, recipe: Recipe, seed: int) -> Evidence:
    bench = Workbench(corpus, labels)
    if bench.look_reversed(labels):
        notice("The labelled non-matches are more alike than the matches. Check that 1 means a match and 0 does not.")
    teacher = bench.fit(labels, seed)
    in_focus = bench.focus[bench.a] | bench.focus[bench.b]
    taught = _targets(bench, teacher.logits, labels)
    matches = Labels(bench.a, bench.b, taught > 0.5).take(in_focus & (taught > 0.5))
    gate = choose_gate(corpus, matches.a, matches.b, bench.focus, seed)
    lexicon = learn_lexicon(corpus, bench.a, bench.b, taught).reading(*bench.comparison[:2])
    cascade = Cascade(corpus.layout, corpus.encoded.frequencies, bench.comparison, gate, _lean(corpus), lexicon=lexicon)
    cascade = cascade if recipe.gate else replace(cascade, gate=Gate(gate.cutoff, 0.0))
    partners = np.bincount(np.append(matches.a, matches.b), minlength=len(corpus))

    def drawn(cascade: Cascade, share: float) -> tuple[Prepared, np.ndarray, np.ndarray, np.ndarray]:
        """Pairs that pass this cascade's gate, with their weights and features."""
        prepared = cascade.prepare(corpus.encoded.reweighed(cascade.frequencies))
        # Labelled pairs are hard cases. Without the ordinary pairs that pass the gate, the join would fill with them.
        a, b = passing_pairs(corpus, prepared.signatures, gate.floor, bench.focus, seed)
        # Where a record's few candidates are mostly matches, its list was cut off, and what it lacks may match too.
        is_known = (partners[a] < 2) & (partners[b] < 2) | (len(corpus) <= LARGE and not corpus.is_one_table)
        keys = sorted_unique(np.concatenate([bench.keys[in_focus], pair_keys(a, b)[is_known]]))
        keys = keys[cascade.passes_gate(prepared, prepared, *split_keys(keys))]
        keys, weights = _sampled(keys, look_up(bench.keys, taught, keys), np.isin(keys, label_keys), share, seed)
        return prepared, keys, weights, cascade.features(prepared, prepared, *split_keys(keys))

    label_keys = pair_keys(labels.a, labels.b)
    prepared, keys, weights, features = drawn(cascade, 1)
    real = slice(len(keys))
    # The same pairs as a model would see them that had never met their words, and those that it would then let through.
    strange = [
        drawn(forgetful(cascade, corpus.encoded, *way), STRANGE_SHARE)[1:] for way in FORGETTING if recipe.evidence
    ]
    keys, weights, features = map(np.concatenate, zip((keys, weights, features), *strange, strict=True))
    a, b = split_keys(keys)
    is_labelled, folds = np.isin(keys, label_keys), folds_of(a, b, seed)
    emphasis = np.where(is_labelled, LABEL_WEIGHT, weights)
    emphasis[real.stop :] *= STRANGE_WEIGHT

    held_out, table_held_out, models = np.zeros(len(keys)), np.zeros(len(labels)), []
    label_folds, fold_targets = folds_of(labels.a, labels.b, seed), np.zeros((FOLDS, len(keys)))
    with progress("Learning the evidence", FOLDS) as advance:
        for fold in range(FOLDS):
            known = labels.take(label_folds != fold)
            logits = bench.fit(known, seed).logits
            table_held_out[label_folds == fold] = logits[bench.places(labels)[label_folds == fold]]
            fold_targets[fold] = look_up(bench.keys, _targets(bench, logits, known), keys)
            if recipe.evidence and len(keys):
                out = folds == fold
                used = ~out if (~out).any() else out
                known_pairs = features[used], fold_targets[fold, used], emphasis[used]
                models.append(fit_trees(*known_pairs, TREES_PER_FOLD, LEAF, seed + fold, TRIED_FEATURES))
                held_out[out] = tree_logits(models[-1].predict(features[out])) if out.any() else 0
            advance(1)

    # gem_join never scores a pair that is not a candidate.
    table_held_out[~np.isin(pair_keys(labels.a, labels.b), pair_keys(*corpus.candidates))] = -np.inf
    targets = look_up(bench.keys, taught, keys)
    lessons = Lessons(
        *(part[..., real] for part in (a, b, targets, weights, is_labelled, folds, held_out, fold_targets))
    )
    if models:
        features = features[:: 1 + len(features) // CHECKED_PAIRS]
        forest, trained = export_trees(models), np.mean([model.predict(features) for model in models], axis=0)
        check_export(forest.logits(features), tree_logits(trained))
        cascade = replace(cascade, evidence=forest, calibration=_calibration(lessons))
    rows = int(min(corpus.left_count, bench.focus.sum()))
    return Evidence(cascade, prepared, teacher.export(), lessons, table_held_out, matches, rows)


def _targets(bench: Workbench, logits: np.ndarray, labels: Labels) -> np.ndarray:
    targets = sigmoid(logits)
    if bench.corpus.is_one_table:
        # What clusters together is a match too, however weak the pair is by itself.
        clusters = cluster(bench.a, bench.b, targets, len(bench.corpus), DEDUPE_THRESHOLD)
        targets = (targets + (clusters[bench.a] == clusters[bench.b])) / 2
    targets[bench.places(labels)] = labels.is_match
    return targets


def look_up(keys: np.ndarray, values: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """0 for what is not among the sorted `keys`."""
    places = np.searchsorted(keys, wanted)
    return np.where(np.append(keys, -1)[places] == wanted, np.append(values, 0)[places], 0)


def _sampled(
    keys: np.ndarray, targets: np.ndarray, is_labelled: np.ndarray, share: float, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    strata = np.digitize(targets, (EASY, UNLIKELY))
    chance = share * DRAWN_PAIRS[strata] / np.bincount(strata)[strata]
    chance = np.where(is_labelled, 1, np.minimum(chance, 1))
    kept = np.random.default_rng(seed).random(len(keys)) < chance
    return keys[kept], 1 / chance[kept]


def _calibration(lessons: Lessons) -> tuple[float, ...]:
    line = fit_logistic(
        lessons.held_out[:, None], lessons.targets, _fitting_weights(lessons), np.array([1.0, 0.0]), 10.0
    )
    return tuple(line.tolist())


def _fitting_weights(lessons: Lessons) -> np.ndarray:
    """The teacher's guesses, all together, count as much as a few hundred labels."""
    guesses = np.sum(lessons.weights * (lessons.targets > EASY) * ~lessons.is_labelled)
    return np.where(lessons.is_labelled, 1.0, lessons.weights * min(1.0, 200 / max(guesses, 1)))


def _lean(corpus: Corpus) -> np.ndarray:
    """Weights on the fields' lengths that put a left record before a right one."""
    if corpus.is_one_table or not corpus.layout.is_symmetric:
        return np.zeros(len(corpus.layout.fields), np.int64)
    left, right = np.split(length_classes(corpus.encoded.records), [corpus.left_count])
    direction = (right.mean(axis=0) - left.mean(axis=0)) / (left.var(axis=0) + right.var(axis=0) + 0.2)
    return np.asarray(np.rint(20 * direction), np.int64)
