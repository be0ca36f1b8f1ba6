"""The kind of each field of some records, and their cells in that kind's one spelling."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from gemsql.records.records import Records
from gemsql.values.kinds import KINDS, TEXT, recognize
from gemsql.values.kinds.kind import Kind
from gemsql.values.kinds.spelling import sounds_like
from gemsql.values.text import buffers_of

SAMPLE_VALUES = 120
# With this share of one field's values mentioning a kind, it is looked for in all the text.
MENTIONED = 0.03
# Siblings differ in a given name, and one person's two records in a family name.
SPELLINGS = ("given name", "family name", "place")
TRAITS = (*(kind.name for kind in KINDS), *SPELLINGS)


@dataclass(frozen=True)
class FieldKinds:
    """`traits` has a row for each field, with the share of its values that fits each of `TRAITS`."""

    kinds: list[Kind]
    traits: np.ndarray
    mentioned: list[Kind]

    def canonical(self, records: Records) -> Records:
        texts, starts, ends = [records.text], records.starts.copy(), records.ends.copy()
        for field, kind in enumerate(self.kinds):
            steps = [own.canonical for own in (self.mentioned if kind is TEXT else [kind]) if own.canonical]
            if not steps:
                continue
            values = records.column(field)
            for step in steps:
                values = step(values)
            offsets, text = buffers_of(values.fill_null(""))
            offsets = offsets + sum(map(len, texts))
            starts[:, field], ends[:, field] = offsets[:-1], offsets[1:]
            texts.append(text)
        return Records(np.concatenate(texts) if len(texts) > 1 else records.text, starts, ends)


def find_kinds(records: Records, draws: np.ndarray) -> FieldKinds:
    """From the filled cells of the records with the lowest `draws`."""
    order = np.argsort(draws)
    samples = [_sample(records, order, field) for field in range(records.width)]
    kinds, traits = [], np.zeros((records.width, len(TRAITS)), np.float32)
    for field, values in enumerate(samples):
        kind, traits[field, : len(KINDS)] = recognize(values)
        kinds.append(kind)
        if len(values):
            shares = sounds_like(values)
            traits[field, len(KINDS) :] = [shares[name] for name in SPELLINGS]
    texts = [values for values, kind in zip(samples, kinds, strict=True) if kind is TEXT]
    mentioned = [
        kind for kind in KINDS if kind.within_text and max(map(kind.within_text, texts), default=0) > MENTIONED
    ]
    return FieldKinds(kinds, traits, mentioned)


def _sample(records: Records, order: np.ndarray, field: int) -> pa.Array:
    rows = order[:0]
    for among in (order[: 20 * SAMPLE_VALUES], order):
        if len(rows) < SAMPLE_VALUES:
            rows = among[records.ends[among, field] > records.starts[among, field]][:SAMPLE_VALUES]
    return records.take(rows).column(field)
