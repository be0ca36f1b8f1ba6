"""The default method: meaning for every text column, patterns for numbers and dates, and what filled rows teach."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gemsql.enrichment.documents.passages import MENTION, Passage, identities, passage_of
from gemsql.enrichment.finders.quantities import Quantity, QuantityColumn, parse_known, quantities, typed_text
from gemsql.enrichment.finders.tagger import Cells, Tagger, label
from gemsql.enrichment.phrases.scorer import PhraseScorer
from gemsql.enrichment.targets.columns import Column, Targets
from gemsql.enrichment.targets.known_values import Known
from gemsql.enrichment.text.denial import is_denied
from gemsql.enrichment.text.sentences import Prose
from gemsql.enrichment.text.tokens import Array, best_disjoint, text_keys
from gemsql.pretrained.encoder import encoder
from gemsql.runtime.sessions import check_device

# A list is judged by all that it holds, and a single value by whether it is right.
LIST_THRESHOLDS = (0.35, 0.25)  # with few known values, and with many
SCALAR_THRESHOLD = 0.5
TOPIC_RAMP = (0.04, 0.35)  # from a passage that counts for nothing to one that counts in full
FAMILIAR_RAMP = (0.6, 0.85)
HALF_TRUSTED_AT = 2  # filled rows whose documents state the value


class DefaultFinder:
    batch_bytes = 100_000

    def __init__(
        self,
        targets: Targets,
        known: Sequence[Known],
        sample: Sequence[Passage],
        filled: Sequence[Passage],
        cells: Cells,
    ) -> None:
        """`sample` stands for all the documents. `filled` are passages about rows whose values are in `cells`."""
        columns = self._columns = targets.columns
        self._is_text = np.array([column.is_text for column in columns])
        self._is_list = np.array([column.is_list for column in columns])
        known_text = [
            values if column.is_text else replace(values, values=[])
            for column, values in zip(columns, known, strict=True)
        ]
        self._scorer = PhraseScorer(columns, known_text, sample, check_device(targets.options.device))
        for_lists = np.interp(self._scorer.lexicon.richness, [0, 1], LIST_THRESHOLDS)
        self._thresholds = np.where(self._is_list, for_lists, SCALAR_THRESHOLD)
        if targets.options.threshold is not None:
            self._thresholds[:] = targets.options.threshold
        self._labels = {
            at: dict(zip(text_keys(known[at].values).tolist(), known[at].values, strict=True))
            for at, column in enumerate(columns)
            if column.is_enum
        }
        self._quantities = []
        for at, column in enumerate(columns):
            if not column.is_text and known[at].values:
                cells, stated = _as_written(cells, filled, at, column)
                self._quantities.append(QuantityColumn(at, column, known[at], stated))
        self._tagger = None
        if filled and (examples := label(filled, cells, columns)).labels.any():
            self._tagger = Tagger(examples, known_text, self._guess(filled)[1])
        stated_in = self._tagger.examples if self._tagger else np.zeros(len(columns))
        filled_in = np.bincount([at for row in cells.values() for at in row], minlength=len(columns))
        # Filled rows count against guessing in either case: their documents teach, or never state the column.
        unstated = np.maximum(filled_in - 5, 0)
        self._trust = np.maximum(stated_in / (stated_in + HALF_TRUSTED_AT), unstated / (unstated + 20))

    def find(self, passages: Sequence[Passage]) -> tuple[Prose, Array, list[str], list[str | None]]:
        """The batch's tokens, its mentions, and each mention's value and nearest known value."""
        prose, found, on_topic = self._guess(passages)
        tagged = found[:0] if self._tagger is None else self._tagger.find(passages, found)
        found = self._blend(found, tagged)
        if self._tagger is not None:
            on_topic = np.maximum(on_topic, np.interp(self._tagger.familiarity(prose), FAMILIAR_RAMP, [0, 1]))
        # A number has already had to stand beside its column's name or unit.
        topic = np.where(self._is_text[found["column"]], on_topic[passage_of(prose, found)], 1)
        found["score"] = np.round(found["score"] * topic, 4)
        found = found[found["score"] >= self._thresholds[found["column"]]]
        found = found[(found["column"] == 0) | ~is_denied(prose, found)]
        values = self._values(prose, found)
        valid = np.flatnonzero([value is not None for value in values])
        kept = valid[best_disjoint(found["start"][valid], found["end"][valid], found["score"][valid])]
        texts = [str(values[at]) for at in kept]
        return prose, found[kept], texts, self._nearest(texts, found["column"][kept])

    def _guess(self, passages: Sequence[Passage]) -> tuple[Prose, Array, Array]:
        prose, found, on_topic = self._scorer.find(passages)
        stated = list(quantities(prose.joined)) if self._quantities else []
        found = np.concatenate([found, *(column.find(prose, stated) for column in self._quantities)], dtype=MENTION)
        return prose, found, np.interp(on_topic, TOPIC_RAMP, [0, 1])

    def _blend(self, guessed: Array, tagged: Array) -> Array:
        """The more rows teach a column, the less the guess counts. A filled list is seldom complete, so it cannot
        show that a guess is wrong."""
        tagged = tagged[self._is_text[tagged["column"]] | np.isin(identities(tagged), identities(guessed))]
        both = np.concatenate([guessed, tagged])
        _, places, groups = np.unique(identities(both), return_index=True, return_inverse=True)
        found = both[places]
        guess = np.bincount(groups[: len(guessed)], guessed["score"], len(found))
        tag = np.bincount(groups[len(guessed) :], tagged["score"], len(found))
        trust = self._trust[found["column"]]
        mixed = trust * tag + (1 - trust) * guess
        found["score"] = np.where(self._is_list[found["column"]], np.maximum(mixed, guess), mixed)
        return found

    def _values(self, prose: Prose, found: Array) -> list[str | None]:
        """What each mention would put in its cell; None for a phrase that is not one of an enum's labels."""
        texts = [
            prose.joined[start:end] for start, end in zip(found["start"].tolist(), found["end"].tolist(), strict=True)
        ]
        values: list[str | None] = list(texts)
        for position, column in enumerate(self._columns):
            own = np.flatnonzero(found["column"] == position)
            if column.is_enum:
                for at, key in zip(own, text_keys([texts[at] for at in own]).tolist(), strict=True):
                    values[at] = self._labels[position].get(key)
            elif not column.is_text:
                for at in own:
                    values[at] = typed_text(texts[at], column)
        return values

    def _nearest(self, values: list[str], columns: Array) -> list[str | None]:
        lexicon = self._scorer.lexicon
        nearest = lexicon.nearest(values, encoder(self._scorer.model).quick(values), columns)
        for column in self._quantities:
            for at in np.flatnonzero(columns == column.position):
                nearest[at] = column.nearest(values[at])
        return nearest


def _as_written(cells: Cells, filled: Sequence[Passage], position: int, column: Column) -> tuple[Cells, list[Quantity]]:
    """Adds the documents' own spellings of a column's numbers or dates: 1,200 for 1200."""
    written = {subject: dict(row) for subject, row in cells.items()}
    stated = []
    for passage in filled:
        if texts := cells[passage.subject].get(position):
            values = {parse_known(text, column) for text in texts}
            found = [one for one in quantities(passage.text) if one.value in values]
            written[passage.subject][position] = [
                *written[passage.subject][position],
                *(passage.text[one.start : one.end] for one in found),
            ]
            stated += found
    return written, stated
