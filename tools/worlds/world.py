"""The random choices behind one generated task. A named choice can be fixed, to ask for one kind of table."""

import datetime as dt
import random
from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import Any

from worlds.lexicon import FITTING_LOCALES, Lexicon, invented_word, lexicon_of

Thing = dict[str, Any]
# One system's way of writing a thing down.
View = Callable[[Thing], Thing]


class World(random.Random):
    def __init__(self, seed: int, is_quiet: bool = False, **fixed: Any) -> None:
        """A quiet world has no mishap and no optional column but those that are fixed."""
        super().__init__(seed)
        self.fixed, self.is_quiet = fixed, is_quiet
        self.locale: str = self.pick("locale", ["en_US", "en_GB"] * 4 + FITTING_LOCALES)
        self.lexicon: Lexicon = lexicon_of(self.locale)

    def pick(self, name: str, choices: Sequence[Any]) -> Any:
        drawn = self.choice(choices)
        return self.fixed.get(name, drawn)

    def maybe(self, chance: float) -> bool:
        return self.random() < chance

    def rate(self, name: str, most: float, present: float = 0.6) -> float:
        """How often something happens in this world: never, or up to `most`."""
        return self.pick(name, [most * self.uniform(0.25, 1) ** 2 * self.maybe(present) * (not self.is_quiet)])

    def between(self, low: float, high: float) -> int:
        """Each order of magnitude is as likely as the next."""
        return round(low * (high / low) ** self.random())

    def pool(self, values: Sequence[Any], size: int | None = None) -> Callable[[], Any]:
        """Draws from some of the values, a few of them often. Invented words make up for too few."""
        size = size or len(values)
        chosen = self.sample(values, min(size, len(values)))
        chosen += [self.word().title() for _ in range(size - len(chosen))]
        if chosen and isinstance(chosen[0], str) and self.maybe(0.3):
            # Values that are a letter apart and yet different, as Maria and Marta are.
            for place in self.sample(range(size), round(size * self.uniform(0, 0.3))):
                other = self.choice(chosen)
                at = self.randrange(len(other))
                lookalike = other[:at] + self.choice("aeioulnrst") + other[at + 1 :]
                chosen[place] = chosen[place] if lookalike.title() in chosen or lookalike in chosen else lookalike
        offset = self.choice([2, 10, 30, 10_000])
        weights = list(accumulate(1 / (rank + offset) for rank in range(size)))
        return lambda: self.choices(chosen, cum_weights=weights)[0]

    def word(self) -> str:
        return invented_word(self)

    def digits(self, count: int) -> str:
        return str(self.randrange(10 ** (count - 1), 10**count))

    def code(self, shape: str) -> str:
        """A digit for each # and a letter for each ?."""
        marks = {"#": "0123456789", "?": "ABCDEFGHJKLMNPRSTUVWXYZ"}
        return "".join(self.choice(marks.get(mark, mark)) for mark in shape)

    def day(self, first_year: int, last_year: int) -> dt.date:
        return dt.date(first_year, 1, 1) + dt.timedelta(self.randrange(365 * (last_year - first_year + 1)))

    def kept(self, columns: set[str], is_partial: bool) -> set[str]:
        """The columns that one system has."""
        return {name for name in sorted(columns) if self.is_quiet or not (is_partial and self.maybe(0.2))}

    def some(self, **chances: float) -> set[str]:
        """The attributes that things have in this world."""
        return {
            name
            for name, chance in chances.items()
            if self.pick(f"has_{name}", [self.maybe(chance) and not self.is_quiet])
        }


def joined(*parts: Any, by: str = " ") -> str | None:
    return by.join(str(part) for part in parts if part) or None
