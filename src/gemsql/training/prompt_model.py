"""PromptEM's network: a masked language model that fills the template's blank with a label word."""

import math
from typing import Any

import torch
from torch import Tensor, nn

from gemsql.matching.scoring.prompt_input import SHARED_WORD, Template
from gemsql.training.backbone import Backbone
from gemsql.training.recipe import Recipe

# The template's words before and after the blank, and whether they stand between the records.
TEMPLATES = {"t1": ("They are", "", False), "t2": ("is", "to", True)}
_MASKED = -1e4


def make_template(backbone: Backbone, recipe: Recipe) -> Template:
    """A continuous prompt's tokens get negative ids: -1 is its first vector."""
    start, end, mask, pad = (backbone.special[role] for role in ("start", "end", "mask", "pad"))
    limits = pad, min(recipe.max_tokens, backbone.longest_input()), recipe.mark_shared
    if not recipe.prompt_tuning:
        return Template([[start], [end], [end]], 0, 0, *limits)
    words, before = _template_words(backbone, recipe)
    if recipe.continuous:
        words = [-1 - place for place in range(len(words))]
    prompt = [*words[:before], mask, *words[before:]]
    if TEMPLATES[recipe.template][2]:
        return Template([[start], [end, *prompt], [end]], 1, 1 + before, *limits)
    return Template([[start], [end], [*prompt, end]], 2, before, *limits)


def _template_words(backbone: Backbone, recipe: Recipe) -> tuple[list[int], int]:
    before, after = (backbone.ids(words) if words else [] for words in TEMPLATES[recipe.template][:2])
    return before + after, len(before)


class ContinuousPrompt(nn.Module):
    """P-tuning. The vectors start as the template's words, and a BiLSTM lets them inform each other."""

    def __init__(self, vectors: Tensor) -> None:
        super().__init__()
        width = vectors.shape[1]
        self.vectors = nn.Parameter(vectors.clone())
        self.lstm = nn.LSTM(width, width // 2, bidirectional=True, batch_first=True)
        last = nn.Linear(width, width, bias=False)
        nn.init.zeros_(last.weight)
        self.mix = nn.Sequential(nn.Linear(2 * (width // 2), width), nn.ReLU(), last)

    def forward(self) -> Tensor:
        with torch.autocast(self.vectors.device.type, enabled=False):
            return self.vectors + self.mix(self.lstm(self.vectors[None])[0][0])


class FrozenPrompt(nn.Module):
    def __init__(self, vectors: Tensor) -> None:
        super().__init__()
        self.vectors = nn.Parameter(vectors.detach(), requires_grad=False)

    def forward(self) -> Tensor:
        return self.vectors


class PromptModel(nn.Module):
    """Gives the log-odds of a match: the mean probability of the match words against that of the others."""

    def __init__(self, backbone: Backbone, recipe: Recipe) -> None:
        super().__init__()
        language_model, has_head = backbone.load()
        self.encoder = language_model.base_model
        embeddings = self.encoder.get_input_embeddings().weight
        width, self.has_segments = embeddings.shape[1], getattr(self.encoder.config, "type_vocab_size", 0) > 1
        self.prompt: nn.Module | None = None
        self.marks = nn.Embedding(SHARED_WORD + 1, width) if recipe.mark_shared else None
        if self.marks is not None:
            nn.init.normal_(self.marks.weight, std=0.01)
        self.match_words, self.mismatch_words = len(recipe.match_words), len(recipe.mismatch_words)
        if not recipe.prompt_tuning:
            self.match_words = self.mismatch_words = 1
            self.head = nn.Sequential(nn.Linear(self.encoder.config.hidden_size, 2))
        else:
            # A label word of several tokens stands for their mean.
            words = [backbone.ids(word) for word in recipe.match_words + recipe.mismatch_words]
            self.head = _label_head(language_model, has_head, words)
            if recipe.continuous:
                self.prompt = ContinuousPrompt(embeddings.detach()[_template_words(backbone, recipe)[0]])
        embeddings.requires_grad_(recipe.train_embeddings)

    def new_parameters(self) -> list[nn.Parameter]:
        """Those that start from nothing, and so need larger steps."""
        return [] if self.marks is None else list(self.marks.parameters())

    def freeze_prompt(self) -> None:
        if self.prompt is not None:
            self.prompt = FrozenPrompt(self.prompt())

    def forward(self, ids: Tensor, segments: Tensor, shared: Tensor, lengths: Tensor, read: Tensor) -> Tensor:
        vectors = self.encoder.get_input_embeddings()(ids.clamp(min=0))
        if self.prompt is not None:
            # Plain indexing would add up its gradients in an order that varies with the threads.
            prompt = nn.functional.embedding((-1 - ids).clamp(min=0), self.prompt())
            vectors = torch.where((ids < 0)[..., None], prompt, vectors)
        if self.marks is not None:
            vectors = vectors + self.marks(shared)
        positions = torch.ones_like(ids).cumsum(1) - 1
        padding = (positions >= lengths[:, None]).to(vectors.dtype)[:, None, None, :] * _MASKED
        extra = {"token_type_ids": segments} if self.has_segments else {}
        states = self.encoder(inputs_embeds=vectors, attention_mask=padding, **extra)[0]
        at_blank = (states * (positions == read[:, None])[..., None]).sum(1)
        logits = self.head(at_blank).float()
        match, mismatch = logits[:, : self.match_words], logits[:, self.match_words :]
        return match.logsumexp(1) - mismatch.logsumexp(1) + math.log(self.mismatch_words / self.match_words)


def _label_head(language_model: Any, has_head: bool, words: list[list[int]]) -> nn.Sequential:
    """The language model's own head, cut down to the label words. Without one, their embeddings serve."""
    decoder = language_model.get_output_embeddings()
    source = decoder if has_head else language_model.get_input_embeddings()
    labels = nn.Linear(source.weight.shape[1], len(words))
    with torch.no_grad():
        labels.weight.copy_(torch.stack([source.weight[ids].mean(0) for ids in words]))
        labels.bias.copy_(torch.stack([decoder.bias[ids].mean() for ids in words]) * has_head)
    if not has_head:
        return nn.Sequential(labels)
    inside = {id(module) for module in language_model.base_model.modules()} | {id(decoder)}
    own = [module for module in language_model.modules() if id(module) not in inside]
    dense, norm = (next(m for m in own if isinstance(m, kind)) for kind in (nn.Linear, nn.LayerNorm))
    return nn.Sequential(dense, nn.GELU(), norm, labels)
