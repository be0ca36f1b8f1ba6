"""Entries made of few parts, so that strangers often agree on all but the words that tell them apart."""

from collections.abc import Callable, Iterator

from worlds.world import Thing, View, World, joined


class Directories:
    def __init__(self, world: World, count: int) -> None:
        self.world = world
        self.syllables = [world.word()[: world.randint(2, 3)] for _ in range(world.between(12, 80))]
        name, others = [self._word(3), self._category()], [self._field() for _ in range(world.randint(2, 4))]
        self.fields = {"name!": name[:: world.choice([1, -1])]} | {f"part{n}": own for n, own in enumerate(others)}

    def _word(self, syllables: int) -> Callable[[], str]:
        return lambda: "".join(self.world.choices(self.syllables, k=syllables)).title()

    def _category(self) -> Callable[[], str]:
        return self.world.pool(self.world.lexicon.words, self.world.between(2, 20))

    def _field(self) -> list[Callable[[], object]]:
        world = self.world
        highest, shape = world.between(20, 500), world.choice(["-###-####", "-####", " ### ###"])
        prefix, ending = world.pool([world.digits(3) for _ in range(3)], world.randint(1, 3)), self._category()
        return world.choice(
            [
                [self._category()],
                [lambda: world.randint(1, highest), self._word(2), ending],
                [self._word(2), lambda: world.randint(1, highest)],
                [lambda: prefix() + world.code(shape)],
            ]
        )

    def things(self) -> Iterator[Thing]:
        while True:
            yield {name: joined(*(part() for part in parts)) for name, parts in self.fields.items()}

    def view(self, is_partial: bool) -> View:
        return dict
