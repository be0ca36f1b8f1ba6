"""An index's part in matching by meaning: a vector for each row, and the score of a lookup's nearest."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gemsql.matching.compare.features import WHOLE, compare
from gemsql.matching.lookup.reading import ROW
from gemsql.matching.lookup.segments import Hits
from gemsql.matching.meaning.need import MOST_UNASKED, network_for, worded_fields
from gemsql.matching.meaning.neighbours import centre_of, centred, cosines, nearest
from gemsql.matching.meaning.texts import texts_of_records, texts_of_rows
from gemsql.matching.meaning.weighing import Pairs, Setting, weigh
from gemsql.matching.scoring.standing import Graph
from gemsql.matching.search.corpus import Corpus
from gemsql.matching.search.encoded import Encoded
from gemsql.ml.logistic import logit, sigmoid
from gemsql.pretrained.registry import ANY_MEANING, ENGLISH_MEANING
from gemsql.pretrained.sentence_vectors import sentence_vectors
from gemsql.records.fields import FieldLayout
from gemsql.records.leaves import Rows
from gemsql.runtime.progress import notice

MULTILINGUAL = "multilingual"
# A lookup reads past this many removed rows.
MOST_REMOVED = 1000


@dataclass(frozen=True)
class IndexMeaning:
    """As the manifest holds it. `centre` is the mean vector of the rows that the index was built from."""

    fields: list[int]
    is_multilingual: bool
    centre: list[float]

    def vectors(self, layout: FieldLayout, side: int, rows: Rows, device: str) -> np.ndarray:
        """Each row's vector, and beside it the centred one. A row with no text has zeros."""
        texts = texts_of_rows(layout, side, rows, self.fields).to_pylist()
        plain = sentence_vectors(texts, ANY_MEANING if self.is_multilingual else ENGLISH_MEANING, device)
        both = np.stack([plain, centred(plain, np.array(self.centre))], axis=1) if self.centre else plain
        return np.asarray((both.T * np.array(list(map(bool, texts)), np.int8)).T, order="C")

    def scores(
        self, queries: Encoded, rows: Encoded, asked: np.ndarray, spelled: np.ndarray, vectors: Any
    ) -> np.ndarray:
        """Row `i` is a candidate of lookup `asked[i]`. `vectors` are the lookups' and the rows'."""
        places, count = np.arange(len(asked)), len(queries) + len(asked)
        graph = Graph(asked, len(queries) + places, count, (np.ones(count, bool),) * 2)
        meant = [cosines(vectors[0][:, form], vectors[1][:, form], asked, places) for form in (1, 0)]
        pairs = Pairs(graph, compare(WHOLE, queries, rows, asked, places), logit(spelled), *meant)
        return sigmoid(weigh(pairs, Setting(False, True, self.is_multilingual), asked))


def meaning_of_index(
    corpus: Corpus, sample: Rows, layout: FieldLayout, rows: int, asked: bool | str | None, device: str
) -> IndexMeaning | None:
    """From a sample of an index's rows. `layout` is the index's, whose last field is a lookup's free text."""
    if asked is False or (asked is None and rows > MOST_UNASKED):
        return None
    if not (fields := worded_fields(corpus, bool(asked)).tolist()):
        return None
    network = ANY_MEANING if asked == MULTILINGUAL else network_for(corpus, texts_of_records(corpus, [sample], fields))
    if asked is None:
        notice(f"The rows read as language, so {network.job} reads them too. --no-meaning turns that off.")
    meant = IndexMeaning([*fields, len(layout.fields) - 1], network is ANY_MEANING, [])
    return replace(meant, centre=centre_of(meant.vectors(layout, ROW, sample, device)).tolist())


def stored_meaning(manifest: dict[str, Any]) -> IndexMeaning | None:
    return IndexMeaning(**manifest["meaning"]) if manifest.get("meaning") else None


def with_nearest(hits: Hits, queries: np.ndarray, vectors: Any, removed: np.ndarray, count: int) -> Hits:
    """`hits` and each lookup's nearest rows by meaning, each once."""
    found = nearest(queries[:, 1], vectors[:, 1], count + min(len(removed), MOST_REMOVED))
    asked, rows = np.repeat(np.arange(len(queries)), found.shape[1]), found.ravel()
    is_new = ~np.isin(rows, removed) & ~np.isin(asked << 32 | rows, hits.queries << 32 | hits.rows)
    is_new &= queries[:, 0].any(axis=1)[asked]
    more = asked[is_new], rows[is_new], np.zeros(is_new.sum())
    return Hits(*map(np.append, hits, more, strict=True))
