"""Fits the judge on generated worlds and the public tasks, and measures it with each task left out.

    python tools/fit_judge.py --data DIR --cache DIR

The first round is fitted on worlds alone. The second is fitted once without each fold of the public tasks, to measure,
and once on all of them, to ship. A step whose file is in the cache is skipped, so empty it after changing a feature.
"""

import argparse
import pickle
from itertools import product
from pathlib import Path

import torch
from judge import measure, public
from judge.lessons import Lesson, Trial
from judge.network import fit_network
from worlds.curriculum import fitting_world

from gemsql.matching.scoring import judge
from gemsql.matching.scoring.judge import Network
from gemsql.runtime.kernels import on_each

# The first round's worlds are held in memory until it is fitted, at some 5 MB each.
WORLDS, FIRST_WORLDS = 3600, 1000
FIRST_PAIRS, SECOND_PAIRS, PUBLIC_PAIRS = 450, 400, 800
FIRST_WIDTH, FIRST_EPOCHS = 48, 6
SECOND_WIDTH, SECOND_EPOCHS, MEMBERS = 64, 7, 2


def prepare(data: Path, worlds: int, cache: Path) -> None:
    """The first round's network, and what the second learns from."""
    trials = dict(enumerate(on_each(lambda seed: Trial(fitting_world(seed)), range(min(worlds, FIRST_WORLDS)))))
    lessons = on_each(lambda seed: trials[seed].lesson(FIRST_PAIRS), range(len(trials)))
    first = Network((fit_network(list(filter(None, lessons)), FIRST_WIDTH, FIRST_EPOCHS),))
    (cache / "first.onnx").write_bytes(first.members[0])

    def second_lesson(trial: Trial, pairs: int) -> Lesson | None:
        trial.advance(first)
        return trial.lesson(pairs)

    lessons = on_each(
        lambda seed: second_lesson(trials.pop(seed, None) or Trial(fitting_world(seed)), SECOND_PAIRS), range(worlds)
    )
    names = [name for name in public.task_names(data) if public.fold_of(name) is not None]
    tasks = [task for name in names for task in public.variants(public.load(data, name))]
    lessons += on_each(lambda task: second_lesson(Trial(task), PUBLIC_PAIRS), tasks)
    (cache / "lessons.pickle").write_bytes(pickle.dumps(sorted(filter(None, lessons), key=lambda own: own.name)))


def fit_second(cache: Path, left_out: int | None, member: int) -> None:
    if not (file := cache / f"second-{left_out}-{member}.onnx").exists():
        lessons = pickle.loads((cache / "lessons.pickle").read_bytes())
        kept = [lesson for lesson in lessons if left_out is None or public.fold_of(lesson.name) != left_out]
        file.write_bytes(fit_network(kept, SECOND_WIDTH, SECOND_EPOCHS, member))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds matching/")
    parser.add_argument("--cache", type=Path, required=True, help="a folder for the steps' results")
    parser.add_argument("--worlds", type=int, default=WORLDS)
    args = parser.parse_args()
    args.cache.mkdir(exist_ok=True)
    torch.set_num_threads(1)
    if not (args.cache / "lessons.pickle").exists():
        prepare(args.data, args.worlds, args.cache)
    on_each(lambda own: fit_second(args.cache, *own), list(product([*range(len(public.FOLDS)), None], range(MEMBERS))))
    networks_for = measure.left_out_networks(args.cache)
    for number, network in enumerate(networks_for(""), 1):
        for member, onnx in enumerate(network.members):
            (Path(judge.__file__).with_name("weights") / f"round-{number}-{member}.onnx").write_bytes(onnx)
    measure.report(args.data, networks_for)


if __name__ == "__main__":
    main()
