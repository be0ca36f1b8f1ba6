"""Candidate phrases: the spans that read like one whole value, found without a parser."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from gemsql.enrichment import english
from gemsql.enrichment.features import Features, weigh
from gemsql.enrichment.lexicon import Lexicon, shapes, templates
from gemsql.enrichment.reading import ROLES, Reading
from gemsql.enrichment.tokens import Array, best_disjoint, fold, look_up, span_sums
from gemsql.enrichment.weights import PHRASE

LONGEST = 8  # tokens
LEAST_LOG_ODDS = -3.0
LEAST_WORD_ALONE = 0.25
_GENERIC = frozenset(map(fold, [*english.QUALIFIERS, *english.ABSTRACT_NOUNS]))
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
    behind: Array  # how far below those of the best overlapping phrase


def find_phrases(reading: Reading, word_classes: Array, lexicon: Lexicon) -> Phrases:
    """The likeliest spans that do not overlap, and the known values, names and telling words that lie among them."""
    first, last, features = candidates(reading, word_classes, lexicon)
    log_odds = weigh(PHRASE, features, lexicon.richness)
    # In "green silk shirt", a word alone may be the value of a column that holds one.
    alone = (first == last) & (word_classes[first, : lexicon.width] @ lexicon.is_scalar > LEAST_WORD_ALONE)
    kept = np.flatnonzero(alone)
    for eligible, rank in (
        (log_odds > LEAST_LOG_ODDS, log_odds),
        (features["known"], last - first),
        (features["proper_name"] & lexicon.is_scalar.any(), first - last),
    ):
        at = np.flatnonzero(eligible)
        kept = np.union1d(kept, at[best_disjoint(first[at], last[at] + 1, rank[at])])
    first, last, log_odds = first[kept], last[kept], log_odds[kept]
    best = np.full(len(reading), -np.inf)
    for step in range(LONGEST):
        np.maximum.at(best, np.minimum(first + step, last), log_odds)
    return Phrases(first, last, log_odds, np.maximum(best[first], best[last]) - log_odds)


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
    # "Common symptoms" announces values and is not one.
    specific = content & ~reading.map(lambda word: lexicon.in_label(word) or fold(word) in _GENERIC)
    is_new = content[first] & (span_sums(interrupts, first, last) == 0) & (span_sums(specific, first, last) > 0)
    is_new &= ~(reading.map(lexicon.in_label)[last] & ~content[last - 1])
    kept = known | is_new
    first, last, known = first[kept], last[kept], known[kept]

    length, item = last - first + 1, list_items(reading, first, last)
    has_digit = span_sums(reading.has_digit, first, last) > 0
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
    traits |= {"qualifier": qualifier, "abstract": abstract, "label": reading.map(lexicon.in_label)}
    traits |= {name: reading.map(test) for name, test in _WORD_TESTS.items()}
    traits |= {
        "known_word": look_up(lexicon.words, reading.folded) >= 0,
        "known_head": lexicon.heads.has(reading.folded),
        "predicate": np.roll(reading.has_role("auxiliary", "clause") | reading.map(lambda word: word == "to"), 1),
        "takes_object": np.roll(reading.has_role("determiner"), -1),
        "ends_run": ~np.roll(content, -1),
        "starts_run": ~np.roll(content, 1),
    }
    for name, trait in traits.items():
        trait = trait * content
        features[f"first_{name}"], features[f"last_{name}"] = trait[first], trait[last]
        features[f"after_{name}"], features[f"before_{name}"] = trait[first - 1], trait[last + 1]
    words = span_sums(content, first, last)
    features["mean_value"] = span_sums(traits["value"] * content, first, last) / words
    features["verbs"] = span_sums(verb * content, first, last)
    capital = traits["capital"] & content & (reading.sentence_first != np.arange(len(reading)))
    features["proper_name"] = (span_sums(capital, first, last) == words) & ~capital[first - 1] & ~capital[last + 1]
    opens_sentence = reading.sentence_first[first] == first
    features["whole_sentence"] = opens_sentence & reading.has_role("stop")[last + 1]
    features["capital_item"] = item & capital[first]
    features["ends_before_item"] = reading.has_role("comma")[last + 1] & capital[np.minimum(last + 2, len(capital) - 1)]
    features["spans_verb"] = span_sums(traits["plural"] & content, first, last) > traits["plural"][last]
    features["mixed_case"] = capital[last] != capital[first]
    return first, last, features
