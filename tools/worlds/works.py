"""Papers, songs and films, with series, recurring titles and makers in common."""

from collections.abc import Iterator

from worlds.firms import acronym
from worlds.noise import shortened
from worlds.world import Thing, View, World, joined

NUMERALS = ["I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX", "X", "XI", "XII"]


class Works:
    def __init__(self, world: World, count: int) -> None:
        self.world, lexicon = world, world.lexicon
        self.word = world.pool(lexicon.words, world.between(300, 6000))
        self.maker = world.pool(
            [
                (world.choice(lexicon.given), world.choice(lexicon.family))
                for _ in range(world.between(count / 5 + 5, 3 * count))
            ]
        )
        self.length, self.team = world.pick("length", [(1, 3), (1, 5), (4, 10)]), world.choice([1, 1, 3, 5])
        self.is_album = world.pick("is_album", [world.maybe(0.4)])
        self.venue = world.pool([self._phrase(2, 6) for _ in range(world.between(4, 100))])
        self.columns = world.some(
            makers=0.85, venue=0.7, year=0.8, number=0.6 if self.is_album else 0.2, size=0.4, abstract=0.08
        )

    def _phrase(self, fewest: int, most: int) -> str:
        return " ".join(self.word() for _ in range(self.world.randint(fewest, most)))

    def things(self) -> Iterator[Thing]:
        world = self.world
        series, recurring = (
            world.rate("series", 0.3, 0.6),
            world.rate("recurring", 0.08, 0.5) * ({"makers", "year"} <= self.columns),
        )
        while True:
            work = {
                "makers": [self.maker() for _ in range(world.randint(1, self.team))],
                "year": world.randint(1975, 2025),
            }
            work["venue"] = self._phrase(1, 4) if self.is_album else self.venue()
            title, is_series, recurs = self._phrase(*self.length), world.maybe(series), world.maybe(recurring)
            numbered = world.choice(["{0} {2}", "{0} Part {1}", "{0} vol. {1}", "{0}: {3}", "{0} S01E0{1}"])
            for place in range(world.between(1, 12 if self.is_album or is_series or recurs else 3)):
                own = self._phrase(*self.length) if place else title
                own = (
                    numbered.format(title, place + 1, NUMERALS[place], self._phrase(1, 3))
                    if is_series
                    else title
                    if recurs
                    else own
                )
                if recurs or not self.is_album:
                    work = work | {"year": work["year"] + world.randint(recurs, 2)}
                if not self.is_album and not recurs and not is_series:
                    work = work | {
                        "venue": self.venue(),
                        "makers": [m if world.maybe(0.6) else self.maker() for m in work["makers"]],
                    }
                number = place + 1 if self.is_album else world.randint(1, 40)
                yield work | {
                    "title": own,
                    "number": number,
                    "size": world.randint(90, 900),
                    "abstract": joined(own, self._phrase(15, 50)),
                }

    def view(self, is_partial: bool) -> View:
        world = self.world
        kept = world.kept(self.columns, is_partial)
        initials, reversed_names, few = (
            world.rate("initials", 1.5),
            world.maybe(0.3),
            world.rate("few_makers", 0.7, 0.4),
        )
        short, off_year, tagged = (
            world.rate("abbreviations", 1.5),
            world.rate("off_year", 0.3, 0.4),
            world.rate("tagged", 0.5, 0.3),
        )
        folded = world.choice([None, None, None, None, "makers", "year", "venue", "number"])
        size_form, is_flat, reworded = (
            world.choice(["{0}", "{0}", "{1}:{2:02}", "{0}{3}", "{0}-{3}"]),
            world.maybe(0.1),
            world.rate("reworded", 0.15, 0.5),
        )
        tags, reprinted = world.pool(world.lexicon.words, 12), world.rate("reprinted", 0.4, 0.25)
        retitled, any_maker, notes = world.rate("retitled", 0.3, 0.2), world.maybe(0.5), world.rate("notes", 0.7, 0.25)
        miscounted, strewn = world.rate("miscounted", 0.3, 0.3), world.rate("strewn", 0.3, 0.15)

        def written(work: Thing) -> Thing:
            makers = (
                [world.choice(work["makers"] if any_maker else work["makers"][:1])]
                if world.maybe(few)
                else work["makers"]
            )
            makers = [(given[0] + ".", family) for given, family in makers] if world.maybe(initials) else makers
            venue = self.venue() if world.maybe(reprinted) else work["venue"]
            if not self.is_album and world.maybe(short):
                venue = world.choice([acronym(venue), joined(*(shortened(world, word) for word in venue.split()))])
            title = joined(
                *(self.word() if len(word) > 4 and world.maybe(reworded) else word for word in work["title"].split())
            )
            title = self._phrase(*self.length) if len(kept) > 2 and world.maybe(retitled) else title
            size = work["size"] + world.choice([-1, 1, 2, 10]) * world.maybe(miscounted)
            others = work | {
                "makers": joined(*(joined(*maker[:: -1 if reversed_names else 1]) for maker in makers), by=", "),
                "venue": venue,
                "year": work["year"] + world.maybe(off_year),
                "size": size_form.format(world.choice([size, work["size"]]), *divmod(size, 60), size % 900 + 17),
            }
            row = {"title!": joined(title, world.maybe(tagged) and f"({tags()})")} | {
                name: others[name] for name in sorted(kept)
            }
            if notes:
                row |= {
                    name: joined(tags(), tags(), self.word()) if world.maybe(notes) else None
                    for name in ("note", "imprint")
                }
            if strewn and "venue" in row and world.maybe(strewn):
                row[world.choice(["note", "imprint"])], row["venue"] = row["venue"], None
            if folded in row:
                row["title!"] = joined(row["title!"], row.pop(folded), by=" - ")
            return {"text!": joined(*row.values(), by=". ")} if is_flat else row

        return written


class Films(Works):
    """Each source lists some of the roles, and for each role one of the people who had it."""

    def __init__(self, world: World, count: int) -> None:
        super().__init__(world, count)
        self.length, self.genre = (1, 4), world.pool(world.lexicon.words, 15)
        self.roles = [world.choice([1, 2, 3, 6, 15]) for _ in range(world.randint(2, 4))]
        self.word = world.pool(world.lexicon.words, world.between(count + 300, 8 * count + 1000))
        self.columns -= {"year"}

    def things(self) -> Iterator[Thing]:
        for work in super().things():
            crew = [[self.maker() for _ in range(people)] for people in self.roles]
            crew[-1][0] = crew[-2][0] if self.world.maybe(0.3) else crew[-1][0]
            yield work | {"crew": crew, "genre": self.genre()}

    def view(self, is_partial: bool) -> View:
        world = self.world
        roles = world.sample(range(len(self.roles)), world.randint(1, len(self.roles)))
        others, step = world.some(year=0.5, genre=0.5, size=0.2), world.choice([1, -1])
        untitled, dated, unlisted = world.rate("untitled", 0.5, 0.4), world.maybe(0.4), world.rate("unlisted", 0.7)

        def written(work: Thing) -> Thing:
            row = {"title!": None if world.maybe(untitled) else joined(work["title"], dated and f"({work['year']})")}
            for role in roles:
                row[f"role{role}"] = (
                    None if world.maybe(unlisted) else joined(*world.choice(work["crew"][role])[::step])
                )
            return row | {name: work[name] for name in sorted(others)}

        return written
