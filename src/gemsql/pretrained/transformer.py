"""Runs a BERT or RoBERTa encoder on texts or pairs of texts, in ONNX Runtime."""

import hashlib
import json
import os
import re
import threading
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gemsql.errors import GemsqlError
from gemsql.pretrained.hub import model_file
from gemsql.pretrained.subwords import Subwords
from gemsql.runtime.background import checkpoint
from gemsql.runtime.sessions import CUDA, open_session

GRAPH_VERSION = 2  # Raise it when graph.py changes what it builds.
TOKENIZER_FILE, CONFIG_FILE, WEIGHTS_FILE = "tokenizer.json", "config.json", "model.safetensors"
BUILT_FILE = "gemsql.onnx"  # in a folder that `portable_files` filled, in place of the weights
MAX_TOKENS = 384
BATCH_TOKENS = 1_024
PADDING = 4  # A text is padded by its own length alone, so that its batch cannot change its numbers.

# Where RoBERTa's tokenizer parts words.
_WORD = re.compile(r"'(?:[stmd]|re|ve|ll)| ?[^\W\d_]+| ?\d+| ?(?:[^\s\w]|_)+|\s+(?!\S)|\s+")
_loading = threading.Lock()


class Encoded(NamedTuple):
    states: np.ndarray
    logits: np.ndarray  # of each token for answers, of the text for classes; the states again if there is no head
    words: np.ndarray  # for each token of a second text, the start and end of its word in it; else -1 and -1


class _Input(NamedTuple):
    ids: list[int]
    first_length: int
    words: list[tuple[int, int]]


class Transformer:
    def __init__(self, source: str, device: str, adapter: Path | None) -> None:
        config = json.loads(model_file(source, CONFIG_FILE).read_bytes())
        self._subwords = Subwords(model_file(source, TOKENIZER_FILE).read_text("utf-8"), literal=True)
        self._is_bert = config.get("model_type") == "bert"
        self._start, self._end = self._subwords.ids([""], framed=True)[0]
        self._longest = min(MAX_TOKENS, config["max_position_embeddings"] - 2 * PADDING)
        # A GPU has no use for 8-bit integers.
        self._session = open_session(built_graph(source, adapter, quantized=not _has_gpu(device)), device)

    def run(self, texts: Sequence[tuple[str, str | None]]) -> Iterator[tuple[int, Encoded]]:
        """Each text's or pair's position and outputs, shortest first."""
        inputs = self._inputs(texts)
        lengths = np.array([-(-len(one.ids) // PADDING) * PADDING for one in inputs], np.int64)
        for length in np.unique(lengths).tolist():
            alike, size = np.flatnonzero(lengths == length), max(BATCH_TOKENS // length, 1)
            for batch in np.split(alike, range(size, len(alike), size)):
                ids, segments, mask = np.zeros((3, len(batch), length), np.int64)
                for row, one in enumerate(inputs[at] for at in batch):
                    ids[row, : len(one.ids)], mask[row, : len(one.ids)] = one.ids, 1
                    segments[row, one.first_length :] = self._is_bert
                checkpoint()
                outputs = self._session.run(None, {"ids": ids, "segments": segments, "mask": mask})
                for row, at in enumerate(batch.tolist()):
                    unpadded = [one[row, : len(inputs[at].ids)] if one.ndim == 3 else one[row] for one in outputs]
                    yield at, Encoded(unpadded[0], unpadded[-1], np.array(inputs[at].words))

    def _inputs(self, texts: Sequence[tuple[str, str | None]]) -> list[_Input]:
        split = {second: list(_WORD.finditer(second)) for _, second in texts if second is not None}
        distinct = list({*(first for first, _ in texts), *(word[0] for words in split.values() for word in words)})
        pieces = dict(zip(distinct, self._subwords.ids(distinct), strict=True))
        inputs, nowhere = [], (-1, -1)
        for first, second in texts:
            room = self._longest - 2 if second is None else self._longest * 2 // 3
            ids = [self._start, *pieces[first][:room], self._end]
            first_length, words = len(ids), [nowhere] * len(ids)
            if second is not None:
                ids += [self._end] * (not self._is_bert)
                words = [nowhere] * len(ids)
                for word in split[second]:
                    ids += pieces[word[0]]
                    words += [(word.end() - len(word[0].lstrip()), word.end())] * len(pieces[word[0]])
                ids, words = [*ids[: self._longest - 1], self._end], [*words[: self._longest - 1], nowhere]
            inputs.append(_Input(ids, first_length, words))
        return inputs


def transformer(source: str, device: str, adapter: Path | None = None) -> Transformer:
    """`adapter` holds tuned weights: `NAME.up` and `NAME.down` add to the layer NAME, and others replace theirs."""
    with _loading:
        return _transformer(source, device, adapter)


_transformer = cache(Transformer)


def portable_files(source: str, adapter: Path | None, device: str | None) -> dict[str, Path | bytes]:
    """What a folder on another machine needs to stand in for this network, at a quarter of its size for a CPU."""
    files: dict[str, Path | bytes] = {name: model_file(source, name) for name in (CONFIG_FILE, TOKENIZER_FILE)}
    return files | {BUILT_FILE: built_graph(source, adapter, quantized=device != "cuda")}


def built_graph(source: str, adapter: Path | None, quantized: bool) -> Path | bytes:
    """From the cache beside the hub's own, if it is there. Where nothing can be written, it is built every time."""
    from huggingface_hub.constants import HF_ASSETS_CACHE

    if (built := Path(source, BUILT_FILE)).is_file():
        return built
    weights = model_file(source, WEIGHTS_FILE).resolve()
    identity = f"{weights} {weights.stat().st_size} {weights.stat().st_mtime_ns} {quantized} {GRAPH_VERSION}"
    checksum = hashlib.sha256(identity.encode() + (adapter.read_bytes() if adapter else b"")).hexdigest()
    cached = Path(HF_ASSETS_CACHE, "gemsql", f"{checksum[:24]}.onnx")
    if cached.is_file():
        return cached

    from safetensors.numpy import load_file

    from gemsql.pretrained.graph import encoder_graph

    config = json.loads(model_file(source, CONFIG_FILE).read_bytes())
    arrays = {name.removeprefix("roberta.").removeprefix("bert."): one for name, one in load_file(weights).items()}
    if adapter:
        _adapt(arrays, adapter, source)
    content: bytes = encoder_graph(config, arrays, quantized).SerializeToString()
    with suppress(OSError):
        cached.parent.mkdir(parents=True, exist_ok=True)
        partial = cached.with_suffix(f".{os.getpid()}")
        try:
            partial.write_bytes(content)
            partial.replace(cached)
        finally:
            partial.unlink(missing_ok=True)
    return content


def _adapt(weights: dict[str, np.ndarray], adapter: Path, source: str) -> None:
    with np.load(adapter) as file:
        tuned = {name: values.astype(np.float32) for name, values in file.items()}
    for name, values in tuned.items():
        layer, _, part = name.rpartition(".")
        if part == "up":
            change = values @ tuned[f"{layer}.down"]
            if np.shape(weights.get(f"{layer}.weight", ())) != change.shape:
                raise GemsqlError(f"{source} is not the network that gemsql was tuned on. Point to a copy of that one.")
            weights[f"{layer}.weight"] = weights[f"{layer}.weight"] + change
        elif part != "down":
            weights[name] = values


def _has_gpu(device: str) -> bool:
    import onnxruntime

    return device != "cpu" and CUDA in onnxruntime.get_available_providers()
