"""Payments and other events, in which the same parties and amounts come back."""

import datetime as dt
from collections.abc import Iterator

from worlds.world import Thing, View, World, joined


class Ledgers:
    def __init__(self, world: World, count: int) -> None:
        self.world, lexicon = world, world.lexicon
        are_people = world.maybe(0.5)
        first, second = (lexicon.given, lexicon.family) if are_people else (lexicon.family, lexicon.legal_forms)
        self.party = world.pool(
            [joined(world.choice(first), world.choice(second)) for _ in range(count // world.between(2, 50) + 2)]
        )
        self.method, self.item = (
            world.pool(lexicon.words, world.randint(2, 5)),
            world.pool(lexicon.words, world.between(3, 100)),
        )
        self.columns = world.some(reference=0.6, day=0.6, time=0.25, method=0.4, item=0.3)
        self.columns |= set() if self.columns & {"reference", "day", "time"} else {world.choice(["reference", "time"])}
        self.prefix = world.choice(["INV-", "INV", "A/2025/", "PO ", "R-000", ""])

    def things(self) -> Iterator[Thing]:
        world, seen = self.world, set()
        fees = [world.between(5, 500) - world.choice([0, 0.01]) for _ in range(world.between(2, 20))]
        pricing, step = world.pick("pricing", ["fees", "own", "any"]), world.pick("step", [1, 1, 3, 20, 5000])
        number, year, own = world.between(1000, 900_000), world.randint(2015, 2026), {}
        first_day, days = world.day(year, year), world.choice([60, 365, 730])
        # Numbers that follow the calendar leave one party's events of one day a digit apart.
        a_day, count = world.pick("a_day", [0, world.between(2, 60)]), 0
        while True:
            party, number = self.party(), number + world.randint(1, step)
            amount = round(world.lognormvariate(5, 1), 2) if pricing == "any" else world.choice(fees)
            event = {"party": party, "amount": amount, "method": self.method(), "item": self.item()}
            event = own.setdefault(party, event) if pricing == "own" else event
            count += 1
            day = first_day + dt.timedelta(count // a_day if a_day else world.randrange(days))
            if (party, day) not in seen or self.columns & {"reference", "time"} or world.maybe(0.01):
                seen.add((party, day))
                time = dt.datetime.combine(day, dt.time()) + dt.timedelta(seconds=world.randrange(86_400))
                yield event | {"reference": number, "day": day, "time": time}

    def view(self, is_partial: bool) -> View:
        world = self.world
        prefix = "" if is_partial and world.pick("bare_numbers", [True, False]) else self.prefix
        in_memo, late = is_partial and world.maybe(0.15), world.rate("late", 1, 0.2) * is_partial

        def written(event: Thing) -> Thing:
            row = {"party": event["party"], "amount": float(event["amount"])}
            row |= {name: event[name] for name in ("method", "item") if name in self.columns}
            if "reference" in self.columns:
                row["reference!"] = joined(in_memo and self.item(), f"{prefix}{event['reference']}")
            if "time" in self.columns:
                row["time!"] = event["time"] + dt.timedelta(seconds=world.randint(1, 2) * world.maybe(late))
            elif "day" in self.columns:
                row["day!"] = event["day"] + dt.timedelta(
                    world.randint(1, 4) * ("reference" in self.columns and world.maybe(late))
                )
            return row

        return written
