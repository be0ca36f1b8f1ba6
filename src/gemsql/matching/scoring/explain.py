"""Why a pair got its score: what each field adds, found by scoring the pair again without it."""

from dataclasses import replace
from functools import lru_cache

import numpy as np
import pyarrow as pa

from gemsql.matching.compare.features import Comparison, compare
from gemsql.matching.scoring.cascade import STAGES, Cascade
from gemsql.matching.scoring.table_model import TableModel
from gemsql.matching.search.encoded import encode
from gemsql.matching.search.tokens import Frequencies
from gemsql.ml.logistic import linear
from gemsql.records.records import Records
from gemsql.runtime.kernels import in_chunks


def explain(
    cascade: Cascade, left: Records, right: Records, a: np.ndarray, b: np.ndarray, swapped: bool = False
) -> tuple[np.ndarray, pa.Array, pa.Array]:
    """Scores, stages, and for each pair a list of its fields, the most influential first.

    With `swapped`, the caller's first record is the model's right side.
    """
    prepared = cascade.prepare(left), cascade.prepare(right)
    scores, stages = cascade.score(*prepared, a, b)
    # The evidence is quick to ask again and again; PromptEM is asked only where there is nothing else.
    judge = cascade if cascade.evidence is None else replace(cascade, prompt=None)
    whole = judge.ungated_logits(*prepared, a, b)[0]
    comparison = cascade.comparison._replace(reads=None)
    features = compare(comparison, prepared[0].encoded, prepared[1].encoded, a, b)

    groups = _groups(comparison)
    contributions = np.empty((len(groups), len(a)))
    for place, (field_a, field_b, _) in enumerate(groups):
        # The reading order stays, or its change would count as the field's doing.
        blanked = [
            replace(cascade.prepare(records.blanked(field)), order=ready.order, ranks=ready.ranks)
            for records, field, ready in zip((left, right), (field_a, field_b), prepared, strict=True)
        ]
        contributions[place] = whole - judge.ungated_logits(blanked[0], blanked[1], a, b)[0]

    fields = _listed(cascade.layout.names, groups, features, contributions, left, right, a, b, swapped)
    return scores, pa.array(STAGES).take(stages), fields


def explain_linear(
    model: TableModel, frequencies: Frequencies, field_names: list[str], records: Records, a: np.ndarray, b: np.ndarray
) -> pa.Array:
    """The same lists for pairs of one table's records, by `model.pair`. Record -1 is blank."""
    comparison = model.comparison._replace(reads=None)
    groups, read = _groups(comparison), comparison.columns(model.comparison.names)
    padded = Records(
        records.text, *(np.vstack([x, np.zeros((1, records.width), x.dtype)]) for x in (records.starts, records.ends))
    )

    def chunk(part: slice) -> pa.Array:
        used, places = np.unique(np.append(a[part], b[part]), return_inverse=True)
        own, (i, j) = padded.take(used), places.reshape(2, -1)
        blanked = lru_cache(2)(lambda field: encode(own.blanked(field), frequencies))

        def features(field_a: int, field_b: int) -> np.ndarray:
            return compare(comparison, blanked(field_a), blanked(field_b), i, j)

        whole = features(-1, -1)
        contributions = np.empty((len(groups), len(i)))
        for place, (field_a, field_b, _) in enumerate(groups):
            contributions[place] = linear(model.pair, (whole - features(field_a, field_b))[:, read]) - model.pair[-1]
        return _listed(field_names, groups, whole, contributions, own, own, i, j)

    return pa.concat_arrays(in_chunks(chunk, len(a), 4096))


def _listed(
    field_names: list[str], groups: list[tuple[int, int, int]], features: np.ndarray, contributions: np.ndarray,
    left: Records, right: Records, a: np.ndarray, b: np.ndarray, swapped: bool = False,
) -> pa.Array:  # fmt: skip
    pairs = np.repeat(np.arange(len(a)), len(groups))
    places = np.argsort(-np.abs(contributions.T), axis=1, kind="stable").ravel()
    fields_a, fields_b, columns = np.array(groups, np.int64).reshape(-1, 3)[places].T
    values = left.values(a[pairs], fields_a), right.values(b[pairs], fields_b)
    names = [pa.array(field_names).take(pa.array(fields, mask=fields < 0)) for fields in (fields_a, fields_b)]
    step = -1 if swapped else 1
    entries = pa.StructArray.from_arrays(
        [
            *names[::step],
            *values[::step],
            features[pairs, columns].astype(float).round(3),
            contributions[places, pairs].round(3),
        ],
        ["a_field", "b_field", "a_value", "b_value", "similarity", "contribution"],
    )
    is_filled = np.asarray(values[0].is_valid()) | np.asarray(values[1].is_valid())
    offsets = np.append(0, np.cumsum(np.bincount(pairs[is_filled], minlength=len(a))))
    return pa.ListArray.from_arrays(offsets, entries.filter(is_filled))


def _groups(comparison: Comparison) -> list[tuple[int, int, int]]:
    """Linked fields, then those that stand alone (-1 on the other side), each with its similarity's feature."""
    groups = [(int(a), int(b), f"link{link}.cosine") for link, (a, b, *_) in enumerate(comparison.links)]
    groups += [(int(a), -1, f"a{a}.found") for a in comparison.fields_a if a not in comparison.links[:, 0]]
    groups += [(-1, int(b), f"b{b}.found") for b in comparison.fields_b if b not in comparison.links[:, 1]]
    columns = comparison.columns(name for *_, name in groups)
    return [(a, b, column) for (a, b, _), column in zip(groups, columns, strict=True)]
