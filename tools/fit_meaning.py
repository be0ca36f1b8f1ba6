"""Fits the network that weighs meaning against spelling, and measures it on tasks that it was not fitted on.

    python tools/fit_meaning.py --data DIR

It learns from the names of countries, languages, currencies and units in two languages (the Unicode CLDR, through
Babel), from tools/meaning/wordings.txt, from generated worlds and from the names tasks.
"""

import argparse
import random
from pathlib import Path

import numpy as np
from judge import public
from judge.measure import open_task
from meaning.tasks import reworded, translated
from worlds import Task, generate
from worlds.labels import Labels
from worlds.products import Products
from worlds.works import Works

from gemsql.errors import GemsqlError
from gemsql.matching.learning.columns import learn_corpus
from gemsql.matching.meaning import weighing
from gemsql.matching.meaning.need import worded_fields
from gemsql.matching.meaning.stage import pairs_by_meaning
from gemsql.matching.meaning.texts import texts_of_records
from gemsql.matching.scoring.screen import judge_candidates
from gemsql.ml.perceptron import fit_perceptron
from gemsql.pretrained.registry import ANY_MEANING, ENGLISH_MEANING
from gemsql.records.leaves import rows_of

TRANSLATED, REWORDED, WORLDS, NAMES_ROWS = 160, 260, 45, 500
PAIRS_OF_A_TASK = 500
MEASURED = ("occupations-en", "occupations-de-en")


def lesson(task: Task, is_multilingual: bool, rng: random.Random) -> tuple[np.ndarray, np.ndarray] | None:
    tables = [rows_of(table.to_struct_array().combine_chunks()) for table in task.tables]
    corpus = learn_corpus(tables)
    try:
        texts = texts_of_records(corpus, tables, worded_fields(corpus, True).tolist())
    except GemsqlError:
        return None
    network = ANY_MEANING if is_multilingual else ENGLISH_MEANING
    pairs, setting = pairs_by_meaning(corpus, judge_candidates(corpus), texts, network, "auto")
    if not len(pairs.judged):
        return None
    thing_of = np.zeros(len(corpus) + 1, np.int64)
    thing_of[np.concatenate(corpus.record_of)] = np.concatenate(task.things)
    features = weighing.features_of(pairs, setting._replace(is_lookup=len(tables) == 2 and rng.random() < 0.25))
    # Near pairs are drawn more often. The draw never looks at the answer, so it biases nothing.
    chances = np.exp(2 * np.minimum((pairs.meant - pairs.meant.mean()) / (pairs.meant.std() + 0.01), 1.5))
    chosen = np.argsort(np.random.default_rng(0).exponential(size=len(chances)) / chances)[:PAIRS_OF_A_TASK]
    return features[chosen], (thing_of[pairs.graph.a] == thing_of[pairs.graph.b])[chosen]


def fit(data: Path) -> list[np.ndarray]:
    rng = random.Random(0)
    tasks = [(translated(seed), True) for seed in range(TRANSLATED)]
    tasks += [(reworded(seed), seed % 4 == 0) for seed in range(REWORDED)]
    for seed in range(WORLDS):
        fixed = {"family": [Labels, Products, Works][seed % 3], "locale": "en_GB", "rows": 120, "clutter": False}
        tasks.append((generate(seed, **fixed), seed % 5 == 0))
    for number, name in enumerate(name for name in public.task_names(data) if name.startswith("names/")):
        own = public.thinned(public.load(data, name), rng, NAMES_ROWS)
        tasks += [(own, number % 3 == 0), (public.stacked(own), number % 3 == 0)]
    lessons = list(filter(None, (lesson(*task, rng) for task in tasks)))
    features, targets = map(np.concatenate, zip(*lessons, strict=True))
    print(f"Fitting on {len(targets):,} pairs of {len(lessons)} tasks, {targets.mean():.0%} matches", flush=True)
    return fit_perceptron(features, targets)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds matching/")
    parser.add_argument("--measure-only", action="store_true")
    args = parser.parse_args()
    if not args.measure_only:
        np.savez_compressed(Path(weighing.__file__).with_name("weights.npz"), *fit(args.data))
    for name in MEASURED:
        con = open_task(args.data, name)
        for meaning in ("false", "NULL"):
            right, sure, right_and_sure = con.execute(
                f"""SELECT count(left_id) / (SELECT count(*) FROM l), count_if(score >= 0.5),
                    count(left_id) FILTER (score >= 0.5)
                FROM gem_join('l', 'r', top := 1, meaning := {meaning}) j
                LEFT JOIN matches ON (left_id, right_id) = (j.l.id, j.r.id)"""
            ).fetchall()[0]
            print(f"{name}, meaning := {meaning}: top-1 {right:.1%}; {right_and_sure} right of {sure} above 0.5")


if __name__ == "__main__":
    main()
