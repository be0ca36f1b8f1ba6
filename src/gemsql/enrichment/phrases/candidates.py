"""Candidate phrases: the spans that read like one whole value, found without a parser."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from gemsql.enrichment.phrases.lexicon import Lexicon, shapes, templates
from gemsql.enrichment.phrases.weighing import Features, weigh
from gemsql.enrichment.phrases.weights import PHRASE
from gemsql.enrichment.text import english
from gemsql.enrichment.text.denial import is_denial
from gemsql.enrichment.text.sentences import ROLES, Prose
from gemsql.enrichment.text.tokens import Array, TextTokens, best_disjoint, fold, look_up, span_sums

LONGEST = 12  # tokens
LEAST_LOG_ODDS = -3.0
LEAST_LONG_LOG_ODDS = -2.5
LEAST_WORD_ALONE = 0.25
_GENERIC = TextTokens([*english.QUALIFIERS, *english.ABSTRACT_NOUNS]).word_keys()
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


def find_phrases(prose: Prose, word_classes: Array, rarity: Array, lexicon: Lexicon) -> Phrases:
    """The likeliest disjoint spans, and the longer ones, known values, names and telling words among them."""
    first, last, features = candidates(prose, word_classes, rarity, lexicon)
    log_odds = weigh(PHRASE, features, lexicon.richness)
    # In "green silk shirt", a word alone may be the value of a column that holds one.
    alone = (first == last) & (word_classes[first, : lexicon.width] @ lexicon.is_scalar > LEAST_WORD_ALONE)
    kept = np.flatnonzero(alone)
    for eligible, rank in (
        (log_odds > LEAST_LOG_ODDS, log_odds),
        # A long value has more ways to be cut, so its exact bounds seldom come first. They get a second chance.
        (log_odds > LEAST_LONG_LOG_ODDS, log_odds + 2 * features["length"]),
        (features["known"], last - first),
        (features["proper_name"] & lexicon.is_scalar.any(), first - last),
    ):
        at = np.flatnonzero(eligible)
        kept = np.union1d(kept, at[best_disjoint(first[at], last[at] + 1, rank[at])])
    first, last, log_odds = first[kept], last[kept], log_odds[kept]
    best = np.full(len(prose), -np.inf)
    for step in range(LONGEST):
        np.maximum.at(best, np.minimum(first + step, last), log_odds)
    return Phrases(first, last, log_odds, np.maximum(best[first], best[last]) - log_odds)


def list_items(prose: Prose, first: Array, last: Array) -> Array:
    bound = prose.has_role("stop", "comma", "colon", "open", "close", "conjunction", "introducer", "mark")
    return bound[first - 1] & bound[last + 1]


def candidates(prose: Prose, word_classes: Array, rarity: Array, lexicon: Lexicon) -> tuple[Array, Array, Features]:
    """The spans worth scoring, and their features. `word_classes` is `Lexicon.classify` of each token."""
    first, last, known = _possible_values(prose, lexicon)
    features = _form_features(prose, first, last, lexicon) | {"known": known}
    return first, last, features | _word_features(prose, first, last, word_classes, rarity, lexicon)


def _possible_values(prose: Prose, lexicon: Lexicon) -> tuple[Array, Array, Array]:
    """Spans, and whether each is a known value."""
    content = prose.is_content
    first, last = prose.spans(prose.is_word, content, prose.has_role("comma", "colon"), LONGEST)

    def holds(tokens: Array) -> Array:
        return span_sums(tokens, first, last) > 0

    has_bracket = holds(prose.has_role("open", "close"))
    in_sentence = prose.sentence[first] == prose.sentence[last]
    # A known value may hold what a new phrase may not: "The Hague", "Yahoo! Japan".
    known = lexicon.values.has(prose.keys(first, last)) & ~has_bracket & (in_sentence | (last - first < 3))

    # "HIV/AIDS" and "E. coli" may be one value, and so may a whole item of a list, even if it is a clause.
    joins = prose.is_word | prose.map(lambda word: word in "/&%-.")
    is_phrase = ~holds(~joins | prose.has_role("auxiliary", "clause", "introducer"))
    is_item = list_items(prose, first, last) & ~has_bracket & ~holds(prose.map(is_denial))
    # "Common symptoms" announces values and is not one.
    in_label = lexicon.in_label(prose)
    specific = content & ~in_label & (look_up(_GENERIC, prose.folded) < 0)
    is_new = content[first] & in_sentence & (is_phrase | is_item) & holds(specific)
    is_new &= ~(in_label[last] & ~content[last - 1])
    kept = known | is_new
    return first[kept], last[kept], known[kept]


def _form_features(prose: Prose, first: Array, last: Array, lexicon: Lexicon) -> Features:
    """A span's length and shape, and the punctuation and function words in and around it."""
    length, item = last - first + 1, list_items(prose, first, last)
    opener, closer = prose.item_bounds[0][first], prose.item_bounds[1][last]
    has_digit = span_sums(prose.has_digit, first, last) > 0
    features: Features = {
        "bias": np.ones(len(first)),
        "length": np.log(length),
        "into_item": np.log(first - opener),
        "item_rest": np.log(closer - last),
        "item_is_clause": span_sums(prose.has_role("auxiliary", "clause"), opener, closer) > 0,
        "in_brackets": prose.has_role("open")[opener],
        "between_commas": prose.has_role("comma", "colon")[opener] & prose.has_role("comma")[closer],
        "known_template": has_digit & lexicon.templates.has(templates(prose, first, last)),
        "known_shape": has_digit & lexicon.shapes.has(shapes(prose, first, last)),
        "several_words": length > 1,
        "many_words": length > 3,
        "list_item": item,
        "long_list_item": item & (length > 2),
    }
    before, after = prose.role[first - 1], prose.role[last + 1]
    for number, role in enumerate(ROLES):
        features[f"after_{role}"], features[f"before_{role}"] = before == number, after == number
    for role in ("determiner", "conjunction", "of", "preposition", "auxiliary", "clause", "introducer", "mark", "stop"):
        features[f"holds_{role}"] = span_sums(prose.has_role(role), first, last)
    return features


def _word_features(
    prose: Prose, first: Array, last: Array, word_classes: Array, rarity: Array, lexicon: Lexicon
) -> Features:
    """What kinds of words a span starts and ends with, and stands between."""
    content = prose.is_content
    features: Features = {}
    verb, qualifier, abstract, _ = word_classes[:, lexicon.width :].T
    traits = {"value": word_classes[:, : lexicon.width].sum(axis=1), "verb": verb, "rare": rarity}
    traits |= {"qualifier": qualifier, "abstract": abstract, "label": lexicon.in_label(prose)}
    traits |= {name: prose.map(test) for name, test in _WORD_TESTS.items()}
    traits |= {
        "known_word": look_up(lexicon.words, prose.folded) >= 0,
        "known_head": lexicon.heads.has(prose.folded),
        "predicate": np.roll(prose.has_role("auxiliary", "clause") | prose.map(lambda word: word == "to"), 1),
        "takes_object": np.roll(prose.has_role("determiner"), -1),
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
    capital = traits["capital"] & content & (prose.sentence_first != np.arange(len(prose)))
    features["proper_name"] = (span_sums(capital, first, last) == words) & ~capital[first - 1] & ~capital[last + 1]
    opens_sentence = prose.sentence_first[first] == first
    features["whole_sentence"] = opens_sentence & prose.has_role("stop")[last + 1]
    features["capital_item"] = list_items(prose, first, last) & capital[first]
    features["ends_before_item"] = prose.has_role("comma")[last + 1] & capital[np.minimum(last + 2, len(capital) - 1)]
    features["spans_verb"] = span_sums(traits["plural"] & content, first, last) > traits["plural"][last]
    features["mixed_case"] = capital[last] != capital[first]
    return features
