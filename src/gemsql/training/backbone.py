"""Loads a pretrained encoder and its tokenizer."""

import json
from dataclasses import dataclass
from typing import Any

import transformers

from gemsql.errors import GemsqlError
from gemsql.pretrained.hub import model_file
from gemsql.pretrained.subwords import Subwords

_SPECIAL_TOKENS = {
    "start": ("[CLS]", "<s>"),
    "end": ("[SEP]", "</s>"),
    "mask": ("[MASK]", "<mask>"),
    "pad": ("[PAD]", "<pad>"),
}


@dataclass(frozen=True)
class Backbone:
    name: str
    tokenizer_json: str
    tokenizer: Subwords
    special: dict[str, int]

    def ids(self, text: str) -> list[int]:
        return self.tokenizer.ids([" " + text])[0]

    def load(self) -> tuple[Any, bool]:
        """A fresh masked language model, and whether its head came trained."""
        folder = model_file(self.name, "model.safetensors").parent
        model, loading = transformers.AutoModelForMaskedLM.from_pretrained(
            folder, output_loading_info=True, use_safetensors=True
        )
        return model.float(), not loading["missing_keys"]

    def longest_input(self) -> int:
        config = json.loads(model_file(self.name, "config.json").read_bytes())
        # RoBERTa spends two positions on padding.
        return int(config.get("max_position_embeddings", 512)) // 8 * 8


def open_backbone(name: str) -> Backbone:
    """Downloads what is missing, so that a failure comes before any training."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    _, tokenizer_file, _ = (model_file(name, file) for file in ("config.json", "tokenizer.json", "model.safetensors"))
    tokenizer_json = tokenizer_file.read_text("utf-8")
    tokenizer, special = Subwords(tokenizer_json, literal=True), {}
    for role, spellings in _SPECIAL_TOKENS.items():
        ids = [found for found in map(tokenizer.id_of, spellings) if found is not None]
        if not ids:
            raise GemsqlError(
                f"The backbone {name!r} has no {spellings[0]} token. Use a BERT or RoBERTa style encoder."
            )
        special[role] = ids[0]
    return Backbone(name, tokenizer_json, tokenizer, special)
