"""What training tells the user."""

from dataclasses import asdict, dataclass
from typing import Any


@dataclass(frozen=True)
class Report:
    """Shares are from 0 to 1, and None where no labels could measure them.

    `precision`, `recall` and `f1` are gem_match's, on `measured_on` labels that the scoring model did not train on.
    `join_f1` is gem_join's. `prompt_share` is the share of the pairs past the gate that reach PromptEM.
    On the same labels, PromptEM added `prompt_gain` to the F1 and took `prompt_loss_gain` off the log loss. Without
    a clear gain in both it is left out of the model.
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
    prompt_gain: float | None = None
    prompt_loss_gain: float | None = None
    has_prompt_stage: bool = False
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
        if self.has_prompt_stage:
            lines.append(f"  PromptEM   {self._prompt_line()}")
        lines.append(f"  Threshold  {self.threshold:g}")
        return "\n".join([*lines, "Next:", f"  {self.sql}"])

    def _prompt_line(self) -> str:
        reads = f"reads {self.prompt_share:.1%} of the pairs that pass the gate"
        if self.prompt_gain is None or self.prompt_loss_gain is None:
            return reads if self.prompt_share else "reads no pair: too few labels are in doubt to show a gain"
        gain = f"F1 {100 * self.prompt_gain:+.1f} points, log loss {-self.prompt_loss_gain:+.0%} ({self.method})"
        return f"{reads if self.prompt_share else 'reads no pair, for want of a clear gain'}: {gain}"
