"""Every pretrained network that gemsql downloads, at the revision that it was measured with."""

import os
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Network:
    job: str
    repository: str
    revision: str
    megabytes: int
    variable: str | None = None  # names a folder that stands in; a backbone's is named in the recipe instead
    without: str = ""  # how to do without it

    @property
    def source(self) -> str:
        """What `model_file` takes: the user's stand-in, or else the name on the hub."""
        return (self.variable and os.environ.get(self.variable)) or self.repository


PHRASE_ENCODER = Network(
    "the sentence encoder",
    "Xenova/all-MiniLM-L6-v2",
    "751bff37182d3f1213fa05d7196b954e230abad9",
    24,
    "GEMSQL_PHRASE_MODEL",
)
READER = Network(
    "the reader", "deepset/tinyroberta-squad2", "12b287c9df677e28b07f0a023850dba68c997dbf", 328, "GEMSQL_READER_MODEL"
)
CHECKER = Network(
    "the check",
    "cross-encoder/nli-MiniLM2-L6-H768",
    "b95119ce93d3e065de6214e38cd4a97b0f2f2c6d",
    330,
    "GEMSQL_CHECK_MODEL",
)
SMALL_BACKBONE = Network(
    "PromptEM's backbone", "sentence-transformers/all-MiniLM-L6-v2", "1110a243fdf4706b3f48f1d95db1a4f5529b4d41", 91
)
LARGE_BACKBONE = Network(
    "PromptEM's backbone", "FacebookAI/roberta-base", "e2da8e2f811d1448a5b465c236feacd80ffbac7b", 500
)

_BY_SPELLING = " To match by spelling alone, give meaning := false (--no-meaning)."
ENGLISH_MEANING = replace(
    SMALL_BACKBONE, job="the model of meaning", variable="GEMSQL_MEANING_MODEL", without=_BY_SPELLING
)
ANY_MEANING = Network(
    "the multilingual model of meaning",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    480,
    "GEMSQL_MULTILINGUAL_MODEL",
    _BY_SPELLING,
)

NETWORKS = {
    network.repository: network
    for network in (PHRASE_ENCODER, READER, CHECKER, SMALL_BACKBONE, LARGE_BACKBONE, ANY_MEANING)
}
