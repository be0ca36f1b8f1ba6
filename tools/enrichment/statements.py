"""Makes labelled sentences for the check, from the frames in statements.toml."""

import random
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from gemsql.enrichment.check.claims import SUBJECT, flag_claim, value_claim

SPEC = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
SHARES = {"stated": 3.2, "denied": 1, "past": 1.2, "planned": 0.8, "hedged": 1, "other_subject": 1.7}
MEASURED = ("money", "length", "mass", "area")
VAGUE_NAMES = ("value", "details", "attribute", "info", "field 3", "notes")
# The past tense and the participle.
IRREGULAR = {
    "be": "was been", "have": "had had", "take": "took taken", "make": "made made", "sell": "sold sold",
    "run": "ran run", "build": "built built", "keep": "kept kept", "sit": "sat sat", "go": "went gone",
    "come": "came come", "hold": "held held", "speak": "spoke spoken", "know": "knew known", "cost": "cost cost",
    "stand": "stood stood", "lead": "led led", "bring": "brought brought", "begin": "began begun", "win": "won won",
    "meet": "met met", "buy": "bought bought", "read": "read read", "spend": "spent spent", "lend": "lent lent",
    "cut": "cut cut", "pay": "paid paid", "get": "got got",
}  # fmt: skip


class Example(NamedTuple):
    sentence: str
    claim: str
    verdict: str


class Clause(NamedTuple):
    text: str
    claims: list[tuple[str, str]]  # each with its verdict
    names: str  # of its attribute
    values: list[str]  # of that attribute, whatever their status


def inflections(predicate: str) -> dict[str, str]:
    verb, rest = predicate.split(" ", 1)
    stem = re.sub(r"(?<=[^aeiou])y$", "ie", verb)
    doubled = verb + verb[-1] if re.fullmatch(r"[^aeiou]+[aeiou][ntp]|begin", verb) else verb
    past, participle = IRREGULAR.get(verb, 2 * f"{(stem if stem != verb else doubled).removesuffix('e')}ed ").split()
    present = {"be": "is", "have": "has", "go": "goes"}.get(verb, stem + ("es" if verb.endswith("sh") else "s"))
    gerund = "being" if verb == "be" else doubled.removesuffix("e") + "ing"
    forms = {"base": verb, "pres": present, "past": past, "pp": participle, "ing": gerund}
    forms |= {"not": "is not" if verb == "be" else f"does not {verb}", "rel": "" if verb == "be" else gerund}
    return {name: f"{form} {rest}".strip() for name, form in (forms | {"Rel": forms["rel"]}).items()}


class Writer:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)

    def one(self, choices: str) -> str:
        return self.random.choice(choices.split("|"))

    def value(self, kind: str) -> str:
        parts = {"person": ("first", "last"), "firm": ("stem", "suffix")}.get(kind, (kind,))
        return " ".join(self.one(SPEC["values"][part]) for part in parts)

    def cast(self, world: str) -> dict[str, str]:
        """The subject, and the others that a sentence may speak of."""
        called = SUBJECT if self.random.random() < 0.65 else self.one(SPEC[world]["called"])
        slots = {name: self.one(choices) for name, choices in SPEC["parts"].items()}
        slots |= {"S": called, "Ss": {"he": "his", "she": "her", "it": "its"}.get(called, f"{called}'s")}
        if called == SUBJECT and self.random.random() < 0.3:
            slots["Ss"] = self.one("his|her") if world == "person" else "its"
        other = self.value("person" if world == "person" else "firm")
        return slots | {
            "Name": SUBJECT,
            "N": other,
            "O": self.one(SPEC[world]["others"]),
            "part": self.one(SPEC[world]["parts"]),
        }

    def clause(self, world: str, cast: dict[str, str]) -> Clause:
        spec, draw = SPEC[world], self.random.random()
        group, (kind, names, ways) = "any", self.random.choice(spec["states"])
        if draw < 0.14:
            group, (kind, names, ways) = "event", self.random.choice(spec["events"])
        elif draw < 0.5 and "roles" in spec:
            group, kind, names = self.one("role|role|role|any"), "person", spec["roles"]
            ways = "be led by {noun} {V}|have {V} as {noun}|be managed by {V}"
        elif names.startswith("side effects"):
            group = self.one("tendency|tendency|any")
        frames = SPEC["frames"][group]
        [status] = self.random.choices(list(frames), [SHARES[name] for name in frames])
        frame, name = self.one(frames[status]), self.one(names)
        if self.random.random() < 0.13 and kind in SPEC["elsewhere"]:
            status, ways = "unrelated", SPEC["elsewhere"][kind]
            frame = self.one("{S} {pres}|{S} {past}|{S} also {pres}|{S} recently {past}|{S} has {pp}")
        value, second = self.value(kind), self.value(kind)
        written, items = value, [value]
        if name.endswith("s") and kind != "count" and self.random.random() < 0.4:
            items = list({value, self.value(kind), self.value(kind)} - {second}) or [value]
            items = self.random.sample(sorted(items), len(items))
            written = f"{', '.join(items[:-1])} {self.one('and|or')} {items[-1]}" if items[1:] else items[0]
        if value == second:
            return self.clause(world, cast)
        noun = re.sub(r" (usd|eur|gbp|m|m2|cm|kg|t)$", "", self.one(names) if group != "role" and kind != "count" and
                      "{noun}" not in ways else name)  # fmt: skip
        slots = cast | {"V": written, "W": second, "noun": noun, "year": self.value("year")}
        slots |= inflections(self.one(ways).format(V=written, noun=noun))
        slots |= {f"{key}2": form for key, form in inflections(self.one(ways).format(V=second, noun=noun)).items()}
        if status == "stated" and self.random.random() < 0.08:
            name = self.random.choice(VAGUE_NAMES)
        # A number column is asked about the number alone.
        amount = re.search(r"\d[\d,. ]*\d(?:k|m$| million)?|\d", value) if kind in MEASURED else None
        claims = [(value_claim(name, amount[0] if amount and self.random.random() < 0.6 else value), status)]
        if re.search(r"{W}|2}", frame):
            claims.append((value_claim(name, second), "stated"))
        elif status == "stated" and self.random.random() < 0.15:
            claims.append((value_claim(name, second), "unrelated"))
        values = [] if status == "unrelated" else [*items, second]
        return Clause(frame.format(**slots), claims, noun if names == spec.get("roles") else names, values)

    def about_values(self) -> Iterator[Example]:
        world = self.one("person|body|thing")
        cast = self.cast(world)
        text, claims, *_ = self.clause(world, cast)
        if (draw := self.random.random()) < 0.22 and not re.search("[:?]", text):
            pronoun = "she" if world == "person" else "it"
            again = {"S": pronoun, "Ss": "her" if world == "person" else "its"} if claims[0][1] == "stated" else {}
            more, others, *_ = self.clause(world, self.cast(world) | {"S": cast["S"], "Ss": cast["Ss"]} | again)
            if {claim for claim, _ in claims}.isdisjoint(claim for claim, _ in others):
                text, claims = f"{text}{cast['joint']}{_lowered(more)}", claims + others
        elif draw < 0.3:
            text = cast["lead"] + _lowered(text)
        elif draw < 0.42 and claims[0][1] == "stated" and re.match(r"(he|she|it) ", text):
            # The sentence before decides whom a pronoun means.
            is_other = self.random.random() < 0.55
            before = "{Name}'s {O} {filler}|{Name} has a {O}, {N}|A {O} {filler}|{N} is {Name}'s {O}"
            before = self.one(
                before if is_other else "{Name} {deals} {N}|{Name}, a {O} of {N}, {filler}|{Name} {filler}"
            )
            text = f"{before.format(**cast)}. {sentence(text)}"
            claims = [(claim, "other_subject" if is_other else status) for claim, status in claims]
        for claim, status in claims:
            yield Example(sentence(text), claim, status)

    def about_flags(self) -> Example:
        flags, kind = SPEC["flags"], self.one("X|X|P|A|A")
        quality, same, opposite, aside = self.random.choice(flags["A"])
        slots = self.cast(self.one("thing|body")) | {"A": quality, "aside": aside}
        slots |= {"same": self.one(same), "opposite": self.one(opposite)}
        for pair in ("XY", "PQ"):
            slots |= zip(pair, self.random.sample(flags[pair[0]].split("|"), 2), strict=True)
        frames = flags["frames"][kind]
        [status] = self.random.choices(
            list(frames), [{"stated": 4, "denied": 4, "unrelated": 3}.get(n, 1) for n in frames]
        )
        names = {
            "X": "has {X}|{X}|has {X}|{X} available",
            "P": "{P} allowed|allows {P}|{P} permitted",
            "A": "{A}|is {A}",
        }
        claim = flag_claim(self.one(names[kind]).format(**slots))
        return Example(sentence(self.one(frames[status]).format(**slots)), claim, status)

    def about_synonyms(self) -> Example:
        name, labels = self.random.choice(list(SPEC["synonyms"].items()))
        label, rival = self.random.sample(list(labels), 2)
        frame = self.one("The {noun} is {V}|{noun}: {V}|{Ss} {noun} is {V}|{S} is {V}|A {V} one")
        written = self.one(labels[label]) if self.random.random() < 0.8 else label
        text = frame.format(**self.cast("thing"), noun=name, V=written)
        claimed, status = (label, "stated") if self.random.random() < 0.45 else (rival, "unrelated")
        return Example(sentence(text), value_claim(name, claimed), status)

    def near_misses(self) -> Iterator[Example]:
        spec, draw = SPEC["near_misses"], self.random.random()
        world = "thing" if draw < 0.45 else self.one("person|body|thing")
        slots = self.cast(world) | {name: self.one(words) for name, words in spec.items() if isinstance(words, str)}
        if draw < 0.35:
            kind, names, frames = self.random.choice(spec["things"])
            value, name, other = self.value(kind), self.one(names), self.one(spec["T"] + 8 * f"|{slots['part']}")
            frame = self.one(frames)
            text = sentence(frame.format(**slots, V=value))
            if frame.startswith("The {T}") and "extra" not in frame:
                whole = frame.format(**slots | {"T": slots["whole"]}, V=value)
                yield Example(sentence(whole), value_claim(name, value), "stated")
            else:
                yield Example(text, value_claim(f"{slots['T']} {name}", value), "stated")
            if other != slots["T"]:
                yield Example(text, value_claim(self.one(f"{name}|{name}|{other} {name}"), value), "unrelated")
            return
        group = "flag" if draw < 0.45 else "origins" if draw < 0.55 else "item" if draw < 0.8 else "any"
        kinds = {"origins": ["city"], "item": spec["items"].split("|")}.get(group, list(SPEC["values"]))
        kind, names, ways = self.random.choice([state for state in SPEC[world]["states"] if state[0] in kinds])
        frames = {"unrelated": spec[group]} if group == "origins" else spec[group]
        status, name = self.random.choice([*frames, next(iter(frames))]), self.one(names)
        value, second, thing = self.value(kind), self.value(kind), self.one(SPEC["flags"]["X"])
        frame, forms = self.one(frames[status]), inflections(self.one(ways).format(V=value, noun=name))
        text = sentence(frame.format(**slots | forms, V=value, W=second, X=thing, noun=name, year=self.value("year")))
        if value != second:
            yield Example(text, flag_claim(f"has {thing}") if group == "flag" else value_claim(name, value), status)
            if "{W}" in frame:
                yield Example(text, value_claim(name, second), "stated")


def sentence(text: str) -> str:
    return text[0].upper() + text[1:] + ("" if text[-1] in ".?" else ".")


def _lowered(text: str) -> str:
    names = {SUBJECT, *"|".join(SPEC["values"].values()).replace(" ", "|").split("|")}
    return text if re.split(r"[ ',]", text)[0] in names else text[0].lower() + text[1:]


def examples(count: int, seed: int = 0) -> list[Example]:
    writer, found = Writer(seed), []
    while len(found) < count:
        draw = writer.random.random()
        if draw < 0.76:
            found += writer.about_values()
        else:
            found.append(writer.about_flags() if draw < 0.95 else writer.about_synonyms())
    return found
