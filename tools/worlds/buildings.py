"""Houses on a few streets, and buildings with flats."""

from collections.abc import Iterator

from worlds.contacts import address_view, homes
from worlds.world import Thing, View, World


class Buildings:
    def __init__(self, world: World, count: int) -> None:
        self.world, self.home = world, homes(world, count // 8)
        self.columns = {"street"} | world.some(city=0.85, postcode=0.7)

    def things(self) -> Iterator[Thing]:
        world, seen = self.world, set()
        flats, terraces = world.rate("flats", 1, 0.75), world.rate("terraces", 0.85, 0.5)
        home, lettered = self.home(), world.rate("lettered", 0.3)
        while True:
            home = (
                home | {"number": home["number"] + world.choice([1, 2, 2, 4])} if world.maybe(terraces) else self.home()
            )
            while (place := (home["street"], home["number"], "city" in self.columns and home["city"])) in seen:
                home = home | {"number": home["number"] + world.between(1, 500)}
            seen.add(place)
            labels = world.choice(
                [range(1, 30), "ABCDEFGHJKLM", [f"{n // 3 + 1}{'ABC'[n % 3]}" for n in range(15)], range(101, 130)]
            )
            if world.maybe(lettered):
                for letter in ["", *"ABC"][world.randint(0, 1) : world.randint(2, 4)]:
                    yield home | {"number": f"{home['number']}{letter}"}
                continue
            for unit in labels[: world.between(2, 12)] if world.maybe(flats) else [None]:
                yield home | {"unit": unit}

    def view(self, is_partial: bool) -> View:
        return address_view(
            self.world, self.columns - ({"postcode"} if is_partial and self.world.maybe(0.3) else set())
        )
