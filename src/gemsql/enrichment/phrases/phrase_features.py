"""What a phrase and its place say about its column, before any guess is made.

Each feature has a row for each phrase and a column for each of the table's, or broadcasts to that.
"""

import numpy as np
from scipy.special import expit

from gemsql.enrichment.phrases.candidates import list_items
from gemsql.enrichment.phrases.lexicon import Lexicon, shapes, templates
from gemsql.enrichment.phrases.phrase_batch import PhraseBatch
from gemsql.enrichment.phrases.weighing import Features, shares_around, tall
from gemsql.enrichment.text.tokens import Array, Lookup, span_sums


def value_features(batch: PhraseBatch, lexicon: Lexicon, deep: Lookup, label_vectors: Array) -> Features:
    """How much a phrase is like each column's known values and name."""
    prose, first, last = batch.prose, batch.phrases.first, batch.phrases.last
    classes = lexicon.classify(batch.vectors)[:, : lexicon.width]
    is_value = np.clip(classes.sum(axis=1, keepdims=True), 1e-4, 1 - 1e-4)
    kinds = np.maximum(classes / is_value, 1e-4)
    known = lexicon.values.shares(batch.keys) > 0
    nearness = lexicon.nearness(batch.vectors)
    has_digit = tall(span_sums(prose.has_digit, first, last) > 0)
    shape_share = lexicon.shapes.shares(shapes(prose, first, last))
    deep_nearness, deep_mean, deep_label, deep_margin = deep[batch.keys].transpose(1, 0, 2)
    weight = tall(expit(batch.phrases.log_odds)) * is_value
    subject = (np.arange(lexicon.width) == 0)[None]
    words = span_sums(prose.is_content, first, last)
    return {
        "bias": np.ones((1, 1)),
        "bounds": tall(batch.phrases.log_odds),
        "behind": tall(batch.phrases.behind),
        "outdone": tall(batch.phrases.behind > 0),
        "is_value": np.log(is_value / (1 - is_value)),
        "kind": np.log(kinds),
        "kind_share": kinds,
        "kinds_in_passage": shares_around(prose.text[first], kinds, weight),
        "kinds_in_sentence": shares_around(prose.sentence[first], kinds, weight),
        "nearness": nearness,
        "best_nearness": nearness.max(axis=1, keepdims=True),
        "label_nearness": batch.vectors @ label_vectors.T,
        "deep": tall(deep_nearness.any(axis=1)),
        "deep_nearness": deep_nearness,
        "deep_mean": deep_mean,
        "deep_label": deep_label,
        "deep_margin": deep_margin,
        "known": known,
        "known_only_here": known & (known.sum(axis=1, keepdims=True) == 1),
        "very_near": np.maximum(nearness - 0.5, 0),
        "sure_kind": np.maximum(classes - 0.5, 0),
        "known_scalar": known & lexicon.is_scalar,
        "known_in_few": known / np.log2(lexicon.sizes + 2),
        "new_where_values_repeat": ~known * lexicon.repeats,
        "known_head": lexicon.heads.shares(prose.folded[last]) > 0,
        "template": has_digit * np.sqrt(lexicon.templates.shares(templates(prose, first, last))),
        "digit_shape": has_digit * np.sqrt(shape_share),
        "word_shape": ~has_digit * np.sqrt(shape_share),
        "has_digit": has_digit,
        "length": lexicon.length_odds[np.minimum(last - first + 1, 5)],
        "several_words": tall(last > first),
        "many_words": tall(last > first + 1),
        "distinct": lexicon.distinct[None],
        "scalar": lexicon.is_scalar[None],
        "subject": subject,
        "own_subject": tall(batch.is_subject) & subject,
        "words_of_subject": tall(span_sums(batch.in_subject, first, last) / words) * subject,
        "subject_before_verb": tall(prose.has_role("auxiliary")[last + 1]) & subject,
        "subject_in_heading": tall(prose.in_heading[first]) & subject,
    }


def place_features(batch: PhraseBatch) -> Features:
    """Where a phrase stands: under which heading, near which column's name, in a list or in running text."""
    prose, first, last = batch.prose, batch.phrases.first, batch.phrases.last
    cues = batch.cues
    by_line = np.zeros((prose.line[-1] + 1, cues.shape[1]), np.float32)
    np.maximum.at(by_line, prose.line[prose.in_heading], cues[prose.in_heading])
    heading = by_line[prose.heading[first]]
    opening, closing = prose.sentence_first[first], prose.sentence_last[first]
    before = np.minimum(span_sums(cues, opening - 1, first - 1), 1)
    just_before = np.minimum(span_sums(cues, np.maximum(first - 3, opening - 1), first - 1), 1)
    capital = prose.is_capital & prose.is_content
    joined = capital & np.roll(capital & (prose.sentence_first != np.arange(len(prose))), 1)
    return {
        "cue_in_heading": heading,
        "any_cue_in_heading": heading.max(axis=1, keepdims=True),
        "cue_before": before,
        "any_cue_before": before.max(axis=1, keepdims=True),
        "cue_just_before": just_before,
        "cue_after": np.minimum(span_sums(cues, last + 1, np.maximum(closing, last + 1)), 1),
        "is_cue": tall((cues[last].max(axis=1) > 0.9) & (first == last)),
        "parts_a_name": tall(joined[first] | joined[last + 1]),
        "in_heading": tall(prose.in_heading[first]),
        "list_item": tall(list_items(prose, first, last)),
        "after_introducer": tall(prose.has_role("introducer")[first - 1]),
        "in_brackets": tall(prose.has_role("open")[first - 1]),
        "before_verb": tall(prose.has_role("auxiliary")[last + 1]),
        "capital": tall(capital[first]),
        "sentence_length": tall(np.log(np.clip(closing - opening, 4, 60))),
    }
