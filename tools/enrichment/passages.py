"""Makes passages for the reader, each with a question about a column and the spans that answer it."""

import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import statements

from gemsql.enrichment.check.claims import SUBJECT, flag_claim, value_claim
from gemsql.enrichment.finders.questions import question_for

SPEC = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
MARK = re.compile(r"⟦([^¦⟧]*)¦([^⟧]*)⟧")


class Asked(NamedTuple):
    question: str
    text: str
    spans: list[tuple[int, int]]


def marked(value: str, names: str) -> str:
    return f"⟦{value}¦{names}⟧"


def unmarked(text: str) -> tuple[str, dict[str, list[tuple[int, int]]]]:
    """The plain text, and the spans of each column."""
    spans = {}
    for mark in MARK.finditer(text):
        start = len(MARK.sub(r"\1", text[: mark.start()]))
        spans.setdefault(mark[2], []).append((start + 4 * mark[1].startswith("the "), start + len(mark[1])))
    return MARK.sub(r"\1", text), spans


class Writer(statements.Writer):
    def expand(self, choices: str) -> str:
        def draw(slot: re.Match) -> str:
            return self.expand(SPEC["pools"][slot[1]]) if slot[1] in SPEC["pools"] else self.value(slot[1])

        return re.sub(r"{(\w+)}", draw, self.one(choices))

    def prose(self) -> tuple[str, list[str]]:
        world = SPEC["prose"][self.one("books|books|screen|screen|screen|sport|science")]
        kinds = {names.split("|")[0]: names for names in world["kinds"]}

        def draw(slot: re.Match) -> str:
            if slot[1] not in kinds:
                return self.value(slot[1])
            count = self.random.choice([2, 2, 3, 3, 4, 6]) if slot[2] else 1
            items = [marked(self.expand(world["kinds"][kinds[slot[1]]]), kinds[slot[1]]) for _ in range(count)]
            return f"{' , '.join(items[:-1])} {self.one('and|and|, and|,|or')} {items[-1]}" if slot[2] else items[0]

        text = re.sub(r"{(\w+)(\+?)}", draw, self.one(world["sentences"]))
        if self.random.random() < 0.35:
            more = re.sub(r"{(\w+)(\+?)}", draw, self.one(world["sentences"]))
            text = f"{text[:-1]}{self.one('.|;|, and')} {more}"
        if self.random.random() < 0.6:
            text = re.sub(r" (?=[,.;)]|'s)|(?<=\() ", "", text)
        return text, list(world["kinds"])

    def listing(self, aside: str | None = None) -> tuple[str, list[str]]:
        world, spec = SPEC["listings"][self.one("lodging|lodging|shop|shop|vehicle|course|job")], SPEC["listing"]
        (kind, (nouns, *_)), *attributes = world.items()
        before, after = [aside] if aside else [self.one(spec["asides"])] * (self.random.random() < 0.4), []
        for names, (values, adjectives, phrases) in self.random.sample(attributes, self.random.randint(2, 4)):
            value = self.expand(values)
            is_before = adjectives and after and len(value.split()) < 3 and self.random.random() < 0.5
            form = self.one(adjectives if is_before else phrases)
            (before if is_before else after).append(form.format(V=marked(value, names)))
        bare = marked(self.one(nouns), kind) if self.random.random() < 0.9 else "place"
        joint = self.one(" | | and |, ")
        slots = {"name": marked(self.expand("{known_as}"), spec["names"]), "bare": bare, "after": joint.join(after)}
        slots |= {"noun": " ".join([self.one(" | |, ").join(before), bare]).strip(), "first": after[0]}
        slots |= {"After": after[0][0].upper() + after[0][1:], "rest": joint.join(after[1:]) or "worth a visit"}
        return self.one(spec["frames"]).format(**slots), [*world, spec["names"]]

    def listing_claims(self) -> Iterator[statements.Example]:
        """For the check: descriptions that stack several values, and a quality that is said to hold or not."""
        name, same = self.random.choice(list(SPEC["qualities"].items()))
        said, holds = self.one(same), self.random.random() < 0.6
        said = said.replace(" ", self.one(" |-"))
        is_inside = self.random.random() < 0.5
        text, spans = unmarked(
            self.listing((said if holds else f"{self.one('non|non-|not')} {said}") * is_inside or None)[0]
        )
        values = {names: text[slice(*places[0])] for names, places in spans.items()}
        if not is_inside:
            text = text[:-1] + self.one(" and is |, and it is |. It is |, and is ") + "not " * (not holds) + said + "."
        own = values.pop(SPEC["listing"]["names"])
        text = text.replace(own, SUBJECT) if self.random.random() < 0.7 else text
        rival = self.random.choice(list(SPEC["qualities"]))
        asked = rival if self.random.random() < 0.2 else name
        verdict = "unrelated" if asked != name else "stated" if holds else "denied"
        yield statements.Example(text, flag_claim(asked), verdict)
        for names in self.random.sample(list(values), min(len(values), 1 + (self.random.random() < 0.3))):
            yield statements.Example(text, value_claim(self.one(names), values[names]), "stated")

    def profile(self) -> tuple[str, list[str]]:
        """Values count whatever their status, which is for the check to tell."""
        world = self.one("person|body|thing")
        spec, sentences = statements.SPEC[world], []
        for _ in range(self.random.randint(1, 3)):
            clause = self.clause(world, self.cast(world))
            text = statements.sentence(clause.text)
            for value in clause.values:
                place = rf"(?<![\w⟦]){re.escape(value)}(?![\w¦])"
                text = re.sub(place, lambda found, clause=clause: marked(found[0], clause.names), text, flags=re.I)
            sentences.append(text)
        name = self.value("person" if world == "person" else "firm")
        columns = [names for _, names, _ in (*spec["states"], *spec["events"])] + spec.get("roles", "").split("|")[:3]
        return " ".join(sentences).replace(SUBJECT, name), [names for names in columns if names]

    def questions(self) -> Iterator[Asked]:
        write = self.random.choice([self.prose, self.prose, self.listing, self.listing, *3 * [self.profile]])
        text, columns = write()
        text, spans = unmarked(text)
        held = {name for names in spans for name in names.split("|")}
        absent = [names for names in columns if held.isdisjoint(names.split("|"))]
        chosen = self.random.sample(list(spans), min(len(spans), 1 + (self.random.random() < 0.3)))
        for names in chosen + self.random.sample(absent, min(len(absent), 1)):
            name, asked = self.one(names), SPEC["questions"].get(names.split("|")[0])
            answers = [span for others in spans if name in others.split("|") for span in spans[others]]
            description = self.one(asked) if asked and self.random.random() < 0.3 else None
            yield Asked(question_for(name, description), text, answers)


def examples(count: int, seed: int = 0) -> list[Asked]:
    writer, found = Writer(seed), []
    while len(found) < count:
        found += writer.questions()
    return found
