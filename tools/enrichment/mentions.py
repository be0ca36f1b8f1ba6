"""Makes labelled sentences for the check, from the idioms in mentions.toml."""

import re
import tomllib
from collections.abc import Iterator
from pathlib import Path

import statements
from statements import Example, sentence

from gemsql.enrichment.check.claims import flag_claim, value_claim

SPEC = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
FLAG_SHARE = 0.07


class Writer(statements.Writer):
    def mentions(self) -> Iterator[Example]:
        if self.random.random() < FLAG_SHARE:
            kind, flags = self.one("A|X"), statements.SPEC["flags"]
            verdict, frames = self.random.choice(list(SPEC["flags"][kind].items()))
            slots = self.cast("thing") | {"A": self.random.choice(flags["A"])[0], "X": self.one(flags["X"])}
            label = self.one("{A}|is {A}" if kind == "A" else "has {X}|{X}").format(**slots)
            yield Example(sentence(self._written(self.one(frames), slots)), flag_claim(label), verdict)
            return
        [spec] = self.random.choices(SPEC["kind"], [len(str(spec)) for spec in SPEC["kind"]])
        kind, names = self.random.choice(list(spec["values"].items()))
        verdicts = [verdict for verdict in statements.SHARES | {"unrelated": 1} if verdict in spec]
        [verdict] = self.random.choices(verdicts, [2.5 if verdict == "stated" else 1 for verdict in verdicts])
        value, second, other = self.random.sample(sorted({self.value(kind) for _ in range(40)}), 3)
        frame, name = self.one(spec[verdict]), self.one(names)
        slots = self.cast(spec["world"]) | {"V": value, "W": second, "noun": name, "P": self.value("person")}
        text = sentence(self._written(frame, slots | {"other": other, f"other_{kind}": other}))
        yield Example(text, value_claim(name, value), verdict)
        if "{W}" in frame:
            yield Example(text, value_claim(name, second), "stated")

    def _written(self, frame: str, slots: dict[str, str]) -> str:
        def draw(slot: re.Match) -> str:
            if slot[1] in slots:
                return slots[slot[1]]
            if choices := SPEC["slots"].get(slot[1]):
                return self._written(self.one(choices), slots)
            return self.value(slot[1])

        return re.sub(r"{(\w+)}", draw, frame)
