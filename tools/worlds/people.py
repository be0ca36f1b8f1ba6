"""People, with households, twins, namesakes and lives that change."""

import datetime as dt
from collections.abc import Iterator
from functools import cache

from nicknames import NickNamer

from worlds.contacts import address_view, email_view, homes, phone_view, phones
from worlds.noise import with_typo
from worlds.world import Thing, View, World, joined

_namer = cache(NickNamer)


class People:
    def __init__(self, world: World, count: int) -> None:
        self.world, lexicon = world, world.lexicon
        self.given = world.pool(lexicon.given, min(world.between(80, 3000), 2 * len(lexicon.given)))
        self.family = world.pool(lexicon.family, world.between(100, 3 * count + 300))
        self.home, self.phone, self.job = homes(world, count), phones(world), world.pool(lexicon.jobs)
        self.domain = world.pool([f"{world.word()}.example" for _ in range(world.between(2, 30))])
        self.years = world.choice([(1935, 2005), (1935, 2005), (1700, 1980), (2008, 2024)])
        self.columns = world.some(
            born=0.7, street=0.7, city=0.8, postcode=0.45, phone=0.4, email=0.4, code=0.15, sex=0.15, job=0.12
        )
        self.columns |= set() if self.columns & {"born", "street", "phone", "email"} else {"born", "city"}
        # The names of public figures come with titles and further names, any of which a source may pick.
        self.are_public = world.pick("are_public", [False] * 6 + [True])
        self.has_middle = 0.7 if self.are_public else world.rate("middle_names", 1, 0.3)
        self.columns |= {"born", "city", "job"} if self.are_public else set()
        self.columns -= {"street", "phone", "email", "code"} if self.are_public else set()
        self.changes = {
            name: world.rate(f"new_{name}", most, 0.35)
            for name, most in (("home", 0.45), ("phone", 0.3), ("email", 0.3), ("family", 0.08))
        }

    def email(self, person: Thing) -> str:
        given, family, number = person["given"].lower(), person["family"].lower(), self.world.randrange(999)
        forms = [
            f"{given}.{family}",
            f"{given[0]}{family}",
            f"{given}{number}",
            f"{given}.{family}{number}",
            f"{family}_{given}",
        ]
        return f"{self.world.choice(forms)}@{self.domain()}".replace(" ", "")

    def things(self) -> Iterator[Thing]:
        world = self.world
        households, twins = world.rate("households", 0.7, 0.7) * (not self.are_public), world.rate("twins", 0.4, 0.5)
        shared_phone, shared_email = world.rate("shared_phone", 1.5), world.rate("shared_email", 0.4, 0.2)
        juniors = world.rate("juniors", 0.35, 0.6)
        while True:
            before: Thing = {}
            taken: set[str] = set()
            while not before or world.maybe(households):
                person = (before or self.home()) | {"given": self.given(), "born": world.day(*self.years)}
                person |= {"code": world.code("###-##-####"), "sex": world.choice("MF"), "job": self.job()}
                person["middle"] = self.given() if world.maybe(self.has_middle) else None
                if not before or world.maybe(0.12):
                    person["family"] = self.family()
                if not before or not world.maybe(shared_phone):
                    person["phone"] = self.phone()
                if not before or not world.maybe(shared_email):
                    person["email"] = self.email(person)
                if before and world.maybe(twins):
                    person["born"] = before["born"]
                elif before and "born" in self.columns and len(taken) == 1 and world.maybe(juniors):
                    person["given"], taken = before["given"], taken - {before["given"]}
                    person["born"] = before["born"] + dt.timedelta(world.randint(6500, 15_000))
                if person["given"] not in taken:
                    taken.add(person["given"])
                    yield (before := person)

    def view(self, is_partial: bool) -> View:
        world = self.world
        kept = world.kept(self.columns, is_partial)
        kept = kept if kept & {"born", "street", "phone", "email"} else self.columns
        form = world.pick("name_form", ["parts", "parts", "parts", "whole", "whole", "reversed", "both"])
        nicknames, initials = world.rate("nicknames", 0.7, 0.5), world.rate("initials", 0.35, 0.35)
        swapped, halves = world.rate("swapped", 0.4, 0.25), world.rate("half_names", 0.3, 0.15)
        titled, year_only = world.rate("titles", 0.5, 0.15), world.rate("year_only", 0.3, 0.1)
        address, phone, email = address_view(world, kept), phone_view(world), email_view(world)

        def written(person: Thing) -> Thing:
            person = self._changed(person)
            given, family = person["given"], person["family"]
            if world.maybe(nicknames):
                known = sorted(_namer().nicknames_of(given))
                given = world.choice(known).title() if known else given[:4] if world.maybe(0.3) else given
            given = given[0] + "." if world.maybe(initials) else given
            given = joined(given, person["middle"] and world.choice([person["middle"], person["middle"][0], None]))
            given, family = (family, given) if world.maybe(swapped) else (given, family)
            if world.maybe(halves):
                given, family = world.choice([(given, None), (None, family)])
            whole = joined(world.maybe(titled) and world.choice(["Mr", "Ms", "Dr", "Sir"]), given, family)
            if self.are_public:
                names = [world.maybe(0.15) and "Sir", person["given"], person["middle"], person["family"]]
                names = [name for name in names if name and world.maybe(0.8)] or [person["family"]]
                given, family, whole = names[0], joined(*names[1:][-1:]), joined(*names)
            row: Thing = {"given!": given, "family": family} if form in ("parts", "both") else {}
            if form != "parts":
                row["name!"] = joined(family, given, by=", ") if form == "reversed" else whole
            born = person["born"].replace(month=1, day=1) if world.maybe(year_only) else person["born"]
            others = person | {"born": born, "phone": phone(person["phone"]), "email": email(person["email"])}
            if self.are_public:
                others["born"] = with_typo(world, str(born), True) if world.maybe(0.2) else born
                person = person | {part: self.home()[part] for part in ("city", "postcode") if world.maybe(0.2)}
            row |= {name: others[name] for name in ("born", "phone", "email", "code", "sex", "job") if name in kept}
            return row | address(person)

        return written

    def _changed(self, person: Thing) -> Thing:
        makers = {
            "home": self.home,
            "phone": lambda: {"phone": self.phone()},
            "email": lambda: {"email": self.email(person)},
            "family": lambda: {"family": self.family()},
        }
        for name, rate in self.changes.items():
            if self.world.maybe(rate):
                person = person | makers[name]()
        return person
