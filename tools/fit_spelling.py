"""Fits the weights that tell names, firms and addresses from other text, on Faker's names of many locales.

python tools/fit_spelling.py
"""

from pathlib import Path

import numpy as np
import pyarrow as pa
from faker import Faker
from scipy import sparse
from sklearn.linear_model import SGDClassifier
from worlds import Buildings, Firms, Labels, Products, Works
from worlds.lexicon import FITTING_LOCALES, OTHER_LOCALES
from worlds.world import World

from gemsql.records.records import normalized
from gemsql.values.kinds import spelling
from gemsql.values.text import buffers_of

MORE_LOCALES = ["ar_AA", "he_IL", "ko_KR", "hi_IN", "th_TH", "vi_VN", "bg_BG", "lt_LT", "fa_IR", "en_NZ", "de_CH"]
EACH = 400


def examples(locale: str) -> dict[str, list[str]]:
    fake = Faker(locale)
    fake.seed_instance(1)

    def drawn(family: type, column: str, **fixed: object) -> list[str]:
        values = []
        for seed in range(8):
            source = family(World(seed, locale=locale, **fixed), 100)
            view, things = source.view(True), source.things()
            values += [view(next(things)).get(column) for _ in range(EACH // 16)]
        return [value for value in values if value]

    def many(*makers: object) -> list[str]:
        return [make() for make in makers for _ in range(EACH // len(makers))]

    return {
        "given name": many(fake.first_name),
        "family name": many(fake.last_name),
        "full name": many(
            fake.name,
            lambda: f"{fake.first_name()} {fake.last_name()}",
            lambda: f"{fake.last_name()}, {fake.first_name()[:1]}.",
        ),
        "organization": many(fake.company)[::2] + drawn(Firms, "name!"),
        "address": many(fake.street_address, fake.address) + drawn(Buildings, "address", address_form="line"),
        "place": many(fake.city, fake.city, fake.country),
        "other": many(
            fake.job,
            fake.word,
            fake.sentence,
            fake.color_name,
            fake.catch_phrase,
            fake.url,
            fake.email,
            fake.date,
            fake.iban,
            fake.phone_number,
            fake.postcode,
        )
        + drawn(Products, "title!")
        + drawn(Works, "title!")
        + drawn(Labels, "name!")[::2],
    }


def as_values(texts: list[str]) -> pa.Array:
    return normalized(pa.array(texts, pa.large_string())).drop_null()


def main() -> None:
    rows, classes = [], []
    for locale in [*sorted({*FITTING_LOCALES, *MORE_LOCALES} - {"invented"}), "en_US", "en_GB"]:
        for name, texts in examples(locale).items():
            offsets, buckets = spelling.grams_of(*buffers_of(as_values(texts)))
            sizes = np.diff(offsets)
            rows.append(
                sparse.csr_matrix(
                    (np.repeat(sizes**-0.5, sizes), buckets, offsets.astype(np.int32)),
                    (len(sizes), 2**spelling.BUCKET_BITS),
                )
            )
            classes += [spelling.CLASSES.index(name)] * len(sizes)
    model = SGDClassifier(
        loss="log_loss", alpha=3e-6, fit_intercept=False, max_iter=12, tol=None, average=True, random_state=0
    )
    weights = model.fit(sparse.vstack(rows), classes).coef_.T
    weights = np.clip(np.rint(weights * spelling.WEIGHT_STEPS), -127, 127).astype(np.int8)
    np.savez_compressed(Path(spelling.__file__).with_suffix(".npz"), weights=weights)
    print("The share of each class that is recognized, in locales that were left out:")
    for locale in OTHER_LOCALES:
        print(
            locale,
            {name: round(spelling.sounds_like(as_values(texts))[name], 2) for name, texts in examples(locale).items()},
        )


if __name__ == "__main__":
    main()
