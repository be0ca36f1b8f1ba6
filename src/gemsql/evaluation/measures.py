"""Precision, recall and F1 with their intervals, and the worst mistakes."""

import math
from collections.abc import Callable

import numpy as np

from gemsql.evaluation.differences import Record
from gemsql.evaluation.findings import Estimate, Findings, Mistake
from gemsql.evaluation.page import render_page
from gemsql.matching.model import Model
from gemsql.matching.scoring.cascade import GATE, STAGES
from gemsql.ml.metrics import counts_at

Z_95 = 1.959964
WORST_MISTAKES = 10


class Evaluation(Findings):
    """What `gemsql.evaluate` returns."""

    def to_html(self) -> str:
        """One self-contained page."""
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
    precision, recall, f1 = estimates(found, wrong, missed)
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
        precision=precision,
        recall=recall,
        f1=f1,
        mistakes=[
            Mistake(*records_of(pair), bool(is_match[pair]), float(scores[pair]), STAGES[stages[pair]])
            for pair in np.concatenate(worst)
        ],
        scores=scores,
        is_match=is_match,
    )


def estimates(found: int, wrong: int, missed: int) -> tuple[Estimate | None, Estimate | None, Estimate | None]:
    """Precision, recall and F1."""
    # F1 is 2J / (1 + J) of the plain share J, so J's interval carries over.
    overlap = wilson(found, found + wrong + missed)
    f1 = overlap and Estimate(*(2 * j / (1 + j) for j in (overlap.value, overlap.low, overlap.high)))
    return wilson(found, found + wrong), wilson(found, found + missed), f1


def wilson(successes: int, trials: int) -> Estimate | None:
    """Unlike the bootstrap, Wilson's interval stays wide when a few pairs are all right."""
    if not trials:
        return None
    share, total = successes / trials, trials + Z_95**2
    middle = (successes + Z_95**2 / 2) / total
    reach = Z_95 * math.sqrt(successes * (1 - share) + Z_95**2 / 4) / total
    return Estimate(share, min(max(middle - reach, 0.0), share), max(min(middle + reach, 1.0), share))
