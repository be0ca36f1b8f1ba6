"""Kinds of field, from values alone."""

import pyarrow as pa
import pytest
from faker import Faker
from hypothesis import given
from hypothesis import strategies as st

from gemsql.records.records import normalized
from gemsql.values.kinds import KINDS, email, phone, quantity, recognize


def values(*texts):
    return normalized(pa.array(texts, pa.large_string())).fill_null("")


@pytest.mark.parametrize("locale", ["da_DK", "uk_UA", "no_NO", "en_IE"])
@pytest.mark.parametrize(
    ("kind", "make"),
    [
        ("person name", lambda fake: fake.name()),
        ("address", lambda fake: fake.street_address()),
        ("phone", lambda fake: fake.phone_number()),
        ("e-mail", lambda fake: fake.email()),
        ("date", lambda fake: fake.date("%d.%m.%Y")),
        ("identifier", lambda fake: fake.bothify("??-#####")),
        ("quantity", lambda fake: fake.numerify("%,# kg")),
        ("number", lambda fake: fake.numerify("%#.#%")),
        ("text", lambda fake: fake.sentence()),
    ],
)
def test_a_kind_is_recognized_in_locales_that_nothing_was_fitted_on(locale, kind, make):
    fake = Faker(locale)
    fake.seed_instance(0)
    assert recognize(values(*(make(fake) for _ in range(100))))[0].name == kind


def test_firms_are_told_from_people():
    firms = ["Alder & Finch Ltd", "Norvik Holdings Inc.", "Brandt Logistik GmbH", "Tessaro S.p.A.", "Quill Foods LLC"]
    assert recognize(values(*firms))[0].name == "organization"


@pytest.mark.parametrize(
    ("kind", "spellings"),
    [
        (phone, ["+44 20 7946 0018", "(020) 7946-0018", "02079460018", "020 7946 0018 ext. 12"]),
        (phone, ["+45 32 12 34 56", "32123456"]),
        (email, ["Ana@Example.org", "mailto:ana@example.org", "ana+shop@example.org"]),
        (quantity, ["flask 1 l blue", "Flask 1000ml blue", "flask 100 cl blue", "flask 1,000 ml blue"]),
        (quantity, ["0,5 kg", "500g", "0.5kg"]),
    ],
)
def test_spellings_of_one_value_become_one(kind, spellings):
    assert len(set(kind.canonical(values(*spellings)).to_pylist()) - {None}) == 1


def test_made_up_values_are_empty():
    assert phone.canonical(values("000 000 0000", "1234567890")).null_count == 2
    assert email.canonical(values("noemail@example.com", "ana@example.com")).null_count == 1


@given(st.lists(st.text("0123456789 .,-+@/lmgkbxé中", max_size=30), min_size=1, max_size=8))
def test_every_kind_takes_any_text_and_spells_each_value_on_its_own(texts):
    for kind in KINDS:
        assert 0 <= kind.share(values(*texts)) <= 1.001
        if kind.canonical:
            column = values(*texts)
            assert kind.canonical(column).to_pylist() == [
                kind.canonical(column[n : n + 1])[0].as_py() for n in range(len(texts))
            ]


def test_a_few_labels_are_no_names():
    assert recognize(pa.array(["kitchen", "garden", "lighting"] * 20, pa.large_string()))[0].name == "text"
