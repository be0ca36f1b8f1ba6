"""Products, with variants in size and colour, series of near model numbers, and sellers' flourishes."""

from collections.abc import Iterator
from itertools import product

from worlds.world import Thing, View, World, joined

# Each size with its spellings.
SCALES = [
    [(f"{n}GB", f"{n} GB") for n in (16, 32, 64, 128, 256, 512)],
    [("250GB", "250 GB"), ("500GB", "500 GB"), ("1TB", "1 TB", "1000GB"), ("2TB", "2 TB")],
    [("330ml", "33 cl"), ("500ml", "0.5 l", "500 ml"), ("750ml", "75cl"), ("1l", "1000 ml", "1 litre")],
    [("250g", "250 g"), ("500g", "0,5 kg"), ("1kg", "1000 g"), ("5kg", "5 kg")],
    [(f"Size {size}", size) for size in ("XS", "S", "M", "L", "XL", "XXL")],
    [(f"Size {n}", f"EU {n}", str(n)) for n in range(38, 45)],
    [(f"{n} pack", f"x{n}", f"pack of {n}") for n in (2, 4, 6, 12, 24)],
    [(f"{n} inch", f'{n}"', f"{n}in") for n in (13, 15, 24, 27, 32, 55)],
    [(edition,) for edition in ("Pro", "Lite", "Max", "Mini", "Plus")],
]
MODELS = ["??-###", "?###", "???-?##", "??####?", "?##", "???##??", "####?", "??-??###"]
FLOURISHES = ["NEW", "free delivery", "sale", "genuine", "in stock", "boxed", "best price", "2 year warranty", "used"]


class Products:
    def __init__(self, world: World, count: int) -> None:
        self.world, words = world, world.lexicon.words
        self.brand, self.line = (
            world.pool([], world.between(3, count / 8 + 5)),
            world.pool([], world.between(5, count + 6)),
        )
        kinds = [joined(*world.sample(words, world.choice([1, 2, 2]))) for _ in range(world.between(1, 50))]
        self.scale_of = {kind: world.choice(SCALES) for kind in kinds}
        self.kind, self.word = world.pool(kinds), world.pool(words, world.between(100, 3000))
        self.colours = world.sample(world.lexicon.colours, min(world.randint(3, 10), len(world.lexicon.colours)))
        self.has_models = world.pick("models", [True, False])
        self.flourish = world.pool(
            FLOURISHES if world.maybe(0.5) else words,
            9 if not self.has_models or world.maybe(0.3) else 9 + world.between(1, 400),
        )
        self.columns = world.some(
            price=0.7,
            brand=0.4,
            description=0.3 * self.has_models,
            model=0.35 * self.has_models,
            specs=0.3 * self.has_models,
            barcode=0.08,
        )

    def things(self) -> Iterator[Thing]:
        world, seen = self.world, set()
        variants = world.pick("variants", [0, 0, 0.2, 0.6] if self.has_models else [0, 0.3, 1, 1])
        density, series = world.uniform(0.25, 1), world.uniform(0.2, 0.8) * self.has_models
        while True:
            line = {"brand": self.brand(), "line": self.line(), "kind": self.kind(), "model": None}
            line["about"] = [self.word() for _ in range(world.between(6, 40))]
            if self.has_models:
                line["model"] = world.code(world.choice(MODELS))
            elif (line["brand"], (line["line"], line["kind"])) in seen:
                line["line"] = world.word().title()
            while (key := (line["brand"], line["model"] or (line["line"], line["kind"]))) not in seen:
                seen.add(key)
                scale, is_varied = self.scale_of.setdefault(line["kind"], SCALES[0]), world.maybe(variants)
                options = list(
                    product(world.sample(scale, world.randint(1, 4)), world.sample(self.colours, world.randint(1, 3)))
                )
                price, specs = (
                    world.lognormvariate(4.5, 1),
                    [world.choice([2.5, 3, 4, 5, 8, 10, 12.1, 16]) for _ in range(3)],
                )
                for place, (size, colour) in enumerate(options if is_varied else options[:1]):
                    if not place or world.maybe(density):
                        own = {
                            "size": size,
                            "colour": colour,
                            "is_varied": is_varied or not self.has_models,
                            "specs": specs,
                        }
                        yield line | own | {"price": price * world.uniform(0.8, 1.3), "barcode": world.digits(12)}
                if world.maybe(series):
                    model, at = line["model"], -world.randint(1, 3)
                    changed = model[:at] + world.code("#" if model[at].isdigit() else "?") + model[at:][1:]
                    about = [self.word() if world.maybe(0.15) else word for word in line["about"]]
                    line = line | {"model": model + world.code("?") if world.maybe(0.15) else changed, "about": about}

    def view(self, is_partial: bool) -> View:
        world = self.world
        kept = world.kept(self.columns, is_partial)
        flourishes = world.rate("flourishes", 0.85 if self.has_models else 0.55, 0.8) * is_partial
        shuffled, spread = world.rate("shuffled", 1), world.choice([0, 0.03, 0.15, 0.3, 1])
        terse, modelless = world.rate("terse", 0.7, 0.8) * self.has_models, world.rate("modelless", 0.15, 0.3)
        is_split, own_words = world.maybe(0.12), world.uniform(0, 0.9)

        def written(thing: Thing) -> Thing:
            model = thing["model"] and thing["model"].replace("-", world.choice(["-", "", " "]))
            size, colour = world.choice(thing["size"]), thing["colour"]
            if not thing["is_varied"]:
                size, colour = (None if world.maybe(0.3 + terse / 2) else part for part in (size, colour))
            line, kind = (None if world.maybe(terse) else thing[name] for name in ("line", "kind"))
            parts = [not world.maybe(modelless) and model, kind, *([] if is_split else [size, colour])]
            parts += [word for word in thing["about"][:4] if self.has_models and world.maybe(0.4)]
            if world.maybe(shuffled):
                world.shuffle(parts)
            while world.maybe(flourishes):
                parts.append(self.flourish())
            row: Thing = {
                "title!": joined(("brand" not in kept or world.maybe(own_words)) and thing["brand"], line, *parts)
            }
            row |= {"size!": size, "colour!": colour} if is_split else {}
            about = [self.word() if world.maybe(own_words) else word for word in thing["about"] if world.maybe(0.8)]
            others = thing | {"model": model, "description": joined(world.maybe(own_words) and row["title!"], *about)}
            others["price"] = round(thing["price"] * world.lognormvariate(0, spread), 2)
            row |= {
                name: others[name] for name in ("brand", "model", "description", "price", "barcode") if name in kept
            }
            if "specs" in kept:
                row |= {
                    f"spec{n}": spec + world.maybe(0.08) if world.maybe(0.6) else None
                    for n, spec in enumerate(thing["specs"])
                }
            return row

        return written


class Offers(Products):
    """Shops' and private sellers' offers of a model, whose colour, bundle and barcode are not part of what it is."""

    def __init__(self, world: World, count: int) -> None:
        world.fixed = {"models": True, "variants": 0} | world.fixed
        super().__init__(world, count)
        self.brand, self.line = world.pool([], world.between(3, 30)), world.pool([], world.between(5, 40))
        self.kind = world.pool(list(self.scale_of)[: world.between(1, 6)])
        extras = [
            joined(
                self.word(),
                world.maybe(0.6) and self.word(),
                world.maybe(0.4) and world.code(world.choice(["##", "## ##mm", "#x"])),
            )
            for _ in range(world.between(10, 200))
        ]
        self.extra, self.shop = world.pool(extras), world.pool([], world.between(2, 12))

    def view(self, is_partial: bool) -> View:
        world = self.world
        plain, wordy, barcodes = super().view(False), world.uniform(0.3, 0.8), world.rate("barcodes", 0.6)
        has_model = world.pick("has_model", ["model" in self.columns or world.maybe(0.4)])

        def written(thing: Thing) -> Thing:
            row = plain(thing | {"colour": world.choice(self.colours[:1] * 4 + self.colours)})
            parts = [row["title!"]]
            while world.maybe(wordy):
                parts.append(self.extra())
            parts += [world.maybe(barcodes) and thing["barcode"][:-2] + world.choice(["07", "14", "52"]), self.shop()]
            return (
                row
                | {"title!": joined(*parts)}
                | ({"brand": thing["brand"], "model": thing["model"]} if has_model else {})
            )

        return written
