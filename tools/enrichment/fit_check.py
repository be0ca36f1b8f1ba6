"""Tunes the check's network, and writes src/gemsql/enrichment/check/adapter.npz. It needs the extra [train].

    python tools/enrichment/fit_check.py --data DIR
    python tools/enrichment/fit_check.py --data DIR --second-round --sentences 3000

The network stays as published, and gets a low-rank adapter and a head with one output for each verdict. It learns
from the sentences that statements.py makes, and from the answers of disease-train and products-computers, which show
what a stated value looks like in text that people wrote. The second round goes on from the first, with near
misses and the idioms of mentions.py among new sentences of the same kinds.
"""

import argparse
import random
import re
from pathlib import Path

import mentions
import passages
import torch
import transformers
from adapters import load, tune
from fit_phrase_weights import public_task
from statements import Example, examples

from gemsql.enrichment.check import claims
from gemsql.enrichment.check.claims import SUBJECT, VERDICTS, value_claim
from gemsql.pretrained.registry import CHECKER

# The published head's contradiction, entailment and neutral, as a start for each verdict.
START = (1, 0, 2, 2, 2, 2, 2)


def written_examples(folder: Path, count: int) -> list[Example]:
    task, found = public_task(folder), []
    documents = task.documents.to_pylist()
    for document, start, end, column in task.spans:
        text, subject = documents[document]["text"], task.table.column_names[0]
        before, after = re.split(r"\n|\. ", text[:start])[-1], re.split(r"\n|(?<=\.) ", text[end:])[0]
        if column != subject and len(before + after) < 170 and not re.search(r"\b(no|not|never|without)\b", before):
            sentence = re.sub(
                re.escape(documents[document][subject]), SUBJECT, before + text[start:end] + after, flags=re.I
            )
            found.append(Example(sentence, value_claim(column.replace("_", " ").lower(), text[start:end]), "stated"))
    return random.Random(0).sample(found, min(count, len(found)))


def fit(data: list[Example], resume: bool) -> None:
    model, tokenizer = load(CHECKER, transformers.AutoModelForSequenceClassification)
    published, head = model.classifier.out_proj, torch.nn.Linear(model.config.hidden_size, len(VERDICTS))
    head.weight.data, head.bias.data = published.weight[START, :] / 2, published.bias[list(START)] / 2
    model.classifier.out_proj = head

    def loss(sentences: list[str], claimed: list[str], verdicts: list[str]) -> torch.Tensor:
        inputs = tokenizer(sentences, claimed, padding=True, return_tensors="pt", return_token_type_ids=False)
        targets = torch.tensor([VERDICTS.index(verdict) for verdict in verdicts])
        return torch.nn.functional.cross_entropy(model(**inputs).logits.float(), targets, label_smoothing=0.03)

    tune(model, "classifier.out_proj", data, loss, Path(claims.__file__).with_name("adapter.npz"), resume)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--sentences", type=int, default=17_000)
    parser.add_argument("--second-round", action="store_true")
    args = parser.parse_args()
    data = examples(args.sentences, seed=2 * args.second_round)
    writer = passages.Writer(1 + 2 * args.second_round)
    data += [one for _ in range(args.sentences // 22) for one in writer.listing_claims()]
    if args.second_round:
        data += [one for _ in range(args.sentences // 2) for one in writer.near_misses()]
        idioms = mentions.Writer(5)
        data += [one for _ in range(args.sentences * 4 // 3) for one in idioms.mentions()]
    for task, share in (("disease-train", 25), ("products-computers", 70)):
        data += written_examples(args.data / "enrichment" / task, args.sentences // share)
    fit(data, args.second_round)
