"""One column of names or descriptions: seasons of a cup, entries of a classification, and their other wordings."""

from collections.abc import Iterator

from worlds.noise import misspelt, shortened
from worlds.world import Thing, View, World, joined


class Labels:
    def __init__(self, world: World, count: int) -> None:
        self.world, lexicon = world, world.lexicon
        self.own = world.pool(
            lexicon.family + lexicon.cities + lexicon.words, world.between(count / 2 + 20, 5 * count + 50)
        )
        self.word = world.pool(lexicon.words, world.between(30, 600))
        self.is_long = world.maybe(0.35)
        longest = 6 if self.is_long else 2
        self.stock = world.pool([self._phrase(1, longest) for _ in range(world.between(3, 60))])
        self.other_stock: dict[str, str] = {}

    def _phrase(self, fewest: int, most: int) -> str:
        return " ".join(self.word() for _ in range(self.world.randint(fewest, most)))

    def things(self) -> Iterator[Thing]:
        world, seen = self.world, set()
        families, numbered, longest = world.rate("series", 1, 0.8), world.random(), world.randint(1, 3)
        while True:
            thing = {
                "own": joined(*(self.own() for _ in range(world.randint(1, longest)))),
                "stock": self.stock(),
                "part": None,
            }
            thing["tail"] = self.stock() if self.is_long or world.maybe(0.2) else None
            size, start = (
                world.between(2, 15) if world.maybe(families) else 1,
                world.choice([1, 1, 100, 1950, 1990, 2005]),
            )
            is_numbered = world.maybe(numbered)
            for place in range(size):
                if size > 1:
                    thing = thing | {
                        "part": str(start + place) if is_numbered else self._phrase(1, 3 if self.is_long else 1)
                    }
                if (key := (thing["own"], thing["stock"], thing["part"])) not in seen:
                    seen.add(key)
                    yield thing

    def view(self, is_partial: bool) -> View:
        world, strength = self.world, 1.0 if is_partial else self.world.choice([0, 0, 0.3])
        restocked, dropped = (strength * world.rate(name, 0.6, 0.85) for name in ("restocked", "dropped"))
        added, moved = (strength * world.rate(name, 0.6, 0.85) for name in ("added", "moved"))
        short, renamed = strength * world.rate("abbreviations", 0.2, 0.5), strength * world.rate("renamed", 0.3, 0.6)

        respelt = strength * world.rate("respelt", 0.4, 0.6)

        def written(thing: Thing) -> Thing:
            own, stock = thing["own"].split(), thing["stock"]
            if world.maybe(renamed):
                own[world.randrange(len(own))] = self.own()
            if world.maybe(respelt):
                own = [misspelt(world, misspelt(world, word)) if world.maybe(0.6) else word for word in own]
            if world.maybe(restocked):
                stock = self.other_stock.setdefault(stock, joined(world.maybe(0.5) and stock.split()[0], self.word()))
            parts = [
                joined(*own),
                not world.maybe(dropped / 2) and stock,
                thing["part"],
                not world.maybe(dropped) and thing["tail"],
            ]
            if world.maybe(added):
                parts.insert(world.choice([0, 1, 4, 4]), world.choice([self.word, self.own, self.stock])())
            if world.maybe(moved):
                parts.insert(0, parts.pop(world.randrange(len(parts))))
            words = str(joined(*parts)).split()
            return {"name!": joined(*(shortened(world, word) if world.maybe(short) else word for word in words))}

        return written
