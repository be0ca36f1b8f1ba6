"""Addresses, phones and e-mails, as people and firms have them."""

from collections.abc import Callable

from worlds.noise import shortened
from worlds.world import Thing, View, World, joined

STREET_TYPES = {"Street": "St", "Road": "Rd", "Avenue": "Ave", "Lane": "Ln", "Drive": "Dr", "Place": "Pl"}
UNITS = ["Flat", "Apt", "Unit", "Apartment", "#", ""]


def homes(world: World, count: int) -> Callable[[], Thing]:
    lexicon, is_english = world.lexicon, world.locale.startswith("en")
    streets = world.pool(
        lexicon.family if is_english else lexicon.streets, world.pick("streets", [world.between(5, count + 6)])
    )
    cities, highest = world.pool(lexicon.cities, world.between(1, 300)), world.between(40, 3000)
    types = world.sample(list(STREET_TYPES), world.randint(1, 6))
    shape, by_street = world.choice(["#####", "####", "??# #??", "?#? #??", "##-###"]), world.maybe(0.5)
    postcodes: dict[tuple[str, str], str] = {}

    def home() -> Thing:
        street, city, postcode = joined(streets(), is_english and world.choice(types)), cities(), world.code(shape)
        postcode = postcodes.setdefault((str(street), city), postcode) if by_street else postcode
        return {"number": world.randint(1, highest), "street": street, "city": city, "postcode": postcode, "unit": None}

    return home


def address_view(world: World, kept: set[str]) -> View:
    form = world.pick("address_form", ["line", "parts", "parts", "split"])
    abbreviated, partial = world.rate("street_abbreviations", 1), world.rate("partial_addresses", 0.5, 0.5)
    number_first = world.locale[:2] in ("en", "fr", "in")
    units, unit_first = world.sample(UNITS, world.randint(1, 3)), world.maybe(0.6)

    def written(thing: Thing) -> Thing:
        *start, last = thing["street"].split(" ")
        if world.maybe(abbreviated):
            last = STREET_TYPES.get(last) or (shortened(world, last) if start else last)
        street = joined(*start, last)
        unit = thing["unit"] and joined(world.choice(units), thing["unit"])
        line = joined(*(thing["number"], street)[:: 1 if number_first else -1])
        line = joined(*(unit, line)[:: 1 if unit_first else -1], by=", ")
        row = {"unit!": unit, "number!": thing["number"], "street": street} if form == "split" else {"street": line}
        row = row if "street" in kept else {}
        row |= {name: None if world.maybe(partial) else thing[name] for name in ("city", "postcode") if name in kept}
        return {"address": joined(*row.values(), by=", ")} if form == "line" and row else row

    return written


def phone_view(world: World) -> Callable[[str | None], str | None]:
    forms = ["0{} {} {}", "({}) {}-{}", "+44{}{}{}", "{}-{}-{}", "{}{}{}", "+1 {} {} {}", "0{}{}{}", "{}.{}.{}"]
    forms, made_up = world.sample(forms, world.choice([1, 1, 3])), world.rate("made_up", 0.3, 0.25)
    fakes = ["0000000000", "1234567890", world.digits(10)]

    def written(phone: str | None) -> str | None:
        phone = world.choice(fakes) if world.maybe(made_up) else phone
        return phone and world.choice(forms).format(phone[:3], phone[3:6], phone[6:])

    return written


def email_view(world: World) -> Callable[[str | None], str | None]:
    made_up, fakes = world.rate("made_up", 0.3, 0.25), ["noemail@example.com", f"{world.word()}@{world.word()}.example"]
    return lambda email: world.choice(fakes) if world.maybe(made_up) else email


def phones(world: World) -> Callable[[], str]:
    areas = [world.digits(3) for _ in range(world.between(1, 200))]
    return lambda: world.choice(areas) + world.digits(7)
