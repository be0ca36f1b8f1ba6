"""Firms, with sisters at one address and chains under one name, and institutions as their members write them."""

from collections.abc import Iterator

from worlds.contacts import address_view, email_view, homes, phone_view, phones
from worlds.noise import shortened
from worlds.world import Thing, View, World, joined

TRADES = """Holdings Management Services Engineering Logistics Properties Consulting Manufacturing International Trading
    Construction Technologies Foods Investments Associates Solutions Transport Development""".split()  # noqa: SIM905
FORMS = {
    "Limited": "Ltd",
    "Incorporated": "Inc.",
    "Corporation": "Corp",
    "Public Limited Company": "PLC",
    "LLC": "L.L.C.",
}
REGIONS = ["North", "South", "East", "West", "UK", "Europe", "II", "No. 2", "No. 3", "Group"]


def acronym(name: str) -> str:
    return "".join(word[0] for word in name.split() if len(word) > 2).upper()


class Firms:
    def __init__(self, world: World, count: int) -> None:
        self.world, lexicon = world, world.lexicon
        self.stem = world.pool(
            lexicon.family + [word.title() for word in lexicon.words[::4]],
            world.between(count / 2 + 20, 4 * count + 50),
        )
        is_english = world.locale.startswith("en") or world.maybe(0.3)
        self.trade = world.pool(
            TRADES if is_english else [word.title() for word in lexicon.words],
            world.between(8, 18 if is_english else 200),
        )
        self.form = world.pool(list(FORMS) if is_english else lexicon.legal_forms)
        self.home, self.phone = homes(world, count), phones(world)
        self.columns = world.some(
            street=0.75, city=0.75, postcode=0.4, phone=0.3, email=0.15, code=0.2, sector=0.2, position=0.12
        )
        self.columns |= {"street"} if self.columns & {"position"} else set()
        self.other_sites: dict[str, list[Thing]] = {}
        self.chains = world.rate("chains", 0.4, 0.3) * ("street" in self.columns)
        self.moved = world.rate("new_home", 0.7, 0.6) * (not self.chains)

    def things(self) -> Iterator[Thing]:
        world, sisters, neighbours = (
            self.world,
            self.world.rate("sisters", 0.6, 0.7),
            self.world.rate("neighbours", 0.3, 0.4),
        )
        long_names, wordy, names = world.random() * 0.6, world.choice([0, 0, 0, 3]), set()
        while True:
            stem = joined(
                self.stem(),
                world.maybe(long_names) and world.choice(["", "& "]) + self.stem(),
                *(self.trade() for _ in range(world.randint(0, wordy))),
            )
            firm = self._site() | {
                "stem": stem,
                "trade": self.trade(),
                "region": None,
                "form": self.form(),
                "sector": self.trade(),
            }
            while True:
                if (name := (firm["stem"], firm["trade"], firm["region"], self.chains and firm["street"])) not in names:
                    names.add(name)
                    yield firm | {
                        "code": world.code("##-#######"),
                        "email": f"info@{firm['stem']}{firm['trade'][:3]}.example".replace(" ", ""),
                    }
                if world.maybe(sisters):
                    firm = firm | (self._site() if world.maybe(0.3) else {})
                    firm |= (
                        {"trade": self.trade()}
                        if world.maybe(0.5) and not firm["region"]
                        else {"region": world.choice(REGIONS)}
                    )
                elif world.maybe(self.chains):
                    firm = firm | self._site()
                elif world.maybe(neighbours):
                    firm = firm | {"stem": self.stem(), "trade": self.trade(), "phone": self.phone()}
                else:
                    break

    def _site(self) -> Thing:
        return self.home() | {
            "phone": self.phone(),
            "position": (self.world.gauss(40.4, 0.05), self.world.gauss(-79.9, 0.05)),
        }

    def view(self, is_partial: bool) -> View:
        world = self.world
        kept = world.kept(self.columns, is_partial) | (self.columns & {"street"})
        abbreviated, formless = world.rate("abbreviations", 1, 0.7), world.rate("formless", 1, 0.7)
        tradeless, padded = world.rate("tradeless", 0.15, 0.2), world.rate("padded", 0.3, 0.3)
        address, phone, email = address_view(world, kept), phone_view(world), email_view(world)
        shorts: dict[str, str] = {}
        as_text, jitter, extras = (
            world.maybe(0.5),
            world.choice([1e-5, 1e-4, 1e-3]),
            world.pool(world.lexicon.words, 40),
        )

        def written(firm: Thing) -> Thing:
            if world.maybe(self.moved):
                firm = firm | world.choice(self.other_sites.setdefault(firm["code"], [self._site(), self._site()]))
            trade, form, stem = firm["trade"], firm["form"], firm["stem"]
            trade = shorts.setdefault(trade, shortened(world, trade)) if world.maybe(abbreviated) else trade
            form = None if world.maybe(formless) else FORMS.get(form, form) if world.maybe(abbreviated) else form
            stem = stem.replace("&", "and") if world.maybe(abbreviated / 2) else stem
            name = joined(
                world.maybe(padded / 2) and "The", stem, not world.maybe(tradeless) and trade, firm["region"], form
            )
            name = f"{name} ({acronym(name)})" if name.count(" ") > 2 and world.maybe(padded) else name
            row = {"name!": joined(name, world.maybe(padded) and joined(extras(), extras()), by=" - ")} | address(firm)
            others = firm | {"phone": phone(firm["phone"]), "email": email(firm["email"])}
            row |= {name: others[name] for name in ("phone", "email", "code", "sector") if name in kept}
            if "position" in kept:
                north, east = (round(world.gauss(part, jitter), 6) for part in firm["position"])
                row |= {"position": f"{north}, {east}"} if as_text else {"north": north, "east": east}
            return row

        return written


class Institutions:
    """A name among parts that come and go: a department, a town, a country."""

    def __init__(self, world: World, count: int) -> None:
        self.world, words = world, [word.title() for word in world.lexicon.words]
        self.place = world.pool(
            world.lexicon.cities + world.lexicon.family, world.between(count / 2 + 10, 3 * count + 10)
        )
        self.kinds = world.pool(
            [joined(*world.sample(words, world.choice([1, 1, 2]))) for _ in range(world.between(2, 12))]
        )
        subject, unit = world.pool(words, world.between(5, 60)), world.pool(words, 4)
        self.department = world.pool(
            [
                joined(unit(), "of", subject(), subject(), world.maybe(0.3) and f"and {subject()}")
                for _ in range(world.between(4, 80))
            ]
        )
        self.country, self.city = world.pool([], world.between(2, 25)), world.pool(world.lexicon.cities, count // 2 + 3)

    def things(self) -> Iterator[Thing]:
        world, names = self.world, set()
        while True:
            place, country, kind = joined(self.place(), world.maybe(0.3) and self.place()), self.country(), self.kinds()
            name = world.choice([f"{kind} of {place}", f"{place} {kind}"])
            for campus in [self.place() for _ in range(world.randint(2, 5))] if world.maybe(0.08) else [None]:
                if (place, kind, campus) not in names:
                    names.add((place, kind, campus))
                    city = campus or (place if world.maybe(0.4) else self.city())
                    where = {
                        "city": city,
                        "country": country,
                        "postcode": world.digits(5),
                        "state": country[:1] + city[:1],
                    }
                    yield where | {"name": joined(name, campus), "departments": [self.department() for _ in range(3)]}

    def view(self, is_partial: bool) -> View:
        world = self.world
        earlier: list[str | None] = []
        departments, places, short = (
            world.uniform(0, 0.6),
            world.uniform(0.1, 0.8),
            world.rate("abbreviations", 0.25, 0.8),
        )

        def written(thing: Thing) -> Thing:
            name = joined(
                *(shortened(world, word) if world.maybe(short / 2) else word for word in thing["name"].split())
            )
            name = acronym(thing["name"]) if thing["name"].count(" ") > 2 and world.maybe(short) else name
            chances = {"city": 1, "state": 0.6, "postcode": 0.3, "country": 1.1} if world.maybe(places) else {}
            where = [thing[part] for part, chance in chances.items() if world.maybe(0.8 * chance)]
            text = joined(world.maybe(departments) and world.choice(thing["departments"]), name, *where, by=", ")
            # Whoever has two posts names both, and is filed under the first.
            earlier.append(text)
            return {"name!": joined(text, world.maybe(0.03) and world.choice(earlier), by=" and ")}

        return written
