"""A network's tokenizer, alike under tokenizers 1.0 and under 0.23, which transformers still needs.

1.0 gives no offsets. To know where a piece stands in a text, split the text into words and encode each.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any


class Subwords:
    """Never pads. `limit` cuts longer texts short. With `literal`, a "<mask>" in a text is text like any other."""

    def __init__(self, tokenizer_json: str, limit: int | None = None, literal: bool = False) -> None:
        import tokenizers

        library: Any = tokenizers
        tokenizer = library.Tokenizer.from_str(tokenizer_json)
        if hasattr(tokenizer, "compile"):
            tokenizer.padding, tokenizer.truncation = None, library.Truncation(limit) if limit else None
            tokenizer = tokenizer.compile()
            self._encode = partial(tokenizer.encode_batch, encode_special_tokens=literal)
        else:
            tokenizer.no_padding()
            tokenizer.no_truncation()
            if limit:
                tokenizer.enable_truncation(limit)
            tokenizer.encode_special_tokens = literal
            self._encode = tokenizer.encode_batch_fast
        self._tokenizer = tokenizer

    def ids(self, texts: Sequence[str], framed: bool = False) -> list[list[int]]:
        """`framed` adds the network's tokens for a text's start and end."""
        return [text.ids for text in self._encode(list(texts), add_special_tokens=framed)]

    def id_of(self, piece: str) -> int | None:
        return self._tokenizer.token_to_id(piece)

    def piece_of(self, number: int) -> str | None:
        return self._tokenizer.id_to_token(number)
