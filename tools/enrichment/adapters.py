"""Tunes a low-rank adapter on a pretrained encoder, which itself stays as published."""

import random
import re
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
import transformers

from gemsql.pretrained.hub import model_file
from gemsql.pretrained.registry import Network

RANK = 8
FROZEN_LAYERS = 1
BATCH = 24
RATE, RESUMED_RATE = 1.5e-3, 8e-4
HAS_BFLOAT16 = torch.ops.mkldnn._is_mkldnn_bf16_supported()  # Emulating it is far slower than float32.
ADAPTED = re.compile(
    r"encoder\.layer\.(\d+)\.(attention\.self\.(query|key|value)|attention\.output\.dense|output\.dense)"
)


class Adapted(torch.nn.Module):
    def __init__(self, layer: torch.nn.Linear) -> None:
        super().__init__()
        self.layer = layer
        self.down = torch.nn.Parameter(torch.randn(RANK, layer.in_features) / layer.in_features**0.5)
        self.up = torch.nn.Parameter(torch.zeros(layer.out_features, RANK))

    def forward(self, states: torch.Tensor) -> torch.Tensor:
        return self.layer(states) + states @ self.down.T @ self.up.T


def load(network: Network, kind: type) -> tuple[torch.nn.Module, transformers.PreTrainedTokenizerFast]:
    torch.manual_seed(0)
    *_, weights = (model_file(network.source, name) for name in ("config.json", "tokenizer.json", "model.safetensors"))
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_file=str(weights.with_name("tokenizer.json")), pad_token="<pad>"
    )
    return kind.from_pretrained(weights.parent).requires_grad_(False), tokenizer


def tune(
    model: torch.nn.Module, head: str, data: Sequence[tuple], loss_of: Callable, file: Path, resume: bool = False
) -> None:
    """One pass over `data`, whose items start with their two texts. The layer `head` is tuned whole.

    With `resume` it goes on from the weights in `file`, in smaller steps.
    """
    adapters, kind = {}, torch.bfloat16 if HAS_BFLOAT16 else torch.float32
    for name, layer in list(model.roberta.named_modules()):
        if (match := ADAPTED.fullmatch(name)) and int(match[1]) >= FROZEN_LAYERS:
            adapters[name] = Adapted(layer.to(kind))
            model.roberta.set_submodule(name, adapters[name])
        elif isinstance(layer, torch.nn.Linear):
            layer.to(kind)
    last = model.get_submodule(head).requires_grad_(True)
    arrays = {f"{name}.{part}": getattr(one, part) for name, one in adapters.items() for part in ("up", "down")}
    arrays |= {f"{head}.weight": last.weight, f"{head}.bias": last.bias}
    if resume:
        with np.load(file) as saved:
            for name, values in arrays.items():
                values.data = torch.from_numpy(saved[name]).float()

    shuffle = random.Random(0)
    data = sorted(data, key=lambda item: len(item[0]) + len(item[1]) + 15 * shuffle.random())
    batches = [data[low : low + BATCH] for low in range(0, len(data), BATCH)]
    shuffle.shuffle(batches)
    tuned = [weights for weights in model.parameters() if weights.requires_grad]
    optimizer = torch.optim.AdamW(tuned, RESUMED_RATE if resume else RATE)
    schedule = transformers.get_linear_schedule_with_warmup(optimizer, 20, len(batches))
    losses = []
    for step, batch in enumerate(batches, 1):
        with torch.autocast("cpu", torch.bfloat16, enabled=HAS_BFLOAT16):
            loss = loss_of(*map(list, zip(*batch, strict=True)))
        loss.backward()
        torch.nn.utils.clip_grad_norm_(tuned, 1)
        optimizer.step()
        optimizer.zero_grad()
        schedule.step()
        losses.append(loss.item())
        if step % 50 == 0:
            print(f"{step} of {len(batches)}: loss {np.mean(losses[-50:]):.3f}", flush=True)
    np.savez_compressed(file, **{name: values.detach().half().numpy() for name, values in arrays.items()})
