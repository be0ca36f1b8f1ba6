"""Tunes the reader, and writes src/gemsql/enrichment/finders/reader_adapter.npz. It needs the extra [train].

    python tools/enrichment/fit_reader.py --data DIR

As published, the network gives one loose answer to a well-put question. The adapter teaches it to take a column's
name for a question, to mark every value and only the value, and to mark nothing where the text has none. It learns
from the passages that passages.py makes, from small_tasks.toml, and from the answers of disease-train and
products-computers.
"""

import argparse
import random
import re
from pathlib import Path

import torch
import transformers
from adapters import load, tune
from fit_phrase_weights import public_task
from passages import Asked, examples
from small_tasks import Task, small_tasks

from gemsql.enrichment.finders import questions
from gemsql.enrichment.finders.questions import question_for
from gemsql.pretrained.registry import READER

STRETCH = re.compile(r"\S.{0,220}(?:[.\n]|$)|\S.{0,220}\s", re.S)


def written_examples(task: Task, count: int) -> list[Asked]:
    choose, found, spans = random.Random(0), [], {}
    for document, *span in task.spans:
        spans.setdefault(document, []).append(span)
    for document, text in enumerate(task.documents["text"].to_pylist()):
        for stretch in STRETCH.finditer(text):
            low, high = stretch.span()
            for column in task.table.column_names[1:]:
                inside = [
                    (a - low, b - low) for a, b, c in spans.get(document, ()) if c == column and low <= a < b <= high
                ]
                if inside or choose.random() < 0.12:
                    found.append(Asked(question_for(column.replace("_", " ").lower(), None), stretch[0], inside))
    return choose.sample(found, min(count, len(found)))


def fit(data: list[Asked]) -> None:
    model, tokenizer = load(READER, transformers.AutoModelForQuestionAnswering)

    def loss(asked: list[str], texts: list[str], answers: list[list[tuple[int, int]]]) -> torch.Tensor:
        """Each token starts or ends a value, or does not, against the first token, which stands for no answer."""
        inputs = tokenizer(asked, texts, padding=True, return_tensors="pt", return_token_type_ids=False)
        outputs = model(**inputs)
        logits = torch.stack([outputs.start_logits, outputs.end_logits], dim=-1).float()
        targets = torch.zeros_like(logits)
        for row, spans in enumerate(answers):
            for start, end in spans:
                for side, character in enumerate((start, end - 1)):
                    if (token := inputs.char_to_token(row, character, 1)) is not None:
                        targets[row, token, side] = 1
        in_text = torch.tensor([[part == 1 for part in inputs.sequence_ids(row)] for row in range(len(texts))])
        errors = torch.nn.functional.binary_cross_entropy_with_logits(logits - logits[:, :1], targets, reduction="none")
        return errors[in_text].sum() / len(texts)

    tune(model, "qa_outputs", data, loss, Path(questions.__file__).with_name("reader_adapter.npz"))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--passages", type=int, default=9_000)
    args = parser.parse_args()
    data = examples(args.passages)
    for task, share in (("disease-train", 14), ("products-computers", 25)):
        data += written_examples(public_task(args.data / "enrichment" / task), args.passages // share)
    fit(data + [asked for task in small_tasks().values() for asked in written_examples(task, 40)])
