"""Words that name a column: "symptoms" or "signs" for the column `symptoms`."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from gemsql.enrichment.text.sentences import Prose
from gemsql.enrichment.text.tokens import STEM, Array, Lookup, fold, most_frequent, same_stem
from gemsql.pretrained.encoder import Encoder, unit

DEEP_WORDS = 400  # of the sample's, for the encoder's network to read


class ColumnWords:
    def __init__(self, labels: Sequence[str], sample: Prose, encoder: Encoder, device: str) -> None:
        """`labels` are the columns' names, as words."""
        self.label_vectors = embed_labels(encoder.quick, labels)
        # "diagnosed" names the column "diagnosis", whatever the encoder makes of it.
        self._stems: dict[str, list[tuple[int, str, float]]] = {}
        for column, label in enumerate(labels[1:], 1):
            for word in map(fold, label.split()):
                self._stems.setdefault(word[:STEM], []).append((column, word, len(label.split()) ** -0.5))
        at = most_frequent(sample.folded, sample.is_content * (1 + 20 * sample.in_heading), DEEP_WORDS)
        deep = partial(encoder.deep, device=device)
        similarity = deep(sample.strings(at, at)) @ embed_labels(deep, labels).T
        self._deep_cues = Lookup(sample.folded[at], _cue_strength(similarity, 0.4))

    def strengths(self, prose: Prose, word_vectors: Array) -> Array:
        """How strongly each token names each column, from 0 to 1."""
        quick = _cue_strength(unit(word_vectors) @ self.label_vectors.T, 0.3)
        for at, word in enumerate(map(fold, prose.vocabulary)):
            for column, label_word, share in self._stems.get(word[:STEM], ()):
                if same_stem(word, label_word):
                    quick[at, column] = max(quick[at, column], share)
        return np.maximum(quick[prose.word], self._deep_cues[prose.folded]) * prose.is_content[:, None]


def embed_labels(embed: Callable[[list[str]], Array], labels: Sequence[str]) -> Array:
    """Singular and plural together, since the encoder may have a word for only one of them."""
    other = [label[:-1] if label.endswith("s") else f"{label}s" for label in labels]
    return unit(unit(embed([*labels, *other])).reshape(2, len(labels), -1).sum(axis=0))


def _cue_strength(similarity: Array, floor: float) -> Array:
    """A word is a cue for the column whose name it is nearest to. The subject's name is everywhere, so it has none."""
    similarity[:, 0] = 0
    return np.clip((similarity - floor) / 0.4, 0, 1) * (similarity >= similarity.max(axis=1, keepdims=True) - 0.05)
