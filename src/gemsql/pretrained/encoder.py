"""Meaning as vectors, from one sentence encoder at two prices.

`quick` adds up the encoder's input embeddings and runs no network, so it can read every word. `deep` runs the
encoder, and is kept for a bounded number of words and phrases while learning.
"""

from collections.abc import Sequence
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from gemsql.pretrained.hub import model_file
from gemsql.pretrained.registry import PHRASE_ENCODER
from gemsql.pretrained.subwords import Subwords
from gemsql.runtime.sessions import open_session

MAX_PIECES = 32
BATCH = 128


def chosen_model() -> str:
    return PHRASE_ENCODER.source


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)


ENCODER_FILES = TOKENIZER_FILE, NETWORK_FILE = "tokenizer.json", "onnx/model_quantized.onnx"


class Encoder:
    def __init__(self, model: str) -> None:
        import onnx

        self._tokenizer = Subwords(model_file(model, TOKENIZER_FILE).read_text("utf-8"), MAX_PIECES)
        self._path = model_file(model, NETWORK_FILE)
        tables = (weights for weights in onnx.load(self._path).graph.initializer if len(weights.dims) == 2)
        pieces = onnx.numpy_helper.to_array(max(tables, key=lambda weights: weights.dims[0])).astype(np.float32)
        # Centring and scaling also undo the quantization, which is affine.
        pieces -= pieces[len(pieces) // 16 :].mean(axis=0)
        self._pieces = pieces / np.linalg.norm(pieces, axis=1).mean()

    def quick(self, texts: Sequence[str]) -> np.ndarray:
        """Not normalized, so that a phrase's vector is the sum of its words'."""
        return np.asarray(self._piece_counts(texts) @ self._pieces)

    def quick_with_rarity(self, words: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """Rarity goes from 0 for the commonest words to 1 for those that the vocabulary has no one piece for."""
        counts, size = self._piece_counts(words), len(self._pieces)
        # The vocabulary is in order of frequency.
        ranks = np.where(np.diff(counts.indptr) == 1, counts @ np.arange(size), 2 * size)
        rarity = np.interp(np.log(ranks + 1), np.log([size / 15, 2 * size]), [0, 1]).astype(np.float32)
        return np.asarray(counts @ self._pieces), rarity

    def deep(self, texts: Sequence[str], device: str) -> np.ndarray:
        session = _session(self._path, device)
        ids = self._tokenizer.ids(texts, framed=True)
        lengths = np.array([len(text) for text in ids])
        vectors = np.zeros((len(ids), self._pieces.shape[1]), np.float32)
        for length in np.unique(lengths):
            alike = np.flatnonzero(lengths == length)
            for batch in np.split(alike, range(BATCH, len(alike), BATCH)):
                pieces = np.array([ids[at] for at in batch], np.int64)
                feed = {"input_ids": pieces, "attention_mask": np.ones_like(pieces), "token_type_ids": 0 * pieces}
                inputs = {port.name: feed[port.name] for port in session.get_inputs()}
                vectors[batch] = session.run(None, inputs)[0].mean(axis=1)
        return unit(vectors)

    def common_words(self, count: int) -> list[str]:
        """Words about everything, evenly spaced over the frequent part of the vocabulary."""
        size = len(self._pieces)
        words = map(self._tokenizer.piece_of, np.linspace(size // 15, size * 2 // 5, count, dtype=int).tolist())
        return [word for word in words if word and word.isalpha()]

    def _piece_counts(self, texts: Sequence[str]) -> sparse.csr_array:
        ids = self._tokenizer.ids(texts)
        edges = np.cumsum([0, *map(len, ids)])
        pieces = np.fromiter(chain.from_iterable(ids), np.int64, edges[-1])
        return sparse.csr_array((np.ones(len(pieces), np.float32), pieces, edges), (len(ids), len(self._pieces)))


@cache
def _session(path: Path, device: str) -> Any:
    # A few thousand tokens in all: too little work to be worth more threads.
    return open_session(path, device, threads=1)


@cache
def encoder(model: str) -> Encoder:
    return Encoder(model)
