"""What an evaluation found, as data and as text."""

from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from gemsql.evaluation.differences import Record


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
class Findings:
    """An estimate is None where no pair could measure it. `gate_lost` counts the matches that the gate scored 0.

    `mistakes` has the worst false matches, then the worst missed ones. `scores` and `is_match` cover every pair
    that was listed. `subject` says what was measured where that is not `gem_match`; there is then no model or gate.
    """

    model: str | None
    threshold: float
    training_labels: int
    pairs: int
    matches: int
    found: int
    wrong: int
    missed: int
    gate_lost: int | None
    precision: Estimate | None
    recall: Estimate | None
    f1: Estimate | None
    mistakes: list[Mistake] = field(repr=False)
    scores: np.ndarray = field(repr=False)
    is_match: np.ndarray = field(repr=False)
    subject: str | None = None

    def as_dict(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if not isinstance(value, np.ndarray)}

    @property
    def estimates(self) -> dict[str, Estimate | None]:
        return {"Precision": self.precision, "Recall": self.recall, "F1": self.f1}

    @property
    def heading(self) -> str:
        subject = self.subject or f"gem_match with {self.model!r} at threshold {self.threshold:g}"
        return (
            f"{subject}, on {self.pairs:,} {'known' if self.subject else 'labelled'} pairs ({self.matches:,} matches)"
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
        if self.gate_lost is not None:
            lines.append(
                f"  Gate       lost {self.gate_lost:,} of the {self.matches:,} matches before they were scored"
            )
        return "\n".join(filter(None, [*lines, self.caution]))
