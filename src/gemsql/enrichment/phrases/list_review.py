"""A second look at the likely values of list columns, by a small network.

A linear model cannot tell that the same clue means one thing in an enumeration and another in running text. The
network can, and is cheap because it sees only the phrases and columns that the linear model left open.
"""

import numpy as np
from scipy.special import expit, logit

from gemsql.enrichment.phrases.lexicon import Lexicon
from gemsql.enrichment.phrases.phrase_batch import PhraseBatch
from gemsql.enrichment.phrases.weighing import Features, tall
from gemsql.enrichment.phrases.weights import REVIEW, REVIEW_OUTPUT
from gemsql.enrichment.text.hashes import mix, occurrences
from gemsql.enrichment.text.tokens import Array, span_sums

LEAST_REVIEWED = 0.03


def reviewed(batch: PhraseBatch, features: Features, scores: Array, lexicon: Lexicon, on_topic: Array) -> Array:
    """The scores, corrected. The network learned from tables with many known values and passages on their topic,
    and counts less elsewhere."""
    at, column = open_cases(scores, lexicon)
    if not len(at):
        return scores
    inputs = review_inputs(batch, features, scores, at, column)
    hidden = np.stack([inputs[name] for name in REVIEW], axis=1) @ np.array([*REVIEW.values()], np.float32)
    correction = np.maximum(hidden, 0) @ REVIEW_OUTPUT
    trust = lexicon.richness * on_topic[batch.prose.text[batch.phrases.first[at]]]
    scores = scores.copy()
    scores[at, column] = expit(inputs["log_odds"] + trust * correction)
    return scores / np.maximum(scores.sum(axis=1, keepdims=True), 1)


def open_cases(scores: Array, lexicon: Lexicon) -> tuple[Array, ...]:
    """The phrases and columns to review."""
    return np.nonzero((scores >= LEAST_REVIEWED) & ~lexicon.is_scalar & (lexicon.richness > 0))


def review_inputs(batch: PhraseBatch, features: Features, scores: Array, at: Array, column: Array) -> Features:
    """A value for each case: the linear model's features and verdict, and features that only the network uses."""
    verdict = {"log_odds": logit(np.clip(scores, 1e-4, 1 - 1e-4)), "rivals": tall(scores.sum(axis=1)) - scores}
    more = {name: tall(values) for name, values in (_item_features(batch) | _wording_features(batch)).items()}
    everything = features | verdict | more | _cue_features(batch)
    return {
        name: np.broadcast_to(values, scores.shape)[at, column].astype(np.float32)
        for name, values in everything.items()
    }


def _item_features(batch: PhraseBatch) -> Features:
    """Whether a phrase is the point of its stretch of the sentence, or a fragment: "pus on the throat"."""
    prose, first, last = batch.prose, batch.phrases.first, batch.phrases.last
    opener, closer = prose.item_bounds[0][first], prose.item_bounds[1][last]
    opening, closing = prose.sentence_first[first], prose.sentence_last[first]
    content, predicate = prose.is_content, prose.has_role("auxiliary", "clause")
    features = {
        "item_share": span_sums(content, first, last) / span_sums(content, opener, closer),
        "opens_item": span_sums(content, opener, first - 1) == 0,
        "into_item": np.log(first - opener),
        "item_rest": np.log(closer - last),
        "item_is_clause": span_sums(predicate, opener, closer) > 0,
        "clause_before": span_sums(predicate, opener, first) > 0,
        "commas": span_sums(prose.has_role("comma"), opening, closing) / np.sqrt(closing - opening + 1),
        "colon_before": span_sums(prose.has_role("colon"), opening, first) > 0,
        "subject_before": span_sums(batch.in_subject, opening - 1, first - 1) > 0,
    }
    for role in ("comma", "colon", "introducer", "open"):
        features[f"item_after_{role}"] = prose.has_role(role)[opener]
        features[f"item_before_{role}"] = prose.has_role(role)[closer]
    for role in ("of", "preposition", "determiner", "conjunction", "content"):
        features[f"after_{role}"] = prose.has_role(role)[first - 1]
        features[f"before_{role}"] = prose.has_role(role)[last + 1]
    return features


def _wording_features(batch: PhraseBatch) -> Features:
    """Whether a phrase is specific, and new in its passage."""
    prose, first, last = batch.prose, batch.phrases.first, batch.phrases.last
    words = span_sums(prose.is_content, first, last)
    earlier, total = occurrences(mix(batch.keys, prose.text[first]))
    verb, _, abstract, _ = batch.word_classes[:, -4:].T
    return {
        "words": np.log(words),
        "rarity": span_sums(batch.rarity, first, last) / words,
        "head_rarity": batch.rarity[last],
        "head_abstract": abstract[last],
        "first_verb": verb[first],
        "after_verb": (verb * prose.is_content)[first - 1],
        "acronym": prose.map(str.isupper)[first] & (first == last),
        "letters": prose.map(lambda word: len(word) < 3)[first] & (first == last),
        "said_before": earlier > 0,
        "repeated": np.log(total),
        "head_said_before": np.log1p(occurrences(mix(prose.folded, prose.text))[0][last]),
        "share_of_subject": span_sums(batch.in_subject, first, last) / words,
    }


def _cue_features(batch: PhraseBatch) -> Features:
    """How a column's name bears on a phrase: "caused by smoke" gives a cause, and "causes coughing" does not."""
    prose, first, last, cues = batch.prose, batch.phrases.first, batch.phrases.last, batch.cues
    latest = np.maximum.accumulate(np.where(cues.max(axis=1) > 0.5, np.arange(len(prose)), 0))[first - 1]
    cue = cues[latest] * tall(prose.sentence[latest] == prose.sentence[first])
    takes_object = tall(prose.has_role("content", "determiner")[latest + 1])
    takes_of = tall(prose.has_role("of")[latest + 1])
    return {
        "cue_takes_object": cue * takes_object,
        "any_cue_takes_object": tall(cue.max(axis=1)) * takes_object,
        "cue_of": cue * takes_of,
        "cue_announces": cue * ~(takes_object | takes_of),
        "head_is_cue": cues[last],
        "head_is_any_cue": tall(cues[last].max(axis=1)),
        "head_kind": np.log(batch.word_classes[last, : cues.shape[1]] + 0.02),
    }
