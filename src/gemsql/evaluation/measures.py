"""Precision, recall and F1 with their intervals, and the worst mistakes."""

import math
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from gemsql.evaluation.differences import Record
from gemsql.matching.model import Model
from gemsql.matching.scoring.cascade import GATE, STAGES
from gemsql.ml.metrics import counts_at

Z_95 = 1.959964
WORST_MISTAKES = 10


@dataclass(frozen=True)
class Estimate:
    """A share and its 95% interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Mistake:
    left: Record
    right: Record
    is_match: bool
    score: float
    stage: str


@dataclass(frozen=True, eq=False)
class Evaluation:
    """An estimate is None where no pair could measure it. `gate_lost` counts the matches that the gate scored 0.

    `mistakes` has the worst false matches, then the worst missed ones. `scores` and `is_match` cover every pair.
    """

    model: str
    threshold: float
    training_labels: int
    pairs: int
    matches: int
    found: int
    wrong: int
    missed: int
    gate_lost: int
    precision: Estimate | None
    recall: Estimate | None
    f1: Estimate | None
    mistakes: list[Mistake] = field(repr=False)
    scores: np.ndarray = field(repr=False)
    is_match: np.ndarray = field(repr=False)

    def as_dict(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if not isinstance(value, np.ndarray)}

    @property
    def estimates(self) -> dict[str, Estimate | None]:
        return {"Precision": self.precision, "Recall": self.recall, "F1": self.f1}

    @property
    def heading(self) -> str:
        return (
            f"gem_match with {self.model!r} at threshold {self.threshold:g}, "
            f"on {self.pairs:,} labelled pairs ({self.matches:,} matches)"
        )

    @property
    def caution(self) -> str:
        if not self.training_labels:
            return ""
        return (
            f"The model was trained on {self.training_labels:,} labels. "
            "Any of them that are also used here flatter these figures."
        )

    def __str__(self) -> str:
        lines = [self.heading]
        for name, share in self.estimates.items():
            shown = share and f"{share.value:6.1%}  (95% interval {share.low:.1%} to {share.high:.1%})"
            lines.append(f"  {name:<10} {shown or 'not measured: no pair counts towards it'}")
        lines.append(f"  Matches    {self.found:,} found, {self.missed:,} missed, {self.wrong:,} false")
        lines.append(f"  Gate       lost {self.gate_lost:,} of the {self.matches:,} matches before they were scored")
        return "\n".join(filter(None, [*lines, self.caution]))

    def to_html(self) -> str:
        """One self-contained page."""
        from gemsql.evaluation.page import render_page

        return render_page(self)


def measure(
    model: Model,
    threshold: float,
    scores: np.ndarray,
    stages: np.ndarray,
    is_match: np.ndarray,
    records_of: Callable[[int], tuple[Record, Record]],
) -> Evaluation:
    predicted = scores >= threshold
    found, wrong, missed = counts_at(predicted, is_match)
    order = np.argsort(np.where(is_match, scores, -scores), kind="stable")
    worst = [order[chosen[order]][:WORST_MISTAKES] for chosen in (predicted & ~is_match, ~predicted & is_match)]
    # F1 is 2J / (1 + J) of the plain share J, so J's interval carries over.
    overlap = wilson(found, found + wrong + missed)
    return Evaluation(
        model.name,
        threshold,
        training_labels=model.report["labels"],
        pairs=len(scores),
        matches=found + missed,
        found=found,
        wrong=wrong,
        missed=missed,
        gate_lost=int(np.sum(is_match & (stages == GATE))),
        precision=wilson(found, found + wrong),
        recall=wilson(found, found + missed),
        f1=overlap and Estimate(*(2 * j / (1 + j) for j in (overlap.value, overlap.low, overlap.high))),
        mistakes=[
            Mistake(*records_of(pair), bool(is_match[pair]), float(scores[pair]), STAGES[stages[pair]])
            for pair in np.concatenate(worst)
        ],
        scores=scores,
        is_match=is_match,
    )


def wilson(successes: int, trials: int) -> Estimate | None:
    """Unlike the bootstrap, Wilson's interval stays wide when a few pairs are all right."""
    if not trials:
        return None
    share, total = successes / trials, trials + Z_95**2
    middle = (successes + Z_95**2 / 2) / total
    reach = Z_95 * math.sqrt(successes * (1 - share) + Z_95**2 / 4) / total
    return Estimate(share, min(max(middle - reach, 0.0), share), max(min(middle + reach, 1.0), share))
