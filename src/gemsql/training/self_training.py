"""PromptEM's lightweight self-training: a teacher's surest guesses join the labels, and a student learns from both."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits

from gemsql.matching.scoring.prompt_input import Sequences
from gemsql.ml.logistic import sigmoid
from gemsql.ml.metrics import counts_at, log_loss
from gemsql.runtime.progress import progress
from gemsql.training.backbone import Backbone
from gemsql.training.devices import full_precision, mixed_precision, seed_device
from gemsql.training.prompt_model import PromptModel
from gemsql.training.recipe import Recipe

PREDICT_BATCH = 32
WARM_UP = 0.1
NEW_PARAMETER_RATE = 20


@dataclass(frozen=True)
class Examples:
    """Rows of the trainer's sequences, and the probability that each is a match."""

    rows: np.ndarray
    targets: np.ndarray

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, chosen: np.ndarray) -> Examples:
        return Examples(self.rows[chosen], self.targets[chosen])

    def plus(self, other: Examples) -> Examples:
        return Examples(np.append(self.rows, other.rows), np.append(self.targets, other.targets))


class Fold(NamedTuple):
    labelled: Examples
    unlabelled: Examples
    tested: Examples


def quality_of(logits: np.ndarray, targets: np.ndarray) -> tuple[float, float]:
    """F1, and then the lower loss."""
    return counts_at(logits > 0, targets > 0.5).f1, -log_loss(logits, targets)


class Trainer:
    def __init__(self, backbone: Backbone, recipe: Recipe, sequences: Sequences, device: torch.device, seed: int):
        self._backbone, self._recipe, self._sequences, self._device = backbone, recipe, sequences, device
        self._random = np.random.default_rng(seed)
        seed_device(device, seed)

    @cached_property
    def _untrained(self) -> PromptModel:
        return PromptModel(self._backbone, self._recipe)

    def cross_fit(self, folds: Sequence[Fold], valid: Examples) -> tuple[PromptModel, np.ndarray]:
        """The mean of a model for each fold, and each one's log-odds of its `tested` rows, in turn.

        Models that are tuned briefly from one start stay near each other, so the mean of their weights is a model too.
        """
        total: dict[str, torch.Tensor] = {}
        logits = []
        for fold in folds:
            model = self.self_train(fold.labelled, fold.unlabelled, valid)
            logits.append(self.logits(model, fold.tested.rows, exact=True))
            for name, weights in model.named_parameters():
                if weights.requires_grad:
                    total[name] = total.get(name, 0) + weights.detach() / len(folds)
        model.load_state_dict(total, strict=False)
        return model, np.concatenate(logits)

    def self_train(self, labelled: Examples, unlabelled: Examples, valid: Examples) -> PromptModel:
        """`unlabelled` carries the evidence teacher's guesses. `valid`, which may be empty, picks the best epoch."""
        recipe = self._recipe
        if not recipe.self_training:
            return self._fit(labelled, valid, recipe.teacher_epochs, "Training PromptEM")
        teacher = None
        if recipe.teacher == "promptem":
            teacher = self._fit(labelled, valid, recipe.teacher_epochs, "Training the teacher")
            passes = self._dropout_passes(teacher, unlabelled.rows, recipe.dropout_passes)
            unlabelled, uncertainty = Examples(unlabelled.rows, passes.mean(axis=0).round()), passes.std(axis=0)
        else:
            uncertainty = unlabelled.targets * (1 - unlabelled.targets)
        surest = np.argsort(uncertainty, kind="stable")[: round(recipe.pseudo_label_share * len(unlabelled))]
        examples = labelled.plus(unlabelled.take(surest))
        student = self._fit(examples, valid, recipe.student_epochs, "Training the student", recipe.pruning)
        if teacher is not None and len(valid) and self.quality(teacher, valid) > self.quality(student, valid):
            return teacher
        return student

    def logits(self, model: PromptModel, rows: np.ndarray, dropout: bool = False, exact: bool = False) -> np.ndarray:
        model.train(dropout)
        logits, order = np.empty(len(rows)), np.argsort(self._sequences.lengths[rows], kind="stable")
        with (
            torch.no_grad(),
            full_precision(self._device) if exact else mixed_precision(self._device),
        ):
            for start in range(0, len(rows), PREDICT_BATCH):
                batch = order[start : start + PREDICT_BATCH]
                logits[batch] = self._forward(model, rows[batch]).cpu().numpy()
        return logits

    def quality(self, model: PromptModel, valid: Examples) -> tuple[float, float]:
        return quality_of(self.logits(model, valid.rows), valid.targets)

    def _forward(self, model: PromptModel, rows: np.ndarray) -> torch.Tensor:
        return model(*(torch.from_numpy(part).to(self._device) for part in self._sequences.take(rows)))

    def _dropout_passes(self, model: PromptModel, rows: np.ndarray, passes: int) -> np.ndarray:
        """MC-dropout: one row of probabilities for each pass with dropout left on."""
        return np.stack([sigmoid(self.logits(model, rows, dropout=True)) for _ in range(passes)])

    def _pruned(self, model: PromptModel, examples: Examples) -> Examples:
        """Drops the examples of lowest MC-EL2N score: the mean error over the dropout passes."""
        errors = np.abs(self._dropout_passes(model, examples.rows, self._recipe.prune_passes) - examples.targets)
        useless = int(self._recipe.prune_share * len(examples))
        return examples.take(np.sort(np.argsort(errors.mean(axis=0), kind="stable")[useless:]))

    def _batches(self, examples: Examples) -> list[np.ndarray]:
        """Shuffled, with sequences of roughly one length together so that little is padding."""
        lengths = self._sequences.lengths[examples.rows] * self._random.uniform(0.75, 1.25, len(examples))
        batches = np.array_split(np.argsort(lengths), -(-len(examples) // self._recipe.batch_size))
        return [batches[place] for place in self._random.permutation(len(batches))]

    def _fit(self, examples: Examples, valid: Examples, epochs: int, title: str, prune: bool = False) -> PromptModel:
        recipe, model = self._recipe, copy.deepcopy(self._untrained).to(self._device)
        new = model.new_parameters()
        rest = [p for p in model.parameters() if p.requires_grad and all(p is not other for other in new)]
        rates = recipe.learning_rate, NEW_PARAMETER_RATE * recipe.learning_rate
        optimizer = torch.optim.AdamW([{"params": rest}, {"params": new}], fused=True)
        best = None
        with progress(title, 100 * epochs) as advance:
            for epoch in range(epochs):
                if prune and epoch and epoch % recipe.prune_every == 0:
                    examples = self._pruned(model, examples)
                model.train()
                batches = self._batches(examples)
                for step, batch in enumerate(batches):
                    done = (epoch + (step + 0.5) / len(batches)) / epochs
                    for group, rate in zip(optimizer.param_groups, rates, strict=True):
                        group["lr"] = rate * min(done / WARM_UP, (1 - done) / (1 - WARM_UP))
                    with mixed_precision(self._device):
                        logits = self._forward(model, examples.rows[batch])
                    binary_cross_entropy_with_logits(logits, logits.new_tensor(examples.targets[batch])).backward()
                    torch.nn.utils.clip_grad_norm_(rest + new, 1.0, foreach=True)
                    optimizer.step()
                    optimizer.zero_grad()
                    advance(100 * (step + 1) // len(batches) - 100 * step // len(batches))
                if len(valid) and (quality := self.quality(model, valid)) > (best[0] if best else (-1, 0)):
                    best = quality, copy.deepcopy(model.state_dict())
        if best:
            model.load_state_dict(best[1])
        return model.eval()
