"""Numbers and dates as text states them."""

import pytest

from gemsql.enrichment.finders.quantities import quantities


@pytest.mark.parametrize(
    ("text", "values"),
    [("15,2 kg", ["15.2"]), ("€ 3,50", ["3.50"]), ("1,250 kg", ["1250"]), ("sizes 3,4 and up", []), ("1,2,3 kg", [])],
)
def test_a_decimal_comma_counts_only_beside_a_unit(text, values):
    assert [str(found.value) for found in quantities(text)] == values
