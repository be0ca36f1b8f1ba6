"""Exports a trained PromptEM to ONNX."""

import io
import warnings

import torch

from gemsql.matching.scoring.prompt_input import Sequences
from gemsql.training.prompt_model import PromptModel


def export_prompt_model(model: PromptModel, example: Sequences) -> bytes:
    """Only the label words' logits are computed, and the continuous prompt is stored as plain vectors."""
    model = model.cpu().eval()
    model.freeze_prompt()
    model.encoder.set_attn_implementation("eager")
    inputs = tuple(map(torch.from_numpy, example))
    axes = {name: dict(enumerate(("pairs", "tokens")[: part.ndim])) for name, part in example._asdict().items()}
    file = io.BytesIO()
    with warnings.catch_warnings(), torch.no_grad():
        # Tracing warns about every shape check in transformers. The caller compares the scores instead.
        warnings.simplefilter("ignore")
        torch.onnx.export(
            model,
            inputs,
            file,  # type: ignore[arg-type]
            input_names=list(axes),
            output_names=["logit"],
            dynamic_axes=axes | {"logit": {0: "pairs"}},
            opset_version=17,
            dynamo=False,
        )
    return file.getvalue()
