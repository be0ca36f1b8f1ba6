"""Refits src/gemsql/enrichment/phrases/weights.json. Run it after changing a feature of the phrase scorer.

    python tools/enrichment/fit_phrase_weights.py --data DIR

It reads the answers of disease-train, products-computers and small_tasks.toml, and of no other task. Each is used
in several forms (few known values, few documents, no headings, subjects that the text never names), so that no
coefficient leans on one of those being present.
"""

import argparse
import json
import random
import re
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
from scipy.optimize import minimize
from scipy.special import expit, log_softmax
from small_tasks import Task, small_tasks

from gemsql.enrichment.documents.passages import Passage
from gemsql.enrichment.phrases import weights
from gemsql.enrichment.phrases.candidates import candidates
from gemsql.enrichment.phrases.context_features import Contexts
from gemsql.enrichment.phrases.lexicon import Lexicon
from gemsql.enrichment.phrases.list_review import open_cases, review_inputs
from gemsql.enrichment.phrases.scorer import PhraseScorer
from gemsql.enrichment.phrases.topic_features import topic_features
from gemsql.enrichment.targets.columns import Options, resolve
from gemsql.enrichment.targets.known_values import known_values
from gemsql.enrichment.text.sentences import Prose
from gemsql.pretrained.encoder import chosen_model, encoder, unit

SENTENCE = re.compile(r"\w.{9,}?(?:\.(?=\s)|$)", re.M)
PENALTY = 1e-4
DIFFERENCE_PENALTY = 4e-4
UNITS = 12
NETWORK_PENALTY = 1e-3


@dataclass
class Case:
    domain: str
    weight: float
    columns: tuple
    known: list
    passages: list
    spans: list  # (passage.document, start, end, column position)


def case(domain, task, weight):
    targets = resolve(task.table.schema, task.documents.schema, Options())
    rows = task.documents.to_pylist()
    passages = [Passage(at, 0, row[targets.subject], row["text"]) for at, row in enumerate(rows)]
    names = [column.name for column in targets.columns]
    spans = [(*span[:3], names.index(span[3])) for span in task.spans]
    return Case(domain, weight, targets.columns, known_values(task.table, task.seeds, targets), passages, spans)


def public_task(folder):
    table, documents = pq.read_table(folder / "table.parquet"), pq.read_table(folder / "documents.parquet")
    if (folder / "spans.parquet").exists():
        position = {name: at for at, name in enumerate(documents["doc_id"].to_pylist())}
        rows = pq.read_table(folder / "spans.parquet").to_pylist()
        spans = [(position[row["doc_id"]], row["span_start"], row["span_end"], row["column_name"]) for row in rows]
        return Task(table, documents, pq.read_table(folder / "seeds.parquet"), spans)
    cells = pq.read_table(folder / "cells.parquet").to_pylist()
    scored = {cell["subject"] for cell in cells}
    documents = documents.filter([name in scored for name in documents[table.column_names[0]].to_pylist()])
    position = {name: at for at, name in enumerate(documents[table.column_names[0]].to_pylist())}
    spans = []
    for cell in cells:
        at = position[cell["subject"]]
        places = re.finditer(rf"(?<!\w){re.escape(cell['value'])}(?!\w)", documents["text"][at].as_py())
        spans += [(at, *place.span(), cell["column_name"]) for place in places]
    return Task(table, documents, None, spans)


def variant(base, weight, rows=slice(None), values=None, headings=True, named=True):
    passages = base.passages[rows]
    if not headings:
        passages = [p._replace(text=re.sub(r"^.*", lambda line: " " * len(line[0]), p.text)) for p in passages]
    spans = base.spans
    known = [replace(column, values=column.values[:values]) for column in base.known]
    if not named:
        passages = [p._replace(subject=f"zq-{p.document}") for p in passages]
    return replace(base, weight=weight, passages=passages, known=known, spans=spans)


def cases(data):
    prose = case("disease", public_task(data / "enrichment/disease-train"), 1)
    offers = case("products", public_task(data / "enrichment/products-computers"), 0.3)
    return [
        variant(prose, 1, slice(0, 500)),
        variant(prose, 0.6, slice(500, None), headings=False),
        variant(prose, 0.3, slice(700, 800), values=10),
        *(variant(prose, 0.1, slice(at, at + 80)) for at in range(500, 900, 100)),
        *(variant(prose, 0.04, slice(at, at + 12), 15, headings=at % 200 == 0) for at in range(0, 1000, 100)),
        offers,
        variant(offers, 0.15, slice(0, 25), values=8),
        *(case(name, task, 0.1) for name, task in small_tasks().items()),
    ]


def read(one, passages):
    scorer = PhraseScorer(one.columns, one.known, passages, "cpu")
    return scorer, scorer.batch(Prose([passage.text for passage in passages]), passages)


def true_spans(one, prose):
    """(first, last, column) of each answer, without its brackets and leading function words."""
    position = {passage.document: at for at, passage in enumerate(one.passages)}
    opens, found = prose.has_role("open"), []
    for document, start, end, column in one.spans:
        if document in position:
            offset = prose.text_start[position[document]]
            first, stop = (
                np.searchsorted(prose.end, offset + start, "right"),
                np.searchsorted(prose.start, offset + end),
            )
            inside = [at for at in range(first, stop) if prose.is_content[at]]
            head = [at for at in inside if not opens[first + 1 : at].any()]
            if head:
                found.append((head[0], head[-1], inside[-1], column))
    return found


def phrase_examples(one):
    lexicon = Lexicon(one.columns, one.known, encoder(chosen_model()))
    prose = Prose([passage.text for passage in one.passages])
    vectors, rarity = encoder(chosen_model()).quick_with_rarity(prose.vocabulary)
    classes = lexicon.classify(unit(vectors))[prose.word]
    first, last, features = candidates(prose, classes, rarity[prose.word], lexicon)
    truth = {span[:2] for span in true_spans(one, prose)}
    labels = np.array([span in truth for span in zip(first, last, strict=True)], float)
    return {name: values[:, None] for name, values in features.items()}, labels[:, None], one.weight, lexicon.richness


def column_labels(one, batch):
    """1 for a phrase that is the value, or for a list most of it; less for one that only touches it."""
    first, last = batch.phrases.first, batch.phrases.last
    labels = np.zeros((len(first), len(one.columns)))
    words = np.cumsum(batch.prose.is_content)
    for low, head, high, column in true_spans(one, batch.prose):
        at = np.flatnonzero((first <= high) & (last >= low))
        shared = words[np.minimum(last[at], high)] - words[np.maximum(first[at], low) - 1]
        dice = 2 * shared / (words[last[at]] - words[first[at] - 1] + words[high] - words[low - 1])
        exact = (first[at] == low) & (last[at] == head)
        partly = np.where(dice >= 0.5, 0.85, 0.3) if one.columns[column].is_list else 0.1
        labels[at, column] = np.maximum(labels[at, column], np.where(exact, 1, partly))
    return labels / np.maximum(labels.sum(axis=1, keepdims=True), 1)


def fit(examples, signed=None):
    """Softmax regression over each row's columns and 'none'. An example is (features, labels, weight, richness).

    With `signed`, only those features may weigh less than 0.
    """
    names = list(examples[0][0])
    stacked = []
    for features, labels, weight, richness in examples:
        inputs = np.stack([np.broadcast_to(features[name], labels.shape) for name in names], -1, dtype=np.float32)
        targets = np.c_[labels, 1 - labels.sum(axis=1)]
        stacked.append(
            (inputs.reshape(-1, len(names)), targets, weight / len(labels), np.array([1 - richness, richness]))
        )
    scale = np.concatenate([example[0][:2000] for example in stacked]).std(axis=0) + 0.05

    def loss(scaled):
        pairs = scaled.reshape(2, -1) / scale
        gap = pairs - pairs[::-1]
        total = PENALTY * (pairs**2).sum() / 2 + DIFFERENCE_PENALTY * (gap**2).sum() / 2
        gradient = PENALTY * pairs + 2 * DIFFERENCE_PENALTY * gap
        for inputs, targets, weight, blend in stacked:
            log_odds = (inputs @ (blend @ pairs).astype(np.float32)).reshape(len(targets), -1)
            log_p = log_softmax(np.pad(log_odds, ((0, 0), (0, 1))), axis=1)
            total -= weight * (log_p * targets).sum()
            errors = (np.exp(log_p) - targets)[:, :-1].astype(np.float32).ravel()
            gradient += weight * np.outer(blend, errors @ inputs)
        return total, (gradient / scale).ravel()

    bounds = 2 * [(None if signed is None or name in signed else 0, None) for name in names]
    best = minimize(loss, np.zeros(len(bounds)), jac=True, bounds=bounds, method="L-BFGS-B", options={"maxiter": 400}).x
    pairs = (best.reshape(2, -1) / scale).T.round(2)
    return {name: tuple(pair.tolist()) for name, pair in zip(names, pairs, strict=True) if abs(pair).max() > 0.03}


def review_examples(scorer, batch, features, labels, weight):
    scores = scorer.probabilities(weights.COLUMN, features)
    at, column = open_cases(scores, scorer.lexicon)
    # Here a phrase is right or wrong as a cell's value: touching an answer earns nothing.
    right = labels[at, column] > 0.35
    richness = np.full(len(at), scorer.lexicon.richness)
    return review_inputs(batch, features, scores, at, column), right, richness * weight / len(labels), richness


def fit_network(examples):
    """One hidden layer that corrects `log_odds`. Returns its weights by input, and the units' weights."""
    names = [name for name in examples[0][0] if "*" not in name]
    inputs = np.concatenate([np.stack([example[0][name] for name in names], axis=1) for example in examples])
    labels, weight, richness = (np.concatenate([example[at] for example in examples]) for at in (1, 2, 3))
    weight /= weight.sum()
    log_odds, bias = inputs[:, names.index("log_odds")], names.index("bias")
    centre, scale = inputs.mean(axis=0), inputs.std(axis=0) + 0.1
    centre[bias] = 0
    inputs = (inputs - centre) / scale

    def loss(flat):
        first, second = np.split(flat.reshape(-1, UNITS).astype(np.float32), [-1])
        hidden = np.maximum(inputs @ first, 0)
        total = log_odds + richness * (hidden @ second[0])
        errors = (weight * richness * (expit(total) - labels)).astype(np.float32)
        gradient = np.r_[inputs.T @ (errors[:, None] * second * (hidden > 0)), [errors @ hidden]]
        penalty = NETWORK_PENALTY * flat
        return weight @ (np.logaddexp(0, total) - labels * total) + penalty @ flat / 2, gradient.ravel() + penalty

    start = np.random.default_rng(0).normal(0, 0.05, (len(names) + 1) * UNITS)
    best = minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 300}).x.reshape(-1, UNITS)
    first = (best[:-1] / scale[:, None]).round(2)
    first[bias] -= (centre @ first).round(2)
    rows = zip(names, first.round(2) + 0.0, strict=True)
    return {name: tuple(row.tolist()) for name, row in rows if abs(row).max() > 0.01}, best[-1].round(2).tolist()


def topic_examples(one, everything):
    """The case's documents that hold a value, against as many from other domains."""
    choose = random.Random(0)
    domains = {other.domain: other.passages for other in everything[::-1]}
    medical = {"disease", "illnesses", "ailments"}
    others = [rows for name, rows in domains.items() if name != one.domain and not {name, one.domain} <= medical]
    useful = {span[0] for span in one.spans if span[3]}
    own = [passage for passage in one.passages if passage.document in useful][:100]
    foreign = [passage._replace(text=choose.choice(choose.choice(others)).text) for passage in (own * 10)[:40]]
    unnamed = variant(replace(one, passages=own), 0, named=False).passages
    stated = {(span[0], span[1]) for span in one.spans if span[3]}
    short = [
        passage._replace(text=sentence[0])
        for passage in unnamed[:30]
        for sentence in SENTENCE.finditer(passage.text)
        if any((passage.document, at) in stated for at in range(*sentence.span()))
    ]
    short_foreign = [passage._replace(text=choose.choice(SENTENCE.findall(passage.text))) for passage in foreign]
    for passages, label, share in (
        (own, 1, 0.2),
        (unnamed, 1, 0.4),
        (short, 1, 0.6),
        (foreign, 0, 1),
        (short_foreign, 0, 0.3),
    ):
        scorer, batch = read(one, passages)
        features = scorer.features(batch)
        guesses = scorer.probabilities(weights.FIRST_GUESS, features)
        features = topic_features(batch, features, guesses, scorer.lexicon, scorer.cues.label_vectors)
        yield (
            {name: values[:, None] for name, values in features.items()},
            np.full((len(passages), 1), label),
            share * one.weight**0.5,
            scorer.lexicon.richness,
        )


def replace_weights(current, fitted):
    current.clear()
    current.update(fitted)


def refit(everything):
    replace_weights(weights.PHRASE, fit([phrase_examples(one) for one in everything]))
    replace_weights(weights.FIRST_GUESS, {"kind": (1, 1)})
    first, final, scenes = [], [], []
    for one in everything:
        scorer, batch = read(one, one.passages)
        first.append((scorer.features(batch), column_labels(one, batch), one.weight, scorer.lexicon.richness))
        scenes.append((scorer, batch))
    replace_weights(weights.FIRST_GUESS, fit(first))
    for (scorer, batch), (features, *rest) in zip(scenes, first, strict=True):
        guesses = scorer.probabilities(weights.FIRST_GUESS, features)
        final.append((features | Contexts(batch, features, guesses).features(batch, features, guesses), *rest))
    replace_weights(weights.COLUMN, fit(final))
    reviews = [review_examples(*seen, *example[:3]) for seen, example in zip(scenes, final, strict=True)]
    by_input, weights.REVIEW_OUTPUT[:] = fit_network(reviews)
    replace_weights(weights.REVIEW, by_input)
    topics = [example for one in everything for example in topic_examples(one, everything)]
    replace_weights(weights.TOPIC, fit(topics, signed=("bias", "other_words", "length")))


def save():
    """A line for each feature, so that a refit reads well as a diff."""
    text = json.dumps(weights.ALL, indent=1)
    weights.FILE.write_text(re.sub(r"\[[^]]*\]", lambda row: json.dumps(json.loads(row[0])), text) + "\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, required=True)
    refit(cases(parser.parse_args().data))
    save()
