"""A second look at the likely values of list columns, by a small network.

A linear model cannot tell that the same clue means one thing in an enumeration and another in running text. The
network can, and is cheap because it sees only the phrases and columns that the linear model left open.
"""

import numpy as np
from scipy.special import expit, logit

from gemsql.enrichment.features import Features, tall
from gemsql.enrichment.lexicon import Lexicon
from gemsql.enrichment.scene import Scene
from gemsql.enrichment.spans import mix, occurrences
from gemsql.enrichment.tokens import Array, span_sums
from gemsql.enrichment.weights import REVIEW, REVIEW_OUTPUT

LEAST_REVIEWED = 0.03


def reviewed(scene: Scene, features: Features, scores: Array, lexicon: Lexicon, on_topic: Array) -> Array:
    """The scores, corrected. The network learned from tables with many known values and passages on their topic,
    and counts less elsewhere."""
    at, column = open_cases(scores, lexicon)
    if not len(at):
        return scores
    inputs = review_inputs(scene, features, scores, at, column)
    hidden = np.stack([inputs[name] for name in REVIEW], axis=1) @ np.array([*REVIEW.values()], np.float32)
    correction = np.maximum(hidden, 0) @ REVIEW_OUTPUT
    trust = lexicon.richness * on_topic[scene.reading.text[scene.phrases.first[at]]]
    scores = scores.copy()
    scores[at, column] = expit(inputs["log_odds"] + trust * correction)
    return scores / np.maximum(scores.sum(axis=1, keepdims=True), 1)


def open_cases(scores: Array, lexicon: Lexicon) -> tuple[Array, ...]:
    """The phrases and columns to review."""
    return np.nonzero((scores >= LEAST_REVIEWED) & ~lexicon.is_scalar & (lexicon.richness > 0))


def review_inputs(scene: Scene, features: Features, scores: Array, at: Array, column: Array) -> Features:
    """A value for each case: the linear model's features and verdict, and features that only the network uses."""
    verdict = {"log_odds": logit(np.clip(scores, 1e-4, 1 - 1e-4)), "rivals": tall(scores.sum(axis=1)) - scores}
    more = {name: tall(values) for name, values in (_item_features(scene) | _wording_features(scene)).items()}
    everything = features | verdict | more | _cue_features(scene)
    return {
        name: np.broadcast_to(values, scores.shape)[at, column].astype(np.float32)
        for name, values in everything.items()
    }


def _item_features(scene: Scene) -> Features:
    """Whether a phrase is the point of its stretch of the sentence, or a fragment: "pus on the throat"."""
    reading, first, last = scene.reading, scene.phrases.first, scene.phrases.last
    opener, closer = reading.item_bounds[0][first], reading.item_bounds[1][last]
    opening, closing = reading.sentence_first[first], reading.sentence_last[first]
    content, predicate = reading.is_content, reading.has_role("auxiliary", "clause")
    features = {
        "item_share": span_sums(content, first, last) / span_sums(content, opener, closer),
        "opens_item": span_sums(content, opener, first - 1) == 0,
        "into_item": np.log(first - opener),
        "item_rest": np.log(closer - last),
        "item_is_clause": span_sums(predicate, opener, closer) > 0,
        "clause_before": span_sums(predicate, opener, first) > 0,
        "commas": span_sums(reading.has_role("comma"), opening, closing) / np.sqrt(closing - opening + 1),
        "colon_before": span_sums(reading.has_role("colon"), opening, first) > 0,
        "subject_before": span_sums(scene.in_subject, opening - 1, first - 1) > 0,
    }
    for role in ("comma", "colon", "introducer", "open"):
        features[f"item_after_{role}"] = reading.has_role(role)[opener]
        features[f"item_before_{role}"] = reading.has_role(role)[closer]
    for role in ("of", "preposition", "determiner", "conjunction", "content"):
        features[f"after_{role}"] = reading.has_role(role)[first - 1]
        features[f"before_{role}"] = reading.has_role(role)[last + 1]
    return features


def _wording_features(scene: Scene) -> Features:
    """Whether a phrase is specific, and new in its passage."""
    reading, first, last = scene.reading, scene.phrases.first, scene.phrases.last
    words = span_sums(reading.is_content, first, last)
    earlier, total = occurrences(mix(scene.keys, reading.text[first]))
    verb, _, abstract, _ = scene.word_classes[:, -4:].T
    return {
        "words": np.log(words),
        "rarity": span_sums(scene.rarity, first, last) / words,
        "head_rarity": scene.rarity[last],
        "head_abstract": abstract[last],
        "first_verb": verb[first],
        "after_verb": (verb * reading.is_content)[first - 1],
        "acronym": reading.map(str.isupper)[first] & (first == last),
        "letters": reading.map(lambda word: len(word) < 3)[first] & (first == last),
        "said_before": earlier > 0,
        "repeated": np.log(total),
        "head_said_before": np.log1p(occurrences(mix(reading.folded, reading.text))[0][last]),
        "share_of_subject": span_sums(scene.in_subject, first, last) / words,
    }


def _cue_features(scene: Scene) -> Features:
    """How a column's name bears on a phrase: "caused by smoke" gives a cause, and "causes coughing" does not."""
    reading, first, last, cues = scene.reading, scene.phrases.first, scene.phrases.last, scene.cues
    latest = np.maximum.accumulate(np.where(cues.max(axis=1) > 0.5, np.arange(len(reading)), 0))[first - 1]
    cue = cues[latest] * tall(reading.sentence[latest] == reading.sentence[first])
    takes_object = tall(reading.has_role("content", "determiner")[latest + 1])
    takes_of = tall(reading.has_role("of")[latest + 1])
    return {
        "cue_takes_object": cue * takes_object,
        "any_cue_takes_object": tall(cue.max(axis=1)) * takes_object,
        "cue_of": cue * takes_of,
        "cue_announces": cue * ~(takes_object | takes_of),
        "head_is_cue": cues[last],
        "head_is_any_cue": tall(cues[last].max(axis=1)),
        "head_kind": np.log(scene.word_classes[last, : cues.shape[1]] + 0.02),
    }
