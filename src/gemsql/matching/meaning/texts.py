"""Records as the model of meaning reads them: in their own spelling, since accents and capitals carry meaning."""

from collections.abc import Collection, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gemsql.matching.search.corpus import Corpus
from gemsql.records.fields import FieldLayout
from gemsql.records.leaves import Leaf, Rows

LONGEST_TEXT = 400


def texts_of_rows(layout: FieldLayout, side: int, rows: Rows, fields: Collection[int]) -> pa.Array:
    """Each row's values in those fields, in the fields' order."""
    placed = [(field, leaf) for leaf in rows.leaves if (field := _field_of(layout, side, leaf)) in fields]
    leaves = [leaf for _, leaf in sorted(placed, key=lambda own: (own[0], own[1].path))]
    owners = np.concatenate([np.empty(0, np.int64), *(leaf.rows for leaf in leaves)])
    values = pa.concat_arrays([pa.array([], pa.large_string()), *(leaf.values for leaf in leaves)])
    offsets = np.append(0, np.cumsum(np.bincount(owners, minlength=rows.count)))
    lists = pa.LargeListArray.from_arrays(offsets, values.take(np.argsort(owners, kind="stable")))
    text = pc.utf8_slice_codeunits(pc.binary_join(lists, pa.scalar(", ", pa.large_string())), 0, LONGEST_TEXT)
    # The multilingual model reads text in capitals as if it were another language.
    return pc.if_else(pc.utf8_is_upper(text), pc.utf8_lower(text), text)


def _field_of(layout: FieldLayout, side: int, leaf: Leaf) -> int | None:
    """Bare text goes to the last field."""
    return layout.field_of(side, leaf.path) if leaf.path else len(layout.fields) - 1


def texts_of_records(corpus: Corpus, tables: Sequence[Rows], fields: Collection[int]) -> list[str]:
    """Where a record's rows spell it differently, the first spelling in the alphabet."""
    texts = pa.concat_arrays([texts_of_rows(corpus.layout, side, rows, fields) for side, rows in enumerate(tables)])
    order = pc.sort_indices(texts).to_numpy()
    records, first = np.unique(np.concatenate(corpus.record_of)[order], return_index=True)
    return list(texts.take(order[first[records >= 0]]).to_pylist())
