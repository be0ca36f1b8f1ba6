"""gem_dedupe and gem_links: from one table and the user's rules to its entities."""

from dataclasses import dataclass

import numpy as np

from gemsql.matching.entities.clustering import DEDUPE_THRESHOLD
from gemsql.matching.entities.placeholders import without_placeholders
from gemsql.matching.entities.resolution import Links, Resolution, resolve
from gemsql.matching.entities.rules import Rules
from gemsql.matching.learning.rule_labels import labels_from
from gemsql.matching.learning.stacked import find_stacked, unstacked
from gemsql.matching.meaning.stage import Meaning
from gemsql.matching.model import Model
from gemsql.matching.pair_scores import Scored, corpus_for, score_candidates
from gemsql.ml.logistic import sigmoid
from gemsql.records.leaves import Path, Rows
from gemsql.runtime.progress import stage


@dataclass(frozen=True)
class Deduplication:
    """`stacked` has the joint name of each column that was read with others."""

    scored: Scored
    resolution: Resolution
    stacked: dict[Path, Path]


def deduplicate(
    rows: Rows,
    tie_breaks: np.ndarray,
    model: Model | None = None,
    threshold: float | None = None,
    rules: Rules | None = None,
    is_stacked: bool = False,
    meaning: bool | None = False,
    device: str = "auto",
) -> Deduplication:
    """`tie_breaks` has a number for each row that follows from its content."""
    stacked = find_stacked(rows, tie_breaks) if is_stacked and model is None else {}
    corpus = corpus_for(tables := [unstacked(rows, stacked)], model)
    rules = without_placeholders(rules or Rules(), corpus)
    scored = score_candidates(corpus, model, labels_from(rules, corpus), None, Meaning(tables, meaning, device))
    stage("Forming clusters")
    pairs = Links(*scored.corpus.candidates, sigmoid(scored.logits))
    record_of = corpus.record_of[0]
    record_of = np.where(np.append(corpus.encoded.vague, True)[record_of], -1, record_of)
    return Deduplication(scored, resolve(record_of, tie_breaks, pairs, threshold or DEDUPE_THRESHOLD, rules), stacked)
