"""Numbers as people write them, and their conversion."""

from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gemsql.enrichment.text.numbers import quantities
from gemsql.enrichment.text.units import converted, unit_named


@pytest.mark.parametrize(
    ("text", "value", "unit"),
    [
        ("816 000 t", "816000", "t"),
        ("€450k", "450000", "€"),
        ("three barrels", "3", None),
        ("two hundred and forty-one vines", "241", None),
        ("half a million", "500000", None),
        ("1.2 million", "1200000", None),
        ("$2.45m.", "2450000", "$"),
        ("12m long", "12", "m"),
        ("GBP 7,400", "7400", "£"),
        ("1.250.000,50 euros", "1250000.5", "€"),
        ("a 900 sq. m cellar", "900", "m2"),
        ("-5 °C", "-5", "°c"),
        ("15,2 kg", "15.2", "kg"),
        ("€ 3,50", "3.5", "€"),
        ("1,250 kg", "1250", "kg"),
    ],
)
def test_a_number_as_written(text, value, unit):
    assert [(one.value, one.unit and one.unit.name) for one in quantities(text)] == [(Fraction(value), unit)]


@pytest.mark.parametrize(
    "text",
    [
        *("Between 7 and 9 vats", "from €20 to €35", "2-4 vats", "€400k–€450k", "four or five", "over 200", "300+"),
        *("sizes 3,4 and up", "1,2,3 kg", "lot KX-20", "at 10:30", "1 1/2", "one of them", "9" * 5000),
    ],
    ids=lambda text: text[:20],
)
def test_ranges_bounds_and_codes_are_no_numbers(text):
    assert list(quantities(text)) == []


@given(st.integers(0, 10**12), st.sampled_from([",", " ", "\u202f", "'", ""]))
def test_any_grouping_of_digits_reads_back(number, mark):
    text = f"It holds {number:,} bottles.".replace(",", mark)
    assert [one.value for one in quantities(text)] == [number]


@pytest.mark.parametrize(
    ("amount", "source", "target", "result"),
    [
        ("2.5", "lb", "kg", "1.133980925"),
        ("3", "hectares", "m²", "30000"),
        ("77", "°F", "°C", "25"),
        ("2", "pounds", "gbp", "2"),
    ],
)
def test_conversion_is_exact(amount, source, target, result):
    assert converted(Fraction(amount), unit_named(source), unit_named(target)) == Fraction(result)


@pytest.mark.parametrize(("source", "target"), [("usd", "eur"), ("kg", "m"), ("gb", "mb"), ("gallons", "l")])
def test_what_has_no_exact_rate_is_not_converted(source, target):
    assert converted(Fraction(1), unit_named(source), unit_named(target)) is None
