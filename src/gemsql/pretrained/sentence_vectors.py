"""A text's meaning as a vector of small whole numbers, whose products add up the same in any order."""

import hashlib
from collections.abc import Sequence
from itertools import batched

import numpy as np

from gemsql.pretrained.hub import model_file
from gemsql.pretrained.registry import Network
from gemsql.pretrained.transformer import CONFIG_FILE, GRAPH_VERSION, TOKENIZER_FILE, WEIGHTS_FILE, transformer
from gemsql.pretrained.vector_cache import cache_vectors, cached_vectors
from gemsql.runtime.progress import progress

TEXTS_AT_ONCE = 4096
# A unit vector's parts are nearly all within a quarter of 0.
STEPS = 500


def sentence_vectors(texts: Sequence[str], network: Network, device: str) -> np.ndarray:
    """Each distinct text is embedded once. Its vector is kept on disk, under a hash."""
    source = network.source
    config = model_file(source, CONFIG_FILE, network)
    for name in (TOKENIZER_FILE, WEIGHTS_FILE):
        model_file(source, name, network)
    identity = hashlib.blake2b(f"{source} {network.revision} {config.stat().st_mtime_ns} {GRAPH_VERSION}".encode())
    keys = {text: hashlib.blake2b(text.encode(), digest_size=16, key=identity.digest()).digest() for text in texts}
    known = cached_vectors(list(keys.values()))
    missing = [text for text, key in keys.items() if key not in known]
    with progress("Reading for meaning", len(missing)) as advance:
        for some in batched(missing, TEXTS_AT_ONCE, strict=False):
            found = transformer(source, device).run([(text, None) for text in some])
            new = {keys[some[at]]: in_steps(encoded.states.mean(axis=0)).tobytes() for at, encoded in found}
            cache_vectors(new)
            known |= new
            advance(len(some))
    return np.frombuffer(b"".join(known[keys[text]] for text in texts), np.int8).reshape(len(texts), -1)


def in_steps(vectors: np.ndarray) -> np.ndarray:
    """At a length of `STEPS`."""
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9
    return np.asarray(np.clip(np.rint(vectors * STEPS / lengths), -127, 127), np.int8)
