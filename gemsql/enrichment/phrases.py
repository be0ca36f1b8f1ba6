"""Candidate phrases: the spans that read like one whole value, found without a parser."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from gemsql.enrichment.features import Features, weigh
from gemsql.enrichment.lexicon import Lexicon, shapes, templates
from gemsql.enrichment.reading import ROLES, Reading
from gemsql.enrichment.tokens import Array, best_disjoint, fold, span_sums
from gemsql.enrichment.weights import PHRASE

LONGEST = 8  # tokens
LEAST_LOG_ODDS = -3.0
_WORD_TESTS: dict[str, Callable[[str], bool]] = {
    "participle": lambda word: word.endswith("ed"),
    "adverb": lambda word: word.endswith("ly"),
    "gerund": lambda word: word.endswith("ing"),
    "plural": lambda word: fold(word) != word.lower(),
    "adjective": lambda word: word.endswith(("al", "ic", "ous", "ive", "ary", "ble", "ful", "ar")),
    "number": lambda word: word[0].isdigit(),
    "capital": lambda word: word[0].isupper(),
}


@dataclass(frozen=True)
class Phrases:
    first: Array
    last: Array
    log_odds: Array  # that these are the exact bounds of a value


def find_phrases(reading: Reading, word_classes: Array, lexicon: Lexicon) -> Phrases:
    """The likeliest spans that do not overlap, and the known values that lie inside them."""
    first, last, features = candidates(reading, word_classes, lexicon)
    log_odds = weigh(PHRASE, features)
    chosen = []
    for eligible, rank in ((log_odds > LEAST_LOG_ODDS, log_odds), (features["known"], last - first)):
        at = np.flatnonzero(eligible)
        chosen.append(at[best_disjoint(first[at], last[at] + 1, rank[at])])
    kept = np.union1d(*chosen)
    return Phrases(first[kept], last[kept], log_odds[kept])


def list_items(reading: Reading, first: Array, last: Array) -> Array:
    bound = reading.has_role("stop", "comma", "colon", "open", "close", "conjunction", "introducer", "mark")
    return bound[first - 1] & bound[last + 1]


def candidates(reading: Reading, word_classes: Array, lexicon: Lexicon) -> tuple[Array, Array, Features]:
    """`word_classes` is `Lexicon.classify` of each token."""
    content = reading.is_content
    first, last = reading.spans(reading.is_word, content, reading.has_role("comma", "colon"), LONGEST)
    # A known value may hold what a new phrase may not: "St. Louis", "The Hague".
    interrupts = ~reading.is_word | reading.has_role("auxiliary", "clause", "introducer")
    known = lexicon.values.has(reading.keys(first, last)) & (
        span_sums(reading.has_role("open", "close"), first, last) == 0
    )
    known &= (reading.sentence[first] == reading.sentence[last]) | (last - first < 3)
    kept = known | (content[first] & (span_sums(interrupts, first, last) == 0))
    first, last, known = first[kept], last[kept], known[kept]

    length, item = last - first + 1, list_items(reading, first, last)
    has_digit = span_sums(reading.map(lambda word: any(map(str.isdigit, word))), first, last) > 0
    features: Features = {
        "bias": np.ones(len(first)),
        "known": known,
        "known_template": has_digit & lexicon.templates.has(templates(reading, first, last)),
        "known_shape": has_digit & lexicon.shapes.has(shapes(reading, first, last)),
        "several_words": length > 1,
        "many_words": length > 3,
        "list_item": item,
        "long_list_item": item & (length > 2),
    }
    before, after = reading.role[first - 1], reading.role[last + 1]
    for number, role in enumerate(ROLES):
        features[f"after_{role}"], features[f"before_{role}"] = before == number, after == number
    for role in ("determiner", "conjunction", "of", "preposition"):
        features[f"holds_{role}"] = span_sums(reading.has_role(role), first, last)

    verb, qualifier, abstract, _ = word_classes[:, lexicon.width :].T
    traits = {"value": word_classes[:, : lexicon.width].sum(axis=1), "verb": verb}
    traits |= {"qualifier": qualifier, "abstract": abstract}
    traits |= {name: reading.map(test) for name, test in _WORD_TESTS.items()}
    for name, trait in traits.items():
        trait = trait * content
        features[f"first_{name}"], features[f"last_{name}"] = trait[first], trait[last]
        features[f"after_{name}"], features[f"before_{name}"] = trait[first - 1], trait[last + 1]
    words = span_sums(content, first, last)
    features["mean_value"] = span_sums(traits["value"] * content, first, last) / words
    features["verbs"] = span_sums(verb * content, first, last)
    capital = traits["capital"] & content & (reading.sentence_first != np.arange(len(reading)))
    features["proper_name"] = (span_sums(capital, first, last) == words) & ~capital[first - 1] & ~capital[last + 1]
    features["mixed_case"] = capital[last] != capital[first]
    return first, last, features
