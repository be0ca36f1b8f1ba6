"""What training tells the user."""

from dataclasses import asdict, dataclass
from typing import Any


@dataclass(frozen=True)
class Report:
    """Shares are from 0 to 1, and None where no labels could measure them.

    `precision`, `recall` and `f1` are gem_match's, on `measured_on` labels that the scoring model did not train on.
    `join_f1` is gem_join's. `prompt_share` is the share of the pairs past the gate that reach PromptEM.
    """

    name: str
    recipe: str
    seed: int
    labels: int
    matches: int
    measured_on: int
    method: str
    precision: float | None
    recall: float | None
    f1: float | None
    join_f1: float | None
    gate_recall: float | None
    prompt_share: float
    threshold: float
    folder: str = ""
    seconds: float = 0.0
    sql: str = ""

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)

    def __str__(self) -> str:
        lines = [f"Trained {self.name!r} with the {self.recipe} recipe in {self.seconds:.1f} s: {self.folder}"]
        if self.f1 is None:
            lines.append("  Quality    not measured, for want of labels. `gemsql label` collects some.")
        else:
            lines.append(
                f"  Quality    precision {self.precision:.1%}, recall {self.recall:.1%}, F1 {self.f1:.1%} "
                f"({self.method}, {self.measured_on:,} labels)"
            )
        if self.join_f1 is not None:
            lines.append(f"  gem_join   F1 {self.join_f1:.1%} (cross-validated; it also sees each pair's rivals)")
        if self.gate_recall is not None:
            lines.append(
                f"  Gate       keeps {self.gate_recall:.1%} of the {'labelled' if self.labels else 'likely'} matches"
            )
        lines.append(f"  PromptEM   reads {self.prompt_share:.1%} of the pairs that pass the gate")
        lines.append(f"  Threshold  {self.threshold:g}")
        return "\n".join([*lines, "Next:", f"  {self.sql}"])
